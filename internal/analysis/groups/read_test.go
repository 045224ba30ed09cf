package groups_test

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/kseg/kseg/internal/analysis/groups"
	"github.com/kseg/kseg/internal/finding"
	"github.com/kseg/kseg/internal/format/coordinator"
	"github.com/kseg/kseg/internal/limits"
	"github.com/kseg/kseg/internal/testutil/fixture"
	"github.com/kseg/kseg/internal/testutil/logtest"
	"github.com/kseg/kseg/segment"
	"github.com/kseg/kseg/segment/facts"
)

func TestFixturesGiveKafkasOffsets(t *testing.T) {
	for _, name := range []string{fixture.Demo, fixture.Groups} {
		snap := load(t, fixture.Path(name), 0)
		var got []fixture.Commit
		var rows []facts.GroupRow
		for o := range viewOf(snap).Offsets(groups.Query{}) {
			got = append(got, fixture.Commit{Group: o.Group, Topic: o.Topic, Partition: o.Partition, Offset: o.Offset})
			rows = append(rows, facts.GroupRow{Group: o.Group, Topic: o.Topic, Partition: o.Partition, Offset: o.Offset, LogEnd: o.LogEndOffset})
		}
		assert.ElementsMatch(t, fixture.Load(t, name).Commits, got)
		assert.ElementsMatch(t, parse(t, read(t, fixture.AnswerPath(name, "consumer-groups.txt"))), rows)
		assert.True(t, viewOf(snap).Coverage(nil).Complete())
		for _, log := range snap.Brokers[0].Groups {
			for _, g := range log.Groups {
				assert.Equal(t, log.Number, coordinator.PartitionFor(g.Name, 3), g.Name)
			}
		}
		assert.NotContains(t, fmt.Sprintf("%+v", snap.Brokers[0].Groups), "a note")
	}
}

func TestReplay(t *testing.T) {
	at := func(offset int64) logtest.Record { return commit("g", offset, t0) }
	txn := func(offset int64) []logtest.Batch { return []logtest.Batch{logtest.Txn(7, t0, at(offset))} }
	commits, aborts := []logtest.Batch{logtest.Commit(7, t0)}, []logtest.Batch{logtest.Abort(7, t0)}
	oldKey := at(9)
	oldKey.Key[1] = 0
	for name, c := range map[string]struct {
		log  [][]logtest.Batch
		want int64
	}{
		"the last wins":              {[][]logtest.Batch{plain(at(5), at(3))}, 3},
		"a tombstone":                {[][]logtest.Batch{plain(at(5), removal("g"))}, -1},
		"both types of key":          {[][]logtest.Batch{plain(at(5), oldKey)}, 9},
		"no offset":                  {[][]logtest.Batch{plain(at(5), at(-1))}, -1},
		"an unknown type":            {[][]logtest.Batch{plain(at(5), logtest.Record{Key: classic(int16(99), "g")})}, 5},
		"committed":                  {[][]logtest.Batch{plain(at(5)), txn(8), commits}, 8},
		"aborted":                    {[][]logtest.Batch{plain(at(5)), txn(8), aborts, commits}, 5},
		"open":                       {[][]logtest.Batch{plain(at(5)), txn(8)}, 5},
		"overtaken before it ends":   {[][]logtest.Batch{txn(8), plain(at(5)), commits}, 5},
		"deleted before it ends":     {[][]logtest.Batch{txn(8), plain(removal("g")), commits}, -1},
		"another producer's marker":  {[][]logtest.Batch{txn(8), {logtest.Commit(8, t0)}}, -1},
		"compressed, in old formats": {[][]logtest.Batch{{{Format: logtest.Magic1, Codec: logtest.Gzip, Records: []logtest.Record{at(1), at(2)}}}}, 2},
	} {
		t.Run(name, func(t *testing.T) {
			want := map[string]int64{"g": c.want}
			if c.want < 0 {
				clear(want)
			}
			v := view(t, broker(c.log...))
			assert.Equal(t, want, offsetsOf(v))
			assert.Zero(t, v.Coverage(nil).Damaged)
		})
	}
}

