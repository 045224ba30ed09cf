package kraft_test

import (
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/kseg/kseg/internal/format/kraft"
	"github.com/kseg/kseg/internal/format/wire"
	wt "github.com/kseg/kseg/internal/testutil/wiretest"
	"github.com/kseg/kseg/segment/facts"
)

func copyOf(id byte) wt.RemoteSegment {
	return wt.RemoteSegment{Topic: "orders", TopicID: oldID, ID: wire.UUID{id}, Partition: 3}
}

func finished(id byte, first, last int64, epochs ...wt.EpochStart) [][]byte {
	return [][]byte{copyOf(id).Added(first, last, epochs...), copyOf(id).Updated(wt.CopyFinished)}
}

func TestHighestUploadedOffset(t *testing.T) {
	type records = [][]byte
	first, second, third := finished(1, 0, 99), finished(2, 100, 199), finished(3, 200, 299)
	from := func(base int64) facts.Partition {
		return facts.Partition{Segments: []facts.Segment{{BaseOffset: base}}}
	}
	partitionDeleted := wt.Framed(2, 0).Text("orders").UUID(oldID).Int32(3).Tags().Int32(1).Int64(1).Int8(0).End()

	for name, c := range map[string]struct {
		records records
		replica facts.Partition
		want    int64
	}{
		"all finished":           {slices.Concat(first, second, third), from(0), 299},
		"overlapping":            {slices.Concat(first, finished(2, 50, 149)), from(0), 149},
		"last unfinished":        {slices.Concat(first, second[:1]), from(0), 99},
		"only an update":         {second[1:], from(0), -1},
		"middle unfinished":      {slices.Concat(first, second[:1], third), from(0), 99},
		"start not copied":       {slices.Concat(second, third), from(0), -1},
		"gap below the replica":  {slices.Concat(first, third), from(200), 299},
		"all below the replica":  {first, from(200), 99},
		"gap below start offset": {third, facts.Partition{LogStart: facts.Checkpoint{State: facts.Present, Offset: 250}}, 299},
		"being deleted":          {slices.Concat(first, second, records{copyOf(2).Updated(wt.DeleteStarted)}), from(0), 99},
		"finished after delete":  {records{first[0], copyOf(1).Updated(wt.DeleteStarted), first[1]}, from(0), -1},
		"added twice":            {slices.Concat(first, first[:1]), from(0), 99},
		"partition deleted":      {slices.Concat(first, records{partitionDeleted}), from(0), -1},
		"two epochs in a copy":   {finished(1, 0, 99, wt.EpochStart{Epoch: 2, Offset: 40}, wt.EpochStart{Epoch: 0, Offset: 0}), from(0), 99},
		"unclean election":       {slices.Concat(first, second, finished(3, 100, 129, wt.EpochStart{Epoch: 1, Offset: 100})), from(0), 129},
		"replica diverged": {
			slices.Concat(first, second),
			facts.Partition{Epochs: []facts.Epoch{{Epoch: 0}, {Epoch: 1, StartOffset: 150}}}, 149,
		},
		"replica of other epoch": {first, facts.Partition{Epochs: []facts.Epoch{{Epoch: 1}}}, -1},
	} {
		var u kraft.Uploads
		for _, value := range c.records {
			require.NoError(t, u.Apply(value, true), name)
		}
		list := u.List()
		require.Len(t, list, 1, name)
		assert.Equal(t, c.want, list[0].Highest(&c.replica), name)
	}
}

func TestUncommittedRecordsOnlyWithdraw(t *testing.T) {
	var u kraft.Uploads
	for _, value := range slices.Concat(finished(1, 0, 99), finished(2, 100, 199)) {
		require.NoError(t, u.Apply(value, true))
	}
	for _, value := range append(finished(3, 200, 299), copyOf(1).Updated(wt.DeleteStarted)) {
		require.NoError(t, u.Apply(value, false))
	}
	assert.Equal(t, []facts.Upload{
		{Topic: "orders", TopicID: oldID.String(), Partition: 3, Copied: []facts.Copied{{First: 100, Last: 199}}},
	}, u.List())
}

func TestUnreadableRemoteRecordIsAnError(t *testing.T) {
	var u kraft.Uploads
	require.ErrorIs(t, u.Apply(wt.Framed(4, 0).End(), true), wire.ErrUnknownType)
	require.ErrorIs(t, u.Apply(wt.Framed(1, 1).End(), true), wire.ErrUnknownVersion)
	require.ErrorContains(t, u.Apply(copyOf(1).Updated(4), true), "unknown state 4")
}
