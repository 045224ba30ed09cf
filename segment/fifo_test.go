//go:build unix

package segment

import (
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/sys/unix"

	"github.com/kseg/kseg/internal/testutil/logtest"
	"github.com/kseg/kseg/segment/facts"
)

func TestAFIFOHangsNothing(t *testing.T) {
	s := steady(200, 1, 200)
	s.NoIndex = true
	path := write(t, s)
	fifo := filepath.Join(filepath.Dir(path), logtest.Name(100, ".index"))
	require.NoError(t, unix.Mkfifo(fifo, 0o600))
	_, err := Open(fifo, Options{})
	require.ErrorIs(t, err, ErrNotRegular)
	assert.EqualValues(t, 300, summarize(t, path, Options{}, facts.DepthEnds).NextOffset)
}
