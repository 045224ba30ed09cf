package logdir

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"

	"github.com/kseg/kseg/internal/finding"
	"github.com/kseg/kseg/internal/format/kraft"
	"github.com/kseg/kseg/internal/format/wire"
	"github.com/kseg/kseg/internal/partition"
	"github.com/kseg/kseg/record"
	"github.com/kseg/kseg/segment"
	"github.com/kseg/kseg/segment/facts"
)

// metadataAttempts bounds how often a metadata log whose files keep vanishing is replayed.
const metadataAttempts = 3

// readMetadata replays a metadata log: its newest usable snapshot, and the records after it.
func readMetadata(ctx context.Context, p *facts.Partition, open segment.Options, scope *kraft.Scope) (*facts.Metadata, []facts.Finding) {
	for attempt := 1; ; attempt++ {
		m := metadataReader{contiguousLog: contiguousLog{p: p, open: open}, scope: scope}
		if attempt > 1 {
			m.p = partition.Relist(p)
		}
		m.run(ctx)
		if ctx.Err() != nil {
			return nil, nil
		}
		if m.replay.WidenScope() {
			return readMetadata(ctx, p, open, scope)
		}
		if !m.changed || attempt == metadataAttempts {
			return m.result()
		}
	}
}

type metadataReader struct {
	contiguousLog
	replay *kraft.Replay
	scope  *kraft.Scope
	// unusable says why the newest snapshot was passed over.
	unusable *facts.Finding
}

func (m *metadataReader) run(ctx context.Context) {
	m.apply = func(r *record.Record) error {
		m.replay.At(r.Timestamp)
		return m.replay.Apply(r.Value)
	}
	m.gap = func() { m.replay.Gap() }
	// A roll or a stop writes a producer snapshot at the log's end, should a copy have lost that.
	listing, _ := partition.List(m.p)
	recorded := slices.Max(append(listing.SnapshotOffsets(0, End), 0))
	m.loadSnapshot(ctx)
	m.read(ctx)

	lost := facts.Finding{Severity: facts.Warning, Path: m.p.Path}
	indexed, orphan := m.indexBeyondSegments()
	switch n := len(m.p.Snapshots); {
	case m.p.Incomplete:
		lost.Message = "not all of its files could be examined"
	case len(m.p.Segments) == 0:
		lost.Message = "it has no .log file"
	case n > 0 && m.next < m.p.Snapshots[n-1].EndOffset:
		lost.Message = fmt.Sprintf("offsets %d to %d are missing", m.next, m.p.Snapshots[n-1].EndOffset-1)
	case m.next == 0:
		lost.Message = "it holds no records"
	case m.next < recorded:
		m.changed = true // a running broker may have rolled since the segments were listed
		lost.Message = fmt.Sprintf("its end, offsets %d to %d, is missing", m.next, recorded-1)
	case orphan:
		m.changed = true
		lost.Message = fmt.Sprintf("its newest segment, %d, has an index and no .log file", indexed)
	default:
		return
	}
	m.lose(lost)
}

func (m *metadataReader) indexBeyondSegments() (base int64, found bool) {
	if n := len(m.p.Segments); n > 0 {
		return partition.OrphanIndex(m.p, facts.OffsetRange{First: m.p.Segments[n-1].BaseOffset, Last: End})
	}
	return 0, false
}

// loadSnapshot starts the replay from the newest snapshot that is whole, or else from nothing.
func (m *metadataReader) loadSnapshot(ctx context.Context) {
	for _, s := range slices.Backward(m.p.Snapshots) {
		path := filepath.Join(m.p.Path, fmt.Sprintf("%020d-%010d.checkpoint", s.EndOffset, s.Epoch))
		m.replay, m.trouble, m.lastWrite = kraft.NewScopedReplay(m.scope), nil, 0
		err := partition.ViewFile(ctx, path, m.open, func(c *segment.Cursor) error { return m.readSnapshot(c, path) })
		if err == nil {
			m.next = s.EndOffset
			m.replay.EndSnapshot()
			return
		}
		m.changed = m.changed || isChange(err)
		m.unusable = cmp.Or(m.unusable, new(failureFinding(path, err)))
	}
	m.replay, m.trouble, m.lastWrite = kraft.NewScopedReplay(m.scope), nil, 0
}

func (m *metadataReader) readSnapshot(c *segment.Cursor, path string) error {
	for next := int64(0); c.Next(); next = c.Batch().LastOffset() + 1 {
		batch := c.Batch()
		err := batch.CheckCRC()
		switch {
		case err != nil:
		case batch.BaseOffset() != next:
			err = fmt.Errorf("offset %d is found where %d is due", batch.BaseOffset(), next)
		case !batch.Control():
			err = m.readRecords(c.Records(), path, c.Position())
		case m.readSnapshotControl(c.Records()):
			return nil
		}
		if err != nil {
			return c.Locate(err)
		}
	}
	return cmp.Or(c.Err(), c.Locate(errors.New("the snapshot ends without its footer")))
}

// readSnapshotControl takes the time of the last write from a header, and reports a footer.
func (m *metadataReader) readSnapshotControl(records *record.Reader) (footer bool) {
	if !records.Next() {
		return false
	}
	kind, err := records.Record().ControlType()
	if kind == record.ControlSnapshotHeader {
		header := wire.NewReader(records.Record().Value)
		header.Int16() // version
		m.lastWrite = max(header.Int64(), 0)
	}
	return err == nil && kind == record.ControlSnapshotFooter
}

func (m *metadataReader) result() (*facts.Metadata, []facts.Finding) {
	metadata := m.replay.Metadata()
	metadata.Path, metadata.EndOffset, metadata.LastWrite = m.p.Path, m.next, m.lastWrite

	var findings []facts.Finding
	if f := m.unusable; f != nil {
		f.Code = finding.MetadataSnapshotUnusable
		if m.trouble == nil {
			f.Message += "; the same state was replayed from older files"
			if f.Severity == facts.Warning {
				f.Severity, f.Remedy = facts.Info, ""
			}
		}
		if f.Severity == facts.Error {
			f.Remedy = "Compare it with another node's copy before the broker next starts."
		}
		findings = append(findings, f.In(m.p))
	}
	if f := m.trouble; f != nil {
		f.Code = finding.MetadataIncomplete
		f.Message = "the metadata log is incomplete, so topics and settings may be missing or outdated: " + f.Message
		f.Remedy = cmp.Or(f.Remedy, "Give the output of kafka-configs --describe --all with --config, "+
			"or give a complete copy of this directory.")
		findings = append(findings, f.In(m.p))
	}
	return metadata, findings
}
