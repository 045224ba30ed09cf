package compaction

import (
	"bytes"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/kseg/kseg/internal/finding"
	"github.com/kseg/kseg/internal/testutil/logtest"
	"github.com/kseg/kseg/segment/facts"
)

// The expected values in this file are what the cleaner of Kafka 4.4.0 did with the same logs.

const now = t0 + 10_000

// thousand pads a segment's first record so that the segment takes 1000 bytes.
func thousand(s logtest.Segment) logtest.Segment {
	for r := &s.Batches[0].Records[0]; len(s.Files().Log) < 1000; {
		r.Value = append(r.Value, '.')
	}
	return s
}

// threeSegments is a@0 b@1 a@2 | b@3, a tombstone for c@4, a@5 | a@6, the closed ones of 1000 bytes.
func threeSegments(second int64) *scene {
	s := newScene(
		thousand(seg(put(t0, "a"), put(t0, "b"), put(t0, "a"))),
		thousand(seg(put(second, "b"), put(second, "c-"), put(second, "a"))),
		seg(put(now, "a")))
	s.now = now
	return s
}

func TestOnePass(t *testing.T) {
	const twoKeys = "log.cleaner.dedupe.buffer.size=72"
	type offsets = []int64
	all, cleaned, firstOnly := offsets{0, 1, 2, 3, 4, 5, 6}, offsets{3, 4, 5, 6}, offsets{1, 2, 3, 4, 5, 6}
	for name, c := range map[string]struct {
		second     int64
		change     func(*scene)
		stop       Reason
		survivors  offsets
		checkpoint int64
		stamped    bool
		headers    offsets
	}{
		"K1 no checkpoint":     {survivors: cleaned, checkpoint: 6, stamped: true},
		"K2 ratio equal":       {change: func(s *scene) { s.CleanerOffset = new(int64(3)) }, stop: DirtyRatio},
		"K2 ratio above":       {change: func(s *scene) { s.CleanerOffset, s.set = new(int64(3)), []string{"min.cleanable.dirty.ratio=0.49"} }, survivors: cleaned, checkpoint: 6, stamped: true},
		"K3 stable up to 4":    {change: func(s *scene) { s.HighWatermark = new(int64(4)) }, survivors: firstOnly, checkpoint: 3},
		"K4 within min lag":    {second: now - 999, change: func(s *scene) { s.set = []string{"min.compaction.lag.ms=1000"} }, survivors: firstOnly, checkpoint: 3},
		"K4 at min lag":        {second: now - 1000, change: func(s *scene) { s.set = []string{"min.compaction.lag.ms=1000"} }, survivors: cleaned, checkpoint: 6, stamped: true},
		"K5 map of two":        {change: func(s *scene) { s.broker = twoKeys }, survivors: all, checkpoint: 2},
		"K5 its next pass":     {change: func(s *scene) { s.broker, s.CleanerOffset = twoKeys, new(int64(2)) }, survivors: offsets{2, 3, 4, 5, 6}, checkpoint: 4, stamped: true},
		"K8 at max lag":        {second: now - 1000, change: withMaxLag, stop: DirtyRatio},
		"K8 past max lag":      {second: now - 1001, change: withMaxLag, survivors: cleaned, checkpoint: 6, stamped: true},
		"K9 checkpoint beyond": {change: func(s *scene) { s.CleanerOffset = new(int64(8)) }, survivors: cleaned, checkpoint: 6, stamped: true},
		"K10 null key": {
			change:    func(s *scene) { s.Segments[0].Batches[1], s.HighWatermark = put(t0, "null"), new(int64(4)) },
			survivors: offsets{2, 3, 4, 5, 6}, checkpoint: 3,
		},
		"K12 live producer": {
			change:    func(s *scene) { s.Segments[0].Batches[1].Producer = &logtest.Producer{ID: 7} },
			survivors: cleaned, checkpoint: 6, stamped: true, headers: offsets{1},
		},
	} {
		for _, version := range []string{"3.9", "4.4"} {
			t.Run(name+" in "+version, func(t *testing.T) {
				s := threeSegments(max(c.second, t0))
				if s.version = version; c.change != nil {
					c.change(s)
				}
				e := s.survey(t)
				require.Equal(t, c.stop, e.Stop)
				if assert.Equal(t, c.stop == "", e.Eligible); !e.Eligible {
					return
				}
				r := simulate(t, e, SimulatorOptions{})
				assert.Equal(t, c.survivors, r.survivors)
				assert.Equal(t, c.checkpoint, r.Pass.Checkpoint)
				assert.Equal(t, c.headers, r.headers)
				assert.Equal(t, c.stamped, r.horizons[4] == now+day)
			})
		}
	}
}

func withMaxLag(s *scene) {
	s.CleanerOffset, s.set = new(int64(3)), []string{"max.compaction.lag.ms=1000"}
}

