package compaction

import (
	"math"

	"github.com/kseg/kseg/internal/model"
	"github.com/kseg/kseg/segment/facts"
)

// Transaction is a transaction that has no marker.
type Transaction struct {
	facts.Transaction
	// Confirmed is set if the log is known to its end. Otherwise the transaction was open at the
	// newest producer snapshot, and a later marker may have closed it.
	Confirmed bool
	// Hanging is set if no coordinator will end the transaction: it has outlived the longest
	// timeout while the broker ran, or the coordinator has finished with it.
	Hanging bool
	// Coordinator is what the transaction state on the same disk says of it.
	Coordinator CoordinatorView
	// AgeMs is the time since the producer last wrote to the partition.
	AgeMs int64
	// PinnedBytes is the closed segments from the one in which it begins, which the cleaner must
	// leave alone.
	PinnedBytes int64
}

// CoordinatorView is what a coordinator knows of a transaction that a partition has open.
type CoordinatorView string

// The views of a coordinator.
const (
	CoordinatorUnseen   CoordinatorView = ""         // its state is on another broker, or was not read
	CoordinatorOngoing  CoordinatorView = "ongoing"  // it will commit or abort the transaction
	CoordinatorFinished CoordinatorView = "finished" // it will write no marker for it
)

// timeoutSlackMs allows for the coordinator's rounds and for the marker's way to the partition.
const timeoutSlackMs = 5 * 60 * 1000

// transactions returns the open transactions by the evidence, or else by the producer snapshot.
func (v view) transactions(evidence *Evidence, clock Clock) []Transaction {
	if len(v.Segments) == 0 {
		return nil
	}
	open, confirmed := v.snapshotOpen()
	if evidence != nil {
		open, confirmed = evidence.Open, evidence.Complete
	}
	// A transaction that was written before these times, by the producers' clock or by the broker's,
	// has outlived the longest timeout.
	timeout := v.settings.MaxTransactionMs + timeoutSlackMs
	byRecords, byFiles := clock.AtWork-timeout, int64(math.MinInt64)
	if clock.OwnModTimes {
		byRecords, byFiles = byRecords-v.recordLag(), byRecords
	}
	if !confirmed {
		byRecords, byFiles = min(byRecords, v.snapshotTime()-timeout), math.MinInt64
	}
	var list []Transaction
	pinned, from := v.bytes(0, v.active()), 0
	for _, o := range open {
		if !confirmed && v.CleanerOffset.State == facts.Present && v.CleanerOffset.Offset > o.FirstOffset {
			continue // the cleaner has passed it, so it has ended
		}
		for i := v.holding(o.FirstOffset); from < i; from++ {
			pinned -= v.size(from)
		}
		written, modTime := o.LastTimestamp, v.Segments[from].ModTime
		if written <= 0 || written > clock.Now {
			written = min(modTime, clock.Now) // the producer's clock is no guide
		}
		t := Transaction{Transaction: o, Confirmed: confirmed, AgeMs: clock.Now - written, PinnedBytes: pinned}
		if evidence != nil {
			t.Coordinator = evidence.Coordinators[o.ProducerID]
		}
		t.Hanging = t.Coordinator == CoordinatorFinished ||
			t.Coordinator == CoordinatorUnseen && (written < byRecords || modTime < byFiles)
		list = append(list, t)
	}
	return list
}

// recordLag returns how far the newest records are dated before they were written, as they are
// when a producer replays old events.
func (v view) recordLag() int64 {
	for i := v.active(); i >= 0; i-- {
		if s := &v.Segments[i]; s.Bytes > 0 {
			if timestamp := model.RecordTime(s); timestamp > 0 {
				return max(0, s.ModTime-timestamp)
			}
			break
		}
	}
	return 0
}

// snapshotOpen returns the transactions of the newest snapshot, and whether it ends with the log.
func (v view) snapshotOpen() (open []facts.Transaction, current bool) {
	if v.Producers == nil {
		return nil, false
	}
	return v.Producers.Open, v.offsets.EndKnown && v.Producers.Offset == v.offsets.LogEnd
}

// snapshotTime returns a time no later than the one at which the newest snapshot was taken: that
// of the last segment which it covers whole. It is 0 if there is none.
func (v view) snapshotTime() int64 {
	if v.Producers == nil || v.holding(v.Producers.Offset) == 0 {
		return 0
	}
	i := v.holding(v.Producers.Offset) - 1
	timestamp, _ := v.timestamp(i)
	return min(timestamp, v.Segments[i].ModTime)
}

// firstUnstable returns where the oldest transaction begins that holds the last stable offset. One
// that merely was open at a snapshot, as is usual, is taken to have ended.
func firstUnstable(open []Transaction, evidence *Evidence) int64 {
	first := int64(math.MaxInt64)
	if evidence != nil {
		first = evidence.Unreplicated
	}
	for _, t := range open {
		if t.Confirmed || t.Hanging {
			return min(first, t.FirstOffset)
		}
	}
	return first
}
