// Package index reads the three indexes of a Kafka segment from a byte slice, without copying and
// without I/O: [Offsets] (.index), [Times] (.timeindex) and [Txns] (.txnindex).
//
// An index is a run of fixed-size slots with no header, count or checksum. A view shows every
// whole slot as it is stored. The broker preallocates the first two kinds, and does not erase
// entries when it truncates a log, so in a copy of a running or crashed broker the entries may be
// followed by stale ones and by zeros. Valid cuts a view to the part that can be right, and
// look-ups need such a view. Even then an entry is only a hint until the log confirms it.
package index

import "encoding/binary"

// The length of one slot of each kind, in bytes.
const (
	OffsetEntrySize = 8
	TimeEntrySize   = 12
	TxnEntrySize    = 34
)

func i32(b []byte) int64 { return int64(int32(binary.BigEndian.Uint32(b))) }
func i64(b []byte) int64 { return int64(binary.BigEndian.Uint64(b)) }
