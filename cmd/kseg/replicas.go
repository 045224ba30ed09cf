package main

import (
	"github.com/spf13/cobra"

	"github.com/kseg/kseg/internal/report"
	"github.com/kseg/kseg/segment/facts"
	"github.com/kseg/kseg/segment/inspect"
)

func newReplicasCmd(a *app) *cobra.Command {
	var options inspect.ReplicasOptions
	cmd := &cobra.Command{
		Use:   "replicas PATH...",
		Short: "Compare several brokers' replicas of each partition",
		Long: `Show the replicas of each partition side by side: where they first differ, what each would truncate
as a follower, which is the most complete, and what is lost if each becomes the leader. Then list
each topic's replication factor, ISR, min.insync.replicas and unclean leader election setting.`,
		Example: `  kseg replicas /mnt/broker-1 /mnt/broker-2 /mnt/broker-3
  kseg replicas /mnt/brokers --topic orders --partition 7 --deep`,
		Args: needsPaths,
		RunE: func(cmd *cobra.Command, paths []string) error {
			snap, judging, err := a.snapshot(cmd.Context(), paths, facts.DetailSurvey)
			if err != nil {
				return err
			}
			options.Options, options.Read = judging, a.load.Read
			r, err := inspect.Replicas(cmd.Context(), snap, options)
			if err != nil {
				return err
			}
			return render(a, r, r.Findings, (*report.Printer).Replicas)
		},
	}
	cmd.Flags().BoolVar(&options.Deep, "deep", false, "compare every record, not only the newest, and check its batch's CRC")
	return withFlags(cmd, a.outputFlags, a.selectFlags, a.readFlags, a.settingsFlags, a.nowFlag)
}
