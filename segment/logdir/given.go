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
	"github.com/kseg/kseg/internal/source"
	"github.com/kseg/kseg/internal/text"
	"github.com/kseg/kseg/internal/vfs"
	"github.com/kseg/kseg/segment/facts"
)

// ErrNoData means that the given paths hold none of Kafka's files.
var ErrNoData = source.ErrNoData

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
		before, outside := f.found, f.outside
		f.search(ctx, searchDir{path: t.path, only: t.only, given: true, foreign: &f.outside.Foreign}, entries)
		if f.found == before && f.tiered != nil { // beside a log directory, they would repeat its records
			f.outside = outside
			f.addTiered()
		}
		if f.tiered = nil; f.found == before {
			f.skipped = append(f.skipped, notRead(t.path, "is a folder without a log directory, partition or segment", source.WhatToGive))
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
			outer := known[above] // a search does not enter the archives that it meets
			if outer != nil && outer.only == nil && source.IsArchive(f.FS, outer.path) == source.IsArchive(f.FS, t.path) {
				return true
			}
		}
		return false
	}), nil
}

// targetOf returns nil for a file that is not Kafka's, and notes why.
func (f *finder) targetOf(path string) (*target, error) {
	kind, err := source.Of(f.FS, path)
	if err != nil {
		return nil, err
	}
	t := &target{path: filepath.Dir(filepath.Clean(path))}
	copied, _, tiered := statefile.ParseTieredName(filepath.Base(path))
	switch name := statefile.ParseFileName(filepath.Base(path)); {
	case kind == source.Folder:
		t.path = filepath.Clean(path)
	case tiered:
		t.only = []int64{copied.Offset}
	case kind == source.SegmentFile:
		t.only = []int64{name.Offset}
	case source.IsZooKeeperFile(f.FS, t.path, filepath.Base(path)):
	case kind != source.LogDirFile && !name.Canonical:
		f.skipped = append(f.skipped, whyNotRead(kind, path))
		return nil, nil //nolint:nilnil // no target is no failure
	}
	t.resolved = vfs.Resolve(f.FS, t.path)
	return t, nil
}

func openError(path string, err error) error {
	advice := ""
	switch {
	case errors.Is(err, fs.ErrNotExist):
		advice = ". " + source.WhatToGive
	case errors.Is(err, fs.ErrPermission):
		advice = ". Run kseg as the broker's user, or as root."
	}
	return fmt.Errorf("%s: %w%s", path, vfs.Cause(err), advice)
}

// noData explains a search that found nothing by its most telling sign.
func (f *finder) noData(paths []string) error {
	signs := slices.Concat(source.Findings(f.FS), f.hints, f.findings, f.skipped)
	if len(signs) == 0 {
		return fmt.Errorf("%w: no path was given", ErrNoData)
	}
	sign := signs[0]
	sign.Remedy = strings.ReplaceAll(sign.Remedy, "--config", "LoadOptions.ConfigFiles") // a finding speaks to an operator
	if len(paths) == 1 && filepath.Clean(paths[0]) == filepath.Clean(sign.Path) {
		return fmt.Errorf("%w: %s %s. %s", ErrNoData, sign.Path, sign.Message, sign.Remedy)
	}
	return fmt.Errorf("%w in %s: %s %s. %s", ErrNoData, text.List(paths, 3), sign.Path, sign.Message, sign.Remedy)
}

func whyNotRead(kind source.Kind, path string) facts.Finding {
	why, remedy := kind.Explain(path)
	return notRead(path, why, remedy)
}
