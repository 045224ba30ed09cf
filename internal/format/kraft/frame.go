// Package kraft decodes the records of KRaft's metadata log and of the remote log metadata topic,
// which share one framing. It does no I/O and keeps no part of its input.
//
// [Replay] turns metadata records into [facts.Metadata], and [Uploads] turns remote log records
// into [facts.Upload]. The Append functions render single records. Secrets are never kept, and
// only [AppendRevealedJSON] shows them.
package kraft

import (
	"fmt"
	"math"

	"github.com/kseg/kseg/internal/format/wire"
)

// frameVersion is the only framing since Kafka 3.0. The 2.8 preview wrote 0, with other layouts.
const frameVersion = 1

// frame is an opened record: its kind, and a reader placed at its first field.
type frame struct {
	wire.Reader
	kind    int
	version int16
}

func openFrame(value []byte) (frame, error) {
	f := frame{Reader: wire.NewReader(value)}
	f.Flexible = true
	framing := f.Uvarint()
	f.kind, f.version = f.Uvarint(), int16(min(f.Uvarint(), math.MaxInt16))
	if f.Err() == nil && framing != frameVersion {
		return f, fmt.Errorf("%w: frame version %d", wire.ErrUnknownVersion, framing)
	}
	return f, f.Err()
}

// recordType is one kind of record.
type recordType struct {
	name   string
	layout wire.Message
}

// lookUp finds the frame's type in a table indexed by type id.
func (f *frame) lookUp(types []recordType) (*recordType, error) {
	if f.kind >= len(types) || types[f.kind].name == "" {
		return nil, fmt.Errorf("%w %d", wire.ErrUnknownType, f.kind)
	}
	t := &types[f.kind]
	if f.version > t.layout.Newest {
		return nil, fmt.Errorf("%w %d of %s", wire.ErrUnknownVersion, f.version, t.name)
	}
	return t, nil
}
