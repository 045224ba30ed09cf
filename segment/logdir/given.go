package logdir

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"slices"
	"strings"

	"github.com/kseg/kseg/internal/format/statefile"
	"github.com/kseg/kseg/internal/text"
	"github.com/kseg/kseg/internal/vfs"
	"github.com/kseg/kseg/segment/facts"
)

// ErrNoData means that the given paths hold none of Kafka's files.
var ErrNoData = errors.New("no Kafka data")

const whatToGive = "Give the broker's log.dirs (the folder with meta.properties and directories such as orders-0), a folder above it, one partition or one .log file."

// target is a directory that a given path stands for.
type target struct {
	path, resolved string
	only           []int64 // the segments that were named, or nil for all
}

// searchAll finds what lies below the given paths.
func (f *finder) searchAll(ctx context.Context, paths []string) error {
	targets, err := f.targetsOf(paths)
	if err != nil {
		return err
	}
	for _, t := range targets {
		entries, err := vfs.ReadDir(f.FS, t.path)
		if err != nil {
			return openError(t.path, err)
		}
		before := f.found
		f.search(ctx, searchDir{path: t.path, only: t.only, given: true, foreign: &f.outside.Foreign}, entries)
		if f.found == before {
			f.skipped = append(f.skipped, notRead(t.path, "is a folder without a log directory, partition or segment", whatToGive))
		}
	}
	f.followLinks(ctx)
	if err := context.Cause(ctx); err != nil {
		return err
	}
	if f.found == 0 {
		return f.noData(paths)
	}
	f.findings = append(f.findings, f.skipped...)
	return nil
}

// targetsOf resolves the paths, and leaves out those that lie within another.
func (f *finder) targetsOf(paths []string) ([]*target, error) {
	var targets []*target
	known := map[string]*target{}
	for _, path := range paths {
		t, err := f.targetOf(path)
		switch {
		case err != nil:
			return nil, openError(path, err)
		case t == nil:
		case known[t.resolved] == nil:
			known[t.resolved] = t
			targets = append(targets, t)
		case t.only == nil || known[t.resolved].only == nil:
			known[t.resolved].only = nil
		default:
			known[t.resolved].only = append(known[t.resolved].only, t.only...)
		}
	}
	return slices.DeleteFunc(targets, func(t *target) bool {
		for below, above := t.resolved, filepath.Dir(t.resolved); above != below; below, above = above, filepath.Dir(above) {
			if known[above] != nil && known[above].only == nil {
				return true
			}
		}
		return false
	}), nil
}

// targetOf returns nil for a file that is not Kafka's, and notes why.
func (f *finder) targetOf(path string) (*target, error) {
	info, err := vfs.Stat(f.FS, path)
	if err != nil {
		return nil, err
	}
	t := &target{path: filepath.Clean(path)}
	if !info.IsDir() {
		name := statefile.ParseFileName(filepath.Base(path))
		switch {
		case !info.IsRegular():
			return nil, vfs.ErrNotRegular
		case name.Canonical && name.Suffix == statefile.NoSuffix && isSegmentFile(name.Kind):
			t.only = []int64{name.Offset}
		case !isPartitionFile(name) && !marksLogDir(filepath.Base(path)):
			f.skipped = append(f.skipped, whyNotKafka(path))
			return nil, nil //nolint:nilnil // no target is no failure
		}
		t.path = filepath.Dir(t.path)
	}
	t.resolved = vfs.Resolve(f.FS, t.path)
	return t, nil
}

func openError(path string, err error) error {
	advice := ""
	switch {
	case errors.Is(err, fs.ErrNotExist):
		advice = ". " + whatToGive
	case errors.Is(err, fs.ErrPermission):
		advice = ". Run kseg as the broker's user, or as root."
	}
	return fmt.Errorf("%s: %w%s", path, vfs.Cause(err), advice)
}

func isArchive(name string) bool {
	return slices.Contains([]string{".tar", ".tgz", ".gz", ".bz2", ".xz", ".zst", ".zip", ".7z"}, strings.ToLower(filepath.Ext(name)))
}

func isKafka07(name string) bool { return strings.HasSuffix(name, ".kafka") }

func whyNotKafka(path string) facts.Finding {
	switch {
	case strings.EqualFold(filepath.Ext(path), ".zip"):
		return notRead(path, "is an archive", "Unpack it first, which keeps the mtimes: unzip "+text.Path(path))
	case isArchive(path):
		return notRead(path, "is an archive", "Unpack it first, with its mtimes, such as by: tar -xf "+text.Path(path))
	case isKafka07(path):
		return notRead(path, "is in the format of Kafka 0.7 or older, which has no offsets", "kseg reads Kafka 0.8 and later; use that release's own DumpLogSegments.")
	case strings.HasSuffix(path, ".log"):
		return notRead(path, "is not named like a segment", "If it is one, name it after its base offset, such as 00000000000000000000.log. A broker's text log goes to --config.")
	}
	return notRead(path, "is not one of Kafka's files", whatToGive)
}

// noData explains a search that found nothing by its most telling sign.
func (f *finder) noData(paths []string) error {
	signs := slices.Concat(f.hints, f.findings, f.skipped)
	if len(signs) == 0 {
		return fmt.Errorf("%w: no path was given", ErrNoData)
	}
	sign := signs[0]
	if len(paths) == 1 && filepath.Clean(paths[0]) == filepath.Clean(sign.Path) {
		return fmt.Errorf("%w: %s %s. %s", ErrNoData, sign.Path, sign.Message, sign.Remedy)
	}
	return fmt.Errorf("%w in %s: %s %s. %s", ErrNoData, text.List(paths, 3), sign.Path, sign.Message, sign.Remedy)
}
