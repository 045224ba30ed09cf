package retention_test

import (
	"math"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/kseg/kseg/segment/facts"
	"github.com/kseg/kseg/segment/retention"
)

// scene is a partition of four segments of 1000 bytes and 100 offsets, dated 1000 to 4000, on a
// Kafka 3.9 that stopped cleanly. The expected results are those of Kafka's own storage classes.
type scene struct {
	p      facts.Partition
	policy retention.Policy
	now    int64
}

type change func(*scene)

func newScene(changes ...change) *scene {
	s := &scene{policy: retention.Policy{Delete: true, Version: retention.Version{3, 9, 1}}}
	s.p = facts.Partition{Topic: "t", State: facts.Live, Marker: facts.MarkerJSON, HighWatermark: at(400), RecoveryPoint: at(400)}
	for i := range int64(4) {
		s.p.Segments = append(s.p.Segments, facts.Segment{
			BaseOffset: 100 * i, Bytes: 1000, HasIndex: true, TimeIndex: facts.Present, IndexTimestamp: 1000 * (i + 1),
			Scan: &facts.Scan{NextOffset: 100 * (i + 1), MaxTimestamp: 1000 * (i + 1), ValidBytes: 1000},
		})
	}
	for _, apply := range changes {
		apply(s)
	}
	return s
}

func (s *scene) plan() retention.Result { return retention.Plan(&s.p, s.policy, s.now) }

func at(offset int64) facts.Checkpoint { return facts.Checkpoint{State: facts.Present, Offset: offset} }

func aged(ms, now int64) change {
	return func(s *scene) { s.policy.Ms, s.now = retention.At(ms), now }
}
func sized(n int64) change     { return func(s *scene) { s.policy.Bytes = retention.At(n) } }
func watermark(n int64) change { return func(s *scene) { s.p.HighWatermark = at(n) } }
func start(n int64) change     { return func(s *scene) { s.p.LogStart = at(n) } }
func version(parts ...int) change {
	return func(s *scene) { s.policy.Version = retention.Version(append(parts, 0, 0, 0)) }
}

func policy(compact, remove bool) change {
	return func(s *scene) { s.policy.Compact, s.policy.Delete = compact, remove }
}

func segment(i int, edit func(*facts.Segment)) change {
	return func(s *scene) { edit(&s.p.Segments[i]) }
}

func dated(i int, timestamp int64) change {
	return segment(i, func(s *facts.Segment) { s.IndexTimestamp, s.Scan.MaxTimestamp = timestamp, timestamp })
}

func untimed(i int, mtime int64) change {
	return segment(i, func(s *facts.Segment) { s.TimeIndex, s.Scan.MaxTimestamp, s.ModTime = facts.Empty, -1, mtime })
}

func empty(i int) change {
	return segment(i, func(s *facts.Segment) {
		s.Bytes, s.TimeIndex, s.Scan = 0, facts.Empty, &facts.Scan{NextOffset: s.BaseOffset, MaxTimestamp: -1}
	})
}

func padded(i int) change { return segment(i, func(s *facts.Segment) { s.IndexTimestamp = 0 }) }

func tiered(uploaded *int64) change {
	return func(s *scene) {
		s.policy.Tiering, s.now = &retention.Tiering{LocalMs: retention.At(5000), Uploaded: uploaded}, 9001
	}
}

func reasons(r retention.Result) string {
	var words []string
	for _, d := range r.Segments {
		words = append(words, map[retention.Verdict]string{retention.Delete: "-", retention.Unknown: "?"}[d.Verdict]+string(d.Reason))
	}
	return strings.NewReplacer("within-limits", "in", "high-watermark", "hw", "start-offset", "start").Replace(strings.Join(words, " "))
}