// flooded has a group that committed once, long ago, and one that commits 1,000 times a second.
func flooded(segments, each int) logtest.Dir {
	log := [][]logtest.Batch{plain(commit("quiet", 1, t0), commit("busy", 0, t0))}
	for s := range segments {
		var records []logtest.Record
		for i := range each {
			n := int64(s*each + i + 1)
			records = append(records, commit("busy", n*500/int64(segments*each), t0+n))
		}
		log = append(log, plain(records...))
	}
	return broker(log...)
}

func TestBoundedReadIsNeverStale(t *testing.T) {
	path := write(t, flooded(4, 500))
	whole := load(t, path, groups.Everything).Brokers[0].Groups[0]
	for _, budget := range []int64{1, 60, 200, 5000, whole.Bytes / 4, whole.Bytes / 2, whole.Bytes - 1} {
		snap := load(t, path, budget)
		log := snap.Brokers[0].Groups[0]
		assert.LessOrEqual(t, log.Bytes-log.SkippedBytes, budget)
		assert.Nil(t, log.Damage)
		if v := viewOf(snap); budget < 200 {
			assert.Empty(t, offsetsOf(v))
		} else {
			assert.Equal(t, map[string]int64{"busy": 500}, offsetsOf(v), budget)
			assert.Contains(t, v.Coverage(nil).String(), "of 1 partition was skipped")
			assert.Equal(t, groups.Unknown, v.Summaries(groups.Query{})[0].State)
		}
	}
}

func TestBudgetBoundsTheBytesTouched(t *testing.T) {
	dir := broker(nil)
	dir.Partitions[1].Segments[0].More = logtest.Repeat(plain(commit("busy", 1, t0))[0], 100_000)
	dir.Partitions = append(dir.Partitions, logtest.Partition{
		Topic: facts.OffsetsTopic, Number: 1, Segments: []logtest.Segment{{Batches: plain(commit("small", 2, t0))}},
	})
	snap := load(t, write(t, dir), 1)
	var touched atomic.Int64
	count := segment.Options{OnRead: func(_ context.Context, n int) error { touched.Add(int64(n)); return nil }}
	require.NoError(t, groups.Read(t.Context(), snap, groups.ReadOptions{Budget: 1 << 20, Segment: count}))
	assert.Less(t, touched.Load(), snap.Brokers[0].Groups[0].Bytes/3)
	assert.Equal(t, map[string]int64{"busy": 1, "small": 2}, offsetsOf(viewOf(snap)))
	assert.True(t, snap.Brokers[0].Groups[1].Whole())
}

func TestDamageMakesEarlierCommitsDoubtful(t *testing.T) {
	path := write(t, broker(plain(commit("before", 1, t0), commit("before", 2, t0), commit("after", 3, t0))))
	file := filepath.Join(path, "0", "__consumer_offsets-0", logtest.Name(0, ".log"))
	position := int64(len(plain(commit("before", 1, t0))[0].Bytes()))
	require.NoError(t, logtest.Flip(file, position+70, 1))

	v := viewOf(load(t, path, 0))
	rows := rowsOf(v)
	require.Len(t, rows, 2)
	assert.Equal(t, []bool{false, true}, []bool{rows[0].Doubtful, rows[1].Doubtful})
	found := v.Findings(groups.Query{Now: t0})
	require.Len(t, found, 1)
	assert.Equal(t, finding.OffsetsUnreadable, found[0].Code)
	assert.Equal(t, position, *found[0].Position)
}

func TestCleanerMergesSegmentsWhileTheyAreRead(t *testing.T) {
	for _, suffix := range []string{".log", ".log.swap"} {
		path := write(t, broker(plain(commit("g", 1, t0)), plain(commit("g", 2, t0)), plain(commit("other", 3, t0))))
		snap := load(t, path, 0)
		file := func(base int64, suffix string) string {
			return filepath.Join(path, "0", "__consumer_offsets-0", logtest.Name(base, suffix))
		}
		require.NoError(t, os.Remove(file(0, ".log")))
		require.NoError(t, os.Rename(file(1, ".log"), file(0, suffix)))
		require.NoError(t, groups.Read(t.Context(), snap, groups.ReadOptions{}))
		for _, snap := range []*facts.Snapshot{snap, load(t, path, 0)} {
			assert.Equal(t, map[string]int64{"g": 2, "other": 3}, offsetsOf(viewOf(snap)))
			assert.True(t, snap.Brokers[0].Groups[0].Whole())
		}
	}
}

