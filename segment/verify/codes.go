package verify

import (
	"github.com/kseg/kseg/internal/finding"
	"github.com/kseg/kseg/internal/text"
	"github.com/kseg/kseg/segment/facts"
)

// Findings about the bytes of a log. They are also the kinds of [Damage].
const (
	CodeChecksum = finding.BadCRC
	CodeLength   = finding.BadLength
	CodeMagic    = finding.BadMagic
	CodeOffset   = finding.BadOffset
	CodeOutside  = finding.OffsetOutsideSegment
	CodeRecords  = finding.BadRecords
	CodeGarbage  = finding.CorruptBatch
	CodeTorn     = finding.TornTail
	CodeZeros    = finding.ZeroTail
)

// Findings about the offsets that a partition holds.
const (
	CodeHole     = finding.MissingOffsets
	CodeEndsSoon = finding.LogEndsEarly
	CodeOverlap  = finding.SegmentsOverlap
	CodeOverflow = finding.OffsetOverflow
	CodeEpoch    = finding.BadLeaderEpoch
)

// Findings about the files beside a log.
const (
	CodeIndex            = finding.IndexWrong
	CodeTimeIndex        = finding.TimeIndexWrong
	CodeTimeIndexPadded  = finding.TimeIndexPadded
	CodeTimeIndexMissing = finding.TimeIndexMissing
	CodeTxnIndex         = finding.TxnIndexWrong
	CodeIndexMissing     = finding.IndexMissing
	CodeSwap             = finding.UnfinishedSwap
	CodeMisnamed         = finding.MisnamedSegment
	CodeEpochs           = finding.BadCheckpoint
	CodeSnapshot         = finding.BadProducerSnapshot
	CodeRaftSnapshot     = finding.BadMetadataSnapshot
	CodeUnreadable       = finding.Unreadable
	CodeNotDecoded       = finding.NotDecoded
)

// Findings about the next start.
const (
	CodeRefuses    = finding.StartRefused
	CodeOffline    = finding.StartOffline
	CodeCuts       = finding.StartDestroysRecords
	CodePastEnd    = finding.StartPastEnd
	CodeUnusable   = finding.StartWrongLogEnd
	CodeSetAside   = finding.StartSetsAside
	CodeNoIdentity = finding.StartNoIdentity
	CodeMappings   = finding.StartManyMappings
)

func adviseSalvage(f facts.Finding, p *facts.Partition) facts.Finding {
	restore := finding.Refetch
	if p.IsMetadataLog() { // it has no ISR
		restore = "Restore the partition from another replica."
	}
	return finding.AdviseMore(finding.Advise(f, finding.NoRecovery+" "+restore),
		"Without another replica, this copies every intact batch to a new directory, and then prints how to install the copy:",
		"kseg repair "+text.Path(p.Path)+" --output DIR")
}

func adviseRebuild(f facts.Finding, p *facts.Partition) facts.Finding {
	return finding.Advise(f, "Stop the broker, and then rebuild the file with this command:",
		"kseg repair "+text.Path(p.Path)+" --apply")
}

// span returns the offsets from first up to, but not including, end. It is nil if there are none.
func span(first, end int64) *facts.OffsetRange {
	if end <= first {
		return nil
	}
	return &facts.OffsetRange{First: first, Last: end - 1}
}
