package groups_test

import (
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/kseg/kseg/internal/analysis/groups"
	"github.com/kseg/kseg/internal/finding"
	"github.com/kseg/kseg/internal/model"
	"github.com/kseg/kseg/internal/testutil/fixture"
	"github.com/kseg/kseg/internal/testutil/logtest"
	"github.com/kseg/kseg/segment"
	"github.com/kseg/kseg/segment/facts"
)

const week = 604_800_000

func TestC11EmptyGroupExpiresAtExactlyTheRetention(t *testing.T) {
	v := view(t, broker(plain(commit("g", 5, t0-1000), state("consumer", t0))))
	for now, expired := range map[int64]bool{t0 + 604_799_999: false, t0 + 604_800_000: true} {
		q := groups.Query{Now: now}
		assert.Equal(t, expired, v.Summaries(q)[0].Expired)
	}
}

func TestExpiry(t *testing.T) {
	const later = t0 + 5000
	g := commit("g", 5, t0)
	ownTime := logtest.Record{Key: g.Key, Value: classic(int16(1), int64(5), "", int64(t0), int64(t0+77))}
	for name, c := range map[string]struct {
		log  []logtest.Batch
		want *int64
	}{
		"standalone":          {plain(g), new(int64(t0 + week))},
		"no protocol":         {plain(g, state("", later)), new(int64(t0 + week))},
		"empty":               {plain(g, state("consumer", later)), new(int64(later + week))},
		"empty since unknown": {plain(g, state("consumer", -1)), new(int64(t0 + week))},
		"subscribed":          {plain(g, state("consumer", later, "other", "orders")), nil},
		"unsubscribed":        {plain(g, state("consumer", later, "other")), new(int64(t0 + week))},
		"not of consumers":    {plain(g, state("connect", later, "other")), nil},
		"its own time":        {plain(ownTime), new(int64(t0 + 77))},
		"a commit is pending": {append(plain(g), logtest.Txn(7, t0, commit("g", 6, t0))), nil},
	} {
		assert.Equal(t, c.want, rowsOf(view(t, broker(c.log)))[0].ExpiresAt, name)
	}
}

func TestStatesOfRealGroups(t *testing.T) {
	v := viewOf(load(t, fixture.Path(fixture.Groups), 0))
	q := groups.Query{Groups: []string{"classic-running", "classic-stopped", "consumer-running", "consumer-stopped", "deleted", "rewound"}}
	var states []groups.State
	var expires []bool
	for _, s := range v.Summaries(q) {
		states, expires = append(states, s.State), append(expires, s.ExpiresAt != nil)
	}
	assert.Equal(t, []groups.State{groups.Active, groups.Empty, groups.Active, groups.Empty, groups.Absent, groups.Standalone}, states)
	assert.Equal(t, []bool{false, true, false, true, false, true}, expires)
}

func TestLosses(t *testing.T) {
	snap := load(t, write(t, broker(plain(commit("behind", 50, t0), commit("inside", 150, t0), commit("at", 200, t0), commit("ahead", 400, t0)))), 0)
	b, v := &snap.Brokers[0], viewOf(snap)
	orders := b.Dirs[0].Partitions[1]
	move := func(from, to int64) groups.Move {
		return groups.Move{Replica: &model.Replica{Broker: b, Partition: &orders}, From: from, To: to}
	}
	want := []groups.Loss{{Group: "behind", Topic: orders.Topic, Records: 100}, {Group: "inside", Topic: orders.Topic, Records: 50}}
	assert.Equal(t, want, v.Losses([]groups.Move{move(100, 200)}))
	assert.Equal(t, want, v.Losses([]groups.Move{move(100, 160), move(100, 200), move(170, 200)}), "of three replicas, the one that takes most")
	assert.Empty(t, v.Losses([]groups.Move{move(200, 200)}))
	assert.Empty(t, v.Losses([]groups.Move{{Replica: &model.Replica{Broker: &facts.Broker{ClusterID: "another"}, Partition: &orders}, From: 100, To: 200}}))
	orders.State = facts.Stray
	assert.Empty(t, v.Losses([]groups.Move{move(100, 200)}))
}

func TestCoverage(t *testing.T) {
	dir := broker(plain(commit("my-group", 1, t0)))
	dir.Partitions[1].Number = 12
	assert.Equal(t, "only 1 of the 50 partitions of __consumer_offsets was read", view(t, dir).Coverage(nil).String())
	dir.Partitions[1].Number = 2 // which 50 partitions cannot explain: 1906497762 is 2 modulo 4
	assert.Equal(t, groups.Coverage{Partitions: 4, PartitionsAssumed: true, Seen: 1}, view(t, dir).Coverage(nil))
	dir.Partitions = dir.Partitions[:1]
	assert.Equal(t, "no partition of __consumer_offsets was read", view(t, dir).Coverage(nil).String())
}

