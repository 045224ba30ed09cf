package main

import (
	"github.com/spf13/cobra"

	"github.com/kseg/kseg/internal/report"
	"github.com/kseg/kseg/segment/facts"
	"github.com/kseg/kseg/segment/inspect"
)

func newGroupsCmd(a *app) *cobra.Command {
	var options inspect.GroupsOptions
	cmd := &cobra.Command{
		Use:   "groups PATH...",
		Short: "Show consumer groups' committed offsets, lag and rewinds",
		Long: `Read all of __consumer_offsets that is on the disk, and show each group's offsets with their lag,
when they expire, where they went backwards or out of range, and which groups fill that topic.
A broker holds only some of its partitions: add other brokers' directories, or --groups.`,
		Example: `  kseg groups /var/lib/kafka/data
  kseg groups /mnt/broker-1 /mnt/broker-2 --group billing --json
  kseg groups /var/lib/kafka/data --topic orders --groups describe.txt`,
		Args: needsPaths,
		RunE: func(cmd *cobra.Command, paths []string) error {
			// A group may read a topic that has no partition here, so the report selects, not the load.
			options.Topics, options.Partitions, options.Read = a.load.Topics, a.load.Partitions, a.load.Read
			a.load.Topics, a.load.Partitions, a.load.AllOffsets = nil, nil, true
			snap, judging, err := a.snapshot(cmd.Context(), paths, facts.DetailSurvey)
			if err != nil {
				return err
			}
			options.Options, options.Streamed = judging, true
			r, err := inspect.Groups(cmd.Context(), snap, options)
			if err != nil {
				return err
			}
			return render(a, r, r.Findings, (*report.Printer).Groups)
		},
	}
	listFlag(cmd, &options.Groups, "group", "only the group with exactly this `NAME`; repeatable", nil)
	return withFlags(cmd, a.outputFlags, a.selectFlags, a.readFlags, a.settingsFlags, a.nowFlag, a.groupsFlag)
}
