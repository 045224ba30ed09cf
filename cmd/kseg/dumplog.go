package main

import (
	"fmt"
	"os"

	"github.com/spf13/cobra"

	"github.com/kseg/kseg/internal/analysis/dumplog"
)

func newDumpLogCmd(a *app) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "dump-log --files LIST",
		Short: "Stand in for kafka-dump-log: the same flags, output and exit codes",
		Long: `Print logs, indexes and snapshots as kafka-dump-log 4.4.0 does, for scripts that read its output.
A link to kseg named kafka-dump-log or kafka-dump-log.sh runs this command.

It raises no false alarms, creates no files and hides secrets. The exit code is Kafka's: 0 even for
a bad CRC or a torn write, and 1 for a wrong flag or a file that cannot be dumped. To find damage
use kseg verify, and to export records without loss use kseg dump.`,
		Example: `  kseg dump-log --files orders-0/00000000000000000000.log --print-data-log
  kseg dump-log --files __consumer_offsets-7/00000000000000000000.log --offsets-decoder`,
		DisableFlagParsing: true, // Kafka's spellings and exit codes are not cobra's
	}
	flags := addDumpLogFlags(cmd.Flags())
	parsedFlag(cmd, &flags.options.Segment.Jobs, "jobs", "read on `N` threads (default: one for each core)", parseCount)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		if err := flags.parse(args); err != nil {
			return dumpLogMisuse(err)
		}
		switch {
		case cmd.Flags().Changed("help"):
			return dumpLogHelp(cmd)
		case flags.version:
			fmt.Fprintf(a.stdout, "%s (kseg %s)\n", dumplog.KafkaVersion, cmd.Root().Version)
			return nil
		}
		options, err := flags.resolve()
		if err != nil {
			return dumpLogMisuse(err)
		}
		if ignored := cmd.Flags().Args(); len(ignored) > 0 {
			fmt.Fprintf(a.stderr, "kseg: ignoring %q, as kafka-dump-log does; --files takes one list, joined by commas\n", ignored)
		}
		options.Terminal = a.stdoutIsTerminal
		return dumplog.Dump(cmd.Context(), options, a.stdout, a.stderr)
	}
	return cmd
}

// dumpLogMisuse is no usageError, because Kafka's tool exits with 1.
func dumpLogMisuse(err error) error {
	return fmt.Errorf("%w\nRun 'kseg dump-log --help' for usage", err)
}

// dumpLogHelp succeeds like any other command's help, except under the name of Kafka's tool.
func dumpLogHelp(cmd *cobra.Command) error {
	if err := cmd.Help(); err != nil {
		return err
	}
	if underKafkasName := len(argumentsOf(os.Args[:1])) > 0; underKafkasName {
		return exitStatus(exitFailed)
	}
	return nil
}
