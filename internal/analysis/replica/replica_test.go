package replica_test

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/kseg/kseg/internal/analysis/replica"
	"github.com/kseg/kseg/internal/config"
	"github.com/kseg/kseg/internal/finding"
	"github.com/kseg/kseg/internal/limits"
	"github.com/kseg/kseg/internal/model"
	"github.com/kseg/kseg/internal/testutil/fixture"
	"github.com/kseg/kseg/internal/testutil/logtest"
	"github.com/kseg/kseg/segment/facts"
	"github.com/kseg/kseg/segment/logdir"
)

const t0 = 1_800_000_000_000

// written returns the batches, of ten records, that the leader of an epoch wrote between two offsets.
func written(epoch int32, from, to int64) []logtest.Batch {
	var batches []logtest.Batch
	for offset := from; offset < to; offset += 10 {
		batches = append(batches, logtest.Batch{Offset: offset, Timestamp: t0, LeaderEpoch: epoch, Records: logtest.Records(10, 20)})
	}
	return batches
}

// copyOf returns a partition with a segment for each list of batches.
func copyOf(segments ...[]logtest.Batch) logtest.Partition {
	p := logtest.Partition{Topic: "orders"}
	for _, batches := range segments {
		p.Segments = append(p.Segments, logtest.Segment{Batches: batches})
	}
	return p
}

// write puts each copy on a broker of its own, with ids from 1.
func write(t *testing.T, copies ...logtest.Partition) string {
	root := t.TempDir()
	for i, p := range copies {
		require.NoError(t, logtest.Dir{NodeID: int32(i + 1), Partitions: []logtest.Partition{p}}.Write(fmt.Sprintf("%s/%d", root, i+1)))
	}
	return root
}

func load(t *testing.T, root string) *facts.Snapshot {
	snap, err := logdir.Load(t.Context(), []string{root}, logdir.Options{Detail: facts.DetailSurvey})
	require.NoError(t, err)
	return snap
}

func report(t *testing.T, snap *facts.Snapshot) *replica.Report {
	r, err := replica.Compare(t.Context(), modelOf(t, snap), replica.Options{})
	require.NoError(t, err)
	return r
}

func compare(t *testing.T, copies ...logtest.Partition) replica.Partition {
	return report(t, load(t, write(t, copies...))).Partitions[0]
}

func assertDiverged(t *testing.T, p replica.Partition, evidence replica.Evidence, offset int64) {
	t.Helper()
	require.Equal(t, replica.Diverged, p.Verdict)
	assert.Equal(t, evidence, p.Evidence)
	assert.Equal(t, offset, *p.FirstDifference)
}

func TestC10OnDiskAndFromSavedFacts(t *testing.T) {
	follower := copyOf(written(1, 0, 80), written(2, 80, 120))
	follower.HighWatermark = new(int64(90))
	root := write(t, copyOf(written(1, 0, 100), written(3, 100, 150)), follower, copyOf(written(1, 0, 100)))
	snap := load(t, root)
	for _, saved := range []bool{false, true} {
		if snap.Saved = saved; saved {
			require.NoError(t, os.RemoveAll(root))
		}
		p := report(t, snap).Partitions[0]
		assertDiverged(t, p, replica.ByEpochs, 80)
		assert.Equal(t, saved, p.RecordsFrom == nil)
		assert.True(t, p.Copies[0].Leads && p.Copies[0].MostComplete)
		assert.Equal(t, []int64{80, 100}, []int64{*p.Copies[1].TruncatesTo, *p.Copies[2].TruncatesTo})
		for i, want := range [][2]int64{{40, 10}, {70, 70}, {90, 60}} {
			assert.Equal(t, want, [2]int64{p.Copies[i].IfElected.LostRecords, p.Copies[i].IfElected.LostCommitted}, i)
		}
	}
	found := replica.Findings(modelOf(t, snap))
	require.Len(t, found, 1)
	assert.Equal(t, facts.Error, found[0].Severity)
	assert.Equal(t, &facts.OffsetRange{First: 80, Last: 119}, found[0].Offsets)
}

func TestHarmlessDifferences(t *testing.T) {
	all := slices.Concat(written(0, 0, 50), written(2, 50, 100))
	trimmed := copyOf(all[2:])
	trimmed.LogStart = new(int64(35))
	torn := copyOf(all)
	torn.Segments[0].Tail = written(2, 100, 110)[0].Bytes()[:90]
	for name, other := range map[string]logtest.Partition{
		"boundaries": copyOf(all[:3], all[3:8], all[8:]), "retention": copyOf(all[6:]), "start offset": trimmed, "torn": torn,
	} {
		root := write(t, copyOf(all), other)
		if name == "torn" {
			assert.Equal(t, finding.ReplicaUnreadable, report(t, load(t, root)).Findings[0].Code, "after a clean stop")
			require.NoError(t, os.Remove(filepath.Join(root, "2", logtest.MarkerFile)))
		}
		r := report(t, load(t, root))
		assert.Equal(t, replica.InStep, r.Partitions[0].Verdict, name)
		assert.Empty(t, r.Findings, name)
	}
	assert.Equal(t, replica.Behind, compare(t, copyOf(all), copyOf(all[:3])).Verdict)
	assert.Equal(t, replica.Behind, compare(t, copyOf(all[7:]), copyOf(all[:3])).Verdict)
	assert.Equal(t, replica.Single, compare(t, copyOf(all)).Verdict)
}

