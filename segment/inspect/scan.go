package inspect

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"slices"
	"sync"

	"golang.org/x/sync/errgroup"

	"github.com/kseg/kseg/internal/errkind"
	"github.com/kseg/kseg/internal/finding"
	"github.com/kseg/kseg/internal/format/scanfile"
	"github.com/kseg/kseg/internal/vfs"
	"github.com/kseg/kseg/segment/facts"
)

// WriteScan saves a snapshot as a scan file, which [Load] takes in the place of a directory. It
// holds no payloads or secrets. The snapshot must be of [facts.DetailSurvey] or more.
func WriteScan(w io.Writer, snap *facts.Snapshot) error {
	if snap.Detail < facts.DetailSurvey {
		return errkind.Newf(errkind.ErrDetail, "a scan file needs a snapshot that was loaded with DetailSurvey")
	}
	return scanfile.Write(w, snap)
}

// scansAtOnce bounds the scan files that are unpacked at one time.
const scansAtOnce = 4

// readScans reads scan files, and narrows each as loading its directories would have.
func readScans(ctx context.Context, paths []string, options LoadOptions, selects func(string, int32) bool) ([]scanfile.Part, error) {
	parts := make([]scanfile.Part, len(paths))
	errs := make([]error, len(paths))
	shared, sharing := scanfile.SharedMetadata{}, sync.Mutex{}
	var group errgroup.Group
	group.SetLimit(scansAtOnce)
	for i, path := range paths {
		group.Go(func() error {
			if ctx.Err() != nil {
				return context.Cause(ctx)
			}
			snap, err := readScan(options.FS, path)
			if err != nil {
				errs[i] = errkind.BadFile(fmt.Errorf("%s: %w", path, vfs.Cause(err)))
				return nil
			}
			narrow(snap, path, options, selects)
			parts[i] = scanfile.Part{Name: path, Snapshot: snap}
			sharing.Lock()
			defer sharing.Unlock()
			shared.Add(snap)
			return nil
		})
	}
	err := group.Wait()
	return parts, errors.Join(append(errs, err)...)
}

func readScan(fsys fs.FS, path string) (*facts.Snapshot, error) {
	file, err := vfs.OpenGiven(fsys, path)
	if err != nil {
		return nil, err
	}
	defer vfs.Close(file)
	return scanfile.Read(file)
}

func narrow(snap *facts.Snapshot, path string, options LoadOptions, selects func(string, int32) bool) {
	if snap.Detail < options.Detail {
		snap.Findings = append(snap.Findings, facts.Finding{
			Code: finding.NeedsData, Severity: facts.Warning, Path: path,
			Message: "the scan did not read the batches, so it has no counts and no CRC was checked",
			Remedy:  "Run kseg scan --deep, or this command, where the data is.",
		})
	}
	snap.Detail = min(snap.Detail, options.Detail)
	snap.Findings = slices.DeleteFunc(snap.Findings, func(f facts.Finding) bool {
		unselected := selects != nil && f.Partition != nil && !selects(f.Topic, *f.Partition)
		return unselected || f.Code == finding.ConfigNearby && len(options.ConfigFiles) > 0
	})
	for b := 0; selects != nil && b < len(snap.Brokers); b++ {
		for d := range snap.Brokers[b].Dirs {
			dir := &snap.Brokers[b].Dirs[d]
			dir.Partial, dir.Usage, snap.Outside = true, facts.Usage{}, facts.Usage{}
			dir.Partitions = slices.DeleteFunc(dir.Partitions, func(p facts.Partition) bool {
				if !selects(p.Topic, p.Number) && p.IsEvidence() {
					dir.Related = append(dir.Related, p)
				}
				return !selects(p.Topic, p.Number)
			})
		}
	}
}
