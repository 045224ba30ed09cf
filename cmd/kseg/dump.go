package main

import (
	"bufio"
	"context"

	"github.com/spf13/cobra"

	"github.com/kseg/kseg/internal/finding"
	"github.com/kseg/kseg/internal/report"
	"github.com/kseg/kseg/segment/facts"
	"github.com/kseg/kseg/segment/inspect"
)

func newDumpCmd(a *app) *cobra.Command {
	d := &dumpCommand{app: a}
	return withFlags(&cobra.Command{
		Use:   "dump PATH...",
		Short: "Print, search and decode records, from an offset or a time",
		Long: `Print records, one partition after another. Kafka's internal topics are decoded. A .deleted, .swap
or .checkpoint file is read when it is named. Damage is reported on standard error, with exit code 3.

With --locate, list every physical copy of the matching records instead, without their content:
why each is still on the disk, when Kafka will delete it, and the command that deletes it sooner.

With --restore-plan, print what a new cluster needs beside the selected records: the commands that
create their topics with the old overrides, and that put each group at its place in the new offsets.`,
		Example: `  kseg dump /var/lib/kafka/data/orders-0 --tail 10
  kseg dump /var/lib/kafka/data --topic orders --view committed --json > orders.jsonl
  kseg dump /var/lib/kafka/data --topic orders --from -1d --to -2h --header source=web
  kseg dump /var/lib/kafka/data --topic __consumer_offsets --key billing
  kseg dump /var/lib/kafka/data --key customer-17 --locate
  kseg dump /mnt/brokers --topic orders --best-replica --json --bytes base64 > orders.jsonl`,
		Args: needsPaths,
		RunE: func(cmd *cobra.Command, paths []string) error {
			if err := d.check(cmd); err != nil {
				return usageError{err}
			}
			return d.run(cmd.Context(), paths)
		},
	}, d.rangeFlags, d.filterFlags, d.formatFlags, a.outputFlags, a.selectFlags, a.readFlags, a.settingsFlags, a.evidenceFlags,
		a.nowFlag, a.toolFlags, a.groupsFlag)
}

func (d *dumpCommand) run(ctx context.Context, paths []string) error {
	load := d.load
	if d.locate || d.restorePlan || d.dump.BestReplica {
		load.Detail, load.AllOffsets = facts.DetailSurvey, d.restorePlan
	}
	if d.stdoutIsTerminal && !d.locate && !d.restorePlan {
		load.Read.OnProgress = nil // the records would run into its line
	}
	if load.Read.OnProgress != nil {
		load.Read.OnProgress = d.showProgress
	}
	sources, err := inspect.LoadSources(ctx, paths, load)
	if err != nil {
		return err
	}
	options, err := d.optionsFor(sources.Snapshot)
	if err != nil {
		return err
	}
	if err := d.resolveRange(clockOf(sources.Snapshot, options)); err != nil {
		return err
	}
	if d.restorePlan {
		return d.plan(ctx, sources, options)
	} else if !d.locate {
		return d.write(ctx, sources)
	}
	r, err := inspect.Locate(ctx, sources, d.dump.Selection, options)
	if err != nil {
		return err
	}
	return render(d.app, r, r.Findings, (*report.Printer).Locate)
}

// plan also says on standard error what is wrong, since its output is meant for a file.
func (d *dumpCommand) plan(ctx context.Context, sources *inspect.Sources, options inspect.Options) error {
	r, err := inspect.PlanRestore(ctx, sources, d.dump, options)
	if err != nil {
		return err
	}
	for _, f := range r.Findings {
		if !d.json && !d.stdoutIsTerminal && f.Severity != facts.Info {
			d.aside().FindingLine(f)
		}
	}
	return render(d.app, r, r.Findings, (*report.Printer).RestorePlan)
}

func (d *dumpCommand) write(ctx context.Context, sources *inspect.Sources) error {
	var status error
	notes, damaged := &report.Printer{Out: d.stderr}, false
	d.dump.OnFinding = func(f facts.Finding) {
		if err := d.statusOf([]facts.Finding{f}); err != nil {
			status = err
		}
		damaged = damaged || f.Severity == facts.Error && (f.Bytes > 0 || f.Code == finding.UnknownOutcome)
		d.onStderr(func() { notes.FindingLine(f) })
	}
	if _, err := inspect.Dump(ctx, flushing{d.stdout}, sources, d.dump); err != nil {
		return err
	}
	if damaged && !d.dump.SkipDamaged {
		d.onStderr(func() {
			notes.Line("The rest of such a partition was not read. Add --skip-damaged to resume at the next intact batch.")
		})
	}
	return status
}

// showProgress and onStderr take turns, since progress comes from the goroutines that read.
func (d *dumpCommand) showProgress(at inspect.Progress) {
	d.stderrTurn.Lock()
	defer d.stderrTurn.Unlock()
	d.progress.show(at)
}

func (d *dumpCommand) onStderr(write func()) {
	d.stderrTurn.Lock()
	defer d.stderrTurn.Unlock()
	d.progress.clear()
	write()
}

// flushing passes each write on at once, so that the matches of a long search show as they are found.
type flushing struct{ w *bufio.Writer }

func (f flushing) Write(p []byte) (int, error) {
	n, err := f.w.Write(p)
	if err != nil {
		return n, err
	}
	return n, f.w.Flush()
}
