package partition

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/kseg/kseg/internal/finding"
	"github.com/kseg/kseg/record"
	"github.com/kseg/kseg/segment/facts"
)

// The committed view is read in windows. A lookahead passes over the batches of a window, and goes on
// until every transaction in it has met its marker; then the window is read. Windows start small,
// so that a short read stays short, and grow until they hold too many transactions.
const firstWindowBytes = 16 << 10

// windowTransactions bounds the open and aborted transactions of one window. Tests lower it.
var windowTransactions = 1 << 18

// aborted has, by producer id, the rising ranges of offsets whose transactional batches are left out.
type aborted map[int64][]facts.OffsetRange

func (a aborted) holds(b record.Batch) bool {
	if len(a) == 0 || !b.Transactional() {
		return false
	}
	ranges := a[b.ProducerID()]
	i, _ := slices.BinarySearchFunc(ranges, b.BaseOffset(), func(r facts.OffsetRange, offset int64) int {
		return cmp.Compare(r.Last, offset)
	})
	return i < len(ranges) && ranges[i].First <= b.BaseOffset()
}

// lookahead follows transactions from batch to batch.
type lookahead struct {
	open    map[int64]int64 // the first offset, by producer id
	aborted aborted
	count   int // of the ranges in aborted
	// Transactions that begin at end or later are not followed. It is lowered when budget runs out.
	end, budget int64
	// undecided are the transactions whose marker is lost, or may be.
	undecided []facts.Transaction
	records   record.Reader
}

// readAhead passes every sound batch below the high watermark to fn, and the offset behind each loss
// to onLoss. It checks CRCs, since a wrong length could hide a marker.
func (l *Log) readAhead(ctx context.Context, from int64, fn eachBatch, onLoss func(next int64)) error {
	r := l.newReading(ctx, from, l.replicated, fn)
	r.dataOnly, r.everyFile = false, true
	r.onTrouble = func(t trouble) error {
		switch {
		case t.Code == finding.BadOffset || t.Severity == facts.Info:
		case t.Offsets == nil:
			onLoss(End)
		default:
			onLoss(t.Offsets.Last + 1)
		}
		return nil
	}
	if err := r.run(); !errors.Is(err, ErrStop) {
		return err
	}
	return nil
}

func (s *lookahead) take(c *Cursor) error {
	b := c.Batch()
	if b.BaseOffset() >= s.end && len(s.open) == 0 {
		return ErrStop
	}
	event, err := ReadTxnEvent(b, &s.records)
	first, isOpen := s.open[b.ProducerID()]
	switch {
	case event.Kind == TxnData && !isOpen && event.Offset < s.end && b.Count() > 0:
		s.open[event.ProducerID] = event.Offset
	case !isOpen:
	case err != nil:
		s.abandon(b.ProducerID(), b.BaseOffset())
	case event.Kind == TxnAbort:
		s.leaveOut(event.ProducerID, first, event.Offset)
	case event.Kind == TxnCommit:
		delete(s.open, event.ProducerID)
	}
	if s.budget -= int64(b.Size()); s.budget <= 0 || s.count+len(s.open) >= windowTransactions {
		s.end = min(s.end, b.LastOffset()+1)
	}
	return nil
}

func (s *lookahead) leaveOut(producer, first, last int64) {
	s.aborted[producer] = append(s.aborted[producer], facts.OffsetRange{First: first, Last: last})
	s.count++
	delete(s.open, producer)
}

func (s *lookahead) abandon(producer, last int64) {
	s.undecided = append(s.undecided, facts.Transaction{ProducerID: producer, FirstOffset: s.open[producer]})
	s.leaveOut(producer, s.open[producer], last)
}

// abandonAll gives up the open transactions, since their markers may lie in what is lost below
// next. The producer's following marker could belong to another transaction.
func (s *lookahead) abandonAll(next int64) {
	for producer, first := range s.open {
		s.abandon(producer, max(first, next-1))
	}
}

