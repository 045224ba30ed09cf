package dumplog

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"math"

	"github.com/kseg/kseg/index"
	"github.com/kseg/kseg/internal/format/statefile"
	"github.com/kseg/kseg/internal/limits"
	"github.com/kseg/kseg/internal/vfs"
)

func (d *dumper) dumpTxnIndex(path string) error {
	base, _, err := baseOffset(path)
	if err != nil {
		return err
	}
	file, err := d.openIndex(path, base)
	if errors.Is(err, fs.ErrNotExist) {
		d.remark(path + " does not exist, which Kafka takes for a segment without aborted transactions")
		return nil
	} else if err != nil {
		return err
	}
	err = file.eachSlot(index.TxnEntrySize, func(i int64, slot []byte) error {
		e := index.NewTxns(slot, base).Entry(0)
		if e.Version != 0 {
			return fmt.Errorf("%s: byte %d: version %d is unknown", path, i*index.TxnEntrySize, e.Version)
		}
		return d.writeLine(d.newLine().int("version: 0 producerId: ", e.ProducerID).int(" firstOffset: ", e.FirstOffset).
			int(" lastOffset: ", e.LastOffset).int(" lastStableOffset: ", e.LastStableOffset))
	})
	return cmp.Or(err, file.Close())
}

func (d *dumper) dumpProducers(path string) error {
	data, err := vfs.ReadFile(d.Segment.FS, path, limits.ProducerSnapshotBytes)
	if err != nil {
		return err
	}
	snapshot, err := statefile.ParseSnapshot(data)
	if err != nil {
		d.remark(fmt.Sprintf("Snapshot is corrupt: %s: %v", path, err))
		return nil
	}
	for p := range snapshot.All() {
		l := d.newLine().int("producerId: ", p.ID).int(" producerEpoch: ", int64(p.Epoch)).
			int(" coordinatorEpoch: ", int64(p.CoordinatorEpoch)).
			optional(" currentTxnFirstOffset: ", p.TxnFirstOffset, p.TxnFirstOffset >= 0).int(" lastTimestamp: ", p.Timestamp)
		if p.LastOffset >= 0 {
			l = l.int(" firstSequence: ", int64(firstSequence(p))).int(" lastSequence: ", int64(p.LastSequence)).
				int(" lastOffset: ", p.LastOffset).int(" offsetDelta: ", int64(p.OffsetDelta)).int(" timestamp: ", p.Timestamp)
		}
		if err := d.writeLine(l); err != nil {
			return err
		}
	}
	return nil
}

// firstSequence counts back from the last one. Sequence numbers wrap from the largest int32 to 0.
func firstSequence(p statefile.Producer) int32 {
	if p.LastSequence < p.OffsetDelta {
		return math.MaxInt32 - (p.OffsetDelta - p.LastSequence) + 1
	}
	return p.LastSequence - p.OffsetDelta
}
