package verify_test

import (
	"encoding/binary"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/kseg/kseg/internal/fixture"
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
			var batches []target
			for _, s := range p.Segments {
				path := p.File(s.BaseOffset, ".log")
				log, err := os.ReadFile(path)
				require.NoError(t, err)
				for at := int64(0); at < s.Bytes; at += batches[len(batches)-1].size {
					batches = append(batches, target{p, path, at, 12 + int64(binary.BigEndian.Uint32(log[at+8:]))})
				}
			}
			all = append(all, batches)
		}
	}
	return all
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

// TestBitFlips gives the figures of docs/verify.md when run with -v.
func TestBitFlips(t *testing.T) {
	const flipsPerField = 2000
	for i, field := range []struct {
		name     string
		from, to int64 // 0 is the end of the batch
		// guarded fields must be found at their batch; of the others, at least this share somehow.
		guarded bool
		share   float64
	}{
		{"under the CRC", 17, 0, true, 1},
		{"length", 8, 12, true, 1},
		{"magic", 16, 17, true, 1},
		{"base offset", 0, 8, false, 0.99},
		{"leader epoch", 12, 16, false, 1},
	} {
		t.Run(field.name, func(t *testing.T) {
			t.Parallel()
			partitions, random, found := targets(t), rand.New(rand.NewPCG(7, uint64(i))), 0
			for range flipsPerField {
				batches := partitions[random.IntN(len(partitions))]
				b := batches[random.IntN(len(batches))]
				to := field.to
				if to == 0 {
					to = b.size
				}
				at, bit := field.from+random.Int64N(to-field.from), random.IntN(8)
				got := b.flip(t, at, bit)
				if len(got) > 0 {
					found++
				} else {
					t.Logf("not found: %s, byte %d+%d, bit %d", filepath.Base(b.partition.Path), b.position, at, bit)
				}
				if field.guarded {
					require.Len(t, got, 1, "%s: byte %d+%d, bit %d", b.path, b.position, at, bit)
					require.Equal(t, []any{b.path, b.position, facts.Error}, []any{got[0].Path, *got[0].Position, got[0].Severity})
				}
			}
			t.Logf("found %d of %d in %d partitions", found, flipsPerField, len(partitions))
			assert.GreaterOrEqual(t, float64(found), field.share*flipsPerField)
		})
	}
}