func (l *Log) readCommitted(ctx context.Context, from, to int64, sink consumer) error {
	if only := l.p.Only; len(only) > 0 {
		from = max(from, slices.Min(only))
		last := slices.Max(only)
		if i := slices.IndexFunc(l.p.Segments, func(s facts.Segment) bool { return s.BaseOffset > last }); i >= 0 {
			to = min(to, l.p.Segments[i].BaseOffset)
		}
	}
	skipped := map[int64]bool{} // the producers whose open transaction was reported
	for budget := int64(firstWindowBytes); from < to; budget = min(budget, End/8) * 8 {
		s := &lookahead{open: map[int64]int64{}, aborted: aborted{}, end: to, budget: budget}
		if err := l.readAhead(ctx, from, s.take, s.abandonAll); err != nil {
			return err
		}
		if l.options.SkipOpen {
			if err := l.skipOpen(s, skipped); err != nil {
				return err
			}
		}
		s.abandonAll(End)
		slices.SortFunc(s.undecided, func(a, b facts.Transaction) int { return cmp.Compare(a.FirstOffset, b.FirstOffset) })
		end := max(s.end, from+1)
		if len(s.undecided) > 0 && !l.options.SkipDamaged {
			end, s.undecided = s.undecided[0].FirstOffset, s.undecided[:1]
		}
		r := l.newReading(ctx, from, end, sink)
		r.aborted = s.aborted
		if err := r.run(); err != nil {
			return err
		}
		for _, t := range s.undecided {
			if err := l.onTrouble(l.unknownOutcome(t)); err != nil {
				return err
			}
		}
		from = end
	}
	return nil
}

// skipOpen leaves out the transactions that a lookahead has followed to the end without meeting a marker.
func (l *Log) skipOpen(s *lookahead, reported map[int64]bool) error {
	for _, producer := range slices.Sorted(maps.Keys(s.open)) {
		first := s.open[producer]
		if s.leaveOut(producer, first, End); reported[producer] {
			continue
		}
		reported[producer] = true
		message := fmt.Sprintf("the transaction of producer %d at offset %d is still open, so its records are left out", producer, first)
		if err := l.onTrouble(trouble{Finding: finding.New(finding.OpenTransactionSkipped, l.file, message)}); err != nil {
			return err
		}
	}
	return nil
}

func (l *Log) unknownOutcome(t facts.Transaction) trouble {
	message := fmt.Sprintf("the transaction of producer %d at offset %d is left out: "+
		"its marker is missing, or may lie in damaged data", t.ProducerID, t.FirstOffset)
	return trouble{cause: errors.New(message), Finding: facts.Finding{
		Code: finding.UnknownOutcome, Severity: facts.Error, Path: l.file, Message: message,
		Remedy: "Read another replica, or see its records with --view uncommitted.",
	}}
}

// lastStable returns where the oldest transaction begins that has no marker below the high
// watermark, or else the ceiling. Like a broker, it replays the log from a producer snapshot.
func (l *Log) lastStable(ctx context.Context) (int64, error) {
	snapshot := &Snapshot{Offset: l.bases[0]}
	if l.file == "" {
		snapshot, _ = ReplayFrom(l.p, l.bases[0], l.bounds.HighWatermark) // the log itself has all that it says
	}
	tracker, records := NewTransactions(snapshot.Open()), new(record.Reader)
	err := l.readAhead(ctx, snapshot.Offset, func(c *Cursor) error {
		if event, err := ReadTxnEvent(c.Batch(), records); err == nil {
			tracker.Apply(event)
		} else {
			tracker.Apply(TxnEvent{Kind: TxnAbort, ProducerID: c.Batch().ProducerID()})
		}
		return nil
	}, func(int64) {
		tracker = new(Transactions) // the read reports those whose marker may be lost
	})
	return min(l.ceiling, tracker.StableOffset(l.ceiling)), err
}
