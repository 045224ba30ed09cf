package dumplog

import (
	"math"
	"strconv"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestAppendIntAgreesWithStrconv(t *testing.T) {
	numbers := []int64{math.MinInt64, math.MaxInt64}
	for power := int64(1); power <= 1e17; power *= 10 {
		numbers = append(numbers, power-1, power, power+1, -power)
	}
	// Every group of four digits in every place.
	for group := range int64(10_000) {
		numbers = append(numbers, group, group*1_0001_0001_0001, group*1_0000+9999)
	}
	for _, n := range numbers {
		require.Equal(t, "n="+strconv.FormatInt(n, 10), string(appendInt([]byte("n="), n)))
	}
}
