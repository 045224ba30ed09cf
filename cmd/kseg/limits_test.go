package main

import (
	"go/constant"
	"go/types"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/kseg/kseg/internal/text"
)

// limitRow matches a table's row that ends with a value and the name of its constant.
var limitRow = regexp.MustCompile("^\\|[^|]+\\| ([^|]+) \\|.*\\| `(\\w+)` \\|$")

func TestLimitsPageStatesEveryLimit(t *testing.T) {
	stated := map[string]int64{}
	for _, line := range readPage(t, "docs/limits.md").prose() {
		if m := limitRow.FindStringSubmatch(line); m != nil {
			value, err := text.ParseSize(strings.ReplaceAll(m[1], ",", ""))
			require.NoError(t, err, line)
			stated[m[2]] = value
		}
	}
	limits, err := module(t).Import(modulePath + "/internal/limits")
	require.NoError(t, err)
	declared := map[string]int64{}
	for _, name := range limits.Scope().Names() {
		if c, ok := limits.Scope().Lookup(name).(*types.Const); ok && c.Exported() {
			declared[name], _ = constant.Int64Val(c.Val())
		}
	}
	assert.Equal(t, declared, stated)
}
