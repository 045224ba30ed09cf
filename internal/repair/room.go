package repair

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/kseg/kseg/internal/text"
	"github.com/kseg/kseg/internal/vfs"
)

// block is the unit in which most file systems give out space.
const block = 4 << 10

func inBlocks(bytes int64) int64 { return (bytes + block - 1) / block * block }

// nearest returns a path if it exists, and otherwise the closest directory above it that does.
func nearest(path string) string {
	if _, err := os.Stat(path); errors.Is(err, fs.ErrNotExist) && filepath.Dir(path) != path {
		return nearest(filepath.Dir(path))
	}
	return path
}

// whyUnwritable says why so many bytes cannot be written to a directory, which need not exist yet.
// It returns "" if they can, or if the system does not tell.
func whyUnwritable(dir string, bytes int64) string {
	existing := nearest(dir)
	if readOnly(existing) {
		return dir + " is on a file system that is mounted read-only"
	}
	if disk := vfs.StatFileSystem(nil, existing); disk != nil && disk.TotalBytes > 0 && disk.AvailableBytes < bytes {
		return fmt.Sprintf("%s has %s free, and needs %s", dir, text.Bytes(disk.AvailableBytes), text.Bytes(bytes))
	}
	return ""
}

// treeBytes returns the space that a copy of a directory takes, if it keeps the holes.
func treeBytes(dir string) (total int64, err error) {
	err = filepath.WalkDir(dir, func(path string, _ fs.DirEntry, err error) error {
		if err != nil {
			return err
		}
		info, err := vfs.Lstat(nil, path)
		total += inBlocks(min(info.Bytes, info.Allocated))
		return err
	})
	return total, err
}

// whyNotRemovable says why a prune's files cannot be removed, or do not fit into moveTo.
func (s *Session) whyNotRemovable(removals []Removal, moveTo string) string {
	var needed, passing int64
	for _, r := range removals {
		if why := whyUnwritable(r.Path, 0); why != "" {
			return why
		} else if moveTo == "" {
			continue
		}
		total, largest := r.copyBytes(filepath.Join(moveTo, s.folderOf(r.from.Broker, r.from.Partition)))
		if onSameDisk(moveTo, r.Path) { // each removal makes room for the next copy
			passing = max(passing, largest)
		} else {
			needed += total
		}
	}
	if moveTo == "" || len(removals) == 0 {
		return ""
	}
	return whyUnwritable(moveTo, needed+passing)
}

// copyBytes returns the space that the files of a removal take in a folder, which may have some of
// them already, and the most that is copied before any is removed.
func (r Removal) copyBytes(folder string) (total, largest int64) {
	add := func(names ...string) {
		var bytes int64
		for _, name := range names {
			if info, err := vfs.Lstat(nil, filepath.Join(r.Path, name)); err == nil && !vfs.IsRegular(nil, filepath.Join(folder, name)) {
				bytes += inBlocks(info.Bytes)
			}
		}
		total, largest = total+bytes, max(largest, bytes)
	}
	for _, name := range r.Leftovers {
		add(name)
	}
	for _, segment := range r.Segments {
		add(filesOf(segment.BaseOffset)...)
	}
	if r.Directory {
		entries, _ := vfs.ReadDir(nil, r.Path) // it was listed a moment ago
		for _, e := range entries {
			add(e.Name)
		}
	}
	return total, largest
}

// whyNotRepairable says why the rebuilt files or the salvaged segments cannot be written.
func whyNotRepairable(repairs []*partitionRepair, output string) string {
	var salvaged int64
	for _, p := range repairs {
		if len(p.rebuilds) > 0 {
			if why := whyUnwritable(p.Path, 0); why != "" {
				return why
			}
		}
		for _, s := range p.salvages {
			if output != "" && !vfs.IsRegular(nil, s.Output) {
				salvaged += inBlocks(s.KeptBytes) + int64(len(indexSuffixes)+1)*block
			}
		}
	}
	if salvaged == 0 {
		return ""
	}
	return whyUnwritable(output, salvaged)
}
