package partition

import (
	"github.com/kseg/kseg/internal/finding"
	"github.com/kseg/kseg/segment/facts"
)

// MayBeOpen reports whether a broker may have left p's active segment without closing it. Stopping
// closes no stray, and the clean marker does not speak for the metadata log. Tiered storage
// is given only closed segments.
func MayBeOpen(p *facts.Partition) bool {
	return p.State != facts.Tiered && (!p.Marker.Clean() || p.State == facts.Stray || p.IsMetadataLog())
}

// Unfinished reports whether a segment ends as a running or crashed broker leaves it: in a write
// that was never acknowledged, or in preallocated zeros. That is harmless, and a starting broker
// cuts it off. The same bytes are damage in a closed segment, and after a clean stop.
func Unfinished(p *facts.Partition, active bool, tail facts.Tail) bool {
	return active && MayBeOpen(p) && (tail == facts.TailTorn || tail == facts.TailZeros)
}

// BadTail reports whether the i-th segment was seen to end in damage.
func BadTail(p *facts.Partition, i int) bool {
	scan := p.Segments[i].Scan
	return scan != nil && scan.Tail != facts.TailNone && !Unfinished(p, i == len(p.Segments)-1, scan.Tail)
}

// TailOf returns the tail that a finding's code stands for, if it is about the end of a segment.
func TailOf(code facts.Code) facts.Tail {
	switch code {
	case finding.TornTail:
		return facts.TailTorn
	case finding.ZeroTail:
		return facts.TailZeros
	}
	return facts.TailCorrupt
}

// Written returns the length of a segment without its preallocated zeros.
func Written(s facts.Segment) int64 {
	if s.Scan != nil && s.Scan.Tail == facts.TailZeros {
		return s.Scan.ValidBytes
	}
	return s.Bytes
}
