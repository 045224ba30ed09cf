package retention_test

import (
	"encoding/json"
	"testing"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/kseg/kseg/internal/testutil/property"
	"github.com/kseg/kseg/segment/facts"
	"github.com/kseg/kseg/segment/retention"
)

func drawScene(t *rapid.T) *scene {
	n := func(name string, low, high int64) int64 { return rapid.Int64Range(low, high).Draw(t, name) }
	s := newScene(aged(n("ms", -1, 9), n("now", 0, 20)), sized(1000*n("bytes", -1, 5)), watermark(100*n("hw", 0, 4)), start(50*n("start", 0, 8)))
	s.policy.Version = rapid.SampledFrom([]retention.Version{{2, 0}, {2, 8}, {3, 9}, {}}).Draw(t, "version")
	s.policy.Compact = rapid.Bool().Draw(t, "compact")
	for i := range s.p.Segments {
		rapid.SampledFrom([]change{dated(i, n("timestamp", 0, 20)), untimed(i, n("mtime", 0, 20)), padded(i)}).Draw(t, "kind")(s)
	}
	return s
}

func TestOnlyAPrefixGoesAndTimeNeverBringsItBack(t *testing.T) {
	property.Check(t, 1000, func(t *rapid.T) {
		s := drawScene(t)
		result := s.plan()
		for i, d := range result.Segments {
			require.Equal(t, i < result.Deleted, d.Verdict == retention.Delete)
			require.NotEmpty(t, d.Reason)
		}
		s.now++
		require.GreaterOrEqual(t, s.plan().Deleted, result.Deleted)
	})
}

func TestDeletableAtIsTheFirstInstant(t *testing.T) {
	property.Check(t, 1000, func(t *rapid.T) {
		s := drawScene(t)
		watermark(400)(s)
		for i, d := range s.plan().Segments {
			if d.DeletableAt != 0 {
				require.Equal(t, retention.Keep, retention.Plan(&s.p, s.policy, d.DeletableAt-1).Segments[i].Verdict)
				require.Equal(t, retention.Delete, retention.Plan(&s.p, s.policy, d.DeletableAt).Segments[i].Verdict)
			}
		}
	})
}

func TestLostEvidenceNeverChangesAVerdictThatIsGiven(t *testing.T) {
	property.Check(t, 1000, func(t *rapid.T) {
		s := drawScene(t)
		truth := s.plan()
		if i := rapid.IntRange(-1, 3).Draw(t, "lost"); i < 0 {
			s.p.HighWatermark.State = facts.Unreadable
		} else {
			s.p.Segments[i].TimeIndex = facts.Unreadable
		}
		if !s.policy.Version.AtLeast(2, 3) {
			return // an unreadable index hides whether these releases would recover the segment
		}
		for i, d := range s.plan().Segments {
			require.Contains(t, []retention.Verdict{retention.Unknown, truth.Segments[i].Verdict}, d.Verdict)
		}
	})
}

func TestZeroPolicyDeletesNothingAboveTheStart(t *testing.T) {
	property.Check(t, 1000, func(t *rapid.T) {
		s := drawScene(t)
		start(0)(s)
		require.Zero(t, retention.Plan(&s.p, retention.Policy{}, s.now).Deleted)
	})
}

func TestSerialisedFactsGiveTheSameVerdicts(t *testing.T) {
	property.Check(t, 1000, func(t *rapid.T) {
		s := drawScene(t)
		saved, err := json.Marshal(s.p)
		require.NoError(t, err)
		var loaded facts.Partition
		require.NoError(t, json.Unmarshal(saved, &loaded))
		require.Equal(t, s.plan(), retention.Plan(&loaded, s.policy, s.now))
	})
}
