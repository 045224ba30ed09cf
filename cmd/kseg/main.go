// Command kseg reads Apache Kafka log directories offline, and says what is there, which segments
// the broker would delete, why the others stay, and what is safe to do.
package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"strings"
	"syscall"
	"time"

	"github.com/kseg/kseg/internal/source"
	"github.com/kseg/kseg/internal/text"
	"github.com/kseg/kseg/internal/vfs"
)

// The exit codes.
const (
	exitAnswered    = 0
	exitFailed      = 1
	exitUsage       = 2
	exitFindings    = 3
	exitInterrupted = 130
)

// usageError is a mistake in the command line.
type usageError struct{ error }

// exitStatus ends the program with a code and no message.
type exitStatus int

func (s exitStatus) Error() string { return fmt.Sprintf("exit status %d", int(s)) }

// windDown is how long a command gets to stop after an interrupt. It may be stuck in a system call.
const windDown = 3 * time.Second

func main() {
	signal.Ignore(syscall.SIGPIPE) // a closed pipe is then an error that ends the command quietly
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	context.AfterFunc(ctx, func() {
		stop()
		time.Sleep(windDown)
		os.Exit(exitInterrupted)
	})
	os.Exit(run(ctx, os.Args, newApp(os.Stdout, os.Stderr)))
}

func run(ctx context.Context, args []string, a *app) int {
	root := newRootCmd(a)
	root.SetArgs(argumentsOf(args))
	cmd, err := root.ExecuteContextC(ctx)
	a.progress.clear()
	status, silent := errors.AsType[exitStatus](err)
	if flushErr := a.stdout.Flush(); flushErr != nil && (err == nil || silent) {
		err, silent = fmt.Errorf("the output is incomplete: %w", flushErr), false
	}
	if source.Missed(a.sources...) {
		fmt.Fprintln(a.stderr, "kseg: a part of this answer is missing, because it needs a second pass over the stream.", vfs.SaveTheStream)
	}
	_, misused := errors.AsType[usageError](err)
	switch {
	case ctx.Err() != nil:
		return exitInterrupted
	case silent:
		return int(status)
	case err == nil, isClosedPipe(err):
		return int(status)
	}
	message := strings.ReplaceAll(strings.TrimRight(err.Error(), "\n"), "\n\t", "\n  ") // cobra indents with tabs
	fmt.Fprintln(a.stderr, "kseg:", text.SafeLines(flagNames.Replace(message)))
	if misused || !a.started {
		fmt.Fprintf(a.stderr, "Run '%s --help' for usage.\n", cmd.CommandPath())
		return exitUsage
	}
	return exitFailed
}

func isClosedPipe(err error) bool {
	const windowsNoData = syscall.Errno(232) // ERROR_NO_DATA, which no Unix uses
	return errors.Is(err, syscall.EPIPE) || errors.Is(err, windowsNoData)
}
