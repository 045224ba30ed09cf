package verify_test

import (
	"encoding/binary"
	"fmt"
	"os"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/kseg/kseg/internal/testutil/fixture"
	"github.com/kseg/kseg/internal/testutil/logtest"
	"github.com/kseg/kseg/internal/testutil/seed"
	"github.com/kseg/kseg/segment/facts"
	"github.com/kseg/kseg/segment/verify"
)

// target is a batch that a real broker wrote.
type target struct {
	partition      *facts.Partition
	path           string
	position, size int64
}

// targets returns the batches of the fixtures' small partitions, so that 10,000 checks stay quick.
func targets(t *testing.T) (all [][]target) {
	t.Helper()
	for _, name := range []string{fixture.Records, fixture.Transactions, fixture.Compacted} {
		for _, p := range load(t, fixture.Copy(t, name), facts.DetailVerdict).Brokers[0].Partitions() {
			if p.IsMetadataLog() || p.Bytes() == 0 || p.Bytes() > 256<<10 {
				continue
			}
			all = append(all, batchesOf(t, p))
		}
	}
	return all
}

func batchesOf(t *testing.T, p *facts.Partition) (batches []target) {
	t.Helper()
	for _, s := range p.Segments {
		path := p.File(s.BaseOffset, ".log")
		log, err := os.ReadFile(path)
		require.NoError(t, err)
		for at := int64(0); at < s.Bytes; at += batches[len(batches)-1].size {
			batches = append(batches, target{p, path, at, 12 + int64(binary.BigEndian.Uint32(log[at+8:]))})
		}
	}
	return batches
}

// flip checks the partition with one bit inverted, and returns the warnings and errors.
func (b target) flip(t *testing.T, at int64, bit int) []facts.Finding {
	t.Helper()
	f, err := os.OpenFile(b.path, os.O_RDWR, 0)
	require.NoError(t, err)
	defer f.Close()
	var original [1]byte
	_, err = f.ReadAt(original[:], b.position+at)
	require.NoError(t, err)
	_, err = f.WriteAt([]byte{original[0] ^ 1<<bit}, b.position+at)
	require.NoError(t, err)
	r, err := verify.Partition(t.Context(), b.partition, verify.Options{})
	require.NoError(t, err)
	_, err = f.WriteAt(original[:], b.position+at)
	require.NoError(t, err)
	return slices.DeleteFunc(r.Findings, func(f facts.Finding) bool { return f.Severity == facts.Info })
}

func TestBitFlips(t *testing.T) {
	const flipsPerField = 2000
	for i, field := range []struct {
		name     string
		from, to int64 // 0 is the end of the batch
		// A flip in a guarded field must be an error at its batch; in the others, any finding will do.
		guarded bool
	}{
		{"under the CRC", 17, 0, true},
		{"length", 8, 12, true},
		{"magic", 16, 17, true},
		{"base offset", 0, 8, false},
		{"leader epoch", 12, 16, false},
	} {
		t.Run(field.name, func(t *testing.T) {
			t.Parallel()
			partitions, random := targets(t), seed.Rand(t, uint64(i))
			for range flipsPerField {
				batches := partitions[random.IntN(len(partitions))]
				b := batches[random.IntN(len(batches))]
				to := field.to
				if to == 0 {
					to = b.size
				}
				at, bit := field.from+random.Int64N(to-field.from), random.IntN(8)
				got := b.flip(t, at, bit)
				if at == 7 && b.partition.CleanerOffset.State == facts.Present {
					continue // the batch may have moved into a gap that the cleaner left, as in the next test
				}
				require.NotEmpty(t, got, "%s: byte %d+%d, bit %d", b.path, b.position, at, bit)
				if field.guarded {
					require.Len(t, got, 1, "%s: byte %d+%d, bit %d", b.path, b.position, at, bit)
					require.Equal(t, []any{b.path, b.position, facts.Error}, []any{got[0].Path, *got[0].Position, got[0].Severity})
				}
			}
		})
	}
}

// The worst case for the fields outside the CRC: compaction has left one batch in a hundred, and
// there is no leader epoch checkpoint. docs/verify.md gives these counts.
func TestBitFlipsInASparseLog(t *testing.T) {
	const batches = 10
	var s logtest.Segment
	for i := range int64(batches) {
		s.Batches = append(s.Batches, logtest.Batch{Offset: 50 + 100*i, Timestamp: now + i, LeaderEpoch: 5, Records: logtest.Records(1, 10)})
	}
	p := logtest.Partition{Segments: []logtest.Segment{s, {Base: 100 * batches}}, CleanerOffset: new(int64(100 * batches)), Omit: []string{logtest.EpochsFile}}
	var offsets, epochs int
	for _, b := range batchesOf(t, &load(t, write(t, p), facts.DetailVerdict).Brokers[0].Dirs[0].Partitions[0]) {
		for bit := range 64 {
			offsets += min(1, len(b.flip(t, int64(bit/8), bit%8)))
		}
		for bit := range 32 {
			epochs += min(1, len(b.flip(t, int64(12+bit/8), bit%8)))
		}
	}
	assert.Equal(t, "578 of 640 and 289 of 320", fmt.Sprintf("%d of %d and %d of %d", offsets, 64*batches, epochs, 32*batches))
}