func TestScenarios(t *testing.T) {
	const future = 1e13
	r2, r3 := aged(5000, 6001), aged(5000, 9001)
	all := func(word string) string { return strings.TrimSpace(strings.Repeat(word+" ", 4)) }
	noTimeIndex := segment(0, func(s *facts.Segment) { s.TimeIndex, s.ModTime = facts.Missing, 6000 })
	crashed := func(s *scene) { s.p.Marker, s.p.RecoveryPoint = facts.MarkerAbsent, at(300) }
	leftovers := func(names ...string) change {
		return func(s *scene) {
			for _, name := range names {
				s.p.Leftovers = append(s.p.Leftovers, facts.Leftover{Name: name})
			}
		}
	}
	for _, c := range []struct {
		name, want string
		changes    []change
	}{
		{"R1 an age equal to the limit", all("in"), []change{aged(5000, 6000)}},
		{"R2 one millisecond more", "-time in in in", []change{r2}},
		{"R3 the active segment expires too", all("-time"), []change{r3}},
		{"R4 high watermark 399", "-time -time -time hw", []change{r3, watermark(399)}},
		{"R5 high watermark 200", "-time -time hw hw", []change{r3, watermark(200)}},
		{"R5 high watermark 199", "-time hw hw hw", []change{r3, watermark(199)}},
		{"R6 no gate in 0.11.0.0", all("-time"), []change{r3, watermark(0), version(0, 11, 0, 0)}},
		{"R6 a gate in 0.11.0.1", all("hw"), []change{r3, watermark(0), version(0, 11, 0, 1)}},
		{"R7 retention.ms 0", "-time -time -time in", []change{aged(0, 4000)}},
		{"R8 a future timestamp", "-time future-timestamp blocked blocked", []change{r3, dated(1, future)}},
		{"R9 an empty active segment", "-time -time -time empty-active", []change{r3, empty(3), watermark(300)}},
		{"R10 at the size limit", all("in"), []change{sized(4000)}},
		{"R10 less than a segment above", all("in"), []change{sized(3001)}},
		{"R11 one segment above", "-size in in in", []change{sized(3000)}},
		{"R12 one byte", "-size -size -size in", []change{sized(1)}},
		{"R12 no byte", all("-size"), []change{sized(0)}},
		{"R13 an empty segment below the limit", all("in"), []change{sized(4000), empty(0)}},
		{"R13 an empty segment at the limit", "-size in in in", []change{sized(3000), empty(0)}},
		{"R14 size unblocks time", "-size -time -time in", []change{sized(3000), aged(5000, 8001), dated(0, future)}},
		{"R14 in 2.8, over two passes", "-size -time -time in", []change{sized(3000), aged(5000, 8001), dated(0, future), version(2, 8)}},
		{"R15 size comes first", "-size in in in", []change{sized(3000), r2}},
		{"R15 time comes first in 2.8", "-time in in in", []change{sized(3000), r2, version(2, 8)}},
		{"R16 start 199", "-start no-limit no-limit no-limit", []change{start(199)}},
		{"R16 start 200", "-start -start no-limit no-limit", []change{start(200)}},
		{"R16 start 400", "-start -start -start no-limit", []change{start(400)}},
		{"R17 start and size", "-start -size in in", []change{start(150), sized(2000)}},
		{"R17 in 2.8", "-size -size in in", []change{start(150), sized(2000), version(2, 8)}},
		{"R18 compact", all("compact-only"), []change{r3, policy(true, false)}},
		{"R18 compact with a start", "-start compact-only compact-only compact-only", []change{r3, policy(true, false), start(100)}},
		{"R18 in 2.0", all("compact-only"), []change{r3, policy(true, false), start(100), version(2, 0)}},
		{"R19 compact,delete", all("-time"), []change{r3, policy(true, true)}},
		{"R19 with no cleaner at work", all("cleaner-off"), []change{r3, policy(true, true), func(s *scene) { s.policy.CleanerOff = true }}},
		{"R20 an empty policy", all("no-limit"), []change{r3, policy(false, false)}},
		{"R21 mtime 1001", all("in"), []change{r2, untimed(0, 1001)}},
		{"R21 mtime 1000", "-time in in in", []change{r2, untimed(0, 1000)}},
		{"R22 no time index", all("in"), []change{r2, noTimeIndex}},
		{"R22 no index at all", "-time in in in", []change{r2, noTimeIndex, segment(0, func(s *facts.Segment) { s.HasIndex = false })}},
		{"R23 a padded time index", "-time in in in", []change{aged(5000, 5001), padded(0)}},
		{"R23 in 2.2", all("in"), []change{aged(5000, 5001), padded(0), version(2, 2)}},
		{"R24 a crash", "-time -time -time in", []change{aged(5000, 8001), crashed, padded(3)}},
		{"R25 an open transaction", all("-time"), []change{r3, func(s *scene) {
			s.p.Producers = &facts.Producers{Open: []facts.Transaction{{FirstOffset: 50}}}
		}}},
		{"R26 uploaded 199", "-time -time not-uploaded not-uploaded", []change{tiered(new(int64(199)))}},
		{"R26 uploaded 198", "-time not-uploaded not-uploaded not-uploaded", []change{tiered(new(int64(198)))}},
		{"R26 nothing uploaded", all("not-uploaded"), []change{tiered(new(int64(-1)))}},
		{"R27 uploaded 299", "-time -time -time not-uploaded", []change{tiered(new(int64(299)))}},
		{"R28 tiered and future", "future-timestamp blocked not-uploaded not-uploaded", []change{tiered(new(int64(199))), dated(0, future)}},
		{"R30 a start past the end", all("-start"), []change{start(401)}},

		{"a preallocated tail is not counted", all("in"), []change{sized(3001), crashed, segment(3, func(s *facts.Segment) {
			s.Bytes, s.Scan.Tail = 1<<20, facts.TailZeros
		})}},
		{"recovery renews the mtime of what it cuts", "-time -time -time in", []change{r3, crashed, untimed(3, 0), segment(3, func(s *facts.Segment) {
			s.Bytes, s.Scan.Tail = 1010, facts.TailTorn
		})}},
		{"tiered without a policy", "-time -time not-uploaded not-uploaded", []change{tiered(new(int64(199))), policy(false, false), version(4, 4)}},
		{"tiered without a policy or copying", all("no-limit"), []change{r3, tiered(nil), policy(false, false), version(4, 4), func(s *scene) {
			s.policy.Tiering.CopyDisabled = true
		}}},
		{"a stray", all("not-managed"), []change{r3, func(s *scene) { s.p.State = facts.Stray }}},
		{"the metadata log", all("not-managed"), []change{r3, func(s *scene) { s.p.Topic = facts.MetadataTopic }}},
		{"no entry for the high watermark", all("hw"), []change{r3, func(s *scene) { s.p.HighWatermark = facts.Checkpoint{State: facts.Empty} }}},
		{"an unreadable high watermark", "?unreadable in in in", []change{r2, func(s *scene) { s.p.HighWatermark.State = facts.Unreadable }}},
		{"an unreadable time index", "-time ?unreadable in in", []change{r2, segment(1, func(s *facts.Segment) { s.TimeIndex = facts.Unreadable })}},
		{"an unreadable active segment", "-time -time -time ?unreadable", []change{r3, segment(3, func(s *facts.Segment) { s.Scan = nil })}},
		{"an unknown upload", all("?upload-unknown"), []change{tiered(nil)}},
		{"an unresolved setting", all("?unresolved"), []change{func(s *scene) { s.policy.Unresolved = true }}},
		{"a finished swap", "?swap-pending in in in", []change{r2, leftovers("0.log.swap")}},
		{"an unfinished swap", "-time in in in", []change{r2, leftovers("0.log.swap", "0.timeindex.cleaned")}},
	} {
		t.Run(c.name, func(t *testing.T) { assert.Equal(t, c.want, reasons(newScene(c.changes...).plan())) })
	}
}

