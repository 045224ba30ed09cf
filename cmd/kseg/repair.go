package main

import (
	"errors"
	"runtime/debug"
	"strings"

	"github.com/spf13/cobra"

	"github.com/kseg/kseg/internal/repair"
	"github.com/kseg/kseg/internal/report"
)

type repairCmd struct {
	*app
	output                   string
	apply, install, metadata bool
}

func newRepairCmd(a *app) *cobra.Command {
	c := &repairCmd{app: a}
	cmd := withFlags(&cobra.Command{
		Use:   "repair PATH...",
		Short: "Rebuild indexes, salvage damaged segments, restore a controller",
		Long: `Rebuild missing or wrong indexes exactly as a broker's recovery would, and a damaged leader epoch
checkpoint. Other checkpoints cannot be rebuilt, so kseg says what removing them would do.

A .log file is never changed in place. With --output, kseg salvages a damaged one: it copies every
intact batch there, and lists the offsets that are lost. A broker's own recovery would drop all
that follows the damage. --install then puts the copy in place, if the original has not changed.

If the only controller was formatted again, --metadata restores its metadata log from the longest
intact copy on its brokers. Give the directories of all nodes; the brokers may be running.

Without --apply nothing is changed. With it, the broker must be stopped.`,
		Example: `  kseg repair /var/lib/kafka/data --config server.properties
  kseg repair /var/lib/kafka/data/orders-0 --apply
  kseg repair /var/lib/kafka/data/orders-0 --output /mnt/spare/salvage --apply
  kseg repair /var/lib/kafka/data/orders-0 --output /mnt/spare/salvage --install --apply
  kseg repair --metadata /mnt/controller /mnt/broker-1 /mnt/broker-2 /mnt/broker-3`,
		Args: needsPaths,
		RunE: c.run,
	}, a.outputFlags, a.selectFlags, a.readFlags, a.settingsFlags)
	cmd.Flags().BoolVar(&c.apply, "apply", false, "make the repairs, instead of only listing them")
	parsedFlag(cmd, &c.output, "output", "write the salvaged segments to `DIR`, outside any log directory", parseDirectory)
	cmd.Flags().BoolVar(&c.install, "install", false, "put the segments that were salvaged into --output in the place of the damaged ones")
	cmd.Flags().BoolVar(&c.metadata, "metadata", false, "restore the only controller's metadata log from the longest copy on its brokers")
	for _, other := range []string{"output", "install", "topic", "partition"} {
		cmd.MarkFlagsMutuallyExclusive("metadata", other)
	}
	return cmd
}

func (c *repairCmd) run(cmd *cobra.Command, paths []string) (err error) {
	debug.SetGCPercent(planGCPercent)
	if c.metadata {
		return c.restore(cmd, paths)
	}
	if c.install && c.output == "" {
		return usageError{errors.New("--install needs --output, the directory into which the segments were salvaged")}
	}
	session, err := repair.Open(cmd.Context(), paths, c.load, c.apply)
	if err != nil {
		return err
	}
	defer closeSession(session, &err)
	c.dirs = report.LogDirsOf(session.Snapshot)
	options := repair.Options{Options: c.options, Output: c.output}
	if c.install {
		r, err := session.Install(cmd.Context(), options)
		if err != nil {
			return err
		}
		r.Command = c.applyLine(cmd, paths, r.Obstacle == "")
		return render(c.app, r, nil, (*report.Printer).Install)
	}
	r, err := session.Repair(cmd.Context(), options)
	if err != nil {
		return err
	}
	r.Command = c.applyLine(cmd, paths, r.Obstacle == "" && (len(r.Rebuilt) > 0 || len(r.Salvaged) > 0 && c.output != ""))
	return render(c.app, r, r.Findings, (*report.Printer).Repair)
}

func (c *repairCmd) restore(cmd *cobra.Command, paths []string) (err error) {
	session, err := repair.OpenForRestore(cmd.Context(), paths, c.load, c.apply)
	if err != nil {
		return err
	}
	defer closeSession(session, &err)
	c.dirs = report.LogDirsOf(session.Snapshot)
	r, err := session.Restore(cmd.Context(), c.options)
	if err != nil {
		return err
	}
	r.Command = c.applyLine(cmd, paths, r.Obstacle == "" && r.Changes())
	return render(c.app, r, r.Findings, (*report.Printer).Restore)
}

// applyLine returns the command that applies a dry run, if it has something to apply.
func (c *repairCmd) applyLine(cmd *cobra.Command, paths []string, possible bool) string {
	if c.apply || !possible {
		return ""
	}
	return strings.Join(append(commandWords(cmd, paths, "config", "set", "kafka-version", "output", "install", "metadata"), "--apply"), " ")
}
