package vfs

import (
	"bytes"
	"os"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestAPipeIsReadWholeUpToTheLimit(t *testing.T) {
	const limit = 2*pieceBytes + 5
	content := bytes.Repeat([]byte("seven b"), pieceBytes)
	for _, size := range []int{0, 1, 2, pieceBytes, pieceBytes + 1, pieceBytes + 2, limit, limit + 1, len(content)} {
		r, w, err := os.Pipe()
		require.NoError(t, err)
		go func() {
			defer w.Close()
			_, _ = w.Write(content[:size]) // it fails once the reader has refused
		}()
		got, err := readAll(r, "pipe", 0, limit)
		require.NoError(t, r.Close())
		if size > limit {
			require.ErrorIs(t, err, ErrTooLarge, size)
			continue
		}
		require.NoError(t, err, size)
		assert.True(t, bytes.Equal(content[:size], got), size)
	}
}
