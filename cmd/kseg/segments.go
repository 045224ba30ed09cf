package main

import (
	"github.com/spf13/cobra"

	"github.com/kseg/kseg/internal/report"
	"github.com/kseg/kseg/segment/facts"
	"github.com/kseg/kseg/segment/inspect"
)

func newSegmentsCmd(a *app) *cobra.Command {
	return withFlags(&cobra.Command{
		Use:   "segments PATH...",
		Short: "List each segment's base offset, size and timestamp",
		Long: `List each segment with the timestamp from which retention counts, and where the broker finds it.
With --deep, also count the batches and records, and show the largest timestamp in them.`,
		Example: `  kseg segments /var/lib/kafka/data/orders-0
  kseg segments /var/lib/kafka/data --topic orders --deep --json`,
		Args: needsPaths,
		RunE: func(cmd *cobra.Command, paths []string) error {
			snap, options, err := a.snapshot(cmd.Context(), paths, facts.DetailVerdict)
			if err != nil {
				return err
			}
			r, err := inspect.Segments(snap, options)
			if err != nil {
				return err
			}
			return render(a, r, r.Findings, (*report.Printer).Segments)
		},
	}, a.reportFlags, a.deepFlag)
}
