//go:build unix

package outfile_test

import (
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/kseg/kseg/internal/outfile"
	"github.com/kseg/kseg/internal/testutil/logtest"
)

func contents(t *testing.T, dir string) map[string]string {
	t.Helper()
	entries, err := os.ReadDir(dir)
	require.NoError(t, err)
	files := map[string]string{}
	for _, e := range entries {
		data, err := os.ReadFile(filepath.Join(dir, e.Name()))
		require.NoError(t, err)
		files[e.Name()] = string(data)
	}
	return files
}

func text(s string) func(io.Writer) error { return outfile.Bytes([]byte(s)) }

func TestWriteReplacesWholeOrNotAtAll(t *testing.T) {
	t.Chdir(t.TempDir())
	require.NoError(t, outfile.Write("a", outfile.Options{Mode: 0o640}, text("old")))

	failure := errors.New("no more")
	err := outfile.Write("a", outfile.Options{}, func(w io.Writer) error {
		return errors.Join(outfile.Bytes(make([]byte, 1<<20))(w), failure)
	})
	require.ErrorIs(t, err, failure)
	assert.Equal(t, map[string]string{"a": "old"}, contents(t, "."))

	require.NoError(t, os.Symlink("a", "link"))
	require.NoError(t, outfile.Write("link", outfile.Options{}, text("new")))
	assert.Equal(t, map[string]string{"a": "new", "link": "new"}, contents(t, "."))
	info, err := os.Stat("a")
	require.NoError(t, err)
	assert.Equal(t, fs.FileMode(0o640), info.Mode())

	assert.EqualError(t, outfile.Write("no/a", outfile.Options{}, text("")), "write no/a: no such file or directory")
	assert.EqualError(t, outfile.Write(".", outfile.Options{}, text("")), "write .: is a directory")
}

func TestWriteLeavesAPipeInPlace(t *testing.T) {
	path := filepath.Join(t.TempDir(), "pipe")
	require.NoError(t, syscall.Mkfifo(path, 0o600))
	done := make(chan error)
	go func() { done <- outfile.Write(path, outfile.Options{}, text("through")) }()
	got, err := os.ReadFile(path)
	require.NoError(t, errors.Join(err, <-done))
	assert.Equal(t, "through", string(got))
}

func TestWriteIn(t *testing.T) {
	inside, outside := t.TempDir(), t.TempDir()
	model := filepath.Join(outside, "model")
	require.NoError(t, os.WriteFile(model, []byte("kept"), 0o600))
	if os.Getuid() == 0 {
		require.NoError(t, os.Chown(model, 1234, 5678))
	}
	require.NoError(t, os.Symlink(model, filepath.Join(inside, "a")))
	require.NoError(t, os.Symlink(model, filepath.Join(inside, "a"+outfile.TempSuffix)))
	root, err := os.OpenRoot(inside)
	require.NoError(t, err)
	defer root.Close()
	want, err := os.Stat(model)
	require.NoError(t, err)

	require.NoError(t, outfile.WriteIn(root, "a", outfile.Like(want), text("new")))
	assert.Equal(t, map[string]string{"a": "new"}, contents(t, inside))
	got, err := root.Lstat("a")
	require.NoError(t, err)
	assert.Equal(t, outfile.Like(want), outfile.Like(got))

	require.NoError(t, os.Symlink(outside, filepath.Join(inside, "out")))
	require.Error(t, outfile.WriteIn(root, "out/model", outfile.Options{}, text("new")))
	assert.Equal(t, map[string]string{"model": "kept"}, contents(t, outside))
}

func TestCheckDestination(t *testing.T) {
	t.Chdir(t.TempDir())
	orders := logtest.Partition{Topic: "orders", Segments: logtest.Segments(1, 1, 1, 1)}
	require.NoError(t, logtest.Dir{Partitions: []logtest.Partition{orders}}.Write("data"))
	_, err := orders.Write("copy")
	require.NoError(t, err)
	require.NoError(t, os.Mkdir("case-1", 0o755))
	for link, target := range map[string]string{"link": "data/orders-0", "dangling": "data/new/x", "loop": "loop", "odd": "no/../odd"} {
		require.NoError(t, os.Symlink(target, link))
	}

	for _, path := range []string{"data", "data/", "data/x", "data/a/b/c", "link/x", "link/../x", "dangling", "copy/orders-0/x"} {
		require.ErrorIs(t, outfile.CheckDestination(path), outfile.ErrInsideLogDir, path)
	}
	for _, path := range []string{".", "x", "data2/x", "data/../x", "copy/x", "case-1/x"} {
		require.NoError(t, outfile.CheckDestination(path), path)
	}
	for _, path := range []string{"loop", "odd", "no/../link/x"} {
		require.Error(t, outfile.CheckDestination(path), path)
	}
}
