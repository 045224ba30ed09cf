package repair

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/kseg/kseg/internal/outfile"
	"github.com/kseg/kseg/internal/vfs"
)

// scratchID starts the id in the name of a folder that kseg has made: "kseg" in hexadecimal.
const scratchID = "6b736567"

// scratchName returns the name under which a partition's folder is built, or removed. Every release
// of Kafka takes it for a deleted partition, and so never serves it.
func scratchName(partition string) string {
	const longestName = 255
	dash := strings.LastIndexByte(partition, '-')
	sum := sha256.Sum256([]byte(partition))
	suffix := fmt.Sprintf("%s.%s%x-delete", partition[dash:], scratchID, sum[:12])
	return partition[:min(dash, longestName-len(suffix))] + suffix
}

// scratchIn returns the folders that an interrupted run has left in a log directory.
func scratchIn(dir string) (names []string) {
	entries, _ := vfs.ReadDir(nil, dir) // the directory was listed a moment ago
	for _, e := range entries {
		id := e.Name[strings.LastIndexByte(e.Name, '.')+1:]
		if e.IsDir() && strings.HasPrefix(id, scratchID) && strings.HasSuffix(id, "-delete") {
			names = append(names, e.Name)
		}
	}
	return names
}

// sweep removes the folders of [scratchIn].
func (s *Session) sweep(ctx context.Context, dir *os.Root) error {
	for _, name := range scratchIn(dir.Name()) {
		if err := s.removeFolder(ctx, dir, name); err != nil {
			return err
		}
	}
	return nil
}

func (s *Session) removeFolder(ctx context.Context, dir *os.Root, name string) error {
	root, err := dir.OpenRoot(name)
	if err != nil {
		return err
	}
	defer root.Close()
	return remover{Session: s, root: root}.directory(ctx, dir, name)
}

func (s *Session) rename(ctx context.Context, root *os.Root, from, to string) error {
	if err := s.step(ctx, "rename", root, from); err != nil {
		return err
	}
	if err := root.Rename(from, to); err != nil {
		return err
	}
	return outfile.SyncDir(root, filepath.Dir(to))
}

// cloneTree copies a folder with the owners, modes, mtimes and holes of all that is in it.
func (s *Session) cloneTree(ctx context.Context, from, to *os.Root, name string) error {
	entries, err := entriesOf(from, true)
	if err != nil {
		return err
	}
	entries = slices.Insert(entries, 0, vfs.Entry{Name: ".", Type: fs.ModeDir})
	for _, e := range entries {
		if e.Type.IsDir() {
			err = s.makeDir(ctx, to, filepath.Join(name, e.Name))
		} else {
			err = s.cloneFile(ctx, from, e.Name, to, filepath.Join(name, e.Name))
		}
		if err != nil {
			return err
		}
	}
	for _, e := range slices.Backward(entries) {
		if !e.Type.IsDir() {
			continue
		}
		info, err := from.Lstat(e.Name)
		if folder := filepath.Join(name, e.Name); err == nil {
			err = cmp.Or(resemble(to, folder, info), outfile.SyncDir(to, folder))
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// makeDir creates a folder that belongs to the owner of root, so that a broker can remove it.
func (s *Session) makeDir(ctx context.Context, root *os.Root, name string) error {
	if err := s.step(ctx, "create", root, name); err != nil {
		return err
	}
	info, err := root.Stat(".")
	if err == nil {
		err = root.Mkdir(name, 0o755)
	}
	if err != nil {
		return err
	}
	if owner := copyOptions(info).Owner; owner != nil {
		return root.Lchown(name, owner.UID, owner.GID)
	}
	return nil
}

// cloneFile copies a file with its owner, mode, mtime and holes.
func (s *Session) cloneFile(ctx context.Context, from *os.Root, name string, to *os.Root, newName string) error {
	return s.copyFile(ctx, from, name, to, newName, -1, nil)
}

// copyFile copies the first bytes of a file, or all of it if that number is negative. The copy
// resembles the file like, or the original if that is nil.
func (s *Session) copyFile(
	ctx context.Context, from *os.Root, name string, to *os.Root, newName string, bytes int64, like fs.FileInfo,
) error {
	if err := s.step(ctx, "copy", to, newName); err != nil {
		return err
	}
	info, err := from.Lstat(name)
	if err != nil {
		return err
	} else if !info.Mode().IsRegular() {
		return fmt.Errorf("%s is not a regular file, so it cannot be copied", name)
	}
	if bytes < 0 {
		bytes = info.Size()
	}
	if like == nil {
		like = info
	}
	in, err := from.Open(name)
	if err != nil {
		return err
	}
	defer in.Close()
	out, err := to.OpenFile(newName, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return err
	}
	if err = copyAroundHoles(ctx, out, in, bytes); err == nil {
		err = cmp.Or(resemble(to, newName, like), out.Sync())
	}
	return errors.Join(err, out.Close())
}

func copyAroundHoles(ctx context.Context, out, in *os.File, size int64) error {
	const chunk = 64 << 20 // between two looks at the context
	for position := int64(0); position < size; {
		start, end := nextData(in, position, size)
		position = min(end, start+chunk)
		_, inErr := in.Seek(start, io.SeekStart)
		_, outErr := out.Seek(start, io.SeekStart)
		if err := cmp.Or(inErr, outErr, context.Cause(ctx)); err != nil {
			return err
		}
		if _, err := io.CopyN(out, in, position-start); err != nil {
			return err
		}
	}
	return out.Truncate(size)
}

// resemble gives a file the owner, the mode and the mtime of another.
func resemble(root *os.Root, name string, model fs.FileInfo) error {
	info, err := root.Lstat(name)
	if err != nil {
		return err
	}
	if want := outfile.Like(model).Owner; want != nil && *want != *outfile.Like(info).Owner {
		if err := root.Lchown(name, want.UID, want.GID); err != nil {
			return fmt.Errorf("%w; run kseg as root, so that the copy can have the owner %d:%d", err, want.UID, want.GID)
		}
	}
	return cmp.Or(root.Chmod(name, model.Mode()), root.Chtimes(name, model.ModTime(), model.ModTime()))
}
