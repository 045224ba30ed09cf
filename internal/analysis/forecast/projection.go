package forecast

import (
	"slices"

	"github.com/kseg/kseg/internal/config"
	"github.com/kseg/kseg/internal/model"
	"github.com/kseg/kseg/internal/text"
	"github.com/kseg/kseg/internal/timestamp"
	"github.com/kseg/kseg/segment/facts"
	"github.com/kseg/kseg/segment/retention"
)

// projection is a replica as the forecast sees it.
type projection struct {
	*model.Replica
	input *Partition
	// steady is set if the replica's size is taken to stay as it is.
	steady       bool
	earlierBytes int64
}

// project measures the traffic of the replicas on one disk.
func project(m *model.Model, disk model.Disk) []projection {
	b, earlier := disk.Broker, map[string]*facts.Partition{}
	if b.Earlier != nil {
		for _, p := range b.Earlier.Partitions() {
			earlier[p.Name()+string(p.State)] = p
		}
	}
	all := model.Map(disk.Replicas, projectionOf)
	// A stopped broker takes no traffic, so history ends at its newest record and not now.
	var end int64
	for _, p := range all {
		for _, s := range p.input.Segments {
			if p.Managed() && s.Bytes > 0 && s.Timestamp-timestamp.Skew <= m.Now && !p.datedByCopying(m) {
				end = max(end, min(s.Timestamp, m.Now))
			}
		}
	}
	topics := map[string][]*Partition{}
	for _, p := range all {
		if !p.steady && !p.datedByCopying(m) {
			topics[p.Topic] = append(topics[p.Topic], p.input)
		}
	}
	for _, partitions := range topics {
		Measure(partitions, end)
	}
	for i := range all {
		p := &all[i]
		if before := earlier[p.Name()+string(p.State)]; before != nil {
			p.earlierBytes = before.Bytes()
			p.measureSince(before, b.TakenAt-b.Earlier.TakenAt)
		}
	}
	return all
}

func projectionOf(r *model.Replica) projection {
	cleaned := r.Policy.Compact && !r.Policy.CleanerOff
	p := projection{Replica: r, steady: !r.Managed() || cleaned && !keysAreNew(r)}
	p.input = &Partition{
		Segments: make([]Segment, len(r.Segments)), Protected: !r.Managed() || r.Policy.Compact || config.IsInternal(r.Topic),
		SegmentBytes: r.Settings.Int("segment.bytes"), SegmentMs: r.Settings.Int("segment.ms"),
	}
	if r.Oldest != nil {
		p.input.Begin = r.Oldest.MaxTimestamp
	}
	if !p.steady && (cleaned || !r.Policy.Compact) && !r.Policy.Unresolved {
		p.input.Ms, p.input.Bytes = r.Policy.Limits()
	}
	for i := range r.Segments {
		timestamp, source := r.Timestamp(i)
		if source == "" {
			timestamp = r.Now
		}
		p.input.Segments[i] = Segment{Bytes: r.Segments[i].Bytes, Timestamp: timestamp}
	}
	return p
}

// keysAreNew reports whether the cleaner has left nearly all of a compacted replica, which then grows
// as any other does. It compares the bytes for each offset before and after the cleaner's checkpoint.
func keysAreNew(r *model.Replica) bool {
	const nearlyAll = 0.9
	var cleanBytes, cleanOffsets, dirtyBytes, dirtyOffsets float64
	for i, s := range r.Segments {
		if bytes, offsets := float64(s.Bytes), float64(r.End(i)-s.BaseOffset); r.End(i) <= r.CleanerOffset.Offset {
			cleanBytes, cleanOffsets = cleanBytes+bytes, cleanOffsets+offsets
		} else {
			dirtyBytes, dirtyOffsets = dirtyBytes+bytes, dirtyOffsets+offsets
		}
	}
	known := r.CleanerOffset.State == facts.Present && cleanOffsets > 0 && dirtyOffsets > 0
	return known && cleanBytes/cleanOffsets >= nearlyAll*dirtyBytes/dirtyOffsets
}

// datedByCopying reports whether the replica has only mtimes to go by, and those were reset.
func (p projection) datedByCopying(m *model.Model) bool {
	if len(p.Segments) == 0 || m.OwnModTimes(p.Dir) {
		return false
	}
	_, source := p.Timestamp(0)
	return source == retention.FromModTime
}

// measureSince takes the traffic from what was written since an earlier reading, if that is all
// still on the disk, and covers a whole day or more time than the timestamps do.
func (p projection) measureSince(before *facts.Partition, ms int64) {
	if p.steady || len(before.Segments) == 0 || before.TopicID != p.TopicID || ms < min(text.Day, p.input.Traffic.SpanMs) {
		return
	}
	wasActive := before.Segments[len(before.Segments)-1]
	first := slices.IndexFunc(p.Segments, func(s facts.Segment) bool { return s.BaseOffset == wasActive.BaseOffset })
	if first < 0 || p.input.Traffic.Rise > 0 {
		return
	}
	written := -wasActive.Bytes
	for _, s := range p.Segments[first:] {
		written += s.Bytes
	}
	p.input.Traffic = Traffic{PerDay: float64(max(written, 0)) * float64(text.Day) / float64(ms), SpanMs: ms}
}
