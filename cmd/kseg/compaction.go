package main

import (
	"fmt"
	"strconv"

	"github.com/spf13/cobra"

	"github.com/kseg/kseg/internal/limits"
	"github.com/kseg/kseg/internal/report"
	"github.com/kseg/kseg/internal/text"
	"github.com/kseg/kseg/segment/facts"
	"github.com/kseg/kseg/segment/inspect"
)

func newCompactionCmd(a *app) *cobra.Command {
	options := inspect.CompactionOptions{Keys: 5}
	cmd := &cobra.Command{
		Use:   "compaction PATH...",
		Short: "Say why a compacted topic is not shrinking, and how far it would",
		Long: `Show each partition as the log cleaner sees it: its clean, dirty and uncleanable bytes, whether the
cleaner would compact it now, and if not, why. List open transactions, and partitions that remember
too many producer ids.

With --simulate, read every record and work out what one pass of the cleaner would keep. That also
works for a partition that is not eligible and for a topic that is not compacted. Nothing is written.`,
		Example: `  kseg compaction /var/lib/kafka/data --config server.properties
  kseg compaction /var/lib/kafka/data --topic __consumer_offsets --partition 7 --simulate
  kseg compaction /var/lib/kafka/data --topic prices --simulate --dedupe-buffer 512MiB --cleaner-threads 2`,
		Args: cobra.MatchAll(needsPaths, needsSimulate),
		RunE: func(cmd *cobra.Command, paths []string) error {
			snap, common, err := a.snapshot(cmd.Context(), paths, facts.DetailSurvey)
			if err != nil {
				return err
			}
			options.Options, options.Read = common, a.load.Read
			r, err := inspect.Compaction(cmd.Context(), snap, options)
			if err != nil {
				return err
			}
			a.args += selectionArguments(a.load)
			return render(a, r, r.Findings, (*report.Printer).Compaction)
		},
	}
	cmd.Flags().BoolVar(&options.Simulate, "simulate", false, "read every record, and work out what compaction would keep")
	cmd.Flags().BoolVar(&options.KeptOffsets, "kept", false, "list the offsets that the simulated pass keeps")
	parsedFlag(cmd, &options.Keys, "keys", "show the `N` busiest keys of a simulation; 0 shows none (default 5)", parseKeyCount)
	parsedFlag(cmd, &options.Memory, "memory", "simulate within `SIZE` of memory (default 256MiB)", parseSimulationMemory)
	parsedFlag(cmd, &options.DedupeBuffer, "dedupe-buffer", "simulate with a log.cleaner.dedupe.buffer.size of `SIZE`", parsePositiveSize)
	parsedFlag(cmd, &options.CleanerThreads, "cleaner-threads",
		"simulate with `N` log.cleaner.threads, which share that buffer", parseCount)
	return withFlags(cmd, a.reportFlags, a.deepFlag)
}

// needsSimulate refuses the flags of a simulation without one.
func needsSimulate(cmd *cobra.Command, _ []string) error {
	for _, name := range []string{"kept", "keys", "memory", "dedupe-buffer", "cleaner-threads"} {
		if cmd.Flags().Changed(name) && !cmd.Flags().Changed("simulate") {
			return fmt.Errorf("--%s needs --simulate", name)
		}
	}
	return nil
}

func parseKeyCount(given string) (int, error) {
	n, err := strconv.Atoi(given)
	if err != nil || n < 0 || n > limits.BusiestKeys {
		return 0, fmt.Errorf("give a number from 0 to %d", limits.BusiestKeys)
	}
	return n, nil
}

func parseSimulationMemory(given string) (int64, error) {
	size, err := parsePositiveSize(given)
	if err == nil && size < limits.LeastSimulationMemory {
		err = fmt.Errorf("a simulation needs at least %s", text.Bytes(limits.LeastSimulationMemory))
	}
	return size, err
}

// selectionArguments repeats --topic and --partition, so that a hint does not read more than was asked.
func selectionArguments(load inspect.LoadOptions) (words string) {
	for _, topic := range load.Topics {
		words += " " + text.Flag("--topic", topic)
	}
	for _, number := range load.Partitions {
		words += " " + text.Flag("--partition", strconv.Itoa(int(number)))
	}
	return words
}
