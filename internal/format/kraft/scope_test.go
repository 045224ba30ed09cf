package kraft_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/kseg/kseg/internal/format/kraft"
	"github.com/kseg/kseg/internal/format/wire"
	"github.com/kseg/kseg/internal/limits"
	wt "github.com/kseg/kseg/internal/testutil/wiretest"
)

func TestScopeLeavesOutOnlyOtherBrokersTopics(t *testing.T) {
	records := [][]byte{wt.Topic("a-large", wire.UUID{9})}
	for number := range int32(limits.MetadataPartitions) {
		records = append(records, wt.Partition(wire.UUID{9}, number, 2))
	}
	for i, name := range []string{"foreign", "assigned", "on-disk"} {
		id := wire.UUID{byte(i + 1)}
		records = append(records, wt.Topic(name, id), wt.Config(wt.TopicResource, name, "retention.ms", "5"), wt.Partition(id, 0, 2))
	}
	records = append(records, wt.Partition(wire.UUID{2}, 1, 2, 1))
	run := func(scope *kraft.Scope) *kraft.Replay {
		r := kraft.NewScopedReplay(scope)
		for _, record := range records {
			require.NoError(t, r.Apply(record))
		}
		return r
	}
	scope := &kraft.Scope{Topics: map[string]bool{"on-disk": true}, Nodes: []int32{1}}
	require.True(t, run(scope).WidenScope())
	again := run(scope)
	require.False(t, again.WidenScope())

	want := run(nil).Metadata()
	require.False(t, want.Abridged)
	foreign := &want.Topics[2]
	want.Abridged, foreign.Settings, foreign.Partitions = true, nil, foreign.Partitions[:0]
	assert.Equal(t, want, again.Metadata())
}
