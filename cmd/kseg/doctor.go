package main

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/kseg/kseg/internal/doctor"
	"github.com/kseg/kseg/internal/outfile"
	"github.com/kseg/kseg/internal/report"
	"github.com/kseg/kseg/internal/vfs"
	"github.com/kseg/kseg/segment/facts"
)

// metricsMode lets node_exporter, which runs as another user, read the file whatever the umask.
const metricsMode = 0o644

type doctorCmd struct {
	*app
	everything, prometheus bool
	// html and output are files, or - for standard output. They are empty if not given.
	html, output string
}

func newDoctorCmd(a *app) *cobra.Command {
	c := &doctorCmd{app: a}
	cmd := withFlags(&cobra.Command{
		Use:   "doctor PATH...",
		Short: "Say what is wrong with a broker's disk, and what to do first",
		Long: `Start here in an incident. kseg doctor checks retention, compaction, consumer groups, disk space
and whether the broker can start, and lists the problems with the worst first. For each it says why
it happens, which command fixes it, how much space that frees and which records you lose. If the
disk is full and the broker is down, the first remedy works without that broker. It changes nothing.

--html also writes the diagnosis as one page that needs no network. --prometheus prints metrics
instead of the text, and then exits with 0 whatever it finds, unless you give --fail-on.`,
		Example: `  kseg doctor /var/lib/kafka/data --config server.properties
  kseg doctor copy/ --capacity 1TiB --deep
  kseg doctor scans/*.scan --html incident.html
  kseg doctor /var/lib/kafka/data --prometheus -o /var/lib/node_exporter/kseg.prom`,
		Args: needsPaths,
		RunE: c.run,
	}, a.reportFlags, a.groupsFlag)
	flags := cmd.Flags()
	flags.BoolVar(&c.everything, "deep", false, "also read every record, to verify checksums, simulate compaction "+
		"and compare replicas")
	flags.StringVar(&c.html, "html", "", "also write a self-contained page to `FILE`; - prints it in place of the text")
	flags.BoolVar(&c.prometheus, "prometheus", false, "print metrics for node_exporter's textfile collector")
	flags.StringVarP(&c.output, "output", "o", "", "with --prometheus, write the metrics to `FILE`, by an atomic rename")
	return cmd
}

func (c *doctorCmd) run(cmd *cobra.Command, paths []string) error {
	if err := c.checkOutputFlags(cmd); err != nil {
		return usageError{err}
	}
	inputs := slices.Concat(paths, c.load.ConfigFiles, c.load.GroupsFiles)
	if err := cmp.Or(checkReportFile(c.html, inputs), checkReportFile(c.output, inputs)); err != nil {
		return err
	}
	c.load.AllOffsets, c.load.OwnTopics = c.everything, true
	snap, options, err := c.snapshot(cmd.Context(), paths, facts.DetailSurvey)
	if err != nil {
		return err
	}
	r, err := doctor.Diagnose(cmd.Context(), snap, doctor.Options{
		Options: options, Deep: c.everything, Read: c.load.Read, Flags: settlingFlags(cmd),
	})
	if err != nil {
		return err
	}
	c.progress.clear()
	// A file that cannot be written, as on a full disk, must not cost the other answers.
	var pageErr error
	if c.html != "" {
		pageErr = c.publish(c.html, outfile.Options{}, r, report.HTML)
	}
	return cmp.Or(pageErr, c.answer(cmd, r))
}

// settlingFlags repeats the flags that decide what a pasted kseg prune removes.
func settlingFlags(cmd *cobra.Command) string {
	var words []string
	for _, name := range []string{
		"config", "set", "kafka-version", "high-watermark", "trust-mtime", "uploaded", "groups", "now", "command-config", "no-sh",
	} {
		if cmd.Flags().Changed(name) {
			words = append(words, flagWords(cmd.Flags().Lookup(name))...)
		}
	}
	return strings.Join(words, " ")
}

// answer writes the metrics, the text or the JSON, and returns the exit status.
func (c *doctorCmd) answer(cmd *cobra.Command, r *doctor.Report) error {
	if c.prometheus {
		err := c.publish(cmp.Or(c.output, "-"), outfile.Options{Mode: metricsMode}, r, report.Metrics)
		if err != nil || !cmd.Flags().Changed("fail-on") {
			return err
		}
	} else if c.html != "-" {
		return render(c.app, r, r.Findings(), (*report.Printer).Doctor)
	}
	return c.statusOf(r.Findings())
}

func (c *doctorCmd) publish(path string, options outfile.Options, r *doctor.Report, write func(io.Writer, *doctor.Report) error) error {
	if path == "-" {
		return write(c.stdout, r)
	}
	return outfile.Write(path, options, func(w io.Writer) error { return write(w, r) })
}

func (c *doctorCmd) checkOutputFlags(cmd *cobra.Command) error {
	for _, name := range []string{"html", "output"} {
		if flag := cmd.Flags().Lookup(name); flag.Changed && (flag.Value.String() == "" || strings.HasPrefix(flag.Value.String(), "--")) {
			return fmt.Errorf("--%s needs a FILE, and got %q", name, flag.Value)
		}
	}
	switch {
	case c.output != "" && !c.prometheus:
		return errors.New("-o is for the metrics: add --prometheus, or give --html FILE for the page")
	case c.json && (c.prometheus || c.html == "-"):
		return errors.New("--json takes standard output, so it goes with neither --prometheus nor --html -")
	case c.prometheus && c.html != "" && filepath.Clean(c.html) == filepath.Clean(cmp.Or(c.output, "-")):
		return errors.New("the page and the metrics need a destination each")
	}
	return nil
}

// checkReportFile refuses a destination in Kafka's data, and one that is an input. A scan counts
// as one, since "--html *.scan" makes the first of them the FILE.
func checkReportFile(path string, inputs []string) error {
	if path == "" || path == "-" {
		return nil
	}
	if info, err := vfs.Stat(nil, path); err == nil {
		same := func(input string) bool { return vfs.SameFile(path, input) }
		if info.IsDir() {
			return fmt.Errorf("%s is a directory; name a file to write", path)
		} else if info.IsRegular() && (filepath.Ext(path) == ".scan" || slices.ContainsFunc(inputs, same)) {
			return fmt.Errorf("%s is an input, and would be replaced; name another file to write", path)
		}
	}
	return outfile.CheckDestination(path)
}
