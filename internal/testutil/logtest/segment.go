package logtest

import (
	"bufio"
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"iter"
	"os"
	"path/filepath"
	"time"
)

// PaddedIndexBytes is the size to which a broker preallocates an index by default.
const PaddedIndexBytes = 10 << 20

// Segment is a .log with the indexes that a broker writes beside it.
type Segment struct {
	// Base is the base offset. In a Partition, zero means the first batch's Offset if it has one,
	// and else the next offset.
	Base    int64
	Batches []Batch
	// More follows Batches. It suits data too large to hold; see Repeat.
	More iter.Seq[Batch]
	// Tail is written after the last batch: zeros, a part of a batch, or rubbish.
	Tail []byte
	// ModTime, unless zero, is the files' mtime in epoch milliseconds.
	ModTime int64
	// IndexInterval is index.interval.bytes. Zero means 4096.
	IndexInterval int64
	// Padded leaves the indexes as a running broker has them: preallocated, and without the
	// closing time entry.
	Padded bool
	// These leave a file out. A .txnindex is in any case written only if there is an abort.
	NoIndex, NoTimeIndex, NoTxnIndex bool
}

// Segments returns n segments of uncompressed batches with 100-byte values. The first batch has
// the given timestamp, and each later one is a second newer.
func Segments(n, batchesEach, recordsEach int, timestamp int64) []Segment {
	segments, records := make([]Segment, n), Records(recordsEach, 100)
	for i := range segments {
		for range batchesEach {
			segments[i].Batches = append(segments[i].Batches, Batch{Timestamp: timestamp, Records: records})
			timestamp += 1000
		}
	}
	return segments
}

// Repeat yields b n times, each a millisecond newer than the one before.
func Repeat(b Batch, n int) iter.Seq[Batch] {
	return func(yield func(Batch) bool) {
		next := b
		for i := 0; i < n && yield(next); i++ {
			next.Timestamp++
			next.Offset = 0
		}
	}
}

// Name returns the name of a file in a partition, such as 00000000000000000100.log.
func Name(base int64, suffix string) string { return fmt.Sprintf("%020d%s", base, suffix) }

// Files is the content of a segment's files.
type Files struct {
	Log, Index, TimeIndex, TxnIndex []byte
	// Positions has the place in Log of each batch or legacy message.
	Positions []int64
	// NextOffset follows the last batch.
	NextOffset int64
}

// Files returns the segment in memory, with trimmed indexes.
func (s Segment) Files() Files {
	var log bytes.Buffer
	files := must(s.encode(&log, newAppendState()))
	files.Log = log.Bytes()
	return files
}

// Write writes the segment into the existing directory dir, and returns the path of its .log.
func (s Segment) Write(dir string) (string, error) {
	_, err := s.write(dir, newAppendState())
	return filepath.Join(dir, Name(s.Base, ".log")), err
}

func (s Segment) write(dir string, h *appendState) (nextOffset int64, err error) {
	stem := filepath.Join(dir, Name(s.Base, ""))
	log, err := os.Create(stem + ".log")
	if err != nil {
		return 0, err
	}
	w := bufio.NewWriterSize(log, 64<<10)
	files, err := s.encode(w, h)
	err = errors.Join(err, w.Flush(), log.Close(), touch(log.Name(), s.ModTime))
	if !s.NoIndex {
		err = errors.Join(err, s.writeIndex(stem+".index", files.Index, 8))
	}
	if !s.NoTimeIndex {
		err = errors.Join(err, s.writeIndex(stem+".timeindex", files.TimeIndex, 12))
	}
	if !s.NoTxnIndex && len(files.TxnIndex) > 0 {
		err = errors.Join(err, writeFile(stem+".txnindex", files.TxnIndex, s.ModTime))
	}
	return files.NextOffset, err
}

func (s Segment) writeIndex(path string, data []byte, entryBytes int64) error {
	err := writeFile(path, data, 0)
	if s.Padded {
		err = errors.Join(err, os.Truncate(path, PaddedIndexBytes/entryBytes*entryBytes))
	}
	return errors.Join(err, touch(path, s.ModTime))
}

func (s Segment) all(yield func(Batch) bool) {
	for _, b := range s.Batches {
		if !yield(b) {
			return
		}
	}
	if s.More != nil {
		s.More(yield)
	}
}

func (s Segment) encode(log io.Writer, h *appendState) (Files, error) {
	x := indexer{base: s.Base, interval: cmp.Or(s.IndexInterval, 4096), maxTimestamp: -1, lastTimestamp: -1}
	x.NextOffset = s.Base
	var buf []byte
	for batch := range s.all {
		batch.Offset = cmp.Or(batch.Offset, x.NextOffset)
		for _, b := range batch.entries() {
			buf = b.Append(buf[:0])
			if _, err := log.Write(buf); err != nil {
				return Files{}, err
			}
			x.add(b, int64(len(buf)))
			x.TxnIndex = h.add(b, x.TxnIndex)
		}
	}
	if !s.Padded {
		x.offerTime()
	}
	_, err := log.Write(s.Tail)
	return x.Files, err
}

// indexer writes index entries where a broker does.
type indexer struct {
	Files
	base, interval                           int64
	position, indexedPosition                int64
	maxTimestamp, offsetOfMax, lastTimestamp int64
}

func (x *indexer) add(b Batch, size int64) {
	last := b.LastOffset()
	if timestamp := b.MaxTimestamp(); timestamp > x.maxTimestamp {
		x.maxTimestamp, x.offsetOfMax = timestamp, last
	}
	if x.position-x.indexedPosition > x.interval {
		x.Index = be.AppendUint32(be.AppendUint32(x.Index, uint32(last-x.base)), uint32(x.position))
		x.offerTime()
		x.indexedPosition = x.position
	}
	x.Positions = append(x.Positions, x.position)
	x.position += size
	x.NextOffset = last + 1
}

func (x *indexer) offerTime() {
	if x.maxTimestamp > x.lastTimestamp {
		x.TimeIndex = be.AppendUint32(be.AppendUint64(x.TimeIndex, uint64(x.maxTimestamp)), uint32(x.offsetOfMax-x.base))
		x.lastTimestamp = x.maxTimestamp
	}
}

func writeFile(path string, data []byte, modTime int64) error {
	if err := os.WriteFile(path, data, 0o644); err != nil {
		return err
	}
	return touch(path, modTime)
}

func touch(path string, modTime int64) error {
	if modTime == 0 {
		return nil
	}
	return os.Chtimes(path, time.Time{}, time.UnixMilli(modTime))
}