func TestFileAddsGroupsAndYieldsToANewerDisk(t *testing.T) {
	snap := load(t, write(t, broker(plain(commit("newer-here", 450, t0), commit("older-here", 450, t0)))), 0)
	snap.GroupsFiles = []facts.GroupsFile{{Path: "f", Rows: []facts.GroupRow{
		{Group: "newer-here", Topic: "orders", Offset: 300, LogEnd: new(int64(400))},
		{Group: "older-here", Topic: "orders", Offset: 550, LogEnd: new(int64(600))},
		{Group: "elsewhere", Topic: "other", Offset: 3, LogEnd: new(int64(10))},
	}}}
	v := viewOf(snap)
	assert.Equal(t, map[string]int64{"newer-here": 450, "older-here": 550, "elsewhere": 3}, offsetsOf(v))
	var lags []int64
	for o := range v.Offsets(groups.Query{}) {
		lags = append(lags, *o.Lag)
	}
	assert.Equal(t, []int64{7, 50, 50}, lags)
	assert.Empty(t, v.Findings(groups.Query{}))
}

func TestLagInBytesAndTime(t *testing.T) {
	snap := load(t, write(t, broker(plain(commit("a", 0, t0), commit("b", 255, t0), commit("c", 500, t0)))), 0)
	v := viewOf(snap)
	rows := measureLag(t, v)
	all := snap.Brokers[0].Dirs[0].Partitions[1].Bytes() // 50 equal batches, a second apart
	for i, want := range [][2]int64{{all, 49_000}, {all / 2, 24_000}, {0, 0}} {
		assert.Equal(t, want, [2]int64{*rows[i].LagBytes, *rows[i].LagMs})
	}

	snap.Saved = true
	assert.Nil(t, measureLag(t, v)[0].LagBytes)
}

func TestRewindsKeepTheLongest(t *testing.T) {
	records := []logtest.Record{commit("g", 400, t0), removal("g"), commit("g", 0, t0+1)}
	for i := range int64(20) {
		records = append(records, commit("g", 11+i, t0+2), commit("g", 10+i, t0+2))
	}
	o := rowsOf(view(t, broker(plain(records...))))[0]
	assert.EqualValues(t, 21, o.RewindCount)
	assert.Len(t, o.Rewinds, 8)
	assert.Equal(t, facts.Rewind{From: 400, To: 0, Time: t0 + 1, AfterRemoval: true}, o.Rewinds[0])
}

func TestFindings(t *testing.T) {
	type found = map[facts.Code]facts.Severity
	at := func(offsets ...int64) logtest.Dir {
		var records []logtest.Record
		for _, offset := range offsets {
			records = append(records, commit("g", offset, t0))
		}
		dir := broker(plain(records...))
		dir.Partitions[0].LogStart = new(int64(100))
		return dir
	}
	copiedLive := at(501)
	copiedLive.Omit = []string{logtest.MarkerFile}
	for name, c := range map[string]struct {
		dir  logtest.Dir
		now  int64
		want found
	}{
		"healthy":          {at(100, 300, 300, 500), t0, found{}},
		"rewound":          {at(300, 200), t0, found{finding.GroupRewind: facts.Warning}},
		"rewound, made up": {at(300, 200, 300), t0, found{finding.GroupRewind: facts.Info}},
		"below the start":  {at(99), t0, found{finding.GroupOutOfRange: facts.Warning}},
		"long dead":        {at(99), t0 + week, found{finding.GroupOutOfRange: facts.Info, finding.GroupDead: facts.Info}},
		"beyond the end":   {at(501), t0, found{finding.GroupOutOfRange: facts.Warning}},
		"copied live":      {copiedLive, t0, found{finding.GroupOutOfRange: facts.Info}},
		"flooded":          {flooded(2, 1000), t0, found{finding.GroupFillsOffsets: facts.Info}},
	} {
		snap := load(t, write(t, c.dir), 0)
		snap.Brokers[0].TakenAt = t0 + 1
		assert.Equal(t, c.want, severities(viewOf(snap).Findings(groups.Query{Now: c.now})), name)
	}
	assert.Equal(t, &groups.Resets{Earliest: 100, Latest: 500}, rowsOf(view(t, at(99)))[0].Resets)
}

func TestCommitRateLeavesOutWhatIsCompacted(t *testing.T) {
	dir := flooded(2, 1000)
	old := &dir.Partitions[1].Segments[0].Batches[1].Records[0]
	*old = commit("busy", 0, t0-week)
	dir.Partitions[1].Segments[1].Batches[0].Offset = 5000
	snap := load(t, write(t, dir), 0)
	b := &snap.Brokers[0]
	u := groups.UsageOf(b, b.Internal(facts.OffsetsTopic)[0])
	assert.InDelta(t, 1000, *u.Groups[0].CommitsPerSecond, 0.01)
	assert.Equal(t, u.Bytes, u.Groups[0].Bytes+u.Groups[1].Bytes)
	assert.Regexp(t, `^Group "busy" wrote .* at 1,000 commits a second$`, u.String())
}

func rowsOf(v *groups.View) []groups.Offset { return slices.Collect(v.Offsets(groups.Query{})) }

func measureLag(t *testing.T, v *groups.View) []groups.Offset {
	t.Helper()
	lags, damage, err := v.MeasureLag(t.Context(), groups.Query{}, segment.Options{})
	require.NoError(t, err)
	require.Empty(t, damage)
	rows := rowsOf(v)
	for i := range rows {
		lags.Fill(&rows[i])
	}
	return rows
}
