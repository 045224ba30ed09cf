package main

import (
	"errors"
	"path"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/kseg/kseg/internal/config"
	"github.com/kseg/kseg/internal/model"
	"github.com/kseg/kseg/internal/text"
	"github.com/kseg/kseg/segment"
	"github.com/kseg/kseg/segment/facts"
	"github.com/kseg/kseg/segment/retention"
)

// failNever is the --fail-on under which no finding changes the exit code.
const failNever facts.Severity = "never"

// needsPaths is the Args of a command that takes PATH... One that only reads may take them from its settings.
func needsPaths(cmd *cobra.Command, args []string) error {
	if len(args) == 0 && (cmd.GroupID == changingGroup || !cmd.Flags().Changed("config")) {
		return errors.New("give a PATH: a log directory, a folder above it, a partition or one file")
	}
	return nil
}

// withFlags adds groups of shared flags to cmd, and returns it.
func withFlags(cmd *cobra.Command, groups ...func(*cobra.Command)) *cobra.Command {
	for _, add := range groups {
		add(cmd)
	}
	return cmd
}

// reportFlags adds all the groups below that a command which judges a snapshot takes.
func (a *app) reportFlags(cmd *cobra.Command) {
	withFlags(cmd, a.outputFlags, a.selectFlags, a.readFlags, a.settingsFlags, a.evidenceFlags, a.nowFlag, a.capacityFlag, a.toolFlags)
}

func (a *app) outputFlags(cmd *cobra.Command) {
	flags := cmd.Flags()
	flags.BoolVar(&a.json, "json", false, "print JSON")
	flags.BoolVar(&a.all, "all", false, "list every item, not only the largest")
	choiceFlag(cmd, &a.failOn, "fail-on",
		"the least `SEVERITY` of a finding that gives exit code 3", facts.Error, facts.Warning, facts.Info, failNever)
	choiceFlag(cmd, &a.color, "color", "`WHEN` to use colour", "auto", "always", "never")
}

func (a *app) selectFlags(cmd *cobra.Command) {
	listFlag(cmd, &a.load.Topics, "topic", "only the topics that match `GLOB`; repeatable", func(pattern string) error {
		_, err := path.Match(pattern, "")
		return err
	})
	cmd.Flags().Int32SliceVar(&a.load.Partitions, "partition", nil, "only partition `N`; repeatable")
	cmd.Flags().Lookup("partition").DefValue = ""
}

func (a *app) readFlags(cmd *cobra.Command) {
	read := &a.load.Read
	parsedFlag(cmd, &read.Jobs, "jobs", "read on `N` threads (default: one for each core)", parseCount)
	parsedFlag(cmd, &read.MaxRate, "max-rate", "read at most `SIZE` a second, to spare a live broker", parseRate)
	parsedFlag(cmd, &read.InflateLimit, "max-batch", "refuse a batch that inflates past `SIZE` (default 256MiB)",
		func(given string) (int, error) {
			size, err := parsePositiveSize(given)
			return int(size), err
		})
	cmd.Flags().BoolFunc("no-mmap", "read with pread, as suits failing or remote storage", func(given string) error {
		if given == "true" {
			read.Access = segment.Pread
		}
		return nil
	})
	cmd.Flags().BoolVar(&a.progress.quiet, "quiet", false, "show no progress")
}

func (a *app) configFlag(cmd *cobra.Command) {
	listFlag(cmd, &a.load.ConfigFiles, "config", "read settings from `FILE`, whose form is detected; repeatable", nil)
}

func (a *app) settingsFlags(cmd *cobra.Command) {
	a.configFlag(cmd)
	listFlag(cmd, &a.options.Set, "set", "a topic setting that outranks all others, as `[TOPIC:]KEY=VALUE`; repeatable",
		func(given string) error {
			_, err := config.ParseOverrides([]string{given})
			return errors.Unwrap(err) // the flag's own message quotes the argument
		})
	parsedFlag(cmd, &a.options.KafkaVersion, "kafka-version",
		"apply the rules of Kafka `V` (default: inferred from the disk)", retention.ParseVersion)
}

func (a *app) evidenceFlags(cmd *cobra.Command) {
	choiceFlag(cmd, &a.options.HighWatermark, "high-watermark", "`WHERE` the high watermark is", model.FromCheckpoint, model.AtLogEnd)
	cmd.Flags().BoolVar(&a.options.TrustModTime, "trust-mtime", false, "take the files' mtimes as the broker's, even if they look reset")
	listFlag(cmd, &a.options.Uploaded, "uploaded", "a tiered partition's highest uploaded offset, as `TOPIC-N=OFFSET`; repeatable",
		func(given string) error {
			_, _, err := model.ParseUploaded(given)
			return err
		})
}

func (a *app) nowFlag(cmd *cobra.Command) {
	parsedFlag(cmd, &a.now, "now", "judge as of `TIME`: RFC 3339, a date, epoch milliseconds, +3d, -2h or last-write",
		func(given string) (string, error) {
			_, err := parseNow(given, text.Clock{LastWrite: 1})
			return given, err
		})
}

func (a *app) capacityFlag(cmd *cobra.Command) {
	parsedFlag(cmd, &a.options.Capacity, "capacity",
		"the `SIZE` of the broker's disk (default: the file system's, unless PATH is a copy)", parsePositiveSize)
}

func (a *app) groupsFlag(cmd *cobra.Command) {
	listFlag(cmd, &a.load.GroupsFiles, "groups",
		"add the offsets in `FILE`, from kafka-consumer-groups --describe or ConsumerOffsetChecker; repeatable", nil)
}

// toolFlags shape the printed commands for Kafka's tools.
func (a *app) toolFlags(cmd *cobra.Command) {
	cmd.Flags().StringVar(&a.options.CommandConfig, "command-config", "",
		"print Kafka's commands with the client settings in `FILE`, for TLS or SASL")
	cmd.Flags().BoolVar(&a.options.NoToolSuffix, "no-sh", false, "print Kafka's commands without .sh in the tools' names")
}

func (a *app) deepFlag(cmd *cobra.Command) {
	cmd.Flags().BoolVar(&a.deep, "deep", false, "read every batch and check its CRC")
}

// repeatArguments returns the paths and the flags that settle verdicts, as words of a command.
func repeatArguments(cmd *cobra.Command, paths []string) string {
	var words []string
	for _, given := range paths {
		words = append(words, text.Path(given))
	}
	for _, name := range []string{
		"config", "set", "kafka-version", "high-watermark", "trust-mtime", "uploaded", "groups", "now", "capacity",
		"command-config", "no-sh",
	} {
		if cmd.Flags().Changed(name) {
			words = append(words, flagWords(cmd.Flags().Lookup(name))...)
		}
	}
	return strings.Join(words, " ")
}

// flagWords returns a flag as it was given.
func flagWords(flag *pflag.Flag) []string {
	given, ok := flag.Value.(*value)
	if !ok {
		return []string{strings.TrimSuffix("--"+flag.Name+"="+text.Quote(flag.Value.String()), "=true")}
	}
	var words []string
	for _, v := range given.given {
		words = append(words, text.Flag("--"+flag.Name, v))
	}
	return words
}
