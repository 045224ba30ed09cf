package main

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"io/fs"
	"os"
	"runtime/debug"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"github.com/kseg/kseg/internal/model"
	"github.com/kseg/kseg/internal/report"
	"github.com/kseg/kseg/internal/source"
	"github.com/kseg/kseg/internal/text"
	"github.com/kseg/kseg/internal/timestamp"
	"github.com/kseg/kseg/internal/vfs"
	"github.com/kseg/kseg/segment/facts"
	"github.com/kseg/kseg/segment/inspect"
)

// app is what the commands share: the streams, and the flags that mean the same everywhere.
type app struct {
	stdout           *bufio.Writer
	stderr           io.Writer
	stdoutIsTerminal bool
	progress         progress
	// started is set once the command line has been accepted.
	started bool
	// takesZooKeeperAlone is set if the command has something to say without any broker's disk.
	takesZooKeeperAlone bool

	json, all, deep bool
	failOn          facts.Severity
	color           string
	now             string
	load            inspect.LoadOptions
	options         inspect.Options
	// args repeats the paths and the flags that settle verdicts, for hints.
	args string
	// dirs are the log directories that were loaded, by which partitions are named.
	dirs report.LogDirs
	// sources are the archives that were loaded.
	sources []fs.FS
}

func newApp(stdout, stderr *os.File) *app {
	a := &app{stdout: bufio.NewWriterSize(stdout, 64<<10), stderr: stderr, failOn: facts.Error, color: "auto"}
	a.stdoutIsTerminal = term.IsTerminal(int(stdout.Fd()))
	if term.IsTerminal(int(stderr.Fd())) && os.Getenv("TERM") != "dumb" {
		a.progress = progress{out: stderr, next: time.Now().Add(progressDelay)}
	}
	return a
}

// markingStart makes errors before cmd runs count as mistakes in its use.
func (a *app) markingStart(cmd *cobra.Command) *cobra.Command {
	runCommand := cmd.RunE
	cmd.RunE = func(cmd *cobra.Command, args []string) (err error) {
		a.started = true
		a.takesZooKeeperAlone = slices.Contains([]string{"du", "doctor", "config", "groups", "scan", "balance"}, cmd.Name())
		if len(args) == 0 && strings.HasSuffix(cmd.Use, " PATH...") {
			if args, err = a.configuredDirs(); err != nil {
				return err
			}
		}
		a.args = repeatArguments(cmd, args)
		if a.progress.out != nil && !a.progress.quiet {
			a.load.Read.OnProgress = a.progress.show
		}
		return runCommand(cmd, args)
	}
	return cmd
}

// configuredDirs returns the directories that the settings files name.
func (a *app) configuredDirs() ([]string, error) {
	snap, err := inspect.LoadConfig(a.load)
	if err != nil {
		return nil, err
	}
	m, err := model.New(snap, model.Options(a.options))
	if err != nil {
		return nil, err
	}
	paths, err := m.ConfiguredDirs()
	isPipe := func(file string) bool { return !vfs.IsRegular(nil, file) }
	if err == nil && slices.ContainsFunc(a.load.ConfigFiles, isPipe) {
		err = fmt.Errorf("give a PATH, since settings from a pipe can be read only once. They name %s", strings.Join(paths, " "))
	}
	if err != nil {
		return nil, usageError{err}
	}
	return paths, nil
}

// snapshot loads paths in at least the given detail, and returns the options to judge them with.
func (a *app) snapshot(ctx context.Context, paths []string, detail facts.Detail) (*facts.Snapshot, inspect.Options, error) {
	load := a.load
	if len(paths) > fleetSize || a.load.AllOffsets {
		debug.SetGCPercent(fleetGCPercent)
	} else if !a.deep && !slices.ContainsFunc(paths, source.MayBePacked) {
		defer tuneForListing(&load.Read)()
	}
	if load.Detail = detail; a.deep {
		load.Detail, load.AllOffsets = facts.DetailDeep, true
	}
	snap, err := inspect.Load(ctx, paths, load)
	if err == nil && !a.takesZooKeeperAlone {
		err = source.NeedBroker(snap)
	}
	if err != nil {
		return nil, a.options, err
	}
	a.sources, a.dirs = source.OfSnapshot(snap), report.LogDirsOf(snap)
	options, err := a.optionsFor(snap)
	return snap, options, err
}

// optionsFor resolves --now, which may be relative to the snapshot.
func (a *app) optionsFor(snap *facts.Snapshot) (inspect.Options, error) {
	options := a.options
	options.Brief = true
	if a.now == "" {
		return options, nil
	}
	ms, err := parseNow(a.now, clockOf(snap, options))
	if err != nil {
		return options, fmt.Errorf("--now: %w", err)
	}
	options.Now = time.UnixMilli(ms)
	return options, nil
}

// clockOf returns what the times in flags are relative to.
func clockOf(snap *facts.Snapshot, options inspect.Options) text.Clock {
	clock := text.Clock{Now: snap.TakenAt}
	if !options.Now.IsZero() {
		clock.Now = options.Now.UnixMilli()
	}
	if last := inspect.LastWrite(snap); !last.IsZero() {
		clock.LastWrite = last.UnixMilli()
	}
	return clock
}

// parseNow reads a time where no offset could be meant, so that a bare integer is epoch milliseconds.
func parseNow(given string, clock text.Clock) (int64, error) {
	if _, err := strconv.ParseUint(strings.TrimSpace(given), 10, 64); err == nil {
		given = "@" + strings.TrimSpace(given)
	}
	ms, err := text.ParseTime(given, clock)
	if err == nil && strings.HasPrefix(given, "@") && timestamp.Of(ms, 0, ms) == timestamp.Seconds {
		return 0, fmt.Errorf("%d looks like epoch seconds, and times are in milliseconds: add 000", ms)
	}
	return ms, err
}

func (a *app) printer() *report.Printer {
	a.progress.clear()
	color := a.color == "always" || a.color == "auto" && a.stdoutIsTerminal && os.Getenv("NO_COLOR") == "" && os.Getenv("TERM") != "dumb"
	return &report.Printer{Out: a.stdout, Color: color, All: a.all, Args: a.args, Dirs: a.dirs}
}

// aside returns a printer on standard error, for a command whose output is data.
func (a *app) aside() *report.Printer {
	printer := a.printer()
	printer.Out, printer.Color = a.stderr, false
	return printer
}

// render writes a report as JSON or as text, and returns the exit status of its findings.
func render[Report any](a *app, r Report, findings []facts.Finding, asText func(*report.Printer, Report)) error {
	if printer := a.printer(); !a.json {
		asText(printer, r)
	} else if err := report.JSON(a.stdout, r); err != nil {
		return err
	}
	return a.statusOf(findings)
}

func (a *app) statusOf(findings []facts.Finding) error {
	if a.failOn != failNever && slices.ContainsFunc(findings, func(f facts.Finding) bool { return f.Severity.AtLeast(a.failOn) }) {
		return exitStatus(exitFindings)
	}
	return nil
}
