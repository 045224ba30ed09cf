package repair

import (
	"errors"
	"os"
	"path/filepath"
	"strings"

	"golang.org/x/sys/unix"

	"github.com/kseg/kseg/internal/format/statefile"
)

// openForWriting reports whether any process, in whichever container, has a file open for writing:
// the kernel then grants no read lease. Closing the file gives the lease back.
func openForWriting(path string) bool {
	f, err := os.OpenFile(path, os.O_RDONLY|unix.O_NONBLOCK, 0)
	if err != nil {
		return false
	}
	defer f.Close()
	var mount unix.Statfs_t
	if unix.Fstatfs(int(f.Fd()), &mount) != nil || mount.Type == unix.NFS_SUPER_MAGIC {
		return false // NFS denies leases for reasons of its own
	}
	_, err = unix.FcntlInt(f.Fd(), unix.F_SETLEASE, unix.F_RDLCK)
	return errors.Is(err, unix.EAGAIN)
}

// lockedDirs returns the directories whose .lock is open in a process that holds an fcntl lock, as
// far as the user may see them.
func lockedDirs() (dirs []string) {
	const atProcess = 4                    // as in "1: POSIX ADVISORY WRITE 4711 fd:00:1234 0 EOF"
	locks, _ := os.ReadFile("/proc/locks") // without /proc, none are seen
	seen := map[string]bool{}
	for line := range strings.Lines(string(locks)) {
		fields := strings.Fields(line)
		if len(fields) <= atProcess || fields[1] != "POSIX" || seen[fields[atProcess]] {
			continue
		}
		seen[fields[atProcess]] = true
		files, _ := filepath.Glob(filepath.Join("/proc", fields[atProcess], "fd", "*")) // the pattern is sound
		for _, file := range files {
			if path, err := os.Readlink(file); err == nil && filepath.Base(path) == statefile.LockFile {
				dirs = append(dirs, filepath.Dir(path))
			}
		}
	}
	return dirs
}
