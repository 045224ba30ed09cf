package main

import (
	"path/filepath"
	"runtime/debug"
	"strings"

	"github.com/spf13/cobra"
)

// version is set when a release is built.
var version string

// changingGroup has the commands that change a disk.
const changingGroup = "change"

func newRootCmd(a *app) *cobra.Command {
	root := &cobra.Command{
		Use:   "kseg",
		Short: "Read Apache Kafka log directories offline",
		Long: `kseg reads Apache Kafka log directories offline. It says what is there, which segments the
broker would delete, why the others stay, and what is safe to do. Only prune, move and repair
change anything, and only with --apply.

PATH is a folder with log directories at any depth, a log directory, a partition, one file, a scan
file, an archive (.tar, .tar.gz, .tar.zst, .zip), - for a tar stream, or ZooKeeper's data directory.
A command that only reads needs no PATH if --config gives the broker's log.dirs.

The exit code is 0 if kseg answered, 1 if it could not or refused --apply, 2 for a mistake in the
command line, 3 if it answered with a finding at or above --fail-on, and 130 if it was interrupted.`,
		Example: `  kseg doctor /var/lib/kafka/data
  kseg retention /var/lib/kafka/data --config server.properties`,
		Version:           versionOfBuild(),
		SilenceUsage:      true,
		SilenceErrors:     true,
		DisableAutoGenTag: true,
	}
	root.SetOut(a.stdout)
	root.SetErr(a.stderr)
	for _, group := range []struct {
		id, title string
		commands  []*cobra.Command
	}{
		{"space", "Find out what fills the disk:", []*cobra.Command{
			newDoctorCmd(a), newDuCmd(a), newTrafficCmd(a), newSegmentsCmd(a), newRetentionCmd(a), newConfigCmd(a),
			newCompactionCmd(a), newForecastCmd(a), newBalanceCmd(a), newScanCmd(a),
		}},
		{"data", "Look at the data:", []*cobra.Command{
			newDumpCmd(a), newDumpLogCmd(a), newVerifyCmd(a), newGroupsCmd(a), newReplicasCmd(a),
		}},
		{changingGroup, "Change a stopped broker's directory:", []*cobra.Command{newPruneCmd(a), newMoveCmd(a), newRepairCmd(a)}},
		{"about", "About kseg:", []*cobra.Command{newExplainCmd(a), newVersionCmd(a)}},
	} {
		root.AddGroup(&cobra.Group{ID: group.id, Title: group.title})
		for _, cmd := range group.commands {
			cmd.GroupID = group.id
			root.AddCommand(a.markingStart(cmd))
		}
	}
	return root
}

// argumentsOf returns the arguments for the root command. Called by the name of Kafka's own tool,
// the program is that tool.
func argumentsOf(args []string) []string {
	if name, _, _ := strings.Cut(filepath.Base(args[0]), "."); name == "kafka-dump-log" {
		return append([]string{"dump-log"}, args[1:]...)
	}
	return args[1:]
}

func versionOfBuild() string {
	if info, ok := debug.ReadBuildInfo(); version == "" && ok && info.Main.Version != "" {
		return info.Main.Version
	}
	return version
}
