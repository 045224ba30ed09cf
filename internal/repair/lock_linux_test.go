package repair

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/sys/unix"

	"github.com/kseg/kseg/internal/testutil/logtest"
	"github.com/kseg/kseg/segment/inspect"
)

// startBroker takes the lock as a broker does. On Linux it conflicts with kseg's within one process.
func startBroker(t *testing.T, dir string) (*os.File, error) {
	t.Helper()
	f, err := os.OpenFile(filepath.Join(dir, ".lock"), os.O_RDWR|os.O_CREATE, 0o644)
	require.NoError(t, err)
	t.Cleanup(func() { _ = f.Close() })
	return f, unix.FcntlFlock(f.Fd(), unix.F_SETLK, &unix.Flock_t{Type: unix.F_WRLCK})
}

func logDir(t *testing.T) string {
	t.Helper()
	dir := filepath.Join(t.TempDir(), "disk", "data")
	require.NoError(t, logtest.Dir{Partitions: []logtest.Partition{{Topic: "t", Segments: logtest.Segments(2, 1, 1, 1)}}}.Write(dir))
	return dir
}

func TestLockConflictsWithTheBrokers(t *testing.T) {
	dir, links := logDir(t), t.TempDir()
	partition := filepath.Join(dir, "t-0")
	require.NoError(t, os.Symlink(partition, filepath.Join(links, "alias")))
	for _, path := range []string{dir, filepath.Dir(filepath.Dir(dir)), partition, filepath.Join(partition, logtest.Name(0, ".log")), filepath.Join(links, "alias")} {
		s, err := Open(t.Context(), []string{path}, inspect.LoadOptions{}, true)
		require.NoError(t, err)
		_, err = startBroker(t, dir)
		require.ErrorIs(t, err, unix.EAGAIN, path)
		require.NoError(t, s.Close())
		assert.NoFileExists(t, filepath.Join(dir, ".lock"), "kseg's own file goes")

		broker, err := startBroker(t, dir)
		require.NoError(t, err)
		_, err = Open(t.Context(), []string{path}, inspect.LoadOptions{}, true)
		require.ErrorIs(t, err, ErrRunning, path)
		require.NoError(t, broker.Close())

		s, err = Open(t.Context(), []string{path}, inspect.LoadOptions{}, true)
		require.NoError(t, err, "a crash leaves the file, but no lock")
		require.NoError(t, s.Close())
		require.NoError(t, os.Remove(filepath.Join(dir, ".lock")), "the broker's file stays")
	}
}

func TestLockWithNoRoomForItsFile(t *testing.T) {
	pending := func(t *testing.T) (*lock, string) {
		dir := logDir(t)
		root, err := os.OpenRoot(dir)
		require.NoError(t, err)
		l := &lock{root: root, create: func(*os.Root) error { return unix.ENOSPC }}
		t.Cleanup(func() { assert.NoError(t, l.release()) })
		require.NoError(t, l.take())
		require.NoError(t, l.retry())
		return l, dir
	}
	t.Run("is taken once there is room", func(t *testing.T) {
		l, dir := pending(t)
		l.create = createLockFile
		require.NoError(t, l.retry())
		_, err := startBroker(t, dir)
		assert.ErrorIs(t, err, unix.EAGAIN)
	})
	t.Run("sees a broker that starts", func(t *testing.T) {
		l, dir := pending(t)
		broker, err := startBroker(t, dir)
		require.NoError(t, err)
		require.ErrorIs(t, l.retry(), ErrRunning)
		require.NoError(t, broker.Close())
		assert.ErrorContains(t, l.retry(), "started meanwhile")
	})
}
