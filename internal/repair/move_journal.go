package repair

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"

	"github.com/kseg/kseg/internal/limits"
	"github.com/kseg/kseg/internal/model"
	"github.com/kseg/kseg/internal/outfile"
	"github.com/kseg/kseg/internal/text"
	"github.com/kseg/kseg/internal/vfs"
	"github.com/kseg/kseg/segment/facts"
)

// journalFile lies in the target while a move is under way. A broker ignores it.
const journalFile = "kseg-move.json"

// journal lets a second run choose as the first did, and know the first one's copies for its own.
type journal struct {
	Free int64 `json:"free"`
	// From has the log directory that each partition comes from, free of links.
	From map[string]string `json:"from"`
}

func (j journal) has(r *model.Replica) bool {
	from, ok := j.From[dirName(r.Partition)]
	return ok && vfs.SameFile(from, r.Dir.Path)
}

// arrivedPaths returns the former paths of the partitions that are in the target.
func (j journal) arrivedPaths(arrived map[string]*facts.Partition) (paths []string) {
	for _, name := range slices.Sorted(maps.Keys(j.From)) {
		if arrived[name] != nil {
			paths = append(paths, filepath.Join(j.From[name], name))
		}
	}
	return paths
}

func (mv *mover) readJournal() error {
	path := filepath.Join(mv.To, journalFile)
	data, err := vfs.ReadFile(nil, path, limits.CheckpointBytes)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	} else if err == nil {
		err = json.Unmarshal(data, &mv.journal)
	}
	if mv.Resumed = true; err != nil {
		return fmt.Errorf("%s, the record of an interrupted move, cannot be read: %w", path, vfs.Cause(err))
	}
	return nil
}

func (mv *mover) writeJournal(ctx context.Context, target *os.Root) error {
	j := journal{Free: mv.options.Free, From: map[string]string{}}
	for _, move := range mv.Partitions {
		j.From[move.Name()] = vfs.Resolve(nil, move.from.Dir.Path)
	}
	data, err := json.Marshal(j)
	if err != nil {
		return err
	}
	return mv.write(ctx, target, journalFile, outfile.Options{Mode: 0o644}, bytes.NewReader(data))
}

// whyUnfinished names a partition that an interrupted move has left in both directories, and that
// this plan would leave there.
func (mv *mover) whyUnfinished() string {
	planned := map[string]bool{}
	for _, move := range mv.Partitions {
		planned[move.Name()] = true
	}
	for _, name := range slices.Sorted(maps.Keys(mv.journal.From)) {
		from := filepath.Join(mv.journal.From[name], name)
		if planned[name] || !vfs.IsDir(nil, from) || !vfs.IsDir(nil, filepath.Join(mv.To, name)) {
			continue
		}
		if slices.ContainsFunc(mv.Skipped, func(s Skip) bool { return s.Name() == name && s.Reason == skipDuplicate }) {
			return fmt.Sprintf("an interrupted move has left %s in both directories, and the two differ by now; "+
				"compare them with kseg replicas, and take the outdated one out of its log directory", name)
		}
		return fmt.Sprintf("an interrupted move has left %s in both directories; finish it first, with kseg move %s --to %s --apply",
			name, text.Path(from), text.Path(mv.To))
	}
	return ""
}

// holdsLogsOf reports whether a copy has every batch of the original. A start may have cut a torn
// tail off either.
func holdsLogsOf(copied, original *facts.Partition) bool {
	for _, s := range original.Segments {
		if s.Scan != nil && s.Scan.Tail != facts.TailCorrupt {
			s.Bytes = s.Scan.ValidBytes
		}
		if !startsAlike(copied.File(s.BaseOffset, ".log"), original.File(s.BaseOffset, ".log"), s.Bytes) {
			return false
		}
	}
	return copied.TopicID == original.TopicID
}

func startsAlike(a, b string, bytes int64) bool {
	var readers []io.Reader
	for _, path := range []string{a, b} {
		f, err := os.Open(path)
		if err != nil {
			return false
		}
		defer f.Close()
		readers = append(readers, io.LimitReader(f, bytes))
	}
	same, err := sameContent(readers[0], readers[1])
	return same && err == nil
}
