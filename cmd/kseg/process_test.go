package main

import (
	"context"
	"os/exec"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

// hang is how long a run on small input may take, even on a busy machine, before it counts as stuck.
const hang = 2 * time.Minute

// outcome is what a run of the program gave.
type outcome struct {
	code           int
	stdout, stderr string
}

// kseg runs the program in dir.
func kseg(t *testing.T, dir string, args ...string) outcome {
	return finish(t, process(t, dir, "kseg", args...))
}

func process(t *testing.T, dir, program string, args ...string) *exec.Cmd {
	ctx, cancel := context.WithTimeout(t.Context(), hang)
	t.Cleanup(cancel)
	cmd := exec.CommandContext(ctx, program, args...)
	cmd.Dir = dir
	return cmd
}

// finish runs cmd, and requires that it neither crashes nor hangs.
func finish(t *testing.T, cmd *exec.Cmd) outcome {
	var stdout, stderr strings.Builder
	if cmd.Stderr = &stderr; cmd.Stdout == nil {
		cmd.Stdout = &stdout
	}
	code := exitCodeOf(t, cmd, cmd.Run())
	require.NotEqual(t, -1, code, "%q: %s", cmd.Args, cmd.ProcessState)
	require.NotContains(t, stderr.String(), "goroutine ", "%q crashed", cmd.Args)
	return outcome{code, stdout.String(), stderr.String()}
}

func exitCodeOf(t *testing.T, cmd *exec.Cmd, err error) int {
	require.NotNil(t, cmd.ProcessState, "%v", err)
	return cmd.ProcessState.ExitCode()
}
