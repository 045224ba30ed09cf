package partition_test

import (
	"bytes"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/kseg/kseg/internal/partition"
	"github.com/kseg/kseg/internal/testutil/fixture"
	"github.com/kseg/kseg/record"
	"github.com/kseg/kseg/segment"
	"github.com/kseg/kseg/segment/facts"
)

// indexStates are the things that may have happened to the files beside the logs.
var indexStates = map[string]func(path string, data []byte) error{
	"as written": nil,
	"missing":    func(path string, _ []byte) error { return os.Remove(path) },
	"padded": func(path string, data []byte) error {
		return os.WriteFile(path, append(data, make([]byte, 2400)...), 0o600)
	},
	"cut": func(path string, data []byte) error { return os.WriteFile(path, data[:len(data)/2], 0o600) },
	"wrong": func(path string, data []byte) error {
		for i := 5; i < len(data); i += 6 {
			data[i] ^= 0x11
		}
		return os.WriteFile(path, data, 0o600)
	},
}

// eachFixturePartition calls check for the partitions that Kafka has answered for, in each state
// of their indexes and producer snapshots.
func eachFixturePartition(t *testing.T, check func(*testing.T, *facts.Partition, fixture.Partition, fixture.Read)) {
	t.Helper()
	for _, name := range []string{fixture.Records, fixture.Transactions, fixture.Compacted, fixture.Demo} {
		answers, reads := fixture.Load(t, name), fixture.Consumed(t, name)
		for state, change := range indexStates {
			if name == fixture.Demo && change != nil {
				continue
			}
			t.Run(name+"/"+state, func(t *testing.T) {
				data := fixture.Path(name, "data")
				if change != nil {
					data = filepath.Join(fixture.Copy(t, name), "data")
					changeFiles(t, data, change)
				}
				partitions := partitionsIn(t, data)
				for i, answer := range answers.Partitions {
					check(t, partitions[answer.Name()], answer, reads[i])
				}
			})
		}
	}
}

func changeFiles(t *testing.T, dir string, change func(string, []byte) error) {
	t.Helper()
	for _, pattern := range []string{"*/*index", "*/*.snapshot"} {
		paths, err := filepath.Glob(filepath.Join(dir, pattern))
		require.NoError(t, err)
		for _, path := range paths {
			data, err := os.ReadFile(path)
			require.NoError(t, err)
			require.NoError(t, change(path, data))
		}
	}
}

func consumed(c *partition.Cursor) fixture.Record {
	r := c.Record().Clone()
	out := fixture.Record{
		Offset: r.Offset, Timestamp: r.Timestamp, Key: r.Key, Value: r.Value,
		LogAppendTime: c.Batch().TimestampType() == record.LogAppendTime,
	}
	for key, value := range r.Headers() {
		out.Headers = append(out.Headers, fixture.Header{Key: string(key), Value: bytes.Clone(value)})
	}
	return out
}

func TestViewsEqualARealConsumer(t *testing.T) {
	eachFixturePartition(t, func(t *testing.T, p *facts.Partition, answer fixture.Partition, read fixture.Read) {
		for view, want := range map[partition.View][]fixture.Record{partition.Uncommitted: read.Uncommitted, partition.Committed: read.Committed()} {
			log, err := partition.OpenLog(t.Context(), p, partition.ReadOptions{View: view, OnFinding: func(f facts.Finding) { t.Error(f) }})
			require.NoError(t, err)
			end := map[partition.View]int64{partition.Uncommitted: answer.HighWatermark, partition.Committed: answer.LastStable}[view]
			assert.Equal(t, [2]int64{answer.LogStart, end}, [2]int64{log.Bounds().Start, log.Bounds().End}, p.Name())
			for _, skipped := range []int{0, len(want) / 3, len(want) - 1} {
				from, got := int64(0), []fixture.Record{}
				if skipped = max(skipped, 0); skipped > 0 {
					from = want[skipped-1].Offset + 1
				}
				require.NoError(t, log.Read(t.Context(), from, partition.End, func(c *partition.Cursor) error {
					got = append(got, consumed(c))
					return nil
				}))
				require.Equal(t, append([]fixture.Record{}, want[skipped:]...), got, "%s from %d", p.Name(), from)
			}
		}
	})
}

func TestOffsetAtEqualsListOffsets(t *testing.T) {
	seeks := 0
	eachFixturePartition(t, func(t *testing.T, p *facts.Partition, answer fixture.Partition, _ fixture.Read) {
		for _, access := range []segment.Access{segment.Mmap, segment.Pread} {
			log, err := partition.OpenLog(t.Context(), p, partition.ReadOptions{View: partition.Uncommitted, Segment: segment.Options{Access: access}})
			require.NoError(t, err)
			for _, seek := range answer.Seeks {
				got, err := log.OffsetAt(t.Context(), seek.Time, 0)
				require.NoError(t, err)
				if got == partition.End {
					got = -1
				}
				// A broker searches one segment only, and finds nothing if that lies below the log
				// start. Once retention has removed the segment, it answers with the log start.
				if len(p.Segments) > 1 && p.Segments[1].BaseOffset <= answer.LogStart && seek.Offset == -1 && seek.Time == 0 {
					seek.Offset = answer.LogStart
				}
				assert.Equal(t, seek.Offset, got, "%s at %d", p.Name(), seek.Time)
				seeks++
			}
		}
	})
	assert.Greater(t, seeks, 1000)
}
