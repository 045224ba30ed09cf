package audit

import (
	"fmt"
	"slices"
	"strings"

	"github.com/kseg/kseg/internal/finding"
	"github.com/kseg/kseg/internal/model"
	"github.com/kseg/kseg/internal/text"
	"github.com/kseg/kseg/internal/timestamp"
	"github.com/kseg/kseg/segment/facts"
	"github.com/kseg/kseg/segment/retention"
)

// Odd is one kind of wrong timestamp in one partition.
type Odd struct {
	Kind timestamp.Kind
	// Segment is the index of the first segment that has it, and Timestamp is its value there.
	Segment   int
	Timestamp int64
	// Record is the first offending record, or nil if only the segment is known.
	Record *facts.Oddity
	// Bytes is the size of the segments that have it.
	Bytes int64
	// HeldBytes is what a timestamp in the future keeps on the disk: its segment, and the expired
	// ones behind it. Until is when that ends, or 0 if never.
	HeldBytes, Until int64
	Severity         facts.Severity
}

// Timestamps returns the kinds of wrong timestamp in a partition, by their first segment.
func Timestamps(r *model.Replica, plan retention.Result) []Odd {
	if !r.Managed() {
		return nil
	}
	var odds []Odd
	note := func(kind timestamp.Kind, i int, timestamp int64) {
		at := slices.IndexFunc(odds, func(o Odd) bool { return o.Kind == kind })
		if at < 0 {
			at, odds = len(odds), append(odds, Odd{Kind: kind, Segment: i, Timestamp: timestamp, Severity: facts.Info})
		}
		odds[at].Bytes += r.Segments[i].Bytes
		odds[at].weigh(r, plan, i)
	}
	var after int64 // the newest plausible timestamp so far
	for i := range r.Segments {
		s := &r.Segments[i]
		if s.Bytes == 0 || s.Scan == nil && s.TimeIndex != facts.Present || s.Scan != nil && s.Scan.First == nil {
			continue
		}
		newest := model.RecordTime(s)
		kind := kindOf(r, plan, i, after)
		if kind != timestamp.Plausible {
			note(kind, i, newest)
		}
		for _, record := range r.Oddities { // those among plausible records of the same segment
			other := timestamp.Of(record.Timestamp, after, timestamp.WrittenBefore(s.ModTime, r.Broker.TakenAt))
			if record.Segment == s.BaseOffset && other != kind && other != timestamp.Plausible {
				note(other, i, record.Timestamp)
			}
		}
		if kind == timestamp.Plausible {
			after = max(after, newest)
		}
	}
	for i := range odds {
		odds[i].findRecord(r)
	}
	return odds
}

// kindOf classifies the i-th segment's largest timestamp.
func kindOf(r *model.Replica, plan retention.Result, i int, after int64) timestamp.Kind {
	s := &r.Segments[i]
	newest := model.RecordTime(s)
	kind := timestamp.Of(newest, after, timestamp.WrittenBefore(s.ModTime, r.Broker.TakenAt))
	// A time that is judged may lie before the data. Then all of it is in the future, and none wrong.
	if kind == timestamp.Plausible && newest-timestamp.Skew > r.Now && i+1 < len(r.Segments) {
		if next := model.RecordTime(&r.Segments[i+1]); plan.BlockedBytes > 0 || next >= 0 && next < newest-timestamp.Skew {
			return timestamp.Future
		}
	}
	return kind
}

// weigh raises the severity by what the timestamp does to the i-th segment.
func (o *Odd) weigh(r *model.Replica, plan retention.Result, i int) {
	ms, _ := r.Policy.Limits()
	if _, limited := ms.Value(); !limited {
		return
	}
	decision := plan.Segments[i]
	switch {
	case o.Kind == timestamp.Seconds:
		o.Severity = facts.Warning
	case o.Kind.Ahead() && decision.Reason == retention.FutureTimestamp && o.HeldBytes == 0:
		if o.Segment != i { // an earlier one holds nothing any more
			o.Segment, o.Timestamp = i, model.RecordTime(&r.Segments[i])
		}
		o.Severity = facts.Warning
		for k := i; k < len(r.Segments); k++ {
			if d := plan.Segments[k]; d.Reason == retention.Blocked || d.Reason == retention.FutureTimestamp {
				o.HeldBytes, o.Until = o.HeldBytes+r.Segments[k].Bytes, d.DeletableAt
			}
			if plan.Segments[k].Reason == retention.Blocked {
				o.Severity = facts.Error
			}
		}
	}
}

