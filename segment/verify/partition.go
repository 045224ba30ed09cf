package verify

import (
	"cmp"
	"context"
	"errors"
	"io/fs"
	"slices"

	"golang.org/x/sync/errgroup"

	"github.com/kseg/kseg/internal/vfs"
	"github.com/kseg/kseg/segment"
	"github.com/kseg/kseg/segment/facts"
)

// partition is the check of one partition.
type partition struct {
	*checker
	*facts.Partition
	result   *Result
	settings Settings
	// running is set if a broker holds the directory's lock, so that files come and go.
	running bool

	listing listing
	scans   []*scan
	log     log
}

func (c *checker) newPartition(r *Result) *partition {
	p := &partition{checker: c, Partition: r.Partition, result: r, settings: c.options.settingsOf(r.Partition), running: c.options.Running}
	p.log = newLog(r.Partition, p.settings)
	return p
}

func (p *partition) run(ctx context.Context) (err error) {
	if p.State == facts.Delete { // its data is about to go, and the broker recovers none of it
		p.result.log = logOf(p.Partition, p.settings)
		return nil
	}
	if p.listing, err = list(p.Path); err != nil {
		p.unreadable(p.Path, err)
		return nil
	}
	p.checkSnapshots()
	if err := p.scanSegments(ctx); err != nil {
		return err
	}
	p.checkTransactions()
	for _, s := range p.scans {
		p.reportSegment(s)
	}
	p.checkEpochs()
	if p.Only != nil {
		return nil
	}
	p.checkNames()
	p.checkContinuity()
	if err := p.checkRaftSnapshots(ctx); err != nil {
		return err
	}
	p.result.log = p.wholeLog()
	return nil
}

// wholeLog returns nil if a segment that a broker would load could not be read.
func (p *partition) wholeLog() *log {
	for _, s := range p.scans {
		if s.err == nil {
			p.log.segments = append(p.log.segments, s.loaded)
		} else if !p.vanished(s.err) {
			return nil
		}
	}
	return new(p.log)
}

func (p *partition) readOptions() segment.Options {
	options := p.options.Read
	options.FS = p.FS
	return options
}

func (p *partition) vanished(err error) bool { return p.running && errors.Is(err, fs.ErrNotExist) }

// scanSegments reads the segments that a starting broker would be left with.
func (p *partition) scanSegments(ctx context.Context) error {
	scans := p.newScans(p.listing.segments)
	if p.Only != nil {
		p.scans = slices.DeleteFunc(scans, func(s *scan) bool { return !p.Asked(s.base) })
		return p.runScans(ctx, p.scans)
	}
	swaps := make([]*scan, len(p.listing.swaps))
	for i, f := range p.listing.swaps {
		swaps[i] = newScan(f)
	}
	if err := p.runScans(ctx, slices.Concat(scans, swaps)); err != nil {
		return err
	}
	p.scans = p.applySwaps(scans, swaps)
	return nil
}

func (p *partition) newScans(segments []files) []*scan {
	scans := make([]*scan, len(segments))
	for i, f := range segments {
		s := newScan(f)
		if i+1 < len(segments) {
			s.limit = segments[i+1].base
			if p.running {
				s.following = p.File(s.limit, ".log")
			}
		} else {
			s.logEnds, s.trusted = p.recordedEnds(), p.clean()
			// A broker that stops does not close a stray partition.
			s.open = !p.clean() || p.State == facts.Stray
			s.live = p.running
		}
		scans[i] = s
	}
	return scans
}

func (p *partition) runScans(ctx context.Context, scans []*scan) error {
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(p.jobs)
	for _, s := range scans {
		group.Go(func() error { return s.run(ctx, p) })
	}
	return group.Wait()
}

// clean reports whether a broker takes the partition as properly closed. It never does the
// metadata log.
func (p *partition) clean() bool { return p.Marker.Clean() && !p.IsMetadataLog() }

// compacted reports whether the cleaner is known to work on the partition.
func (p *partition) compacted() bool {
	internal := []string{facts.OffsetsTopic, "__transaction_state"}
	return p.settings.Compacted || p.CleanerOffset.State == facts.Present || slices.Contains(internal, p.Topic)
}

// mixed reports whether the files may stem from before and after a compaction, which replaces a
// segment under its old name. A copy of a running broker can have both.
func (p *partition) mixed() bool { return !p.Marker.Clean() && p.compacted() }

// recordedEnds returns the offsets that the log has reached, according to other files.
func (p *partition) recordedEnds() []int64 {
	var ends []int64
	if n := len(p.log.snapshots); n > 0 {
		ends = append(ends, p.log.snapshots[n-1])
	}
	for _, c := range []facts.Checkpoint{p.HighWatermark, p.RecoveryPoint} {
		if c.State == facts.Present && p.State == facts.Live {
			ends = append(ends, c.Offset)
		}
	}
	return slices.Clip(ends)
}

func (p *partition) report(f facts.Finding) {
	p.result.Findings = append(p.result.Findings, f.In(p.Partition))
}

// orTheCopy adds to a message that the copy may be at fault, unless the broker was stopped.
func (p *partition) orTheCopy(message string) string {
	if p.Marker.Clean() {
		return message
	}
	return message + copyNote
}

func (p *partition) unreadable(path string, err error) {
	f := facts.Finding{Code: CodeUnreadable, Severity: facts.Error, Path: path, Remedy: "Check the file's permissions, and the disk."}
	f.Message = "It was not checked: " + vfs.Cause(err).Error() + "."
	if p.vanished(err) {
		f.Severity, f.Message, f.Remedy = facts.Info, "It was not checked: the running broker removed it meanwhile.", ""
	}
	p.report(f)
}

func (p *partition) checkTransactions() {
	state := map[int64]producer{}
	for i, s := range p.scans {
		// A marker may be lost in a hole. The cleaner removes none before its data, but a copy
		// can pair a segment from before a cleaning with one from after it.
		if s.err != nil || i > 0 && p.scans[i-1].next != s.base && (p.mixed() || !p.compacted()) || p.mixed() && s.thinned > 0 {
			clear(state)
		}
		if s.err == nil {
			s.txns.inherit(state)
		}
	}
}

func (p *partition) checkNames() {
	for _, path := range p.listing.misnamed {
		p.report(facts.Finding{
			Code: CodeMisnamed, Severity: facts.Warning, Path: path,
			Message: "A broker does not read this file, but takes its number for a segment. If there is none, it creates an empty one, which hides the offsets from there on.",
			Remedy:  "Move it out of the partition, or name it with 20 digits and .log if it is a segment.",
		})
	}
}

func byBase(a, b *scan) int { return cmp.Compare(a.base, b.base) }
