package main

import (
	"github.com/spf13/cobra"

	"github.com/kseg/kseg/internal/report"
	"github.com/kseg/kseg/segment/facts"
	"github.com/kseg/kseg/segment/inspect"
)

func newDuCmd(a *app) *cobra.Command {
	return withFlags(&cobra.Command{
		Use:   "du PATH...",
		Short: "Show what fills the disk",
		Long: `Show how much space each topic, partition and kind of file takes. Sizes are given both as file
length and as space on disk, and the totals equal those of du(1).`,
		Example: `  kseg du /var/lib/kafka/data
  kseg du copy/ --capacity 1TiB --topic 'orders*'`,
		Args: needsPaths,
		RunE: func(cmd *cobra.Command, paths []string) error {
			a.load.OwnTopics = true
			snap, options, err := a.snapshot(cmd.Context(), paths, facts.DetailSurvey)
			if err != nil {
				return err
			}
			r, err := inspect.Usage(snap, options)
			if err != nil {
				return err
			}
			return render(a, r, r.Findings, (*report.Printer).Usage)
		},
	}, a.reportFlags)
}
