package traffic

import (
	"context"
	"math"
	"math/rand/v2"

	"github.com/kseg/kseg/internal/model"
	"github.com/kseg/kseg/internal/partition"
	"github.com/kseg/kseg/segment/facts"
)

// pieceBytes is about how much one goroutine reads at a time. Tests lower it.
var pieceBytes int64 = 32 << 20

// piece is a part of a topic. Pieces are cut by size alone, so that no estimate depends on the number of cores.
type piece struct {
	topic *topic
	// topicBytes is the length of all the topic's pieces.
	topicBytes int64
	number     int
	last       bool
	spans      []span
	done       chan *sums
}

// span is the batches of one log whose last offset is at least from and below to.
type span struct {
	replica  int
	log      *partition.Log
	from, to int64
	bytes    int64
}

func (p *piece) random() *rand.Rand {
	return rand.New(rand.NewPCG(uint64(p.number), golden)) //nolint:gosec // A sample must be repeatable.
}

// eachPiece calls fn with the pieces in order. Every topic has at least one.
func (rd *reader) eachPiece(ctx context.Context, topics []*topic, fn func(*piece)) error {
	for _, t := range topics {
		pieces, total := []*piece{{}}, int64(0)
		var filled int64
		for i, r := range t.replicas {
			log, err := partition.OpenLog(ctx, r.Partition, partition.ReadOptions{
				SkipDamaged: true, OnFinding: rd.report, Segment: rd.Segment, Compacted: r.Policy.Compact,
			})
			if err != nil {
				return err
			}
			for _, s := range spansOf(r, rd.From) {
				if filled >= pieceBytes {
					pieces, filled = append(pieces, &piece{}), 0
				}
				s.replica, s.log = i, log
				pieces[len(pieces)-1].add(s)
				filled, total = filled+s.bytes, total+s.bytes
			}
		}
		for n, p := range pieces {
			p.topic, p.topicBytes, p.number, p.last, p.done = t, total, n, n == len(pieces)-1, make(chan *sums, 1)
			fn(p)
		}
	}
	return context.Cause(ctx)
}

func (p *piece) add(s span) {
	if n := len(p.spans) - 1; n >= 0 && p.spans[n].log == s.log && p.spans[n].to == s.from {
		p.spans[n].to = s.to
	} else {
		p.spans = append(p.spans, s)
	}
}

// spansOf returns a span for each segment that may have a batch from a time on, and several for a
// large one in which a reader can seek.
func spansOf(r *model.Replica, since *int64) (spans []span) {
	for i, s := range r.Segments {
		if !r.Asked(s.BaseOffset) || since != nil && i+1 < len(r.Segments) && endsBefore(s, *since) {
			continue
		}
		parts, offsets := int64(1), r.End(i)-s.BaseOffset
		if s.HasIndex && r.FS == nil {
			parts = max(min(s.Bytes/pieceBytes, offsets), 1)
		}
		for part := range parts {
			from := s.BaseOffset + offsets/parts*part
			spans = append(spans, span{from: from, to: from + offsets/parts, bytes: s.Bytes / parts})
		}
		last := &spans[len(spans)-1]
		if last.to = r.End(i); i+1 == len(r.Segments) {
			last.to = partition.End
		}
		if i == 0 {
			spans[0].from = math.MinInt64
		}
	}
	return spans
}

func endsBefore(s facts.Segment, ms int64) bool {
	if s.Scan != nil {
		return s.Scan.Tail == facts.TailNone && s.Scan.MaxTimestamp < ms
	}
	return s.TimeIndex == facts.Present && s.IndexTimestamp > 0 && s.IndexTimestamp < ms
}
