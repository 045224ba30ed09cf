package main

import (
	"github.com/spf13/cobra"

	"github.com/kseg/kseg/internal/report"
	"github.com/kseg/kseg/segment/facts"
	"github.com/kseg/kseg/segment/inspect"
)

func newVerifyCmd(a *app) *cobra.Command {
	var (
		deep        bool
		maxMapCount int
	)
	cmd := withFlags(&cobra.Command{
		Use:   "verify PATH...",
		Short: "Find damage, and predict whether the broker starts",
		Long: `Check every batch's CRC, and what no CRC covers: lengths, magic bytes, offsets, leader epochs,
indexes, swap files, snapshots and checkpoints. Then say whether the broker will start,
which logs it will truncate, which offsets are lost, and how much it must recover.

It changes nothing, and may run beside a live broker or on a copy of one.`,
		Example: `  kseg verify /var/lib/kafka/data
  kseg verify /var/lib/kafka/data/orders-0 --deep
  kseg verify /var/lib/kafka/data --max-rate 50MiB --json`,
		Args: needsPaths,
		RunE: func(cmd *cobra.Command, paths []string) error {
			snap, options, err := a.snapshot(cmd.Context(), paths, facts.DetailVerdict)
			if err != nil {
				return err
			}
			tuneForLongLogs(snap)
			r, err := inspect.Verify(cmd.Context(), snap, inspect.VerifyOptions{
				Options: options, Read: a.load.Read, Deep: deep, MaxMapCount: int64(maxMapCount),
			})
			if err != nil {
				return err
			}
			return render(a, r, r.Findings, (*report.Printer).Verify)
		},
	}, a.outputFlags, a.selectFlags, a.readFlags, a.settingsFlags)
	cmd.Flags().BoolVar(&deep, "deep", false, "also decompress and decode every record")
	parsedFlag(cmd, &maxMapCount, "max-map-count",
		"the broker's machine has a vm.max_map_count of `N` (default: this one's, or 65530 for a copy)", parseCount)
	return cmd
}
