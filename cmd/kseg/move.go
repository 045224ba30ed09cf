package main

import (
	"strings"

	"github.com/spf13/cobra"

	"github.com/kseg/kseg/internal/analysis/whatif"
	"github.com/kseg/kseg/internal/model"
	"github.com/kseg/kseg/internal/repair"
	"github.com/kseg/kseg/internal/report"
)

type moveCmd struct {
	*app
	move  repair.MoveOptions
	free  whatif.Goal
	apply bool
}

func newMoveCmd(a *app) *cobra.Command {
	c := &moveCmd{app: a}
	cmd := withFlags(&cobra.Command{
		Use:   "move PATH... --to DIR",
		Short: "Move partitions to another disk of a stopped broker",
		Long: `Move partitions, with their entries in the checkpoint files, to another log directory of the same
broker. No record is lost, and it works even if the source disk is completely full. PATH is one
partition, or a log directory to move all of its partitions. With --free, kseg picks enough of them.

Without --apply nothing is changed. With it, the broker must be stopped. After an interruption,
run the same command again.`,
		Example: `  kseg move /mnt/disk1/kafka --to /mnt/disk2/kafka --free 20GiB
  kseg move /mnt/disk1/kafka/orders-7 --to /mnt/disk2/kafka --apply`,
		Args: needsPaths,
		RunE: c.run,
	}, a.outputFlags, a.selectFlags, a.readFlags, a.settingsFlags)
	cmd.Flags().BoolVar(&c.apply, "apply", false, "move the partitions, instead of only listing them")
	parsedFlag(cmd, &c.move.To, "to", "the log directory `DIR` that takes the partitions", parseDirectory)
	parsedFlag(cmd, &c.free, "free", "move enough partitions to free `SIZE`; 20% means a share of their disk",
		whatif.ParseGoal)
	_ = cmd.MarkFlagRequired("to") // the flag exists
	return cmd
}

func (c *moveCmd) run(cmd *cobra.Command, paths []string) (err error) {
	c.move.From, c.move.Options = paths, c.options
	session, err := repair.Open(cmd.Context(), c.move.Paths(), c.load, c.apply)
	if err != nil {
		return err
	}
	defer closeSession(session, &err)
	c.dirs = report.LogDirsOf(session.Snapshot)
	if c.move.Free, err = c.free.Bytes(session.Snapshot, model.Options(c.options), c.move.To); err != nil {
		return err
	}
	r, err := session.Move(cmd.Context(), c.move)
	if err != nil {
		return err
	}
	if !r.Applied && r.Obstacle == "" && len(r.Paths) > 0 {
		r.Command = strings.Join(append(commandWords(cmd, r.Paths, "to", "config"), "--apply"), " ")
	}
	return render(c.app, r, r.Findings, (*report.Printer).Move)
}
