// Package seed gives the random tests their seed. It is 1 unless KSEG_SEED has another, as it does
// in .ci/run full.
package seed

import (
	"cmp"
	"math/rand/v2"
	"os"
	"strconv"
	"testing"
)

// Value returns the seed, and logs it so that a failure can be repeated.
func Value(tb testing.TB) uint64 {
	tb.Helper()
	value, err := strconv.ParseUint(cmp.Or(os.Getenv("KSEG_SEED"), "1"), 10, 64)
	if err != nil {
		tb.Fatalf("KSEG_SEED: %v", err)
	}
	tb.Logf("KSEG_SEED=%d", value)
	return value
}

// Rand returns one of the seed's streams of random numbers.
func Rand(tb testing.TB, stream uint64) *rand.Rand {
	tb.Helper()
	return rand.New(rand.NewPCG(Value(tb), stream))
}
