package model

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/kseg/kseg/internal/text"
	"github.com/kseg/kseg/segment/facts"
)

func TestTimeOfACopyIsNoLastWrite(t *testing.T) {
	const copied = 100 * text.Day
	for written, warnings := range map[int64]int{copied: 0, copied - 40*text.Day: 1} {
		s := facts.Segment{ModTime: copied, TimeIndex: facts.Present, IndexTimestamp: written}
		snap := &facts.Snapshot{Brokers: []facts.Broker{{Dirs: []facts.Dir{{Partitions: []facts.Partition{{Segments: []facts.Segment{s}}}}}}}}
		m, err := New(snap, Options{Now: time.UnixMilli(LastWrite(snap))})
		require.NoError(t, err)
		assert.Len(t, m.copyTakenForLastWrite(), warnings)
	}
}
