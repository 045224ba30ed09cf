package facts

import (
	"cmp"
	"slices"
)

// Severity ranks a finding.
type Severity string

// The severities, least first.
const (
	Info    Severity = "info"    // may be deliberate
	Warning Severity = "warning" // waste, or a coming loss
	Error   Severity = "error"   // damage, a broker that will not start, or growth without bound
)

// AtLeast reports whether s is as severe as other, or more.
func (s Severity) AtLeast(other Severity) bool { return s.rank() >= other.rank() }

func (s Severity) rank() int { return slices.Index([]Severity{Info, Warning, Error}, s) }

// Code names a kind of finding. Codes are stable, so scripts may match on them.
type Code string

// Finding is one thing that an operator should know. Fields that do not apply are empty or nil.
type Finding struct {
	Code      Code     `json:"code"`
	Severity  Severity `json:"severity"`
	Topic     string   `json:"topic,omitempty"`
	Partition *int32   `json:"partition,omitempty"`
	Path      string   `json:"path,omitempty"`
	// Position is a byte position in the file at Path.
	Position *int64 `json:"position,omitempty"`
	// Offsets are the Kafka offsets affected.
	Offsets *OffsetRange `json:"offsets,omitempty"`
	// DataLost says, for damage, whether records can no longer be read.
	DataLost *bool `json:"dataLost,omitempty"`
	// Bytes is the space at stake.
	Bytes int64 `json:"bytes,omitempty"`
	// Message says what is wrong, without repeating Path and Position.
	Message string `json:"message"`
	// Remedy says what to do.
	Remedy string `json:"remedy,omitempty"`
	// Commands repeats those lines of Remedy that are shell commands, one to a line. The others are advice.
	Commands string `json:"commands,omitempty"`
}

// OffsetRange is the offsets from First to Last, both included.
type OffsetRange struct {
	First int64 `json:"first"`
	Last  int64 `json:"last"`
}

// In returns the finding placed in partition p. An empty Path becomes the partition's.
func (f Finding) In(p *Partition) Finding {
	f.Topic, f.Path = p.Topic, cmp.Or(f.Path, p.Path)
	if p.Number >= 0 {
		f.Partition = new(p.Number)
	}
	return f
}

// SortFindings orders findings by severity, then by bytes, then by place. It never returns nil,
// so that JSON shows an empty list.
func SortFindings(findings []Finding) []Finding {
	if findings == nil {
		return []Finding{}
	}
	slices.SortStableFunc(findings, CompareFindings)
	return findings
}

// CompareFindings is the order of [SortFindings].
func CompareFindings(a, b Finding) int {
	return cmp.Or(
		cmp.Compare(b.Severity.rank(), a.Severity.rank()),
		cmp.Compare(b.Bytes, a.Bytes),
		cmp.Compare(a.Path, b.Path),
		cmp.Compare(a.Code, b.Code),
	)
}
