package main

import (
	"errors"
	"runtime/debug"

	"github.com/spf13/cobra"

	"github.com/kseg/kseg/internal/report"
	"github.com/kseg/kseg/segment/facts"
	"github.com/kseg/kseg/segment/inspect"
)

type retentionCmd struct {
	*app
	changeFlags
	emit      string
	batchSize int
}

func newRetentionCmd(a *app) *cobra.Command {
	c := &retentionCmd{app: a}
	cmd := withFlags(&cobra.Command{
		Use:   "retention PATH...",
		Short: "Say which segments the broker would delete, and why the others stay",
		Long: `Say for every segment whether the broker's next retention check would delete it, and if not, why
it stays and until when. On a KRaft broker the topics' overrides are read from the same disk.

With --set, --now, --free, --before, --delete-records or --delete-topic it previews a change,
and prints the commands that make it. It never changes anything itself.`,
		Example: `  kseg retention /var/lib/kafka/data --config server.properties
  kseg retention /var/lib/kafka/data --set orders:retention.ms=3d
  kseg retention /var/lib/kafka/data --free 200GiB
  kseg retention /var/lib/kafka/data --topic orders --before -2d --emit delete-records`,
		Args: needsPaths,
		RunE: c.run,
	}, a.reportFlags, a.groupsFlag, a.deepFlag, c.add)
	cmd.Flags().StringVar(&c.change.DeleteRecordsFile, "delete-records", "",
		"preview deleting the records named in `FILE`, the JSON that kafka-delete-records takes")
	cmd.Flags().StringVar(&c.change.DeleteTopic, "delete-topic", "", "preview deleting the topic `NAME`")
	choiceFlag(cmd, &c.emit, "emit", "print only the offsets to delete before, as input for the Kafka tool `FORM`", "delete-records")
	parsedFlag(cmd, &c.batchSize, "batch-size", "with --emit, print one document on a line for every `N` partitions", parseCount)
	cmd.MarkFlagsMutuallyExclusive("free", "before", "delete-records", "delete-topic")
	cmd.MarkFlagsMutuallyExclusive("emit", "delete-topic")
	return cmd
}

func (c *retentionCmd) run(cmd *cobra.Command, paths []string) error {
	cuts := cmd.Flags().Changed("free") || c.before != "" || c.change.DeleteRecordsFile != ""
	if c.emit != "" && !cuts {
		return usageError{errors.New("--emit needs records to delete: add --before, --free or --delete-records")}
	} else if c.emit == "" && c.batchSize > 0 {
		return usageError{errors.New("--batch-size goes with --emit")}
	}
	detail := facts.DetailVerdict
	if cuts || len(c.options.Set) > 0 {
		detail = facts.DetailSurvey // for the date of each topic's oldest record
	}
	snap, options, err := c.snapshot(cmd.Context(), paths, detail)
	if err != nil {
		return err
	}
	if cuts {
		debug.SetGCPercent(planGCPercent)
	}
	change, err := c.resolve(c.app, snap, options)
	if err != nil {
		return err
	}
	r, err := inspect.WhatIf(cmd.Context(), snap, options, change)
	if err != nil {
		return err
	}
	if c.emit == "" {
		return render(c.app, r, r.Findings, (*report.Printer).Retention)
	}
	c.aside().LeftOut(r)
	if err := report.DeleteRecords(c.stdout, r.WhatIf.Cuts, c.batchSize); err != nil {
		return err
	}
	return c.statusOf(r.Findings)
}
