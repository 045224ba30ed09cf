package repair

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"

	"github.com/kseg/kseg/internal/format/statefile"
	"github.com/kseg/kseg/internal/limits"
	"github.com/kseg/kseg/internal/outfile"
	"github.com/kseg/kseg/internal/vfs"
	"github.com/kseg/kseg/segment/facts"
)

// checkpointFiles have a line for each partition of their log directory.
var checkpointFiles = []string{statefile.LogStartFile, statefile.HighWatermarkFile, statefile.RecoveryPointFile, statefile.CleanerFile}

type checkpointLines = map[statefile.TopicPartition]int64

// hasCheckpoints reports whether a broker has ever had the directory among its log.dirs.
func hasCheckpoints(dir string) bool {
	return slices.ContainsFunc(checkpointFiles, func(name string) bool { return vfs.IsRegular(nil, filepath.Join(dir, name)) })
}

func readLines(dir, name string) (checkpointLines, error) {
	data, err := vfs.ReadFile(nil, filepath.Join(dir, name), limits.CheckpointBytes)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	return statefile.ParseOffsets(data)
}

// addLines gives the target the lines of the partitions that are to come, and takes away any that
// an earlier copy of them has left there.
func (mv *mover) addLines(ctx context.Context, target *os.Root, name string) error {
	sources := map[*facts.Dir]checkpointLines{}
	for _, dir := range mv.sources {
		var err error
		if sources[dir], err = readLines(dir.Path, name); err != nil {
			return err
		}
	}
	return mv.editLines(ctx, target, name, mv.Partitions[0].from.Dir.Path, func(lines checkpointLines) {
		for _, move := range mv.Partitions {
			key := statefile.TopicPartition{Topic: move.from.Topic, Number: move.from.Number}
			offset, listed := sources[move.from.Dir][key]
			_, there := lines[key]
			switch {
			case there && mv.arrived[move.Name()] != nil: // a start may have dropped the source's since
			case listed:
				lines[key] = offset
			default:
				delete(lines, key)
			}
		}
	})
}

// dropLines takes from the source the lines of the partitions that are now in the target alone.
func (mv *mover) dropLines(ctx context.Context, source, target *os.Root, name string) error {
	return mv.editLines(ctx, source, name, source.Name(), func(lines checkpointLines) {
		maps.DeleteFunc(lines, func(key statefile.TopicPartition, _ int64) bool {
			folder := fmt.Sprintf("%s-%d", key.Topic, key.Number)
			_, here := source.Lstat(folder)
			_, there := target.Lstat(folder)
			return errors.Is(here, fs.ErrNotExist) && there == nil
		})
	})
}

// editLines rewrites a checkpoint if edit changes it. The file keeps its mtime, which tells when
// the broker last ran. A new one is made like that of the directory other.
func (s *Session) editLines(ctx context.Context, root *os.Root, name, other string, edit func(checkpointLines)) error {
	before, err := readLines(root.Name(), name)
	if err != nil {
		return err
	}
	lines := maps.Clone(before)
	if edit(lines); maps.Equal(lines, before) {
		return nil
	}
	info, err := root.Stat(name)
	if err != nil {
		if info, err = os.Stat(filepath.Join(other, name)); err != nil {
			info, err = root.Stat(statefile.MetaFile)
		}
	}
	if err != nil {
		return err
	}
	if err := s.write(ctx, root, name, outfile.Like(info), bytes.NewReader(statefile.EncodeOffsets(lines))); err != nil {
		return err
	}
	return root.Chtimes(name, info.ModTime(), info.ModTime())
}