func TestATornEndIsDamageOnlyAfterACleanStop(t *testing.T) {
	for _, tail := range [][]byte{make([]byte, 5000), plain(commit("g", 2, t0))[0].Bytes()[:80]} {
		dir := broker(plain(commit("g", 1, t0)))
		dir.Partitions[1].Segments[0].Tail = tail
		assert.Equal(t, tail[11] != 0, view(t, dir).Coverage(nil).Damaged == 1, "zeros stand for no commit")
		dir.Omit = []string{logtest.MarkerFile}
		v := view(t, dir)
		assert.Equal(t, map[string]int64{"g": 1}, offsetsOf(v))
		assert.Zero(t, v.Coverage(nil).Damaged)
	}
}

func TestTheLaterLeadersReplicaWins(t *testing.T) {
	long := broker(plain(commit("g", 1, t0), commit("g", 2, t0), commit("g", 3, t0)))
	later := broker(plain(commit("g", 1, t0), commit("g", 7, t0)))
	later.NodeID, later.Partitions[1].Segments[0].Batches[1].LeaderEpoch = 2, 1
	short := broker(plain(commit("g", 1, t0)))
	short.NodeID = 3
	assert.Equal(t, map[string]int64{"g": 3}, offsetsOf(view(t, short, long)))
	assert.Equal(t, map[string]int64{"g": 7}, offsetsOf(view(t, long, later, short)))
}

func TestDeletedGroupsAreForgotten(t *testing.T) {
	dir := broker(plain(commit("stays", 4, t0)))
	dir.Partitions[1].Segments[0].More = func(yield func(logtest.Batch) bool) {
		const each = 1024
		for i := 0; i < limits.RemovedCommits+each; i += each {
			b := logtest.Batch{Timestamp: t0}
			for j := range each {
				b.Records = append(b.Records, removal(fmt.Sprint(i+j)))
			}
			if !yield(b) {
				return
			}
		}
	}
	snap := load(t, write(t, dir), groups.Everything)
	assert.Len(t, snap.Brokers[0].Groups[0].Groups, 1+1024)
	assert.Equal(t, map[string]int64{"stays": 4}, offsetsOf(viewOf(snap)))
}

func FuzzRead(f *testing.F) {
	for _, r := range []logtest.Record{commit("g", 1, t0), state("consumer", t0, "orders"), {Key: classic(int16(5), "g", "m"), Value: []byte{0, 0, 1}}} {
		f.Add(r.Key, r.Value)
	}
	f.Fuzz(func(t *testing.T, key, value []byte) {
		v := view(t, broker(plain(commit("g", 5, t0), logtest.Record{Key: key, Value: value}, commit("last", 6, t0))))
		v.Findings(groups.Query{Now: t0})
		assert.True(t, slices.ContainsFunc(rowsOf(v), func(o groups.Offset) bool { return o.Group == "last" && !o.Doubtful }))
	})
}

// BenchmarkRead reads a flooded offsets log whole, and as a retention verdict does.
func BenchmarkRead(b *testing.B) {
	dir := broker(nil)
	dir.Partitions[1].Segments[0].More = logtest.Repeat(plain(commit("busy", 1, t0))[0], 2_000_000)
	snap := load(b, write(b, dir), 1)
	for name, budget := range map[string]int64{"whole": groups.Everything, "bounded": 0} {
		b.Run(name, func(b *testing.B) {
			b.ReportAllocs()
			b.SetBytes(snap.Brokers[0].Groups[0].Bytes)
			for b.Loop() {
				require.NoError(b, groups.Read(b.Context(), snap, groups.ReadOptions{Budget: budget}))
			}
		})
	}
}