func TestRecordsShowWhatEpochsCannot(t *testing.T) {
	for _, format := range []logtest.Format{logtest.Magic2, logtest.Magic1, logtest.Magic0} {
		a, b := written(0, 0, 100), written(0, 0, 100)
		for i := range a {
			a[i].Format, b[i].Format, a[i].Codec = format, format, logtest.Gzip
		}
		assert.Equal(t, replica.InStep, compare(t, copyOf(a), copyOf(b)).Verdict)
		b[4].Records[3].Value = []byte("other")
		assertDiverged(t, compare(t, copyOf(a), copyOf(b)), replica.ByRecords, 43)
	}
}

func TestWithoutEpochsAFollowerGoesByItsHighWatermark(t *testing.T) {
	a, b := copyOf(written(0, 0, 100)), copyOf(written(0, 0, 90))
	a.Omit, b.Omit, b.HighWatermark = []string{logtest.EpochsFile}, []string{logtest.EpochsFile}, new(int64(70))
	snap := load(t, write(t, a, b))
	p := report(t, snap).Partitions[0]
	assert.Equal(t, replica.Behind, p.Verdict)
	assert.EqualValues(t, 70, *p.Copies[1].TruncatesTo)
	snap.Saved = true
	assert.Equal(t, replica.Unknown, report(t, snap).Partitions[0].Verdict)
}

func TestMissingSegmentIsAGap(t *testing.T) {
	p := compare(t, copyOf(written(0, 0, 30), written(0, 60, 100)), copyOf(written(0, 0, 100)))
	assertDiverged(t, p, replica.ByGap, 30)
	assert.EqualValues(t, 30, p.Copies[0].IfElected.LostRecords)
	assert.True(t, p.Copies[1].MostComplete)
}

func TestCompaction(t *testing.T) {
	one := func(r logtest.Record) logtest.Batch {
		return logtest.Batch{Timestamp: t0, Records: []logtest.Record{r}}
	}
	log := []logtest.Batch{
		one(logtest.KV("first", "1")), one(logtest.KV("a", "1")), one(logtest.KV("b", "1")), logtest.Txn(7, t0, logtest.KV("c", "1")),
		one(logtest.Tombstone("b")), logtest.Abort(7, t0), one(logtest.KV("a", "2")), one(logtest.KV("last", "1")),
		logtest.Txn(8, t0, logtest.KV("d", "1")), logtest.Commit(8, t0), one(logtest.KV("d", "2")),
	}
	keeping := func(offsets ...int64) logtest.Partition {
		var batches []logtest.Batch
		for _, offset := range offsets {
			batches = append(batches, log[offset])
			batches[len(batches)-1].Offset = offset
		}
		p := copyOf(batches)
		p.CleanerOffset = new(int64(1))
		return p
	}
	clean := keeping(0, 6, 7)
	assert.Equal(t, replica.InStep, compare(t, keeping(0, 1, 2, 3, 4, 5, 6, 7), clean).Verdict)
	assert.Equal(t, replica.InStep, compare(t, clean, keeping(0, 4, 5, 6, 7)).Verdict)
	assert.Equal(t, replica.Behind, compare(t, keeping(0, 1, 2, 3), keeping(0, 4, 5, 6, 7)).Verdict)
	assertDiverged(t, compare(t, keeping(0, 1, 2, 6, 7), clean), replica.ByKey, 2) // it missed the tombstone
	assertDiverged(t, compare(t, clean, keeping(0, 1, 2)), replica.ByKey, 2)       // it is about to
	assertDiverged(t, compare(t, clean, keeping(0, 3, 6, 7)), replica.ByKey, 3)    // it missed the abort

	superseded := keeping(0, 6, 7, 10)
	assert.Equal(t, replica.InStep, compare(t, superseded, keeping(0, 6, 7, 8, 9, 10)).Verdict)
	assert.Equal(t, replica.Behind, compare(t, keeping(0, 6, 7, 9, 10), keeping(0, 6, 7, 8)).Verdict)
	assertDiverged(t, compare(t, superseded, keeping(0, 6, 7, 8, 10)), replica.ByKey, 8) // it missed the commit
}

func TestDamageIsNoDivergence(t *testing.T) {
	root := write(t, copyOf(written(0, 0, 100)), copyOf(written(0, 0, 100)))
	size := int64(len(written(0, 0, 10)[0].Bytes()))
	require.NoError(t, logtest.Flip(filepath.Join(root, "1", "orders-0", logtest.Name(0, ".log")), 3*size+100, 1))
	r := report(t, load(t, root))
	assert.Equal(t, replica.Unknown, r.Partitions[0].Verdict)
	assert.True(t, r.Partitions[0].Copies[1].MostComplete)
	require.Len(t, r.Findings, 1)
	assert.Equal(t, finding.ReplicaUnreadable, r.Findings[0].Code)
	assert.Equal(t, 3*size, *r.Findings[0].Position)
}

