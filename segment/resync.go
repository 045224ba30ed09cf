package segment

import (
	"encoding/binary"
	"math"

	"github.com/kseg/kseg/record"
)

// Resync moves past damage: call it after Next has stopped with a [*CorruptionError], or on a
// batch whose CRC fails. It clears the error and looks, from the byte after Position, for a batch
// whose CRC holds. If there is one, Position is its start and Next yields it. If not, Resync
// returns false with Position at the end of the file, or with a failure to read in Err.
//
// However much damage a log has, all calls together take time linear in its length.
func (c *Cursor) Resync() bool {
	if c.failed() {
		return false
	}
	if c.sums == nil {
		c.sums = newRangeSums(&c.window)
	}
	pos, err := c.findSound(c.pos)
	c.SeekPosition(pos)
	c.err = err
	return err == nil && pos < c.file.size
}

// findSound returns the position of the first sound batch after damaged, or the end of the file.
func (c *Cursor) findSound(damaged int64) (int64, error) {
	size := c.file.size
	if size-damaged <= minBatch {
		return size, nil
	}
	rest, err := c.from(damaged, record.HeaderSize)
	if err != nil {
		return damaged, err
	}
	// A record's value may itself hold a batch. Within what the damaged batch claims, only a
	// higher offset can belong to the log.
	claimedOffset, claimedEnd := int64(binary.BigEndian.Uint64(rest)), damaged+statedSize(rest)
	if uint64(claimedOffset-c.file.base) > math.MaxInt32 {
		claimedEnd = damaged
	}
	for pos := damaged + 1; pos <= size-minBatch; pos++ {
		if rest, err = c.from(pos, record.HeaderSize); err != nil {
			return damaged, err
		}
		skip, found := firstFraming(rest, size-pos)
		if pos += int64(skip); !found {
			continue
		}
		h, err := record.ParseBatchHeader(rest[skip:], size-pos)
		if err != nil || pos < claimedEnd && h.BaseOffset() <= claimedOffset {
			continue
		}
		if sound, err := c.sums.holds(claimOf(h, pos)); sound || err != nil {
			return pos, err
		}
	}
	return size, nil
}

// firstFraming returns the first position in b that could start a batch, or else the last that it
// tried. The file has left bytes from the start of b.
func firstFraming(b []byte, left int64) (at int, found bool) {
	last := max(0, len(b)-record.HeaderSize)
	for at := range last + 1 {
		if b[at+atMagic] > 2 || b[at] >= 0x80 {
			continue
		}
		if size := statedSize(b[at:]); size >= minBatch && size <= left-int64(at) {
			return at, true
		}
	}
	return last, false
}
