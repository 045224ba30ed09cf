package main

import (
	"github.com/spf13/cobra"

	"github.com/kseg/kseg/internal/report"
	"github.com/kseg/kseg/segment/facts"
	"github.com/kseg/kseg/segment/inspect"
)

func newRetentionCmd(a *app) *cobra.Command {
	return withFlags(&cobra.Command{
		Use:   "retention PATH...",
		Short: "Say which segments the broker would delete, and why the others stay",
		Args:  needsPaths,
		RunE: func(cmd *cobra.Command, paths []string) error {
			snap, options, err := a.snapshot(cmd.Context(), paths, facts.DetailVerdict)
			if err != nil {
				return err
			}
			r, err := inspect.Retention(snap, options)
			if err != nil {
				return err
			}
			return render(a, r, r.Findings, (*report.Printer).Retention)
		},
	}, a.reportFlags, a.deepFlag)
}
