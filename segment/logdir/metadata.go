package logdir

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"github.com/kseg/kseg/internal/finding"
	"github.com/kseg/kseg/internal/format/kraft"
	"github.com/kseg/kseg/internal/format/statefile"
	"github.com/kseg/kseg/internal/format/wire"
	"github.com/kseg/kseg/record"
	"github.com/kseg/kseg/segment"
	"github.com/kseg/kseg/segment/facts"
)

// metadataAttempts bounds how often a metadata log whose files keep vanishing is replayed.
const metadataAttempts = 3

// readMetadata replays a metadata log: its newest usable snapshot, and the records after it.
func readMetadata(ctx context.Context, p *facts.Partition, open segment.Options) (*facts.Metadata, []facts.Finding) {
	for attempt := 1; ; attempt++ {
		m := metadataReader{history: history{p: p, open: open}, witnesses: witnessesIn(p.Path)}
		if attempt > 1 {
			m.p = listMetadataAgain(*p)
		}
		m.run(ctx)
		if ctx.Err() != nil {
			return nil, nil
		}
		if !m.changed || attempt == metadataAttempts {
			return m.result()
		}
	}
}

type metadataReader struct {
	history
	replay *kraft.Replay
	// unusable says why the newest snapshot was passed over.
	unusable *facts.Finding
	witnesses
}

// witnesses are the names of files that show how far a log has come, should a copy have lost its end.
type witnesses struct {
	// producers is the offset of the newest producer snapshot, which a roll or a stop writes at the
	// log's end. indexed is the newest base offset of an index.
	producers, indexed int64
}

func witnessesIn(path string) (w witnesses) {
	for _, name := range currentFiles(path) {
		switch name.Kind {
		case statefile.ProducerSnapshot:
			w.producers = name.Offset
		case statefile.Index, statefile.TimeIndex:
			w.indexed = name.Offset
		}
	}
	return w
}

func (m *metadataReader) run(ctx context.Context) {
	m.apply = func(r *record.Record) error { return m.replay.Apply(r.Value) }
	m.gap = func() { m.replay.Gap() }
	m.loadSnapshot(ctx)
	m.read(ctx)

	lost := facts.Finding{Severity: facts.Warning, Path: m.p.Path}
	switch n := len(m.p.Snapshots); {
	case m.p.Incomplete:
		lost.Message = "not all of its files could be examined"
	case len(m.p.Segments) == 0:
		lost.Message = "it has no .log file"
	case n > 0 && m.next < m.p.Snapshots[n-1].EndOffset:
		lost.Message = fmt.Sprintf("offsets %d to %d are missing", m.next, m.p.Snapshots[n-1].EndOffset-1)
	case m.next == 0:
		lost.Message = "it holds no records"
	case m.next < m.producers:
		m.changed = true // a running broker may have rolled since the segments were listed
		lost.Message = fmt.Sprintf("its end, offsets %d to %d, is missing", m.next, m.producers-1)
	case m.p.Segments[len(m.p.Segments)-1].BaseOffset < m.indexed:
		m.changed = true
		lost.Message = fmt.Sprintf("its newest segment, %d, has an index and no .log file", m.indexed)
	default:
		return
	}
	m.lose(lost)
}

// loadSnapshot starts the replay from the newest snapshot that is whole, or else from nothing.
func (m *metadataReader) loadSnapshot(ctx context.Context) {
	for _, s := range slices.Backward(m.p.Snapshots) {
		path := filepath.Join(m.p.Path, fmt.Sprintf("%020d-%010d.checkpoint", s.EndOffset, s.Epoch))
		m.replay, m.trouble, m.lastWrite = kraft.NewReplay(), nil, 0
		err := viewFile(ctx, path, m.open, func(c *segment.Cursor) error { return m.readSnapshot(c, path) })
		if err == nil {
			m.next = s.EndOffset
			m.replay.EndSnapshot()
			return
		}
		m.changed = m.changed || isChange(err)
		m.unusable = cmp.Or(m.unusable, new(failureFinding(path, err)))
	}
	m.replay, m.trouble, m.lastWrite = kraft.NewReplay(), nil, 0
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
			err = m.readRecords(c, path)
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
		f.Remedy = cmp.Or(f.Remedy, "Give the output of kafka-configs --describe --all with --config, or read a whole copy of this directory.")
		findings = append(findings, f.In(m.p))
	}
	return metadata, findings
}

// listMetadataAgain returns p with the names of the files that are there now. A live broker deletes
// old segments and snapshots once it has written a new snapshot.
func listMetadataAgain(p facts.Partition) *facts.Partition {
	names := currentFiles(p.Path)
	if len(names) == 0 {
		return &p
	}
	p.Segments, p.Snapshots = nil, nil
	for _, name := range names {
		switch name.Kind {
		case statefile.Log:
			p.Segments = append(p.Segments, facts.Segment{BaseOffset: name.Offset})
		case statefile.RaftSnapshot:
			p.Snapshots = append(p.Snapshots, facts.RaftSnapshot{EndOffset: name.Offset, Epoch: name.Epoch})
		}
	}
	return &p
}

// currentFiles returns the files that a broker uses in a partition, by offset, or none if it cannot
// be listed.
func currentFiles(path string) (names []statefile.FileName) {
	entries, err := os.ReadDir(path)
	if err != nil {
		return nil
	}
	for _, entry := range entries {
		if name := statefile.ParseFileName(entry.Name()); name.Canonical && name.Suffix == statefile.NoSuffix {
			names = append(names, name)
		}
	}
	return names
}
