package doctor

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/kseg/kseg/internal/finding"
	"github.com/kseg/kseg/internal/testutil/logtest"
	"github.com/kseg/kseg/segment/facts"
)

func TestWhatIsNormalIsOnlyNoted(t *testing.T) {
	running := logtest.Dir{Omit: []string{logtest.MarkerFile}, Partitions: []logtest.Partition{
		with(aged("preallocated", 0, day, hour), func(p *logtest.Partition) { p.Segments[1].Padded = true }),
		with(aged("checkpoint-lags", 0, 12*day, 11*day, 10*day, 9*day, 8*day), func(p *logtest.Partition) {
			p.HighWatermark = new(int64(0))
			for i := range p.Segments {
				p.Segments[i].ModTime = now - 1000
			}
		}),
		aged("one-segment", 0, 30*day),
		aged("for-ever", 0, 400*day, hour),
		{Topic: "a-roll-older", Segments: []logtest.Segment{segmentOf(now, batchAt(now-13*day), batchAt(now-6*day))}},
	}}
	for _, deep := range []bool{false, true} {
		for _, noConfig := range []bool{false, true} {
			s := scene{dir: running, overrides: []string{"one-segment cleanup.policy compact", "for-ever retention.ms -1"}, noConfig: noConfig, options: Options{Deep: deep}}
			for _, cause := range s.diagnose(t).Causes {
				assert.Equal(t, facts.Info, cause.Severity, "%+v", cause.Finding)
				assert.NotEqual(t, finding.HeldByHighWatermark, cause.Code)
			}
		}
	}
}

func TestCauseComesBeforeTheFullDisk(t *testing.T) {
	// The override holds a tenth of the logs, and is also why its topic has no limit.
	s := scene{
		dir:       holding(aged("big", 0, hours(36)...), aged("t", 0, 12*day, 11*day, 10*day, 9*day, hour)),
		overrides: []string{"t retention.ms -1"}, percentFull: 95,
	}
	causes := s.diagnose(t).Causes
	assert.Equal(t, []facts.Code{finding.TopicOverride, "disk-filling"}, []facts.Code{causes[0].Code, causes[1].Code})
	assert.Equal(t, causes[1].Severity, causes[0].Severity)
	assert.Contains(t, causes[0].Plans[0].Undo, "retention.ms=-1")
}

func TestOverrideOfAnUnseenValue(t *testing.T) {
	s := scene{dir: holding(aged("t", 0, 10*day, hour)), overrides: []string{"t retention.ms 2592000000"}, noConfig: true}
	assert.Contains(t, s.diagnose(t).Causes[0].Remedy, "--add-config retention.ms=604800000", "removing it would let an unknown value apply")

	s.dir = holding(aged("t", 0, 3*day, hour))
	first := s.diagnose(t).Causes[0]
	assert.Equal(t, finding.TopicOverride, first.Code)
	assert.Empty(t, first.Plans)
}

func TestLimitChangesOnlyWhatMust(t *testing.T) {
	s := scene{dir: holding(aged("t", 0, hours(4)...)), overrides: []string{"t retention.bytes 10000"}}
	s.options.Capacity = 100 << 20
	plan := causeOf(t, s.diagnose(t), "limit-cannot-fit").Plans[0]
	require.Len(t, plan.Steps, 1)
	assert.Contains(t, plan.Steps[0].Command, "segment.bytes=20971520")
	assert.Contains(t, plan.Undo, "--delete-config segment.bytes")
	assert.Zero(t, plan.FreesBytes)
}

func TestFullDiskGetsTheGentlestPrune(t *testing.T) {
	young, stray := aged("young", 0, hours(3)...), inState("stray", aged("gone", 0, hour, hour))
	for name, c := range map[string]struct {
		scene
		flags, says string
		batches     int64
	}{
		"what is due":       {scene: scene{dir: holding(aged("t", 0, 9*day, 8*day, hour), stray)}, batches: 2},
		"past a blocker":    {scene: scene{dir: holding(blocked, stray)}, flags: " --topic t --partition 0 --before 10", batches: 1, says: "more by itself"},
		"strays":            {scene: scene{dir: holding(young, stray)}, flags: " --stray", batches: 2},
		"the oldest":        {scene: scene{dir: holding(young)}, flags: ` --free \d+`, batches: 1},
		"nothing may go":    {scene: scene{dir: holding(young), overrides: []string{"young cleanup.policy compact"}}, says: "grow the disk"},
		"settings not seen": {scene: scene{dir: holding(aged("t", 0, 9*day, 8*day, hour)), noConfig: true}, batches: 2, says: "add --config"},
		"strays, unsettled": {scene: scene{dir: holding(young, stray), noConfig: true}, flags: " --stray", batches: 2},
	} {
		t.Run(name, func(t *testing.T) {
			c.percentFull = 100
			first := c.diagnose(t).Causes[0]
			plan := first.Plans[0]
			assert.True(t, plan.Offline)
			assert.Regexp(t, `^kseg prune \S+data0'?`+c.flags+`$`, plan.Steps[0].Command)
			assert.Equal(t, c.batches*batchBytes, plan.FreesBytes)
			assert.Contains(t, first.Remedy, c.says)
			assert.Equal(t, strings.Contains(c.says, "--config"), plan.Estimated)
		})
	}
}

func TestPruneLineHasTheMetadataLogOfAnotherDisk(t *testing.T) {
	s := scene{dir: holding(aged("t", 0, hour)), others: []logtest.Dir{holding(inState("stray", aged("gone", 0, hour)))}, adjust: func(s *facts.Snapshot) {
		s.Brokers[0].Dirs[1].FileSystem = &facts.FileSystem{Device: 1 << 60, TotalBytes: 4000, UsedBytes: 4000}
	}}
	plan := s.diagnose(t).Causes[0].Plans[0]
	assert.Regexp(t, `^kseg prune \S+data1'? \S+__cluster_metadata-0'? --stray$`, plan.Steps[0].Command)
}

func TestStrayThatMayBeTheOnlyCopyIsNotOffered(t *testing.T) {
	s := scene{dir: holding(inState("stray", aged("t", 0, hour, hour))), forgotten: true, percentFull: 100}
	causes := s.diagnose(t).Causes
	assert.Contains(t, causes[0].Message, "may be the only copy")
	for _, c := range causes {
		assert.NotContains(t, c.Commands, "--stray")
	}
}

func TestRunningBrokerGetsNoPrune(t *testing.T) {
	s := scene{dir: holding(blocked), percentFull: 100, adjust: func(s *facts.Snapshot) { s.Brokers[0].Dirs[0].Locked = true }}
	assert.NotContains(t, s.diagnose(t).Causes[0].Remedy, "kseg prune")
}

func TestNamesStayTextInRemedies(t *testing.T) {
	plan := Plan{Steps: []Step{{Text: "a group\nrm -r x", Command: "true"}}}
	assert.Equal(t, "# a group\\nrm -r x\ntrue", plan.asRemedyOf(facts.Finding{}).Remedy)
	stray := scene{dir: holding(inState("stray", aged("--apply", 0, hour)))}
	assert.Contains(t, stray.diagnose(t).Causes[0].Remedy, " --topic=--apply --stray")
}
