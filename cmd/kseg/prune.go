package main

import (
	"errors"
	"runtime/debug"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"github.com/kseg/kseg/internal/repair"
	"github.com/kseg/kseg/internal/report"
	"github.com/kseg/kseg/internal/text"
	"github.com/kseg/kseg/segment/facts"
)

type pruneCmd struct {
	*app
	changeFlags
	prune repair.PruneOptions
	apply bool
}

func newPruneCmd(a *app) *cobra.Command {
	c := &pruneCmd{app: a}
	cmd := withFlags(&cobra.Command{
		Use:   "prune PATH...",
		Short: "Free space on a stopped broker's disk",
		Long: `Free space on the disk of a stopped broker, even if the disk is completely full. kseg removes the
segments that retention would delete, and the leftover files that a starting broker would delete.
Without --apply it changes nothing, and prints the command that removes exactly what it listed.

It removes only a partition's oldest segments, never the active one, and nothing above the high
watermark. It reads each segment first, to confirm that it may go. It skips a partition that is
compacted, internal or damaged, or about which it had to assume anything.`,
		Example: `  kseg prune /var/lib/kafka/data --config server.properties
  kseg prune /var/lib/kafka/data --config server.properties --free 20GiB --move-to /mnt/spare/kafka
  kseg prune /var/lib/kafka/data --config server.properties --topic orders --partition 7 --before 93650
  kseg prune /var/lib/kafka/data --stray
  kseg prune /var/lib/kafka/data --reassigned --config topics-described.txt`,
		Args: needsPaths,
		RunE: c.run,
	}, a.outputFlags, a.selectFlags, a.readFlags, a.settingsFlags, a.evidenceFlags, a.nowFlag,
		a.capacityFlag, a.groupsFlag, a.deepFlag, a.toolFlags, c.add)
	flags := cmd.Flags()
	flags.BoolVar(&c.apply, "apply", false, "remove the files, instead of only listing them")
	flags.BoolVar(&c.prune.Stray, "stray", false, "also remove the directories that are named -stray")
	flags.BoolVar(&c.prune.Reassigned, "reassigned", false,
		"also remove the copies that fresh kafka-topics --describe output shows to be reassigned away")
	flags.BoolVar(&c.prune.SettingsUnchanged, "settings-unchanged", false,
		"confirm that the topics' settings have not changed since this disk was written, nor their replicas since "+
			"kafka-topics --describe ran")
	flags.BoolVar(&c.prune.BeyondRetention, "beyond-retention", false, "allow removing segments that the broker would keep")
	parsedFlag(cmd, &c.prune.MoveTo, "move-to", "copy the files to `DIR`, on another disk, before they are removed", parseDirectory)
	parsedFlag(cmd, &c.prune.Pin, "plan", "remove no more than the dry run that printed this `ID` showed", repair.ParsePin)
	flags.Lookup("before").Usage = "remove the segments that lie entirely before `OFFSET|TIME`, and no others; -1 " +
		"is the high watermark"
	flags.Lookup("free").Usage = "also remove the oldest segments until `SIZE` is freed in all; 20% means a share " +
		"of the disk"
	return cmd
}

// parseDirectory refuses an empty name, as an unset variable gives, lest it be taken for no flag.
func parseDirectory(given string) (string, error) {
	if given == "" {
		return "", errors.New("it names a directory, and is empty")
	}
	return given, nil
}

func (c *pruneCmd) run(cmd *cobra.Command, paths []string) (err error) {
	debug.SetGCPercent(planGCPercent)
	load := c.load
	if load.Detail = facts.DetailSurvey; c.deep { // a survey finds closed logs that were cut short
		load.Detail, load.AllOffsets = facts.DetailDeep, true
	}
	session, err := repair.Open(cmd.Context(), paths, load, c.apply)
	if err != nil {
		return err
	}
	defer closeSession(session, &err)
	c.dirs = report.LogDirsOf(session.Snapshot)
	if c.prune.Options, err = c.optionsFor(session.Snapshot); err != nil {
		return err
	}
	if c.prune.Change, err = c.resolve(c.app, session.Snapshot, c.prune.Options); err != nil {
		return err
	}
	r, err := session.Prune(cmd.Context(), c.prune)
	if err != nil {
		return err
	}
	if !r.Applied && r.Obstacle == "" && len(r.Partitions) > 0 {
		words := commandWords(cmd, paths, "config", "set", "kafka-version", "high-watermark",
			"trust-mtime", "uploaded", "deep", "free", "before", "stray", "reassigned", "move-to", "capacity")
		words = append(append(words, "--now", strconv.FormatInt(r.Now, 10), "--plan", r.PlanID), r.Flags()...)
		r.Command = strings.Join(append(words, "--apply"), " ")
	}
	return render(c.app, r, r.Findings, (*report.Printer).Prune)
}

// closeSession releases the locks. A failure to do so outranks an exit status, but no other error.
func closeSession(session *repair.Session, err *error) {
	_, isStatus := errors.AsType[exitStatus](*err)
	if closeErr := session.Close(); closeErr != nil && (*err == nil || isStatus) {
		*err = closeErr
	}
}

// commandWords repeats a command with its paths, its selection, how it reads, and the named flags.
func commandWords(cmd *cobra.Command, paths []string, flags ...string) []string {
	words := []string{"kseg", cmd.Name()}
	for _, path := range paths {
		words = append(words, text.Path(path))
	}
	partitions, _ := cmd.Flags().GetInt32Slice("partition") // the flag is of that type
	for _, name := range append([]string{"topic"}, flags...) {
		if cmd.Flags().Changed(name) {
			words = append(words, flagWords(cmd.Flags().Lookup(name))...)
		}
		for i := 0; name == "topic" && i < len(partitions); i++ {
			words = append(words, text.Flag("--partition", strconv.Itoa(int(partitions[i]))))
		}
	}
	if cmd.Flags().Changed("no-mmap") {
		words = append(words, "--no-mmap")
	}
	return words
}
