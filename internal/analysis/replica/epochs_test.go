package replica

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"pgregory.net/rapid"

	"github.com/kseg/kseg/internal/testutil/property"
	"github.com/kseg/kseg/segment/facts"
)

// historyOf takes epochs and their first offsets by turns.
func historyOf(end int64, entries ...int64) epochCache {
	var epochs []facts.Epoch
	for i := 0; i < len(entries); i += 2 {
		epochs = append(epochs, facts.Epoch{Epoch: int32(entries[i]), StartOffset: entries[i+1]})
	}
	return loaded(epochs, end)
}

func TestC10FollowerTruncatesToItsOwnEndOfTheLeadersEpoch(t *testing.T) {
	leader, follower := historyOf(150, 1, 0, 3, 100), historyOf(120, 1, 0, 2, 80)
	epoch, offset, ok := leader.endOffsetFor(2)
	assert.Equal(t, []any{int32(1), int64(100), true}, []any{epoch, offset, ok})
	end, ok := follower.follow(leader)
	assert.True(t, ok)
	assert.EqualValues(t, 80, end)
}

func TestFollow(t *testing.T) {
	for name, c := range map[string]struct {
		follower, leader epochCache
		want             int64
	}{
		"behind":                    {historyOf(50, 0, 0), historyOf(90, 0, 0, 1, 70), 50},
		"ahead":                     {historyOf(90, 0, 0, 1, 70), historyOf(50, 0, 0), 50},
		"asks again":                {historyOf(40, 0, 0, 2, 20, 4, 30), historyOf(50, 0, 0, 1, 10, 3, 25), 10},
		"the leader's are gone":     {historyOf(50, 0, 0), historyOf(600, 3, 500), 50},
		"an epoch without records":  {historyOf(50, 0, 0, 5, 50), historyOf(90, 0, 0), 50},
		"compaction moved an epoch": {historyOf(90, 0, 0, 2, 60), historyOf(90, 0, 0, 2, 50), 90},
	} {
		end, ok := c.follower.follow(c.leader.elected())
		assert.True(t, ok, name)
		assert.Equal(t, c.want, end, name)
	}
	_, ok := historyOf(50).follow(historyOf(50, 0, 0))
	assert.False(t, ok)
}

// A model in which each offset is labelled with its epoch: a follower keeps the common prefix.
func TestFollowerKeepsTheCommonPrefix(t *testing.T) {
	prefix := func(a, b []int32) (n int) {
		for n < min(len(a), len(b)) && a[n] == b[n] {
			n++
		}
		return n
	}
	of := func(log []int32) epochCache {
		var epochs []facts.Epoch
		for offset, epoch := range log {
			if offset == 0 || epoch != log[offset-1] {
				epochs = append(epochs, facts.Epoch{Epoch: epoch, StartOffset: int64(offset)})
			}
		}
		return loaded(epochs, int64(len(log)))
	}
	property.Check(t, 500, func(t *rapid.T) {
		logs := [][]int32{{0}, {0}, {0}}
		for epoch := range int32(rapid.IntRange(1, 12).Draw(t, "elections")) {
			leader := rapid.IntRange(0, 2).Draw(t, "leader")
			for range rapid.IntRange(0, 4).Draw(t, "records") {
				logs[leader] = append(logs[leader], epoch+1)
			}
			follower := rapid.IntRange(0, 2).Draw(t, "follower")
			end, _ := of(logs[follower]).follow(of(logs[leader]).elected())
			assert.EqualValues(t, prefix(logs[follower], logs[leader]), end)
			fetched := rapid.IntRange(int(end), len(logs[leader])).Draw(t, "fetched")
			logs[follower] = append([]int32(nil), logs[leader][:fetched]...)
		}
	})
}
