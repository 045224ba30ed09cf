// Package property runs property tests from the project's seed.
package property

import (
	"flag"
	"fmt"
	"testing"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/kseg/kseg/internal/testutil/seed"
)

// Check tries a property on some cases. It sets rapid's flags, so its test cannot be a parallel one.
func Check(t *testing.T, cases int, holds func(*rapid.T)) {
	t.Helper()
	require.NoError(t, flag.Set("rapid.seed", fmt.Sprint(seed.Value(t))))
	require.NoError(t, flag.Set("rapid.checks", fmt.Sprint(cases)))
	require.NoError(t, flag.Set("rapid.nofailfile", "true"))
	rapid.Check(t, holds)
}
