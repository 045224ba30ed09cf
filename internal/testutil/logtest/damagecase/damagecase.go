// Package damagecase is a table of damage to one partition, with what Kafka 4.4.0 did when it was
// started on it. Tests hold both kseg's prediction and a real broker to the table.
//
// The partition has the segments 0, 100, 200, 300 and 400, each of ten batches of ten records.
// Every second batch has an index entry.
package damagecase

import (
	"encoding/binary"
	"errors"
	"math/rand/v2"
	"os"
	"path/filepath"

	"github.com/kseg/kseg/internal/testutil/logtest"
)

// End is the partition's log end offset before the damage.
const End = 500

// Column is the state in which the log directory was left.
type Column int

// The columns of the table.
const (
	Clean    Column = iota // with the clean marker
	NoMarker               // without it, and with the recovery point at End
	Rescan                 // without the marker and without recovery points
)

// Columns returns every column.
func Columns() []Column { return []Column{Clean, NoMarker, Rescan} }

func (c Column) String() string { return [...]string{"clean", "no-marker", "rescan"}[c] }

// Apply brings a cleanly stopped log directory into the column's state.
func (c Column) Apply(logDir string) (err error) {
	if c != Clean {
		err = os.Remove(filepath.Join(logDir, logtest.MarkerFile))
	}
	if c == Rescan {
		err = errors.Join(err, os.Remove(filepath.Join(logDir, logtest.RecoveryPointFile)))
	}
	return err
}

// Range is the offsets from First to Last. The zero value stands for none.
type Range struct{ First, Last int64 }

// Outcome is what a start did.
type Outcome struct {
	Refuses bool
	// Lost cannot be read afterwards. If Cut is set, that is because the broker destroyed it.
	Lost Range
	Cut  bool
	// End is the log end offset afterwards.
	End int64
	// Stuck is set if the next append cannot be read.
	Stuck bool
}

// Row is one kind of damage.
type Row struct {
	// Name is also a valid topic name.
	Name string
	// Code is that of the finding which must name the damage. It is empty if there is no harm.
	Code string
	// Want has the outcome in each Column.
	Want [3]Outcome
	// SeeksFail are offsets that a consumer gets only by reading up to them, until a Rescan.
	SeeksFail Range
	// Aborts puts an aborted transaction at 150-159.
	Aborts bool
	// LogStart, unless zero, is the partition's entry in log-start-offset-checkpoint.
	LogStart int64

	damage func(*files)
}

// Partition describes the row's partition before the damage, with records an hour older than now.
func (r Row) Partition(now int64) logtest.Partition {
	segments := logtest.Segments(5, 10, 10, now-3_600_000)
	for _, s := range segments {
		for i := range s.Batches {
			s.Batches[i].Records = logtest.Records(10, 200)
		}
	}
	if b := segments[1].Batches; r.Aborts {
		data, marker := logtest.Txn(7, b[5].Timestamp, b[5].Records[:9]...), logtest.Abort(7, b[5].Timestamp)
		segments[1].Batches = append(append(b[:5:5], data, marker), b[6:]...)
	}
	p := logtest.Partition{Topic: r.Name, Segments: segments}
	if r.LogStart != 0 {
		p.LogStart = &r.LogStart
	}
	return p
}

// Damage does the damage to the partition's directory.
func (r Row) Damage(dir string) error {
	f := files{dir: dir}
	if r.damage != nil {
		r.damage(&f)
	}
	return f.err
}

// files edits a partition, and collects the errors.
type files struct {
	dir string
	err error
}

func (f *files) check(err error) { f.err = errors.Join(f.err, err) }

func (f *files) path(base int64, suffix string) string {
	return filepath.Join(f.dir, logtest.Name(base, suffix))
}

func (f *files) read(base int64, suffix string) []byte {
	data, err := os.ReadFile(f.path(base, suffix))
	f.check(err)
	return data
}

func (f *files) write(name string, data []byte) {
	f.check(os.WriteFile(filepath.Join(f.dir, name), data, 0o644))
}

func (f *files) edit(base int64, suffix string, change func([]byte) []byte) {
	f.check(logtest.Edit(f.path(base, suffix), change))
}

func (f *files) remove(base int64, suffixes ...string) {
	for _, suffix := range suffixes {
		f.check(os.Remove(f.path(base, suffix)))
	}
}

// position returns where the batch with this base offset starts in an undamaged log.
func position(log []byte, offset int64) (at int) {
	for int64(binary.BigEndian.Uint64(log[at:])) != offset {
		at += 12 + int(binary.BigEndian.Uint32(log[at+8:]))
	}
	return at
}

// batch changes the log's bytes from the start of the batch with this base offset.
func (f *files) batch(offset int64, change func([]byte)) {
	f.edit(offset/100*100, ".log", func(log []byte) []byte {
		change(log[position(log, offset):])
		return log
	})
}

func (f *files) flip(offset int64, at int, mask byte) {
	f.batch(offset, func(b []byte) { b[at] ^= mask })
}

func (f *files) shift(offset, by int64) {
	f.batch(offset, func(b []byte) { binary.BigEndian.PutUint64(b, uint64(offset+by)) })
}

func (f *files) pad(base int64, suffix string, zeros int) {
	f.edit(base, suffix, func(b []byte) []byte { return append(b, make([]byte, zeros)...) })
}

func (f *files) scramble(base int64, suffix string) {
	f.edit(base, suffix, func(b []byte) []byte {
		_, err := rand.NewChaCha8([32]byte{1}).Read(b)
		f.check(err)
		return b
	})
}
