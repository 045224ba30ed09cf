// Package scanfile saves a snapshot of facts in one small file, and reads such files back.
//
// Format 1 is the line "kseg-scan 1", then one gzip stream of JSON values: the snapshot without its
// segments, under the field names of package facts, and then the segments of each partition in
// turn, as columns of differences. A reader ignores fields that it does not know, so the version
// rises only if an older reader would be misled. Format 2 is the same with ZooKeeper's data, without
// which a reader would give other verdicts. A scan that has none is still written as format 1.
package scanfile

import (
	"bufio"
	"bytes"
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"iter"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/klauspost/compress/gzip"

	"github.com/kseg/kseg/internal/format/codec"
	"github.com/kseg/kseg/internal/limits"
	"github.com/kseg/kseg/segment/facts"
)

const (
	magic   = "kseg-scan "
	version = 2
	// HeadBytes is how much of a file [Is] needs.
	HeadBytes = len(magic)
)

var (
	errCutOff   = errors.New("the scan file is cut off; copy it again, or run kseg scan anew")
	errDamaged  = errors.New("the scan file is damaged (a text-mode transfer or a terminal can do that; kubectl exec must run without -t)")
	errTooLarge = fmt.Errorf("the scan file unpacks to more than the limit of %d MiB", limits.ScanBytes>>20)
)

// Is reports whether a file that starts with head is a scan file, or a part of one.
func Is(head []byte) bool {
	return len(head) > 0 && strings.HasPrefix(magic, string(head[:min(len(head), len(magic))]))
}

// Write saves snap, which it leaves unchanged.
func Write(w io.Writer, snap *facts.Snapshot) error {
	format := 1
	if len(snap.ZooKeepers) > 0 {
		format = 2
	}
	if _, err := fmt.Fprintf(w, "%s%d\n", magic, format); err != nil {
		return err
	}
	packed := gzip.NewWriter(w)
	encoder := json.NewEncoder(packed)
	if err := encoder.Encode(withoutSegments(snap)); err != nil {
		return err
	}
	for p := range partitionsOf(snap) {
		if err := encoder.Encode(columnsOf(p.Segments)); err != nil {
			return err
		}
	}
	return packed.Close()
}

// Read returns the snapshot that Write saved.
func Read(r io.Reader) (*facts.Snapshot, error) {
	input := bufio.NewReader(r)
	if err := readVersion(input); err != nil {
		return nil, err
	}
	buffers, _ := unpackers.Get().(*unpacker)
	defer unpackers.Put(buffers)
	data, err := buffers.unpack(input)
	if err != nil {
		return nil, err
	}
	snap := &facts.Snapshot{}
	if data, err = decode(data, snap); err != nil {
		return nil, fmt.Errorf("%w: %w", errDamaged, err)
	}
	var c columns
	for p := range partitionsOf(snap) {
		if data, err = c.decode(data); err == nil {
			p.Segments, err = c.segments()
		}
		if err != nil {
			return nil, fmt.Errorf("%w: %s: %w", errDamaged, p.Path, err)
		}
	}
	if !wellFormed(snap) {
		return nil, fmt.Errorf("%w: it describes no directory", errDamaged)
	}
	snap.Saved = true
	return snap, nil
}

// wellFormed reports whether a snapshot has what all that use one take for granted.
func wellFormed(snap *facts.Snapshot) bool {
	badBroker := func(b facts.Broker) bool { return len(b.Dirs) == 0 || b.Earlier != nil }
	badZooKeeper := func(z facts.ZooKeeper) bool {
		return len(z.Dirs) == 0 || slices.ContainsFunc(z.Clusters, func(m facts.Metadata) bool { return m.Chroot == nil })
	}
	return len(snap.Brokers)+len(snap.ZooKeepers) > 0 &&
		!slices.ContainsFunc(snap.Brokers, badBroker) && !slices.ContainsFunc(snap.ZooKeepers, badZooKeeper)
}

func readVersion(input *bufio.Reader) error {
	line, err := input.ReadSlice('\n')
	if errors.Is(err, io.EOF) && (len(line) == 0 || Is(line)) {
		return errCutOff
	} else if err != nil && !errors.Is(err, bufio.ErrBufferFull) && !errors.Is(err, io.EOF) {
		return err
	}
	number, isScan := strings.CutPrefix(string(line), magic)
	switch found, err := strconv.Atoi(strings.TrimSuffix(number, "\n")); {
	case !isScan:
		return errors.New("not a scan file")
	case err != nil || found < 1:
		return errDamaged
	case found > version:
		return fmt.Errorf("the scan file has format %d, and this kseg reads up to format %d; upgrade kseg", found, version)
	}
	return nil
}

