package verify

import (
	"cmp"
	"context"
	"errors"
	"io/fs"
	"path/filepath"
	"slices"

	"golang.org/x/sync/errgroup"

	"github.com/kseg/kseg/internal/format/statefile"
	"github.com/kseg/kseg/internal/partition"
	"github.com/kseg/kseg/internal/vfs"
	"github.com/kseg/kseg/segment"
	"github.com/kseg/kseg/segment/facts"
)

// partitionCheck is the check of one partition.
type partitionCheck struct {
	*checker
	*facts.Partition
	result   *Result
	settings Settings
	// running is set if a broker holds the directory's lock, so that files come and go.
	running bool
	// visit, if set, takes the findings. No start is predicted then, so log has no segments.
	visit func(facts.Finding)

	listing *partition.Listing
	log     loadableLog

	// What the segments so far have shown.
	previous  *scan
	producers map[int64]producer
	epochs    epochCheck
	thinned   bool
	// loose are the last segment, and those that do not end where the next one starts.
	loose []*scan
	// unread is set if a segment that a broker would load could not be read.
	unread bool
}

func (c *checker) newPartition(r *Result) *partitionCheck {
	p := &partitionCheck{
		checker: c, Partition: r.Partition, result: r, settings: c.options.settingsOf(r.Partition),
		running: c.options.Running,
	}
	p.log = newLog(r.Partition, p.settings)
	return p
}

func (p *partitionCheck) run(ctx context.Context) (err error) {
	if p.State == facts.Delete { // its data is about to go, and the broker recovers none of it
		p.result.log = logOf(p.Partition, p.settings)
		return nil
	}
	if p.listing, err = partition.List(p.Partition); err != nil {
		p.unreadable(p.Path, err)
		return nil
	}
	p.checkSnapshots()
	p.producers, p.epochs = map[int64]producer{}, epochCheck{recorded: p.readEpochs(), highest: -1}
	if err := p.scanSegments(ctx); err != nil || p.Only != nil {
		return err
	}
	p.checkNames()
	p.checkContinuity()
	if err := p.checkRaftSnapshots(ctx); err != nil {
		return err
	}
	if !p.unread {
		p.result.log = new(p.log)
	}
	return nil
}

func (p *partitionCheck) pathOf(e vfs.Entry) string {
	if e.Name == "" {
		return ""
	}
	return filepath.Join(p.Path, e.Name)
}

func (p *partitionCheck) readOptions() segment.Options {
	return partition.OptionsFor(p.Partition, p.options.Read)
}

func (p *partitionCheck) vanished(err error) bool { return p.running && errors.Is(err, fs.ErrNotExist) }

// scansAtOnce bounds the segments whose scans are in memory together.
const scansAtOnce = 1024

// scanSegments reads and judges the segments that a starting broker would be left with.
func (p *partitionCheck) scanSegments(ctx context.Context) error {
	var swaps []*scan
	n, step := len(p.listing.Segments), scansAtOnce
	for _, f := range p.listing.FinishSwaps() {
		if s := p.newScan(f); p.Only == nil {
			s.swap, swaps, step = true, append(swaps, s), n+1 // a swap may replace any of them
		}
	}
	if p.visit == nil {
		p.log.segments = make([]loadable, 0, n)
	}
	for first := 0; first == 0 || first < n; first += step {
		scans := p.newScans(first, min(first+step, n))
		if err := p.runScans(ctx, slices.Concat(scans, swaps)); err != nil {
			return err
		}
		for _, s := range p.applySwaps(scans, swaps) {
			p.judge(s)
		}
	}
	return nil
}

