// Package outfile writes a file so that a reader, or the disk after a crash, has either the old
// content or all of the new. It also keeps output away from Kafka's directories.
package outfile

import (
	"bufio"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
)

// TempSuffix ends the name of an unfinished file. A broker ignores such files.
const TempSuffix = ".kseg.tmp"

// Options are the attributes of the new file.
type Options struct {
	// Mode is the exact permissions. Zero keeps those of the file that is replaced, and gives a
	// new file 0666 less the umask.
	Mode fs.FileMode
	// Owner, unless nil, must be set, or the write fails.
	Owner *Owner
}

// Owner is a numeric user and group.
type Owner struct{ UID, GID int }

// Like returns the options that give a file the mode and the owner of another.
func Like(info fs.FileInfo) Options { return Options{Mode: info.Mode().Perm(), Owner: ownerOf(info)} }

// Bytes returns a fill function that writes data.
func Bytes(data []byte) func(io.Writer) error {
	return func(w io.Writer) error {
		_, err := w.Write(data)
		return err
	}
}

// Write replaces the file at path with what fill writes. After an error the old file is intact.
// A symbolic link is followed, and a device or pipe such as /dev/stdout is written directly.
func Write(path string, options Options, fill func(io.Writer) error) error {
	if err := write(path, options, fill); err != nil {
		return fmt.Errorf("write %s: %w", path, err)
	}
	return nil
}

func write(path string, options Options, fill func(io.Writer) error) error {
	if info, err := os.Stat(path); err == nil && !info.Mode().IsRegular() {
		f, err := os.OpenFile(path, os.O_WRONLY, 0)
		if err != nil {
			return cause(err)
		}
		return errors.Join(buffered(f, fill), f.Close())
	}
	target, err := resolve(path)
	if err != nil {
		return err
	}
	root, err := os.OpenRoot(filepath.Dir(target))
	if err != nil {
		return cause(err)
	}
	// The random name keeps two runs with one destination apart.
	return errors.Join(replace(root, filepath.Base(target), "."+rand.Text()+TempSuffix, options, fill), root.Close())
}

// WriteIn is Write for a name inside root, where the caller is the only writer. A symbolic link at
// name is replaced, not followed. The unfinished file is name+TempSuffix, so a second run removes
// what an interrupted one left.
func WriteIn(root *os.Root, name string, options Options, fill func(io.Writer) error) error {
	err := root.Remove(name + TempSuffix)
	if err == nil || errors.Is(err, fs.ErrNotExist) {
		err = replace(root, name, name+TempSuffix, options, fill)
	}
	if err != nil {
		return fmt.Errorf("write %s: %w", filepath.Join(root.Name(), name), err)
	}
	return nil
}

func replace(root *os.Root, name, temp string, options Options, fill func(io.Writer) error) error {
	if old, err := root.Lstat(name); err == nil && old.Mode().IsRegular() && options.Mode == 0 {
		options.Mode = old.Mode().Perm()
	}
	f, err := root.OpenFile(temp, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666)
	if err != nil {
		return cause(err)
	}
	if err = errors.Join(complete(f, options, fill), f.Close()); err == nil {
		err = root.Rename(temp, name)
	}
	if err != nil {
		return errors.Join(err, root.Remove(temp))
	}
	return SyncDir(root, filepath.Dir(name))
}

func complete(f *os.File, options Options, fill func(io.Writer) error) error {
	if options.Owner != nil {
		if err := f.Chown(options.Owner.UID, options.Owner.GID); err != nil {
			return fmt.Errorf("set the owner to %d:%d: %w", options.Owner.UID, options.Owner.GID, cause(err))
		}
	}
	if options.Mode != 0 {
		if err := f.Chmod(options.Mode); err != nil {
			return fmt.Errorf("set the mode: %w", cause(err))
		}
	}
	if err := buffered(f, fill); err != nil {
		return err
	}
	return f.Sync()
}

func buffered(f *os.File, fill func(io.Writer) error) error {
	w := bufio.NewWriterSize(f, 256<<10)
	if err := fill(w); err != nil {
		return err
	}
	return cause(w.Flush())
}

// cause drops the path from an error, where it would name the temporary file or repeat the target.
func cause(err error) error {
	if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
		return pathErr.Err
	}
	return err
}
