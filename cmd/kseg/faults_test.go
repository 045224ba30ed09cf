package main

import (
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/kseg/kseg/internal/testutil/fixture"
)

// Each case is an input on which a wrong answer loses data, or a control that too much caution would
// fail. Its own check says whether kseg is right.
func TestSharedFaults(t *testing.T) {
	cases := fixture.Unpack(t, fixture.Shared(t, "faults.tar.gz"))
	if _, err := exec.LookPath("python3"); err != nil {
		t.Skip("the checks need python3")
	}
	kseg, err := exec.LookPath("kseg")
	require.NoError(t, err)
	checks, err := filepath.Glob(filepath.Join(cases, "*", "check"))
	require.NoError(t, err)
	require.Len(t, checks, 31)
	for _, check := range checks {
		t.Run(filepath.Base(filepath.Dir(check)), func(t *testing.T) {
			t.Parallel()
			cmd := exec.CommandContext(t.Context(), "python3", "check")
			cmd.Dir, cmd.Env = filepath.Dir(check), append(os.Environ(), "KSEG="+kseg)
			out, err := cmd.CombinedOutput()
			require.NoError(t, err, "%s", out)
		})
	}
}
