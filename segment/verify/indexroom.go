package verify

import (
	"errors"
	"fmt"

	"github.com/kseg/kseg/index"
	"github.com/kseg/kseg/record"
)

// A starting broker gives the indexes of the active segment, and of each that it recovers, the size
// of segment.index.bytes. It dies if they need more, as they may after that setting or
// index.interval.bytes was lowered.

var errIndexFull = errors.New("the index is full")

func noRoom(position int64, settings Settings) *failure {
	return &failure{
		position: position,
		cause:    fmt.Sprintf("its indexes need more than segment.index.bytes, which is %d", settings.IndexBytes),
		remedy: "The data is not at fault. Raise segment.index.bytes, or log.index.size.max.bytes in server.properties if the topic has " +
			"no override. If index.interval.bytes was lowered, set it back.",
	}
}

// oversized returns the failure of resizing the indexes as they are on disk, or nil.
func (s *scan) oversized(settings Settings) *failure {
	for _, x := range []*indexFile{&s.offsets.indexFile, &s.times.indexFile} {
		if slot := int64(x.slotSize); settings.IndexBytes > 0 && x.size/slot > settings.IndexBytes/slot {
			return noRoom(0, settings)
		}
	}
	return nil
}

// surelyFits reports whether the log is too short for its recovery to fill an index.
func (s *scan) surelyFits(settings Settings) bool {
	mostEntries := min(s.totals.Batches-1, s.bytes/(int64(settings.interval())+1))
	return settings.IndexBytes == 0 || mostEntries < settings.IndexBytes/index.TimeEntrySize
}

// addIfRoom indexes a batch. The last slot of a time index is kept for the entry that closes it.
func addIfRoom(builder *index.Builder, h record.BatchHeader, settings Settings) error {
	offsets, times := builder.Len()
	err := builder.Add(h.LastOffset(), h.MaxTimestamp(), h.Size())
	full := int64(offsets) >= settings.IndexBytes/index.OffsetEntrySize || int64(times) >= settings.IndexBytes/index.TimeEntrySize-1
	if after, _ := builder.Len(); after > offsets && full && settings.IndexBytes > 0 {
		return errIndexFull
	}
	return err
}
