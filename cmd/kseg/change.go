package main

import (
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/kseg/kseg/internal/analysis/whatif"
	"github.com/kseg/kseg/internal/model"
	"github.com/kseg/kseg/internal/text"
	"github.com/kseg/kseg/segment/facts"
	"github.com/kseg/kseg/segment/inspect"
)

// changeFlags are the ways to free more than retention would.
type changeFlags struct {
	change inspect.Change
	free   whatif.Goal
	before string
}

func (c *changeFlags) add(cmd *cobra.Command) {
	parsedFlag(cmd, &c.free, "free", "find the gentlest change that frees `SIZE`, or 20% of the disk: the oldest data goes first",
		whatif.ParseGoal)
	parsedFlag(cmd, &c.before, "before", "delete the records before `OFFSET|TIME`; -1 is the high watermark",
		func(given string) (string, error) {
			_, err := withBefore(inspect.Change{}, given, text.Clock{LastWrite: 1})
			return given, err
		})
	cmd.MarkFlagsMutuallyExclusive("free", "before")
}

// resolve returns the change, with a time taken relative to the snapshot.
func (c *changeFlags) resolve(a *app, snap *facts.Snapshot, options inspect.Options) (inspect.Change, error) {
	change := c.change
	change.Read = a.load.Read
	if c.before == "" {
		var err error
		change.Free, err = c.free.Bytes(snap, model.Options(options), "")
		return change, err
	}
	return withBefore(change, c.before, clockOf(snap, options))
}

func withBefore(change inspect.Change, given string, clock text.Clock) (inspect.Change, error) {
	offset, err := strconv.ParseInt(strings.TrimSpace(given), 10, 64)
	if err == nil && offset < -1 {
		return change, fmt.Errorf("offset %d is negative; only -1 has a meaning, the high watermark", offset)
	} else if err == nil {
		change.BeforeOffset = &offset
		return change, nil
	}
	ms, err := text.ParseTime(given, clock)
	change.BeforeTime = time.UnixMilli(ms)
	return change, err
}
