package logdir

import (
	"context"

	"github.com/kseg/kseg/internal/source"
	"github.com/kseg/kseg/internal/timestamp"
	"github.com/kseg/kseg/internal/vfs"
	"github.com/kseg/kseg/segment"
	"github.com/kseg/kseg/segment/facts"
)

// locateOddities finds the first record of each kind of implausible timestamp that the segments'
// summaries show. A partition without any costs no read.
func (j *partitionJob) locateOddities(ctx context.Context) {
	if j.p.IsMetadataLog() {
		return
	}
	located := map[timestamp.Kind]bool{timestamp.Plausible: true}
	after := int64(0) // the newest plausible timestamp of the segments so far
	for i := range j.p.Segments {
		s := &j.p.Segments[i]
		highest, lowest, known := extremesOf(s)
		if !known {
			continue
		}
		before := timestamp.WrittenBefore(s.ModTime, j.takenAt)
		for _, ms := range [...]int64{highest, lowest} {
			if kind := timestamp.Of(ms, after, before); !located[kind] {
				located[kind] = true
				j.locate(ctx, s, kind, after, before)
			}
		}
		if timestamp.Of(highest, after, before) == timestamp.Plausible {
			after = max(after, highest)
		}
	}
}

// extremesOf returns the largest and the smallest of the batches' timestamps, as far as known.
func extremesOf(s *facts.Segment) (highest, lowest int64, known bool) {
	switch scan := s.Scan; {
	case scan == nil:
		return s.IndexTimestamp, s.IndexTimestamp, s.TimeIndex == facts.Present && s.IndexTimestamp > 0
	case scan.First == nil:
		return 0, 0, false
	case scan.Depth == facts.DepthEnds:
		return scan.MaxTimestamp, scan.First.MaxTimestamp, true
	default:
		return scan.MaxTimestamp, scan.MinTimestamp, true
	}
}

// locate notes the first record of a segment that has a timestamp of the given kind.
func (j *partitionJob) locate(ctx context.Context, s *facts.Segment, kind timestamp.Kind, after, before int64) {
	if noted := vfs.DigestOf(j.fsys, j.p.File(s.BaseOffset, ".log")); noted != nil {
		for _, batch := range noted.Odd {
			if timestamp.Of(batch.MaxTimestamp, after, before) == kind {
				j.p.Oddities = append(j.p.Oddities, batch.Record)
				return
			}
		}
	}
	// A failure only leaves the record unnamed: the summary has reported any damage.
	_ = j.view(ctx, s, func(c *segment.Cursor) error {
		if kind.Ahead() && !c.SeekTime(before+timestamp.Skew+1) {
			return nil
		}
		for c.Next() {
			if timestamp.Of(c.Batch().MaxTimestamp(), after, before) == kind {
				j.p.Oddities = append(j.p.Oddities, source.FirstOdd(c, s.BaseOffset, after, before))
				break
			}
		}
		return nil
	})
}
