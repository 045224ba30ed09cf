package report

import (
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/kseg/kseg/internal/testutil/property"
	"github.com/kseg/kseg/internal/text"
	"github.com/kseg/kseg/segment/facts"
	"github.com/kseg/kseg/segment/inspect"
	"github.com/kseg/kseg/segment/retention"
)

func TestPageHoldsOddNamesOnlyAsText(t *testing.T) {
	page := rendered(t, HTML, twinBrokers(t))
	assert.Equal(t, 2, strings.Count(page, "</script>"))
	for _, raw := range []string{"<img", "<!--", `" onclick="`, "two\nlines", "\xff", "\u202e", "ZgotmplZ", "NaN", "http:", "https:"} {
		assert.NotContains(t, page, raw)
	}
}

func TestPageOfAnEmptyBroker(t *testing.T) {
	page := rendered(t, HTML, diagnosisOf(t, blockedTopics(t, 0), inspect.Options{Capacity: 1 << 30}))
	assert.Contains(t, page, `type="application/json">[]<`)
	assert.NotContains(t, page, "NaN")
}

func TestAWrongDateDoesNotMoveTheAxis(t *testing.T) {
	day := func(n int64) int64 { return pageTime - (5-n)*text.Day }
	want := []int64{day(0), day(1), day(2), day(3), day(4), day(5)}
	for name, wrong := range map[string]*int64{
		"2041": new(int64(2_240_000_000_000)), "microseconds": new(pageTime * 1000), "largest": new(int64(math.MaxInt64)),
		"seconds": new(pageTime / 1000), "negative": new(int64(-1)), "backdated": new(pageTime - 9*text.Year), "unread": nil,
	} {
		segments := make([]inspect.SegmentVerdict, 5)
		for i := range segments {
			segments[i].MaxTimestamp = &want[i+1]
		}
		segments[2].MaxTimestamp = wrong
		assert.Equal(t, want, boundsOf(segments, nil, pageTime), name)
		if wrong != nil {
			assert.Equal(t, want, boundsOf(segments, &facts.BatchHeader{MaxTimestamp: *wrong}, pageTime), name)
		}
	}
}

func TestASingleSegmentSpansItsRecords(t *testing.T) {
	segments := []inspect.SegmentVerdict{{Segment: inspect.Segment{MaxTimestamp: new(pageTime)}}}
	assert.Equal(t, []int64{pageTime - 30*text.Day, pageTime}, boundsOf(segments, &facts.BatchHeader{MaxTimestamp: pageTime - 30*text.Day}, pageTime))
}

func TestTheAxisOfAnOldCopyEndsWithItsData(t *testing.T) {
	assert.Equal(t, timeAxis{pageTime - text.Day, pageTime + text.Day}, axisOver(pageTime-text.Day, pageTime, pageTime+text.Day))
	assert.Equal(t, timeAxis{pageTime - text.Day, pageTime}, axisOver(pageTime-text.Day, pageTime, pageTime+text.Year))
}

func TestTimelineOfABlockedPartition(t *testing.T) {
	rows, _ := timelinesOf(diagnosisOf(t, blockedTopics(t, 1, "t"), inspect.Options{}))
	var kinds []markKind
	for _, m := range rows[0].Marks {
		kinds = append(kinds, markKinds[m.character])
	}
	require.Equal(t, []markKind{markGoes, markBlocker, markBlocked, markBlocked, markStays, markActive}, kinds)
	assert.Equal(t, "12 d ago", rows[0].From)
	assert.Less(t, rows[0].Marks[3].right, rows[0].Cutoff)
	assert.Greater(t, rows[0].Marks[4].right, rows[0].Cutoff)
}

