// Package retention decides which segments of a partition a Kafka broker would delete, why the
// others stay, and until when.
//
// It is pure: [Plan] takes facts, a policy and a time, and touches no file and no clock. A
// what-if is a second call. Times are epoch milliseconds.
package retention

import "fmt"

// Verdict is what happens to a segment. The zero Verdict is Unknown.
type Verdict uint8

// The verdicts.
const (
	Unknown Verdict = iota // the evidence does not decide
	Keep
	Delete
)

var verdictNames = [...]string{Unknown: "unknown", Keep: "keep", Delete: "delete"}

// String returns "unknown", "keep" or "delete".
func (v Verdict) String() string {
	if int(v) >= len(verdictNames) {
		v = Unknown
	}
	return verdictNames[v]
}

// MarshalText encodes the verdict as its name.
func (v Verdict) MarshalText() ([]byte, error) { return []byte(v.String()), nil }

// UnmarshalText decodes a verdict's name.
func (v *Verdict) UnmarshalText(text []byte) error {
	for verdict, name := range verdictNames {
		if name == string(text) {
			*v = Verdict(verdict)
			return nil
		}
	}
	return fmt.Errorf("%q is not a verdict", text)
}

// Reason says why a segment has its verdict.
type Reason string

// The reasons to delete.
const (
	ByStartOffset Reason = "start-offset" // all of it lies below the log start offset
	BySize        Reason = "size"         // the partition reaches retention.bytes without it
	ByTime        Reason = "time"         // its timestamp is older than retention.ms
)

// The reasons to keep. A segment gets the first that applies.
const (
	NotManaged      Reason = "not-managed"      // the broker runs no retention on this directory
	NotAssigned     Reason = "not-assigned"     // ZooKeeper does not assign the partition to this broker
	EmptyActive     Reason = "empty-active"     // a log always has one segment
	CompactOnly     Reason = "compact-only"     // the policy has compact and no delete
	CleanerOff      Reason = "cleaner-off"      // the cleaner runs this topic's retention, and is off
	NoLimit         Reason = "no-limit"         // neither a time nor a size limit applies
	FutureTimestamp Reason = "future-timestamp" // its timestamp is later than now
	WithinLimits    Reason = "within-limits"    // neither limit is passed
	HighWatermark   Reason = "high-watermark"   // it is due, but not wholly replicated
	NotUploaded     Reason = "not-uploaded"     // it is due, but not yet in remote storage
	Blocked         Reason = "blocked"          // it is due, but an older segment stays
)

// The reasons for an Unknown verdict.
const (
	Unreadable    Reason = "unreadable"     // a file that decides cannot be read
	Unresolved    Reason = "unresolved"     // a setting that decides has no usable value
	UploadUnknown Reason = "upload-unknown" // it goes once uploaded, which the disk does not show
	SwapPending   Reason = "swap-pending"   // a .log.swap file is about to replace segments
	// MarkedForDeletion means that the whole topic goes once the cluster can delete it, unless the
	// mark is taken back first.
	MarkedForDeletion Reason = "marked-for-deletion"
)

// Decision is the verdict on one segment.
type Decision struct {
	Verdict Verdict
	Reason  Reason
	// BlockedBy is the base offset of the segment at which the broker's walk stops, if Reason
	// is Blocked.
	BlockedBy int64
	// DeletableAt is the first instant at which a kept segment and all older ones have expired.
	// The high watermark and uploads are taken to have caught up by then. It is 0 if time alone
	// will not delete the segment.
	DeletableAt int64
}

// Result is what retention does to one partition.
type Result struct {
	// Segments has a decision for each segment of the partition, in the same order.
	Segments []Decision
	// Deleted is how many segments go. They are always the oldest.
	Deleted int
	// ReclaimableBytes is the length of the .log files that go.
	ReclaimableBytes int64
	// BlockedBytes is the length of those whose reason is Blocked.
	BlockedBytes int64
	// Rolls is set if the broker starts a new active segment.
	Rolls bool
	// LogStart is the log start offset afterwards.
	LogStart int64
}
