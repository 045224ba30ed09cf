package facts

// Gap is a run of offsets that the log should hold and that no batch has. Compaction leaves such
// runs too, so a gap is evidence and not yet damage.
type Gap struct {
	Kind    GapKind
	Offsets OffsetRange
	// Segment is the base offset of the segment in which the gap lies, and Position its place there.
	Segment, Position int64
	// Trace is what shows that the offsets were there. It is empty if nothing does.
	Trace Trace
}

// GapKind says where a [Gap] lies.
type GapKind string

// The kinds of gap.
const (
	GapAtStart         GapKind = "start"      // before the first segment
	GapBetween         GapKind = "between"    // between two segments
	GapBeforeLastBatch GapKind = "last-batch" // before the log's last batch
	GapAtEnd           GapKind = "end"        // between the log's end and the end that the broker recorded
)

// Trace is a file that shows that a [Gap] was not always there.
type Trace string

// The traces.
const (
	TraceIndex       Trace = "index"        // the segment's own index reaches into the gap
	TraceOrphanIndex Trace = "orphan-index" // an index lies in the gap, without its log
	TraceSnapshot    Trace = "snapshot"     // a producer snapshot was written behind the gap
	TraceLogEnd      Trace = "log-end"      // the broker recorded the end that the log has without the gap
)