func TestRollAndStartAfterwards(t *testing.T) {
	for _, c := range []struct {
		name    string
		start   int64
		rolls   bool
		changes []change
	}{
		{"R2", 100, false, []change{aged(5000, 6001)}},
		{"R3", 400, true, []change{aged(5000, 9001)}},
		{"R9", 300, false, []change{aged(5000, 9001), empty(3), watermark(300)}},
		{"R12", 400, true, []change{sized(0)}},
		{"R17", 200, false, []change{start(150), sized(2000)}},
		{"R26", 0, false, []change{tiered(new(int64(199)))}},
		{"R27", 0, true, []change{tiered(new(int64(299)))}},
		{"R30", 401, true, []change{start(401)}},
	} {
		result := newScene(c.changes...).plan()
		assert.Equal(t, c.start, result.LogStart, c.name)
		assert.Equal(t, c.rolls, result.Rolls, c.name)
	}
}

func TestBlockedSegmentsNameTheBlocker(t *testing.T) {
	result := newScene(aged(5000, 9001), dated(1, 1e13)).plan()
	assert.Equal(t, retention.Decision{Verdict: retention.Keep, Reason: retention.Blocked, BlockedBy: 100, DeletableAt: 1e13 + 5001}, result.Segments[3])
	assert.EqualValues(t, 2000, result.BlockedBytes)
	assert.EqualValues(t, 1000, result.ReclaimableBytes)
	assert.Zero(t, newScene(aged(5000, 9001), dated(1, math.MaxInt64)).plan().Segments[3].DeletableAt)
}

func TestR29DeleteRecords(t *testing.T) {
	s := newScene(watermark(350))
	after, err := retention.DeleteRecords(&s.p, s.policy, -1)
	require.NoError(t, err)
	result := retention.Plan(after, s.policy, 0)
	assert.EqualValues(t, 350, result.LogStart)
	assert.Equal(t, "-start -start -start no-limit", reasons(result))
	for _, offset := range []int64{351, -2} {
		_, err = retention.DeleteRecords(&s.p, s.policy, offset)
		require.ErrorIs(t, err, retention.ErrOffsetOutOfRange)
	}
	_, err = retention.DeleteRecords(&s.p, retention.Policy{Compact: true}, 0)
	require.ErrorIs(t, err, retention.ErrPolicyViolation)
	s.p.Topic = facts.OffsetsTopic
	_, err = retention.DeleteRecords(&s.p, s.policy, 0)
	require.ErrorIs(t, err, retention.ErrInternalTopic)
}

func TestC8C9Roll(t *testing.T) {
	active := &facts.Segment{Bytes: 2097052, Scan: &facts.Scan{ValidBytes: 2097052, First: &facts.BatchHeader{MaxTimestamp: 5000}}}
	assert.Equal(t, retention.Roll{BytesLeft: 100, After: 6000}, retention.NextRoll(active, 2097152, 1000))
}

func TestParseVersion(t *testing.T) {
	for _, good := range []string{"3.9", "3.9.1", "0.11.0.1", "4.4"} {
		v, err := retention.ParseVersion(good)
		require.NoError(t, err)
		assert.Equal(t, good, v.String())
	}
	for _, bad := range []string{"", "3", "3.x", "0.7", "7.5.0", "3.9.1.1.1"} {
		_, err := retention.ParseVersion(bad)
		assert.Error(t, err, bad)
	}
}
