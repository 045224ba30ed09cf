package repair

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/kseg/kseg/internal/format/statefile"
	"github.com/kseg/kseg/internal/vfs"
)

// ErrRunning means that another process holds a log directory's lock.
var ErrRunning = errors.New("a running broker, or another kseg, holds this lock; stop it first")

// lock is the lock on one log directory's .lock.
type lock struct {
	root *os.Root
	dir  fs.FileInfo
	// file is nil while there is no .lock and no room to create one. No broker runs then, since it
	// would have made the file; retry sees one that starts.
	file *os.File
	// created is set if the file is kseg's, and so goes with the lock.
	created bool
	// create makes the file. Tests put a full disk in its place.
	create func(*os.Root) error
}

func takeLock(dir string, info fs.FileInfo) (*lock, error) {
	root, err := os.OpenRoot(dir)
	if err != nil {
		return nil, err
	}
	l := &lock{root: root, dir: info, create: createLockFile}
	if err := l.take(); err != nil {
		return nil, errors.Join(err, root.Close())
	}
	return l, nil
}

func (l *lock) take() error {
	// A broker that stops removes the file, so the one that was opened may be gone once it is locked.
	const attempts = 3
	err := fs.ErrNotExist
	for i := 0; i < attempts && errors.Is(err, fs.ErrNotExist); i++ {
		if _, err = l.root.Lstat(statefile.LockFile); errors.Is(err, fs.ErrNotExist) {
			if err = l.create(l.root); noRoom(err) {
				return nil
			}
			l.created = err == nil
		}
		if err == nil || errors.Is(err, fs.ErrExist) {
			l.file, err = lockFile(l.root)
		}
	}
	if errors.Is(err, fs.ErrPermission) {
		return fmt.Errorf("%s: %w; run kseg as the broker's user, or as root", l.path(), vfs.Cause(err))
	} else if err != nil {
		return fmt.Errorf("%s: %w", l.path(), vfs.Cause(err))
	}
	return nil
}

// retry takes a lock for which there was no room so far. It fails if a broker has started since.
func (l *lock) retry() error {
	if l.file != nil {
		return nil
	}
	if err := l.take(); err != nil || l.file == nil || l.created {
		return err
	}
	return fmt.Errorf("%s: a broker was started meanwhile; run the command again", l.path())
}

func (l *lock) release() (err error) {
	if l.file != nil {
		if l.created {
			err = l.root.Remove(statefile.LockFile)
		}
		err = errors.Join(err, l.file.Close())
	}
	return errors.Join(err, l.root.Close())
}

func (l *lock) path() string { return lockPath(l.root.Name()) }

func lockPath(dir string) string { return filepath.Join(dir, statefile.LockFile) }
