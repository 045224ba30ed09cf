//go:build unix

package vfs

import (
	"bytes"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func mapped(t *testing.T) (Mapping, string) {
	t.Helper()
	path := filepath.Join(t.TempDir(), "file")
	require.NoError(t, os.WriteFile(path, bytes.Repeat([]byte{7}, 1<<18), 0o600))
	f, err := Open(nil, path)
	require.NoError(t, err)
	m, err := f.Map()
	require.NoError(t, err)
	require.NoError(t, f.Close())
	t.Cleanup(func() { require.NoError(t, m.Close()) })
	return m, path
}

func TestAFaultReachesTheGuardOfItsMapping(t *testing.T) {
	outer, path := mapped(t)
	inner, _ := mapped(t)
	sevens, innerReturned := 0, false
	read := func() error {
		err := inner.Guard(func() error {
			sevens = bytes.Count(outer, []byte{7})
			return nil
		})
		innerReturned = true
		return err
	}
	require.NoError(t, outer.Guard(read))
	assert.Equal(t, 1<<18, sevens)

	require.NoError(t, os.Truncate(path, 10))
	innerReturned = false
	require.ErrorIs(t, outer.Guard(read), ErrFault)
	assert.False(t, innerReturned)
}
