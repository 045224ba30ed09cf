package verify_test

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/kseg/kseg/internal/testutil/logtest"
	"github.com/kseg/kseg/segment/facts"
	"github.com/kseg/kseg/segment/verify"
)

// The smallest batches show what the checks cost beside the CRC.
func BenchmarkSmallBatches(b *testing.B) {
	batches := logtest.Repeat(logtest.Batch{Timestamp: now, Records: logtest.Records(1, 130)}, 500_000)
	p := &load(b, write(b, logtest.Partition{Segments: []logtest.Segment{{More: batches}}}), facts.DetailVerdict).Brokers[0].Dirs[0].Partitions[0]
	b.SetBytes(p.Bytes())
	b.ReportAllocs()
	for b.Loop() {
		_, err := verify.Partition(b.Context(), p, verify.Options{})
		require.NoError(b, err)
	}
}
