package doctor

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/kseg/kseg/internal/finding"
	"github.com/kseg/kseg/internal/model"
	"github.com/kseg/kseg/internal/testutil/logtest"
	"github.com/kseg/kseg/segment/facts"
)

// onDisk puts a directory on a disk of its own, whose sizes are in batches.
func onDisk(dir *facts.Dir, device uint64, used, free int64) {
	dir.FileSystem = &facts.FileSystem{
		Device: device, TotalBytes: (used + free) * batchBytes, UsedBytes: used * batchBytes, AvailableBytes: free * batchBytes,
	}
}

// behind is broker 0 with a full disk, and broker 1, which runs and has five batches more of "big".
func behind(adjust func(own, leader *facts.Broker)) scene {
	big, small := aged("big", 0, hours(35)[:30]...), aged("small", 0, hours(20)...)
	return scene{
		dir:    holding(big, small),
		others: []logtest.Dir{{}, {NodeID: 1, Partitions: []logtest.Partition{aged("big", 0, hours(35)...), small}}},
		adjust: func(s *facts.Snapshot) {
			own, leader := &s.Brokers[0], &s.Brokers[1]
			onDisk(&own.Dirs[0], 1, 50, 0)
			onDisk(&own.Dirs[1], 2, 0, 4)
			onDisk(&leader.Dirs[0], 3, 55, 1000)
			leader.Dirs[0].Locked = true
			adjust(own, leader)
		},
	}
}

func register(b *facts.Broker, racks ...string) {
	for id, rack := range racks {
		b.Metadata.Brokers = append(b.Metadata.Brokers, facts.Registration{ID: int32(id), Rack: rack})
	}
}

func TestRemediesComeInTheOrderOfTheirLoss(t *testing.T) {
	const move, reassign, cut = `^kseg move \S+small-0'? --to \S+data1'? --apply`, `"small","partition":0,"replicas":\[1,2\]`, `^kseg prune .* --free \d+$`
	for name, c := range map[string]struct {
		adjust func(own, leader *facts.Broker)
		plans  []string
	}{
		"no room anywhere":         {func(_, _ *facts.Broker) {}, []string{cut}},
		"a second disk":            {func(b, _ *facts.Broker) { onDisk(&b.Dirs[1], 2, 0, 500) }, []string{move, cut}},
		"a disk that is not used":  {func(b, _ *facts.Broker) { onDisk(&b.Dirs[1], 2, 0, 500); b.Dirs[1].LastWrite = 0 }, []string{cut}},
		"a third broker":           {func(b, _ *facts.Broker) { register(b, "", "", "") }, []string{reassign, cut}},
		"both":                     {func(b, _ *facts.Broker) { onDisk(&b.Dirs[1], 2, 0, 500); register(b, "", "", "") }, []string{move, reassign}},
		"one in the leader's rack": {func(b, _ *facts.Broker) { register(b, "a", "b", "b") }, []string{cut}},
		"one that is fenced":       {func(b, _ *facts.Broker) { register(b, "", "", ""); b.Metadata.Brokers[2].Fenced = true }, []string{cut}},
		"no leader to fetch from":  {func(b, l *facts.Broker) { register(b, "", "", ""); l.Dirs[0].Locked = false }, []string{cut}},
		"reassigned already": {func(b, _ *facts.Broker) {
			b.Metadata.Topics[1].Partitions[0] = facts.Assignment{Replicas: []int32{1}, ISR: []int32{1}, Leader: 1}
		}, []string{`^topics=.*kafka-topics.* --reassigned `, `^kseg prune`}},
	} {
		t.Run(name, func(t *testing.T) {
			first := behind(c.adjust).diagnose(t).Causes[0]
			require.GreaterOrEqual(t, len(first.Plans), len(c.plans))
			for i, pattern := range c.plans {
				plan := first.Plans[i]
				assert.Regexp(t, pattern, plan.Steps[0].Command)
				assert.Equal(t, 5*batchBytes, plan.Room.CatchUpBytes)
				assert.Zero(t, plan.Room.EstimatedBytes)
				assert.GreaterOrEqual(t, plan.FreesBytes, 6*batchBytes, "five to catch up, and one to start")
			}
			assert.NotContains(t, first.Remedy, finding.FreeSpace)
			assert.Contains(t, first.Avoid, "Do not delete a partition's directory")
		})
	}
}

