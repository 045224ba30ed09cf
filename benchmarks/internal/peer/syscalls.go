package peer

import (
	"errors"
	"io"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"sync/atomic"

	"golang.org/x/sync/errgroup"
	"golang.org/x/sys/unix"
)

// Syscalls makes the least system calls that a verdict on a log directory needs, on all cores: it
// lists each partition, stats each .log and reads the last slot of each .timeindex. The digest sums
// the sizes and those timestamps.
func Syscalls(dir string) (uint64, error) {
	entries, err := os.ReadDir(dir)
	if err != nil {
		return 0, err
	}
	var digest atomic.Uint64
	var group errgroup.Group
	group.SetLimit(runtime.GOMAXPROCS(0))
	for _, entry := range entries {
		if entry.IsDir() {
			group.Go(func() error {
				sum, err := partitionSyscalls(filepath.Join(dir, entry.Name()))
				digest.Add(sum)
				return err
			})
		}
	}
	err = group.Wait()
	return digest.Load(), err
}

func partitionSyscalls(path string) (digest uint64, err error) {
	dir, err := os.Open(path)
	if err != nil {
		return 0, err
	}
	defer dir.Close()
	names, err := dir.Readdirnames(0)
	fd := int(dir.Fd())
	for i := 0; i < len(names) && err == nil; i++ {
		var stat unix.Stat_t
		var timestamp uint64
		if strings.HasSuffix(names[i], ".log") {
			err = unix.Fstatat(fd, names[i], &stat, 0)
		} else if strings.HasSuffix(names[i], ".timeindex") {
			timestamp, err = lastTimestamp(fd, names[i])
		}
		digest += uint64(stat.Size) + timestamp
	}
	return digest, err
}

func lastTimestamp(dir int, name string) (uint64, error) {
	fd, err := unix.Openat(dir, name, unix.O_RDONLY, 0)
	if err != nil {
		return 0, err
	}
	var stat unix.Stat_t
	var slot [12]byte
	if err = unix.Fstat(fd, &stat); err == nil {
		_, err = unix.Pread(fd, slot[:], stat.Size-12)
	}
	return be.Uint64(slot[:]), errors.Join(err, unix.Close(fd))
}

// Sequential reads a file from start to end, and does nothing with it.
func Sequential(path string) error {
	f, err := os.Open(path)
	if err != nil {
		return err
	}
	defer f.Close()
	for buf := make([]byte, 1<<20); err == nil; {
		_, err = f.Read(buf)
	}
	if errors.Is(err, io.EOF) {
		return nil
	}
	return err
}