func TestK1AndK11Merging(t *testing.T) {
	e := threeSegments(t0).survey(t)
	active := e.UncleanableBytes
	assert.Equal(t, []Remainder{{0, 0, 0}, {3, 1003, 0}, {1, active, 6}}, simulate(t, e, SimulatorOptions{}).Pass.Remainders)
	e.Settings.SegmentBytes = 1999
	assert.Equal(t, []Remainder{{0, 0, 0}, {3, 1003, 3}, {1, active, 6}}, simulate(t, e, SimulatorOptions{}).Pass.Remainders)
}

func TestK6AndK7TombstoneAfterItsStamp(t *testing.T) {
	const horizon = now + day
	stamped := put(t0, "c-")
	stamped.DeleteHorizon = horizon
	first := put(t0, "b")
	first.Offset = 3
	s := newScene(seg(first, stamped, put(t0, "a")), seg(put(now, "a")))
	s.CleanerOffset, s.now = new(int64(6)), now+365*day
	e := s.survey(t)
	assert.Equal(t, ActiveSegment, e.Stop)
	r := simulate(t, e, SimulatorOptions{})
	assert.Equal(t, []int64{3, 4, 5, 6}, r.survivors)
	assert.Zero(t, r.Passes)

	s.Segments, s.now = append(s.Segments, seg(put(now, "d"))), horizon-1
	r = simulate(t, s.survey(t), SimulatorOptions{})
	assert.Equal(t, []int64{3, 4, 6, 7}, r.survivors)
	assert.Equal(t, Tombstones{Stamped: 1, FirstHorizon: horizon, LastHorizon: horizon}, r.Pass.Tombstones)
	s.now = horizon
	assert.Equal(t, []int64{3, 6, 7}, simulate(t, s.survey(t), SimulatorOptions{}).survivors)
}

func TestK13HeaderBelowTheHighWatermark(t *testing.T) {
	s := newScene(seg(put(t0, "a"), put(t0, "null")), seg(put(t0, "b")))
	assert.Empty(t, simulate(t, s.survey(t), SimulatorOptions{}).headers)
	s.HighWatermark = new(int64(2))
	assert.Equal(t, []int64{1}, simulate(t, s.survey(t), SimulatorOptions{}).headers)
}

func TestK14AndK15TheCleanerIgnoresChecksums(t *testing.T) {
	for name, c := range map[string]struct {
		next, from, to string
		survivors      []int64
	}{
		"value, batch kept whole": {"d", "c\nvalue", "c\nvalud", []int64{0, 1, 2, 3, 4}},
		"value, batch thinned":    {"a", "c\nvalue", "c\nvalud", []int64{1, 2, 3, 4}},
		"key becomes another":     {"d", "c\nvalue", "b\nvalue", []int64{0, 2, 3, 4}},
	} {
		t.Run(name, func(t *testing.T) {
			s := newScene(seg(put(t0, "a", "b", "c"), put(t0, c.next)), seg(put(t0, "z")))
			s.edit = func(dir string) error {
				return logtest.Edit(filepath.Join(dir, logtest.Name(0, ".log")), func(log []byte) []byte {
					return bytes.Replace(log, []byte(c.from), []byte(c.to), 1)
				})
			}
			e := s.survey(t)
			r := simulate(t, e, SimulatorOptions{})
			assert.Equal(t, c.survivors, r.survivors)
			assert.Equal(t, map[facts.Code]facts.Severity{finding.CompactionHidesDamage: facts.Error}, severities(e.SimulationFindings(r.Simulation, nil)))
		})
	}
}

func TestK16AbortsComeFromTheIndex(t *testing.T) {
	s := newScene(seg(put(t0, "a"), logtest.Txn(7, t0, logtest.KV("a", "aborted")), logtest.Abort(7, t0)), seg(put(t0, "z")))
	s.now = now
	r := simulate(t, s.survey(t), SimulatorOptions{})
	assert.Equal(t, []int64{0, 2, 3}, r.survivors)
	assert.Equal(t, []int64{1}, r.headers)
	assert.Empty(t, r.horizons)

	s.Segments[0].NoTxnIndex = true
	r = simulate(t, s.survey(t), SimulatorOptions{})
	assert.Equal(t, []int64{1, 2, 3}, r.survivors)
	assert.Equal(t, map[int64]int64{2: now + day}, r.horizons)
}

func TestK17MarkerAtTheHighWatermark(t *testing.T) {
	data := logtest.Txn(7, t0, logtest.KV("a", "1"), logtest.KV("b", "1"))
	s := newScene(seg(data, logtest.Commit(7, t0)))
	s.HighWatermark, s.now = new(int64(2)), now
	assert.EqualValues(t, 2, s.survey(t).LastStable, "after a clean restart")
	s.dir.Omit = []string{logtest.MarkerFile}
	s.edit = func(dir string) error { return os.Remove(filepath.Join(dir, logtest.Name(3, ".snapshot"))) }
	assert.EqualValues(t, 0, s.survey(t).LastStable, "while the broker runs")
}
