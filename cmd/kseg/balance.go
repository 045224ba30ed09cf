package main

import (
	"errors"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"github.com/kseg/kseg/internal/analysis/balance"
	"github.com/kseg/kseg/internal/model"
	"github.com/kseg/kseg/internal/report"
	"github.com/kseg/kseg/internal/source"
)

type balanceCmd struct {
	*app
	ask balance.Options
}

func newBalanceCmd(a *app) *cobra.Command {
	c := &balanceCmd{app: a, ask: balance.Options{Racks: map[int32]string{}}}
	cmd := withFlags(&cobra.Command{
		Use:   "balance PATH...",
		Short: "Plan a reassignment that evens the disks",
		Long: `Plan a reassignment that evens the brokers' log directories by bytes, at the sizes that retention
will leave, and moves as little as it can. It keeps each partition's number of replicas and of
racks, and the spread of preferred leaders. kseg only prints the commands for
kafka-reassign-partitions.

Give every broker's log directories or scan file, or a file with the output of
kafka-log-dirs --describe. That output lacks the order of the replicas, so add the output of
kafka-topics --describe with --config.`,
		Example: `  kseg balance broker-1.scan broker-2.scan broker-3.scan -o plan.json
  kseg balance log-dirs.txt --config topics.txt --add-broker 4 --throttle 100MiB`,
		Args: needsPaths,
		RunE: c.run,
	}, a.outputFlags, a.readFlags, a.settingsFlags, a.evidenceFlags, a.nowFlag, a.capacityFlag, a.toolFlags)
	flags := cmd.Flags()
	flags.Int32SliceVar(&c.ask.Add, "add-broker", nil, "also fill the new broker `ID`; repeatable")
	flags.Int32SliceVar(&c.ask.Remove, "remove-broker", nil, "take all replicas off broker `ID`; repeatable")
	flags.StringVarP(&c.ask.File, "output", "o", "", "write the plan to `FILE`, and a plan that undoes it beside that")
	listFlag(cmd, new([]string), "rack", "a broker's rack, as `ID=NAME`, if its data does not show it; repeatable", c.addRack)
	parsedFlag(cmd, &c.ask.Throttle, "throttle", "let each broker copy `SIZE` a second (default 50MiB)", parseRate)
	return cmd
}

func (c *balanceCmd) addRack(given string) error {
	number, rack, _ := strings.Cut(given, "=")
	id, err := strconv.ParseInt(number, 10, 32)
	if err != nil || rack == "" {
		return errors.New("it is a broker's id and its rack, such as 4=zone-b")
	}
	c.ask.Racks[int32(id)] = rack
	return nil
}

func (c *balanceCmd) run(cmd *cobra.Command, paths []string) (err error) {
	if c.load.FS, err = source.Open(cmd.Context(), nil, paths, source.Options{Files: c.load.ConfigFiles, Text: true}); err != nil {
		return err
	}
	if c.ask.LogDirs, paths, err = balance.ReadLogDirs(c.load.FS, paths); err != nil {
		return err
	}
	snap, options, err := c.settingsSnapshot(cmd.Context(), paths)
	if err != nil {
		return err
	}
	m, err := model.New(snap, model.Options(options))
	if err != nil {
		return err
	}
	r, err := balance.Plan(m, c.ask)
	if err != nil {
		return err
	}
	if err := r.Save(); err != nil {
		return err
	}
	return render(c.app, r, r.Findings, (*report.Printer).Balance)
}
