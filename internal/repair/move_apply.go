package repair

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"syscall"

	"github.com/kseg/kseg/internal/format/statefile"
	"github.com/kseg/kseg/internal/outfile"
	"github.com/kseg/kseg/internal/text"
	"github.com/kseg/kseg/segment/facts"
)

// moveAll carries the plan out. A broker serves an empty partition in the place of one that it
// does not find, and refuses to start on one that it finds twice. So each partition has its name in
// the target before it loses it in the source, and by then its checkpoint lines are there too.
func (mv *mover) moveAll(ctx context.Context) error {
	if len(mv.Partitions) == 0 && !mv.Resumed {
		return nil
	}
	target, err := os.OpenRoot(mv.To)
	if err != nil {
		return err
	}
	defer target.Close()
	if err := mv.prepareTarget(ctx, target); err != nil {
		return mv.stopped(mv.To, 0, err)
	}
	done := 0
	for _, dir := range mv.sources {
		if err := mv.moveOutOf(ctx, dir, target, &done); err != nil {
			return mv.stopped(dir.Path, done, err)
		}
	}
	return mv.stopped(mv.To, done, mv.unlinkIfThere(ctx, target, journalFile))
}

func (mv *mover) stopped(path string, done int, err error) error {
	if err == nil || errors.Is(err, context.Canceled) {
		return err
	}
	return fmt.Errorf("%s: %w\nStopped after %d of %s. Every partition has a complete copy. "+
		"Run the same command again before you start the broker", path, err, done, text.Count(len(mv.Partitions), "partition"))
}

func (mv *mover) prepareTarget(ctx context.Context, target *os.Root) error {
	if err := mv.sweep(ctx, target); err != nil || len(mv.Partitions) == 0 {
		return err
	}
	if err := mv.writeJournal(ctx, target); err != nil {
		return err
	}
	for _, name := range checkpointFiles {
		if err := mv.addLines(ctx, target, name); err != nil {
			return err
		}
	}
	if !mv.DropsMarker {
		return nil
	}
	return mv.unlinkIfThere(ctx, target, statefile.MarkerFile)
}

func (s *Session) unlinkIfThere(ctx context.Context, root *os.Root, name string) error {
	if _, err := root.Lstat(name); errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	return cmp.Or(s.unlink(ctx, root, name), outfile.SyncDir(root, "."))
}

func (mv *mover) moveOutOf(ctx context.Context, dir *facts.Dir, target *os.Root, done *int) error {
	source, err := os.OpenRoot(dir.Path)
	if err != nil {
		return err
	}
	defer source.Close()
	if err := mv.sweep(ctx, source); err != nil {
		return err
	}
	for _, move := range mv.Partitions {
		if move.from.Dir != dir {
			continue
		}
		if err := mv.moveFolder(ctx, source, target, move.Name()); err != nil {
			return fmt.Errorf("%s: %w", move.Name(), err)
		}
		*done++
	}
	for _, name := range checkpointFiles {
		// On a disk that is still full the lines stay. A broker takes no notice of them.
		if err := mv.dropLines(ctx, source, target, name); err != nil && !noRoom(err) {
			return err
		}
	}
	return nil
}

func (mv *mover) moveFolder(ctx context.Context, source, target *os.Root, name string) error {
	if mv.arrived[name] == nil {
		if err := mv.step(ctx, "rename", source, name); err != nil {
			return err
		}
		err := os.Rename(filepath.Join(source.Name(), name), filepath.Join(target.Name(), name))
		if !errors.Is(err, syscall.EXDEV) {
			return cmp.Or(err, outfile.SyncDir(target, "."), outfile.SyncDir(source, "."))
		}
		if err := mv.copyFolder(ctx, source, target, name); err != nil {
			return err
		}
	}
	if err := mv.retire(ctx, source, name); err != nil {
		return err
	}
	return mv.removeFolder(ctx, source, scratchName(name))
}

// copyFolder builds the copy one level down, where a starting broker does not load it.
func (mv *mover) copyFolder(ctx context.Context, source, target *os.Root, name string) error {
	from, err := source.OpenRoot(name)
	if err != nil {
		return err
	}
	defer from.Close()
	scratch := scratchName(name)
	if err := mv.makeDir(ctx, target, scratch); err != nil {
		return err
	}
	if err := mv.cloneTree(ctx, from, target, filepath.Join(scratch, name)); err != nil {
		return errors.Join(err, mv.removeFolder(ctx, target, scratch)) // lest the target stay full as well
	}
	if err := mv.rename(ctx, target, filepath.Join(scratch, name), name); err != nil {
		return err
	}
	return mv.unlink(ctx, target, scratch)
}

// retire takes a partition's name from its folder. If the longer name needs a block that the disk
// does not have, the offset indexes make room: a broker would rebuild them.
func (mv *mover) retire(ctx context.Context, source *os.Root, name string) error {
	err := mv.rename(ctx, source, name, scratchName(name))
	if !noRoom(err) {
		return err
	}
	files, _ := fs.ReadDir(source.FS(), name) // without them, the rename fails again
	for _, file := range files {
		if strings.HasSuffix(file.Name(), ".index") {
			if err := mv.unlink(ctx, source, filepath.Join(name, file.Name())); err != nil {
				return err
			}
		}
	}
	return mv.rename(ctx, source, name, scratchName(name))
}
