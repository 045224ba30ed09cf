package forecast

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/kseg/kseg/internal/model"
	"github.com/kseg/kseg/segment/facts"
	"github.com/kseg/kseg/segment/retention"
)

func TestCompactedReplicaGrowsIfCleaningLeavesIt(t *testing.T) {
	for cleanBytes, grows := range map[int64]bool{1000: true, 300: false} {
		r := &model.Replica{Offsets: retention.Offsets{LogEnd: 110}, Partition: &facts.Partition{
			CleanerOffset: facts.Checkpoint{State: facts.Present, Offset: 100},
			Segments:      []facts.Segment{{Bytes: cleanBytes}, {BaseOffset: 100, Bytes: 100}},
		}}
		assert.Equal(t, grows, keysAreNew(r), cleanBytes)
	}
}
