package verify

import (
	"fmt"

	"github.com/kseg/kseg/internal/text"
	"github.com/kseg/kseg/segment/facts"
)

// Findings about the bytes of a log. They are also the kinds of [Damage].
const (
	CodeChecksum facts.Code = "bad-crc"
	CodeLength   facts.Code = "bad-length"
	CodeMagic    facts.Code = "bad-magic"
	CodeOffset   facts.Code = "bad-offset"
	CodeOutside  facts.Code = "offset-outside-segment"
	CodeRecords  facts.Code = "bad-records"
	CodeGarbage  facts.Code = "corrupt-batch"
	CodeTorn     facts.Code = "torn-tail"
	CodeZeros    facts.Code = "zero-tail"
)

// Findings about the offsets that a partition holds.
const (
	CodeHole     facts.Code = "missing-offsets"
	CodeEndsSoon facts.Code = "log-ends-early"
	CodeOverlap  facts.Code = "segments-overlap"
	CodeOverflow facts.Code = "offset-overflow"
	CodeEpoch    facts.Code = "bad-leader-epoch"
)

// Findings about the files beside a log.
const (
	CodeIndex            facts.Code = "index-wrong"
	CodeTimeIndex        facts.Code = "time-index-wrong"
	CodeTimeIndexPadded  facts.Code = "time-index-padded"
	CodeTimeIndexMissing facts.Code = "time-index-missing"
	CodeTxnIndex         facts.Code = "txn-index-wrong"
	CodeIndexMissing     facts.Code = "index-missing"
	CodeSwap             facts.Code = "unfinished-swap"
	CodeMisnamed         facts.Code = "misnamed-segment"
	CodeEpochs           facts.Code = "bad-checkpoint"
	CodeSnapshot         facts.Code = "bad-producer-snapshot"
	CodeRaftSnapshot     facts.Code = "bad-metadata-snapshot"
	CodeUnreadable       facts.Code = "unreadable"
	CodeNotDecoded       facts.Code = "not-decoded"
)

// Findings about the next start.
const (
	CodeRefuses    facts.Code = "start-refused"
	CodeOffline    facts.Code = "start-offline"
	CodeCuts       facts.Code = "start-destroys-records"
	CodePastEnd    facts.Code = "start-past-end"
	CodeUnusable   facts.Code = "start-wrong-log-end"
	CodeSetAside   facts.Code = "start-sets-aside"
	CodeNoIdentity facts.Code = "start-no-identity"
	CodeMappings   facts.Code = "start-many-mappings"
)

const copyNote = " If this is a copy of a running broker, the copy may be at fault."

func salvageRemedy(p *facts.Partition) string {
	return "Do not force a recovery: it cuts all that follows. Restore from a replica, or keep every intact batch:\n" +
		"kseg repair " + text.Path(p.Path) + " --output DIR"
}

func rebuildRemedy(p *facts.Partition) string {
	return "Stop the broker and rebuild it:\nkseg repair " + text.Path(p.Path) + " --apply"
}

// span returns the offsets from first up to, but not including, end. It is nil if there are none.
func span(first, end int64) *facts.OffsetRange {
	if end <= first {
		return nil
	}
	return &facts.OffsetRange{First: first, Last: end - 1}
}

func describe(r facts.OffsetRange) string {
	if r.First == r.Last {
		return fmt.Sprintf("offset %d", r.First)
	}
	return fmt.Sprintf("offsets %d-%d", r.First, r.Last)
}