func TestMarksCoverEverySegmentWithinTheirBound(t *testing.T) {
	fates := rapid.SampledFrom([]inspect.SegmentVerdict{
		{Verdict: retention.Delete, Reason: retention.ByTime}, {Verdict: retention.Keep, Reason: retention.Blocked},
		{Verdict: retention.Keep, Reason: retention.FutureTimestamp}, {Verdict: retention.Keep, Reason: retention.WithinLimits},
	})
	dates := rapid.Ptr(rapid.OneOf(rapid.Int64(), rapid.Int64Range(pageTime-text.Year, pageTime)), true)
	property.Check(t, 100, func(t *rapid.T) {
		p := inspect.PartitionRetention{Blocker: &inspect.Blocker{BaseOffset: -1}, Segments: []inspect.SegmentVerdict{}}
		for range rapid.IntRange(0, 80).Draw(t, "runs") {
			s := fates.Draw(t, "fate")
			s.MaxTimestamp = dates.Draw(t, "date")
			p.Segments = append(p.Segments, slices.Repeat([]inspect.SegmentVerdict{s}, rapid.IntRange(1, 30).Draw(t, "length"))...)
		}
		most := rapid.IntRange(fewestMarks, mostMarks).Draw(t, "most")
		drawn, bounds := marksOf(p, most), boundsOf(p.Segments, nil, pageTime)
		require.LessOrEqual(t, len(drawn), most)
		require.True(t, slices.IsSorted(bounds))
		axisOver(bounds[0], bounds[len(bounds)-1], pageTime).place(drawn, bounds)

		covered, edge := []inspect.SegmentVerdict{}, 0
		for _, m := range drawn {
			require.True(t, edge <= m.left && m.left+leastWidth <= m.right && m.right <= axisLength, "%d to %d after %d", m.left, m.right, edge)
			covered, edge = append(covered, m.segments...), m.right
			blocks := slices.ContainsFunc(m.segments, func(s inspect.SegmentVerdict) bool { return s.Reason == retention.FutureTimestamp })
			stays := slices.ContainsFunc(m.segments, func(s inspect.SegmentVerdict) bool { return s.Verdict != retention.Delete })
			require.Equal(t, blocks, markKinds[m.character] == markBlocker)
			require.Equal(t, !stays, markKinds[m.character] == markGoes)
		}
		require.True(t, slices.Equal(p.Segments, covered))
	})
}

func TestTreemapAreasFollowTheSizes(t *testing.T) {
	const slack = 1e-9
	property.Check(t, 100, func(t *rapid.T) {
		sizes := rapid.SliceOfN(rapid.Int64Range(1, 1<<50), 1, topicTiles).Draw(t, "sizes")
		boxes := squarify(sizes, treemapAspect)
		require.Len(t, boxes, len(sizes))
		for i, a := range boxes {
			require.InDelta(t, float64(sizes[i])/sumOf(sizes), a.W*a.H, slack)
			require.True(t, a.X >= 0 && a.Y >= 0 && a.X+a.W <= 1+slack && a.Y+a.H <= 1+slack, "%v", a)
			for _, b := range boxes[:i] {
				require.False(t, min(a.X+a.W, b.X+b.W)-max(a.X, b.X) > slack && min(a.Y+a.H, b.Y+b.H)-max(a.Y, b.Y) > slack, "%v overlaps %v", a, b)
			}
		}
	})
	assert.Equal(t, []box{{0, 0, 0.5, 1}, {0.5, 0, 0.5, 1}}, squarify([]int64{1, 1}, 2))
}

func TestChartMarksWhereTheCurveReachesEachLevel(t *testing.T) {
	d := inspect.DiskForecast{Disk: inspect.Disk{CapacityBytes: new(int64(1000)), UsedBytes: new(int64(850))}}
	for days := range int64(365) {
		d.Curve = append(d.Curve, inspect.Point{Time: pageTime + days*text.Day, Bytes: 850 + 50*days})
	}
	d.Reaches = []inspect.Reach{{Percent: 85, At: pageTime}, {Percent: 90, At: pageTime + text.Day}, {Percent: 100, At: pageTime + 3*text.Day}}
	c := chartOf(d, pageTime)
	assert.Equal(t, []tick{{"+2 d", 0.25}, {"+4 d", 0.5}, {"+6 d", 0.75}}, c.Ticks)
	assert.Equal(t, "85%: already", c.Levels[0].Label)
	assert.False(t, c.Levels[0].Crossed)
	assert.InDelta(t, 3.0/8, c.Levels[2].X, 1e-9)
	assert.InDelta(t, 0.1071, c.Levels[2].Y, 1e-4)
	assert.Contains(t, c.Line, "L0.3750 0.1071")
}
