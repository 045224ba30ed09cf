// Package interrupt ends a prune, a move or a repair at a chosen file operation, as a kill would.
package interrupt

import (
	"runtime"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/kseg/kseg/internal/repair"
	"github.com/kseg/kseg/segment/inspect"
)

// Never is the step of a run that is not interrupted.
const Never = -1

// At calls run with a session that applies, and ends it just before the given step, counted
// from 0, with no error to react to. It returns that step, or "" if the run had fewer and finished.
func At(tb testing.TB, path string, load inspect.LoadOptions, step int, run func(*repair.Session) error) string {
	tb.Helper()
	return In(tb, []string{path}, load, step, run)
}

// In is [At] for several paths.
func In(tb testing.TB, paths []string, load inspect.LoadOptions, step int, run func(*repair.Session) error) (at string) {
	tb.Helper()
	s, err := repair.Open(tb.Context(), paths, load, true)
	require.NoError(tb, err)
	s.BeforeStep = func(what string) error {
		if step--; step == -1 {
			at = what
			runtime.Goexit()
		}
		return nil
	}
	done := make(chan struct{})
	go func() {
		defer close(done)
		err = run(s)
	}()
	<-done
	require.NoError(tb, s.Close())
	require.NoError(tb, err)
	return at
}