func (o *Odd) findRecord(r *model.Replica) {
	s := &r.Segments[o.Segment]
	for i, record := range r.Oddities {
		kind := timestamp.Of(record.Timestamp, 0, timestamp.WrittenBefore(s.ModTime, r.Broker.TakenAt))
		if record.Segment == s.BaseOffset && (kind == o.Kind || kind == timestamp.Plausible && o.Kind == timestamp.Backdated) {
			o.Record = &r.Oddities[i]
			return
		}
	}
}

// Finding describes the wrong timestamps of the partition r.
func (o Odd) Finding(r *model.Replica) facts.Finding {
	base := r.Segments[o.Segment].BaseOffset
	f := facts.Finding{Severity: o.Severity, Path: r.File(base, ".log"), Bytes: o.Bytes}
	who, ms := fmt.Sprintf("a record in segment %d", base), o.Timestamp
	if record := o.Record; record != nil {
		f.Position, f.Offsets = new(record.Position), &facts.OffsetRange{First: record.Offset, Last: record.Offset}
		who, ms = fmt.Sprintf("the record at offset %d (no producer id)", record.Offset), record.Timestamp
		if record.ProducerID >= 0 {
			who = fmt.Sprintf("the record at offset %d (producer id %d)", record.Offset, record.ProducerID)
		}
	}
	const mend = "Fix the producer's timestamps, or set message.timestamp.type=LogAppendTime so that the broker " +
		"dates new records."
	switch o.Kind {
	case timestamp.Missing:
		f.Code, f.Message = finding.TimestampMissing, who+" has no timestamp. If no record in a segment has one, "+
			"the broker goes by the file's modification time (mtime)"
	case timestamp.Seconds:
		f.Code, f.Remedy = finding.TimestampSeconds, mend
		f.Message = fmt.Sprintf("%s is dated %s, which looks like seconds given as milliseconds (%s). A segment of "+
			"such records expires at once",
			who, text.Date(ms), text.Time(ms*1000))
	case timestamp.Backdated:
		f.Code = finding.TimestampBackdated
		f.Remedy = "Retention counts from that date. To count from when records arrive, set " +
			"message.timestamp.type=LogAppendTime."
		f.Message = fmt.Sprintf("%s is dated %s, over a day earlier than the records before it. It expires that "+
			"much sooner", who, text.Time(ms))
	default:
		f.Code, f.Bytes, f.Remedy = finding.FutureTimestamp, o.HeldBytes, mend
		f.Message = o.describeHold(who + " is dated " + describeFuture(o.Kind, ms))
		if o.HeldBytes == 0 && o.Segment < r.Plan().Deleted {
			f.Message = who + " is dated " + describeFuture(o.Kind, ms) + ", later than it was written. Its segment " +
				"is among those that would be deleted, so it would then hold nothing back"
		} else if o.HeldBytes > 0 {
			f.Remedy = "Lowering retention.ms will not free this space. kseg doctor prints the " +
				"kafka-delete-records command that does. " + mend
		}
	}
	return f.In(r.Partition)
}

func describeFuture(kind timestamp.Kind, ms int64) string {
	switch kind {
	case timestamp.Microseconds:
		return fmt.Sprintf("%d, which looks like microseconds given as milliseconds (%s)", ms, text.Time(ms/1e3))
	case timestamp.Nanoseconds:
		return fmt.Sprintf("%d, which looks like nanoseconds given as milliseconds (%s)", ms, text.Time(ms/1e6))
	default:
		return text.Time(ms)
	}
}

// describeHold says what a future timestamp keeps from deletion, around the clause that names it.
func (o Odd) describeHold(dated string) string {
	if o.HeldBytes == 0 {
		return dated + ". That is later than it was written, but it keeps nothing from being deleted yet"
	}
	until := "for ever"
	if o.Until != 0 {
		until = "until " + text.Date(o.Until)
	}
	return fmt.Sprintf("a timestamp in the future keeps %s from being deleted. %s. Kafka deletes segments in "+
		"order, so that segment and all later ones stay %s", text.Bytes(o.HeldBytes),
		strings.ToUpper(dated[:1])+dated[1:], until)
}