// newScans prepares those of the listed segments from first to before end that were asked for.
func (p *partitionCheck) newScans(first, end int) (scans []*scan) {
	segments := p.listing.Segments
	for i := first; i < end; i++ {
		if !p.Asked(segments[i].Base) {
			continue
		}
		s := p.newScan(segments[i])
		if s.active = i == len(segments)-1; s.active {
			s.logEnds, s.trusted = partition.RecordedEnds(p.Partition, p.log.snapshots), p.clean()
			s.open, s.live = partition.MayBeOpen(p.Partition), p.running
		} else if s.limit = segments[i+1].Base; p.running {
			s.following = p.File(s.limit, ".log")
		}
		scans = append(scans, s)
	}
	return scans
}

// judge takes the scans in the order of their segments.
func (p *partitionCheck) judge(s *scan) {
	p.checkTransactions(s)
	p.reportSegment(s)
	p.checkEpochs(s)
	p.previous, p.thinned = s, p.thinned || s.thinned > 0 && !s.loneJump()
	if s.err != nil {
		p.unread = p.unread || !p.vanished(s.err)
		return
	}
	if p.visit == nil {
		p.log.segments = append(p.log.segments, s.loaded)
	}
	if s.next > s.limit || s.loaded.end < s.limit {
		p.loose = append(p.loose, s)
	}
}

func (p *partitionCheck) runScans(ctx context.Context, scans []*scan) error {
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(p.jobs)
	for _, s := range scans {
		group.Go(func() error { return s.run(ctx, p) })
	}
	return group.Wait()
}

// clean reports whether a broker takes the partition as properly closed. It never does the
// metadata log.
func (p *partitionCheck) clean() bool { return p.Marker.Clean() && !p.IsMetadataLog() }

func (p *partitionCheck) compaction() partition.Compaction {
	return partition.Compaction{Configured: p.settings.Compacted}
}

func (p *partitionCheck) compacted() bool { return p.compaction().Compacted(p.Partition) }

func (p *partitionCheck) mixed() bool { return p.compaction().Mixed(p.Partition) }

func (p *partitionCheck) report(f facts.Finding) {
	if f = f.In(p.Partition); p.visit != nil {
		p.visit(f)
	} else {
		p.result.Findings = append(p.result.Findings, f)
	}
}

// orTheCopy adds to a message that the copy may be at fault, unless the broker was stopped.
func (p *partitionCheck) orTheCopy(message string) string {
	if p.Marker.Clean() {
		return message
	}
	return message + partition.CopyNote
}

func (p *partitionCheck) unreadable(path string, err error) {
	f := facts.Finding{Code: CodeUnreadable, Severity: facts.Error, Path: path, Remedy: "Check the file's permissions, and the disk."}
	f.Message = "It was not checked: " + vfs.Cause(err).Error() + "."
	if p.vanished(err) {
		f.Severity, f.Message, f.Remedy = facts.Info, "It was not checked: the running broker removed it meanwhile.", ""
	}
	p.report(f)
}

func (p *partitionCheck) checkTransactions(s *scan) {
	// A marker may be lost in a hole. The cleaner removes none before its data, but a copy
	// can pair a segment from before a cleaning with one from after it.
	hole := p.previous != nil && p.previous.next != s.base
	if s.err != nil || hole && (p.mixed() || !p.compacted()) || p.mixed() && s.thinned > 0 {
		clear(p.producers)
	}
	if s.err == nil {
		s.txns.inherit(p.producers)
	}
}

func (p *partitionCheck) checkNames() {
	for _, f := range p.listing.Others {
		if !f.Numbered || f.Canonical || f.Kind != statefile.Log || f.Suffix != statefile.NoSuffix {
			continue
		}
		p.report(facts.Finding{
			Code: CodeMisnamed, Severity: facts.Warning, Path: p.pathOf(f.Entry),
			Message: "A broker does not read this file, but takes its number for a segment. " +
				"If there is none, it creates an empty one, which hides the offsets from there on.",
			Remedy: "Move it out of the partition, or name it with 20 digits and .log if it is a segment.",
		})
	}
}

func byBase(a, b *scan) int { return cmp.Compare(a.base, b.base) }