func TestNewDiskInLogDirsTakesPartitions(t *testing.T) {
	s := behind(func(b, _ *facts.Broker) { onDisk(&b.Dirs[1], 2, 0, 500); b.Dirs[1].LastWrite = 0 })
	placed := s.adjust
	s.adjust = func(snap *facts.Snapshot) {
		placed(snap)
		dirs, section := snap.Brokers[0].Dirs, &snap.Configs[0].Sections[0]
		section.Entries = append(section.Entries, facts.ConfigEntry{Key: "log.dirs", Value: dirs[0].Path + "," + dirs[1].Path})
	}
	assert.Regexp(t, `^kseg move .* --to \S+data1'? --apply`, s.diagnose(t).Causes[0].Plans[0].Steps[0].Command)
}

func TestCatchUpIsEstimatedWithoutTheLeader(t *testing.T) {
	s := scene{dir: holding(aged("t", 0, hours(40)...)), adjust: func(s *facts.Snapshot) {
		dir := &s.Brokers[0].Dirs[0]
		onDisk(dir, 1, 40, 0)
		dir.LastWrite = now - 4*hour
	}}
	room := s.diagnose(t).Causes[0].Plans[0].Room
	assert.InEpsilon(t, 4.25*float64(batchBytes), room.EstimatedBytes, 0.05, "a batch an hour, since the stop and during the start")
	assert.Contains(t, room.Explanation, "is only an estimate")
}

func TestRoomToStartButNotToCatchUp(t *testing.T) {
	r := behind(func(b, _ *facts.Broker) { onDisk(&b.Dirs[0], 1, 50, 3) }).diagnose(t)
	assert.Equal(t, facts.Error, causeOf(t, r, finding.CatchUpCannotFit).Severity)
	assert.Equal(t, 4*batchBytes, r.Causes[0].Plans[0].FreesBytes)

	for _, c := range behind(func(b, _ *facts.Broker) { onDisk(&b.Dirs[0], 1, 50, 9) }).diagnose(t).Causes {
		assert.NotContains(t, c.Remedy, "kseg prune")
	}
}

func TestDirectoryOfflineUnderARunningBroker(t *testing.T) {
	r := behind(func(b, _ *facts.Broker) {
		onDisk(&b.Dirs[1], 2, 0, 500)
		b.Dirs[0].Marker, b.Dirs[1].Marker, b.Dirs[1].Locked = facts.MarkerAbsent, facts.MarkerAbsent, true
	}).diagnose(t)
	assert.Equal(t, finding.LogDirOffline, r.Causes[0].Code)
	assert.Equal(t, model.Running, r.Disks[0].State)
	assert.True(t, strings.HasPrefix(r.Causes[0].Plans[0].Steps[0].Text, "Stop the broker"))
}

func TestRunningBrokerIsOfferedBalance(t *testing.T) {
	r := behind(func(b, _ *facts.Broker) { b.Dirs[0].Locked = true }).diagnose(t)
	assert.Regexp(t, `^kseg balance \S+data0`, causeOf(t, r, finding.DiskFilling).Commands)
}

func TestStaleReplicaHidesNoOffsetBelowTheLogStart(t *testing.T) {
	stale := aged("t", 0, day, hour)
	leader := with(stale, func(p *logtest.Partition) { p.LogStart = new(int64(8)) })
	for _, isr := range [][]int32{{1}, {}} { // a stopped cluster has only eligible leader replicas
		s := scene{
			dir:    holding(stale, offsetsLog(segmentOf(now, commitOf("billing", "t", 3, now)))),
			others: []logtest.Dir{{NodeID: 1, Partitions: []logtest.Partition{leader}}},
			adjust: func(s *facts.Snapshot) {
				a := &s.Brokers[0].Metadata.Topics[1].Partitions[0]
				a.ISR, a.ELR = isr, []int32{1}[len(isr):]
			},
		}
		assert.Contains(t, causeOf(t, s.diagnose(t), finding.GroupOutOfRange).Message, "5 records went unread")
	}
}
