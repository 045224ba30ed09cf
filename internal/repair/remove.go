package repair

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/kseg/kseg/internal/outfile"
)

// segmentSuffixes are a segment's files in the order of their removal. A broker tidies up after a
// missing .log, but trusts a .log whose time or transaction index is missing.
var segmentSuffixes = []string{".log", ".index", ".timeindex", ".txnindex", ".snapshot"}

func filesOf(base int64) (names []string) {
	for _, suffix := range segmentSuffixes {
		names = append(names, fileName(base, suffix))
	}
	return names
}

// remover takes files out of one partition.
type remover struct {
	*Session
	root *os.Root
	// to is nil unless the files are moved, into its folder.
	to     *destination
	folder string
}

func (s *Session) remove(ctx context.Context, r Removal, to *destination) error {
	c := r.from
	root, err := openPartition(c.Dir, c.Partition)
	if err != nil {
		return err
	}
	defer root.Close()
	rm := remover{s, root, to, s.folderOf(c.Broker, c.Partition)}
	if err := rm.makeFolder(ctx, "."); err != nil {
		return err
	}
	if r.Directory {
		parent, err := os.OpenRoot(c.Dir.Path)
		if err != nil {
			return err
		}
		defer parent.Close()
		return rm.directory(ctx, parent, dirName(c.Partition))
	}
	for _, name := range r.Leftovers {
		if err := rm.files(ctx, name); err != nil {
			return err
		}
	}
	for _, segment := range r.Segments {
		if err := rm.files(ctx, filesOf(segment.BaseOffset)...); err != nil {
			return err
		}
	}
	return outfile.SyncDir(root, ".")
}

func (rm remover) makeFolder(ctx context.Context, name string) error {
	if rm.to == nil {
		return nil
	}
	info, err := rm.root.Lstat(name)
	if err != nil {
		return err
	}
	return rm.to.makeFolder(ctx, filepath.Join(rm.folder, name), info)
}

// files removes those of the files that exist, once all of them are copied.
func (rm remover) files(ctx context.Context, names ...string) error {
	names = slices.DeleteFunc(names, func(name string) bool {
		_, err := rm.root.Lstat(name)
		return errors.Is(err, fs.ErrNotExist)
	})
	for _, name := range names {
		if err := rm.copy(ctx, name); err != nil {
			return err
		}
	}
	for _, name := range names {
		if err := rm.unlink(ctx, rm.root, name); err != nil {
			return err
		}
	}
	return nil
}

func (rm remover) copy(ctx context.Context, name string) error {
	if rm.to == nil {
		return nil
	}
	info, err := rm.root.Lstat(name)
	if err != nil {
		return err
	} else if !info.Mode().IsRegular() {
		return fmt.Errorf("%s is not a regular file, so it cannot be moved", name)
	}
	f, err := rm.root.Open(name)
	if err != nil {
		return err
	}
	defer f.Close()
	return rm.to.put(ctx, filepath.Join(rm.folder, name), info, f)
}

// unlink removes a file. It syncs the removal of a .log, so that no later one overtakes it in a
// power cut and leaves a hole.
func (s *Session) unlink(ctx context.Context, root *os.Root, name string) error {
	if err := s.step(ctx, "remove", root, name); err != nil {
		return err
	}
	if err := root.Remove(name); err != nil || !isLog(name) {
		return err
	}
	return outfile.SyncDir(root, ".")
}

func isLog(name string) bool { return strings.HasSuffix(name, ".log") }

// directory removes a whole partition. A broker still loads what is left of it, so the logs go
// first, oldest first.
func (rm remover) directory(ctx context.Context, parent *os.Root, folder string) error {
	entries, err := entriesOf(rm.root, true)
	if err != nil {
		return err
	}
	var logs, others, folders []string
	for _, e := range entries {
		switch {
		case e.Type.IsDir():
			folders, err = append(folders, e.Name), cmp.Or(err, rm.makeFolder(ctx, e.Name))
		case isLog(e.Name):
			logs = append(logs, e.Name)
		default:
			others = append(others, e.Name)
		}
	}
	for _, name := range slices.Concat(logs, others) {
		if err == nil {
			err = rm.files(ctx, name)
		}
	}
	for _, name := range slices.Backward(folders) {
		if err == nil {
			err = rm.unlink(ctx, rm.root, name)
		}
	}
	if err != nil {
		return err
	}
	return cmp.Or(rm.unlink(ctx, parent, folder), outfile.SyncDir(parent, "."))
}
