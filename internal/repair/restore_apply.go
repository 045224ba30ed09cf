package repair

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"

	"github.com/kseg/kseg/internal/format/statefile"
	"github.com/kseg/kseg/internal/outfile"
)

// keptFolder lies in the restored metadata log, and has what the restore replaced. Kafka ignores a
// folder there, and would not start with one beside it.
const keptFolder = "kseg-replaced"

// restore builds the new log in a scratch folder, with a copy of the old one in it, and swaps the two.
func (r *restorer) restore(ctx context.Context) error {
	dir, err := os.OpenRoot(r.dir.Path)
	if err != nil {
		return err
	}
	defer dir.Close()
	scratch := scratchName(metadataFolder)
	built, old := filepath.Join(scratch, "new"), filepath.Join(scratch, "old")
	// A run that ended between its two renames has left the old log in the scratch folder alone.
	if _, err := dir.Lstat(old); err == nil && r.own == nil {
		if err := r.rename(ctx, dir, old, metadataFolder); err != nil {
			return err
		}
	}
	if err := r.sweep(ctx, dir); err != nil {
		return err
	}
	if r.Replaces {
		if err := r.replaceLog(ctx, dir, built, old); err != nil {
			return err
		}
	}
	if err := r.setDirectoryID(ctx, dir); err != nil {
		return err
	}
	return r.sweep(ctx, dir)
}

func (r *restorer) replaceLog(ctx context.Context, dir *os.Root, built, old string) error {
	if err := r.makeDir(ctx, dir, filepath.Dir(built)); err != nil {
		return err
	}
	if err := r.copySource(ctx, dir, built); err != nil {
		return err
	}
	kept := filepath.Join(built, keptFolder)
	if err := r.makeDir(ctx, dir, kept); err != nil {
		return err
	}
	if err := r.cloneFile(ctx, dir, statefile.MetaFile, dir, filepath.Join(kept, statefile.MetaFile)); err != nil {
		return err
	}
	replaced, err := dir.OpenRoot(metadataFolder)
	if err == nil {
		defer replaced.Close()
		if err = r.cloneTree(ctx, replaced, dir, filepath.Join(kept, metadataFolder)); err == nil {
			err = r.rename(ctx, dir, metadataFolder, old)
		}
	} else if errors.Is(err, fs.ErrNotExist) {
		err = nil
	}
	if err = cmp.Or(err, outfile.SyncDir(dir, kept), outfile.SyncDir(dir, built)); err != nil {
		return err
	}
	return r.rename(ctx, dir, built, metadataFolder)
}

// copySource copies the snapshots and the batches that were checked, for the controller's user. The
// controller makes the other files anew.
func (r *restorer) copySource(ctx context.Context, dir *os.Root, built string) error {
	source := r.log.Longest
	from, err := os.OpenRoot(source.Path)
	if err != nil {
		return err
	}
	defer from.Close()
	meta, err := dir.Stat(statefile.MetaFile)
	if err != nil {
		return err
	}
	if err := r.makeDir(ctx, dir, built); err != nil {
		return err
	}
	lengths := map[string]int64{}
	for _, s := range source.Snapshots {
		lengths[statefile.RaftSnapshotName(s)] = -1
	}
	for i, s := range source.Segments {
		if lengths[fileName(s.BaseOffset, ".log")] = -1; i == len(source.Segments)-1 {
			lengths[fileName(s.BaseOffset, ".log")] = source.ActiveBytes
		}
	}
	for _, name := range slices.Sorted(maps.Keys(lengths)) {
		if err := r.copyFile(ctx, from, name, dir, filepath.Join(built, name), lengths[name], meta); err != nil {
			return err
		}
		if err := dir.Chmod(filepath.Join(built, name), meta.Mode().Perm()|0o600); err != nil {
			return err
		}
	}
	if owner := copyOptions(meta).Owner; owner != nil { // the directory above may be root's
		return dir.Lchown(built, owner.UID, owner.GID)
	}
	return nil
}

var directoryIDLine = regexp.MustCompile(`(?m)^[ \t]*directory\.id[ \t=:][^\r\n]*\r?\n?`)

func (r *restorer) setDirectoryID(ctx context.Context, dir *os.Root) error {
	if r.DirectoryID == "" {
		return nil
	}
	info, err := dir.Stat(statefile.MetaFile)
	if err != nil {
		return err
	}
	meta, err := dir.ReadFile(statefile.MetaFile)
	if err != nil {
		return err
	}
	meta = append(bytes.TrimRight(directoryIDLine.ReplaceAll(meta, nil), "\r\n"), "\ndirectory.id="+r.DirectoryID+"\n"...)
	return r.write(ctx, dir, statefile.MetaFile, outfile.Like(info), bytes.NewReader(meta))
}
