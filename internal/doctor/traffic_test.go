package doctor

import (
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/kseg/kseg/internal/finding"
	"github.com/kseg/kseg/internal/testutil/logtest"
	"github.com/kseg/kseg/internal/testutil/seed"
	"github.com/kseg/kseg/segment/facts"
)

// dayOfWrites returns a partition with a segment for each of the last 24 hours. Producer 7 writes
// steady batches in each, and producer 4012 adds more in the last four.
func dayOfWrites(records func() []logtest.Record, steady, more int64) logtest.Partition {
	p := logtest.Partition{Topic: "orders"}
	for h := range int64(24) {
		start, count := now-(24-h)*hour, steady
		if h >= 20 {
			count += more
		}
		s := segmentOf(start + hour)
		for i := range count {
			producer := &logtest.Producer{ID: 4012}
			if i%(count/steady) == 0 {
				producer.ID = 7
			}
			s.Batches = append(s.Batches, logtest.Batch{Timestamp: start + i*hour/count, Producer: producer, Records: records()})
		}
		p.Segments = append(p.Segments, s)
	}
	return p
}

func TestHowALargeTopicIsWritten(t *testing.T) {
	random := seed.Rand(t, 1)
	noise := func(records, size int) func() []logtest.Record {
		return func() []logtest.Record {
			batch := make([]logtest.Record, records)
			for i := range batch {
				for range size {
					batch[i].Value = append(batch[i].Value, byte(random.Uint32()))
				}
			}
			return batch
		}
	}
	// The runaway's few large batches lie between many small ones, which a sample must not take for them.
	bulky := dayOfWrites(noise(2, 500), 48, 0)
	for h := 20; h < 24; h++ {
		s := &bulky.Segments[h]
		for _, at := range []int{40, 30, 20, 10} {
			large := logtest.Batch{Timestamp: s.Batches[at].Timestamp, Producer: &logtest.Producer{ID: 4012}, Records: noise(400, 500)()}
			s.Batches = slices.Insert(s.Batches, at, large)
		}
	}
	alike := func() []logtest.Record { return logtest.Records(50, 100) }
	for name, c := range map[string]struct {
		partition   logtest.Partition
		percentFull int64
		code        facts.Code
		says        string
	}{
		"in order":        {dayOfWrites(noise(10, 500), 24, 0), 95, "", ""},
		"small and roomy": {dayOfWrites(alike, 24, 192), 0, "", ""},
		"surge":           {dayOfWrites(noise(10, 500), 24, 192), 95, finding.TrafficSurge, "producer 4012 wrote about"},
		"bulky surge":     {bulky, 95, finding.TrafficSurge, "producer 4012 wrote "},
		"uncompressed":    {dayOfWrites(alike, 24, 0), 95, finding.Uncompressed, "--add-config compression.type=zstd"},
		"one record":      {dayOfWrites(noise(1, 80), 700, 0), 95, finding.OneRecordBatches, "linger.ms"},
	} {
		t.Run(name, func(t *testing.T) {
			causes := slices.DeleteFunc(scene{dir: holding(c.partition), percentFull: c.percentFull}.diagnose(t).Causes, func(c Cause) bool {
				return !slices.Contains([]facts.Code{finding.TrafficSurge, finding.Uncompressed, finding.OneRecordBatches}, c.Code)
			})
			if c.code == "" {
				assert.Empty(t, causes)
			} else if assert.Len(t, causes, 1) {
				assert.Equal(t, c.code, causes[0].Code)
				assert.Contains(t, causes[0].Message+causes[0].Remedy, c.says)
			}
		})
	}
}
