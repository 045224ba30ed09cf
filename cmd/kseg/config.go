package main

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/kseg/kseg/internal/report"
	"github.com/kseg/kseg/segment/facts"
	"github.com/kseg/kseg/segment/inspect"
)

func newConfigCmd(a *app) *cobra.Command {
	return withFlags(&cobra.Command{
		Use:   "config [PATH...]",
		Short: "Show the settings in force, where each is from, and mistakes in them",
		Long: `Show the settings in force for each broker and topic, where each is set, and what it overrides.

Topic overrides and dynamic settings come from the metadata log, if it is on the disk. --config
adds a server.properties, the output of kafka-configs --describe or kafka-topics --describe, a
broker's log, KAFKA_* variables, or Strimzi YAML. Without a PATH, only those files are checked.`,
		Example: `  kseg config /var/lib/kafka/data --config server.properties
  kseg config /var/lib/kafka/data --config describe.txt --topic orders --all
  kseg config --config docker-compose.yml`,
		Args: func(cmd *cobra.Command, paths []string) error {
			if len(a.load.ConfigFiles) > 0 {
				return nil
			}
			return needsPaths(cmd, paths)
		},
		RunE: func(cmd *cobra.Command, paths []string) error {
			snap, options, err := a.settingsSnapshot(cmd.Context(), paths)
			if err != nil {
				return err
			}
			r, err := inspect.Config(snap, options)
			if err != nil {
				return err
			}
			return render(a, r, r.Findings, (*report.Printer).Config)
		},
	}, a.reportFlags)
}

// settingsSnapshot loads paths, or the settings files alone if there are none.
func (a *app) settingsSnapshot(ctx context.Context, paths []string) (*facts.Snapshot, inspect.Options, error) {
	if len(paths) > 0 {
		return a.snapshot(ctx, paths, facts.DetailVerdict)
	}
	snap, err := inspect.LoadConfig(a.load)
	return snap, a.options, err
}
