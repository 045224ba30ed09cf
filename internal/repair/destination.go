package repair

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strconv"

	"github.com/kseg/kseg/internal/outfile"
	"github.com/kseg/kseg/segment/facts"
)

// destination is the directory of --move-to or --output. No file in it is ever overwritten.
type destination struct {
	*Session
	root *os.Root
}

// checkDestination refuses a directory that a broker would load.
func (s *Session) checkDestination(flag, path string) error {
	if path == "" {
		return nil
	}
	if err := outfile.CheckDestination(path); err != nil {
		return refusal("%s: %w", flag, err)
	}
	if info, err := os.Stat(path); err == nil && !info.IsDir() {
		return refusal("%s: %s is not a directory", flag, path)
	} else if err == nil && s.holdsPartitions(info) {
		return refusal("%s: %s holds the partitions themselves; choose another directory", flag, path)
	}
	return nil
}

func (s *Session) holdsPartitions(target fs.FileInfo) bool {
	for _, dir := range dirsOf(s.Snapshot) {
		if info, err := os.Stat(dir); err == nil && os.SameFile(info, target) {
			return true
		}
	}
	return false
}

func (s *Session) openDestination(path string) (*destination, error) {
	if err := makeDirs(path); err != nil {
		return nil, refusal("%w", err)
	}
	root, err := os.OpenRoot(path)
	if err != nil {
		return nil, refusal("%w", err)
	}
	return &destination{s, root}, nil
}

// makeDirs is [os.MkdirAll] whose work survives a crash.
func makeDirs(path string) error {
	if _, err := os.Stat(path); !errors.Is(err, fs.ErrNotExist) || filepath.Dir(path) == path {
		return err
	}
	path = filepath.Clean(path)
	if err := makeDirs(filepath.Dir(path)); err != nil {
		return err
	}
	if err := os.Mkdir(path, 0o755); err != nil {
		return err
	}
	parent, err := os.OpenRoot(filepath.Dir(path))
	if err != nil {
		return err
	}
	defer parent.Close()
	return outfile.SyncDir(parent, ".")
}

// folderOf returns where a partition's files go, from the destination.
func (s *Session) folderOf(b *facts.Broker, p *facts.Partition) string {
	if len(s.Snapshot.Brokers) == 1 {
		return dirName(p)
	}
	if b.ID == nil {
		return filepath.Join(filepath.Base(b.Dirs[0].Path), dirName(p))
	}
	return filepath.Join("broker"+strconv.Itoa(int(*b.ID)), dirName(p))
}

// makeFolder creates a folder with the owner and mode of a partition's directory.
func (d *destination) makeFolder(ctx context.Context, name string, model fs.FileInfo) error {
	if name == "." {
		return nil
	}
	if err := d.makeFolder(ctx, filepath.Dir(name), model); err != nil {
		return err
	}
	if err := d.step(ctx, "create", d.root, name); err != nil {
		return err
	}
	like := copyOptions(model)
	err := d.root.Mkdir(name, like.Mode|0o700)
	if errors.Is(err, fs.ErrExist) {
		if info, err := d.root.Lstat(name); err != nil || !info.IsDir() || isLogDir(d.path(name)) {
			return fmt.Errorf("%s is in the way: it is a link, a file or a log directory", d.path(name))
		}
		err = nil
	} else if err == nil && like.Owner != nil {
		err = d.root.Lchown(name, like.Owner.UID, like.Owner.GID)
	}
	return cmp.Or(err, outfile.SyncDir(d.root, filepath.Dir(name)))
}

// copyOptions keeps a file's mode and, where the user may give files away, its owner.
func copyOptions(model fs.FileInfo) outfile.Options {
	like := outfile.Like(model)
	if os.Geteuid() != 0 {
		like.Owner = nil
	}
	return like
}

// put makes the file name hold what content yields, with the attributes and the mtime of model, and
// syncs it. A file that is there already must have that content, as after an interrupted run.
func (d *destination) put(ctx context.Context, name string, model fs.FileInfo, content io.Reader) error {
	content = interruptible{ctx, content}
	existing, err := d.root.Lstat(name)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		err = d.write(ctx, d.root, name, copyOptions(model), content)
	case err != nil:
	case os.SameFile(existing, model) || !existing.Mode().IsRegular():
		err = fmt.Errorf("%s is in the way, and is not a copy of the file", d.path(name))
	default:
		err = d.adopt(name, content)
	}
	if err == nil {
		err = d.step(ctx, "date", d.root, name)
	}
	if err != nil {
		return err
	}
	return d.root.Chtimes(name, model.ModTime(), model.ModTime())
}

// adopt accepts a file that has the wanted content.
func (d *destination) adopt(name string, content io.Reader) error {
	f, err := d.root.Open(name)
	if err != nil {
		return err
	}
	defer f.Close()
	if same, err := sameContent(f, content); err != nil {
		return err
	} else if !same {
		return fmt.Errorf("%s exists with other content, and is not overwritten; choose an empty directory", d.path(name))
	}
	return cmp.Or(f.Sync(), outfile.SyncDir(d.root, filepath.Dir(name)))
}

func (d *destination) path(name string) string { return filepath.Join(d.root.Name(), name) }

// write replaces a file by an atomic rename.
func (s *Session) write(ctx context.Context, root *os.Root, name string, options outfile.Options, content io.Reader) error {
	if err := s.step(ctx, "write", root, name); err != nil {
		return err
	}
	return outfile.WriteIn(root, name, options, func(w io.Writer) error {
		if _, err := io.Copy(w, content); err != nil {
			return err
		}
		return s.step(ctx, "finish", root, name)
	})
}

func sameContent(a, b io.Reader) (bool, error) {
	const chunk = 256 << 10
	var buffers [2]bytes.Buffer
	for {
		for i, r := range []io.Reader{a, b} {
			buffers[i].Reset()
			if _, err := buffers[i].ReadFrom(io.LimitReader(r, chunk)); err != nil {
				return false, err
			}
		}
		if same := bytes.Equal(buffers[0].Bytes(), buffers[1].Bytes()); !same || buffers[0].Len() < chunk {
			return same, nil
		}
	}
}

// interruptible ends a long copy with its context.
type interruptible struct {
	ctx context.Context
	io.Reader
}

func (r interruptible) Read(p []byte) (int, error) {
	if err := context.Cause(r.ctx); err != nil {
		return 0, err
	}
	return r.Reader.Read(p)
}