func TestSegmentThatARunningBrokerRemovesIsNoDamage(t *testing.T) {
	root := write(t, copyOf(written(0, 0, 50), written(0, 50, 100)), copyOf(written(0, 0, 100)))
	snap := load(t, root)
	require.NoError(t, os.Remove(filepath.Join(root, "1", "orders-0", logtest.Name(0, ".log"))))
	r := report(t, snap)
	assert.Equal(t, replica.InStep, r.Partitions[0].Verdict)
	assert.Nil(t, r.Partitions[0].RecordsFrom)
	require.Len(t, r.Findings, 1)
	assert.Equal(t, finding.ReplicaChanged, r.Findings[0].Code)
}

// The broker that was stopped at offset 50 truncated to 20 when it was started on these files.
func TestRealUncleanElection(t *testing.T) {
	p := report(t, load(t, filepath.Join(fixture.Root(), "fixtures", "replicas"))).Partitions[0]
	assertDiverged(t, p, replica.ByEpochs, 20)
	old := p.Copies[slices.IndexFunc(p.Copies, func(c replica.Copy) bool { return *c.LogEndOffset == 50 })]
	assert.EqualValues(t, 20, *old.TruncatesTo)
	assert.True(t, old.MostComplete && !old.Leads)
}

func TestRecreatedTopicIsNotCompared(t *testing.T) {
	other := copyOf(written(5, 0, 10))
	other.TopicID = logtest.ID("reborn")
	r := report(t, load(t, write(t, copyOf(written(0, 0, 100)), other)))
	assert.Len(t, r.Partitions, 2)
	require.Len(t, r.Findings, 1)
	assert.Equal(t, finding.ReplicaOtherTopic, r.Findings[0].Code)
}

func TestOnlyTheNewestRecordsAreComparedUnlessTheyDiffer(t *testing.T) {
	run := func(deep bool, changed ...int) replica.Partition {
		b := written(0, 0, 1000)
		for _, i := range changed {
			b[i].Timestamp++
		}
		snap := load(t, write(t, copyOf(written(0, 0, 1000)), copyOf(b)))
		for i := range snap.Brokers { // as if each batch were a hundredth of the budget
			snap.Brokers[i].Dirs[0].Partitions[0].Segments[0].Bytes = limits.ReplicaBytes
		}
		r, err := replica.Compare(t.Context(), modelOf(t, snap), replica.Options{Deep: deep})
		require.NoError(t, err)
		return r.Partitions[0]
	}
	shallow := run(false, 10)
	assert.True(t, shallow.RecordsSkipped && shallow.Verdict == replica.InStep)
	assert.InDelta(t, 500, *shallow.RecordsFrom, 1)
	assertDiverged(t, run(true, 10), replica.ByRecords, 100)
	assertDiverged(t, run(false, 10, 90), replica.ByRecords, 100)
}

func TestDurability(t *testing.T) {
	describe := func(topic, settings, replicas, isr string) string {
		return fmt.Sprintf("Topic: %[1]s\tPartitionCount: 1\tReplicationFactor: %d\tConfigs: %s\n\tTopic: %[1]s\tPartition: 0\tLeader: 1\tReplicas: %[4]s\tIsr: %s\n",
			topic, len(replicas)/2+1, settings, replicas, isr)
	}
	listing, err := config.Parse("topics.txt", []byte(describe("safe", "min.insync.replicas=2", "1,2,3", "1,2,3")+
		describe("alone", "", "1", "1")+describe("lax", "unclean.leader.election.enable=true", "1,2,3", "1,2,3")+
		describe("stuck", "min.insync.replicas=2", "1,2", "1")))
	require.NoError(t, err)
	snap := load(t, write(t, copyOf(written(0, 0, 10))))
	snap.Configs = []facts.Config{listing}
	risks := map[string][]facts.Code{}
	for _, d := range report(t, snap).Topics {
		risks[d.Topic] = d.Risks
	}
	assert.Equal(t, map[string][]facts.Code{
		"safe": {}, "alone": {finding.TopicOneReplica}, "lax": {finding.TopicMinInSyncOne, finding.TopicUncleanElection},
		"stuck": {finding.TopicMinInSyncAll, finding.TopicUnderReplicated, finding.TopicBelowMinInSync},
	}, risks)
	found := replica.Findings(modelOf(t, snap))
	require.Len(t, found, 1)
	assert.Equal(t, "stuck", found[0].Topic)
}

func modelOf(t require.TestingT, snap *facts.Snapshot) *model.Model {
	m, err := model.New(snap, model.Options{})
	require.NoError(t, err)
	return m
}