// leastObjectBytes is below the mean size of the JSON objects in any real scan. Many emptier ones
// would take far more memory than the file's size suggests.
const leastObjectBytes = 16

// unpacker has the buffers for one file at a time.
type unpacker struct {
	packed  bytes.Buffer
	decoder codec.Decoder
}

var unpackers = sync.Pool{New: func() any { return new(unpacker) }}

// unpack returns bytes that are valid until its next call.
func (u *unpacker) unpack(input io.Reader) ([]byte, error) {
	data, err := u.inflateUsual(input)
	switch {
	case errors.Is(err, errTooLarge):
		return nil, err
	case errors.Is(err, io.EOF), errors.Is(err, io.ErrUnexpectedEOF):
		return nil, errCutOff
	case err != nil:
		return nil, fmt.Errorf("%w: %w", errDamaged, err)
	case bytes.Count(data, []byte("{")) > len(data)/leastObjectBytes+1:
		return nil, errDamaged
	}
	return data, nil
}

// usualBytes is more than the scan of a large broker unpacks to.
const usualBytes = 16 << 20

// inflateUsual unpacks a sound file of the usual size in one piece, and leaves any other to inflate.
func (u *unpacker) inflateUsual(input io.Reader) ([]byte, error) {
	u.packed.Reset()
	n, err := u.packed.ReadFrom(io.LimitReader(input, usualBytes))
	if err != nil {
		return nil, err
	}
	if packed := u.packed.Bytes(); n < usualBytes {
		// A gzip stream ends with its length, so nothing follows this one.
		data, err := u.decoder.Gzip(packed, usualBytes)
		if err == nil && int(binary.LittleEndian.Uint32(packed[n-4:])) == len(data) {
			return data, nil
		}
	}
	return inflate(io.MultiReader(&u.packed, input))
}

// inflate unpacks a gzip stream. An unusually long one is measured before it is kept, since several
// files are read at once, and a refusal must not cost each of them the limit in memory.
func inflate(input io.Reader) ([]byte, error) {
	var seen bytes.Buffer
	packed, err := gzip.NewReader(io.TeeReader(io.LimitReader(input, limits.ScanBytes), &seen))
	if err != nil {
		return nil, err
	}
	data, err := io.ReadAll(io.LimitReader(packed, usualBytes))
	if err != nil || len(data) < usualBytes {
		return data, err
	}
	rest, err := io.Copy(io.Discard, io.LimitReader(packed, limits.ScanBytes-usualBytes+1))
	if usualBytes+rest > limits.ScanBytes || seen.Len() == limits.ScanBytes {
		return nil, errTooLarge
	} else if err != nil {
		return nil, err
	}
	if err := packed.Reset(&seen); err != nil {
		return nil, err
	}
	data = make([]byte, usualBytes+rest)
	_, err = io.ReadFull(packed, data)
	return data, err
}

// partitionsOf yields every partition, the related ones too, in the order of the file.
func partitionsOf(snap *facts.Snapshot) iter.Seq[*facts.Partition] {
	return func(yield func(*facts.Partition) bool) {
		for b := range snap.Brokers {
			for p := range brokerPartitions(&snap.Brokers[b]) {
				if !yield(p) {
					return
				}
			}
		}
	}
}

func brokerPartitions(b *facts.Broker) iter.Seq[*facts.Partition] {
	return func(yield func(*facts.Partition) bool) {
		for d := range b.Dirs {
			for _, list := range [][]facts.Partition{b.Dirs[d].Partitions, b.Dirs[d].Related} {
				for i := range list {
					if !yield(&list[i]) {
						return
					}
				}
			}
		}
	}
}

func withoutSegments(snap *facts.Snapshot) *facts.Snapshot {
	bare := *snap
	bare.Brokers = slices.Clone(snap.Brokers)
	for b := range bare.Brokers {
		broker := &bare.Brokers[b]
		broker.Dirs, broker.Earlier = slices.Clone(broker.Dirs), nil
		for d := range broker.Dirs {
			dir := &broker.Dirs[d]
			dir.Partitions, dir.Related = slices.Clone(dir.Partitions), slices.Clone(dir.Related)
		}
	}
	for p := range partitionsOf(&bare) {
		p.Segments = nil
	}
	return &bare
}
