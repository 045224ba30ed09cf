package retention

import "github.com/kseg/kseg/segment/facts"

// Source says where the broker takes a segment's timestamp from. It is empty if that evidence
// cannot be read.
type Source string

// The sources of a timestamp.
const (
	FromTimeIndex Source = "timeindex" // the last slot of the .timeindex
	FromScan      Source = "scan"      // the largest timestamp of the batches
	FromModTime   Source = "mtime"     // the mtime of the .log
)

// Timestamp returns the time by which a broker of version v ages the partition's i-th segment.
// That need not be the true one: a broker trusts the time index of a segment that it does not
// recover, and goes by the mtime if there is no timestamp in it.
func Timestamp(p *facts.Partition, i int, v Version) (int64, Source) {
	s := &p.Segments[i]
	timestamp, source := facts.NoTimestamp, FromModTime
	switch rescans := Rescans(p, i, v); {
	case !v.AtLeast(0, 10, 1):
	case rescans && s.Scan == nil, !rescans && s.TimeIndex == facts.Unreadable:
		return 0, ""
	case rescans:
		timestamp, source = s.Scan.MaxTimestamp, FromScan
	case s.TimeIndex == facts.Present:
		timestamp, source = s.IndexTimestamp, FromTimeIndex
	}
	if timestamp < 0 {
		return s.ModTime, FromModTime
	}
	return timestamp, source
}

// Rescans reports whether the broker knows the i-th segment from its batches and not from its
// time index: it has written them since it started, or it recovers the segment when it starts.
func Rescans(p *facts.Partition, i int, v Version) bool {
	s := &p.Segments[i]
	active := i == len(p.Segments)-1
	padded := s.TimeIndex == facts.Present && s.IndexTimestamp == 0
	switch {
	case !s.HasIndex, s.BadTxnIndex:
		return true
	case padded && !v.AtLeast(2, 3): // these releases check an index before they trust it
		return true
	case p.IsMetadataLog() || p.State == facts.Delete || p.Marker == facts.MarkerUnknown:
		// No recovery point applies, and an index that was never closed shows a broker at work.
		return active || padded || s.TimeIndex != facts.Present
	case p.Marker.Clean():
		return false
	}
	return active || p.RecoveryPoint.State != facts.Present || p.Segments[i+1].BaseOffset > p.RecoveryPoint.Offset
}

// countedBytes returns the size that the broker counts for the i-th segment: not the zeros of a
// preallocated file, nor a tail that recovery cuts off.
func countedBytes(p *facts.Partition, i int, v Version) int64 {
	s := &p.Segments[i]
	if s.Scan != nil && (s.Scan.Tail == facts.TailZeros || Rescans(p, i, v)) {
		return s.Scan.ValidBytes
	}
	return s.Bytes
}
