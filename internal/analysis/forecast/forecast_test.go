package forecast_test

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/kseg/kseg/internal/analysis/forecast"
	"github.com/kseg/kseg/internal/text"
	"github.com/kseg/kseg/segment/facts"
	"github.com/kseg/kseg/segment/retention"
)

const (
	start int64 = 1_750_000_000_000
	gb    int64 = 1e9
)

// broker writes to one partition every five minutes and runs the retention pass, which the Kafka
// suite holds to a real broker. It shares no code with the forecast.
type broker struct {
	facts.Partition
	policy       retention.Policy
	segmentBytes int64
	now          int64
	random       *rand.Rand
}

func (b *broker) run(days int64, perDay func(day float64) float64) {
	const tick = 5 * text.Minute
	for end := b.now + days*text.Day; b.now < end; {
		b.now += tick
		bytes := int64(perDay(float64(b.now-start)/float64(text.Day)) * (0.5 + b.random.Float64()) * float64(tick) / float64(text.Day))
		if n := len(b.Segments); n == 0 || b.Segments[n-1].Bytes+bytes > b.segmentBytes {
			b.Segments = append(b.Segments, facts.Segment{BaseOffset: b.now, HasIndex: true, TimeIndex: facts.Present, Scan: &facts.Scan{}})
		}
		active := &b.Segments[len(b.Segments)-1]
		active.Bytes, active.IndexTimestamp, active.Scan.NextOffset = active.Bytes+bytes, b.now, b.now+1
		if b.now%text.Hour < tick {
			b.Segments = b.Segments[retention.Plan(&b.Partition, b.policy, b.now).Deleted:]
		}
	}
}

func (b *broker) input() *forecast.Partition {
	p := &forecast.Partition{Ms: b.policy.Ms, Bytes: b.policy.Bytes, SegmentBytes: b.segmentBytes, SegmentMs: 7 * text.Day}
	for _, s := range b.Segments {
		p.Segments = append(p.Segments, forecast.Segment{Bytes: s.Bytes, Timestamp: s.IndexTimestamp})
	}
	return p
}

func newBroker(seed uint64, ms, bytes int64) *broker {
	return &broker{
		Partition: facts.Partition{Marker: facts.MarkerJSON}, segmentBytes: gb, now: start, random: rand.New(rand.NewPCG(seed, 2)),
		policy: retention.Policy{Delete: true, AtLogEnd: true, Ms: retention.At(ms), Bytes: retention.At(bytes)},
	}
}

func bytesAt(f forecast.Forecast, time int64) int64 {
	return f.Curve[slices.IndexFunc(f.Curve, func(p forecast.Point) bool { return p.Time >= time })].Bytes
}

func steady(float64) float64 { return 5e9 }

func TestTheFirstHalfOfAHistoryForetellsTheSecond(t *testing.T) {
	cycle := func(day float64) float64 { return 5e9 * (1 + 0.8*math.Sin(2*math.Pi*day)) }
	for name, traffic := range map[string]func(float64) float64{
		"steady": steady, "daily cycle": cycle,
		"growing":            func(day float64) float64 { return 2e9 + 0.3e9*day },
		"growing by 2%":      func(day float64) float64 { return 5e9 * math.Pow(1.02, day) },
		"growing in a cycle": func(day float64) float64 { return cycle(day) * (1 + day/15) },
	} {
		for _, limits := range [][2]int64{{7 * text.Day, -1}, {20 * text.Day, -1}, {-1, 40 * gb}, {-1, -1}, {5 * text.Day, 90 * gb}} {
			var disk forecast.Disk
			var actual int64
			for seed := range uint64(4) { // the partitions of one topic
				b := newBroker(seed, limits[0], limits[1])
				b.run(15, traffic)
				disk.Partitions = append(disk.Partitions, b.input())
				b.run(15, traffic)
				actual += b.Bytes()
			}
			forecast.Measure(disk.Partitions, start+15*text.Day)
			forecast := bytesAt(forecast.Simulate(disk, start+15*text.Day), start+30*text.Day)
			t.Logf("%s under %v: %+.1f%%", name, limits, 100*float64(forecast-actual)/float64(actual))
			assert.InEpsilon(t, actual, forecast, 0.10, "%s under %v", name, limits)
		}
	}
}

func TestWrongTimestampsLeaveTheRateAlone(t *testing.T) {
	b := newBroker(1, -1, -1)
	b.run(6, steady)
	p, young := b.input(), b.input()
	young.Segments = young.Segments[:1]
	for i, wrong := range map[int]int64{0: start - text.Year, 5: start * 1000, 9: start / 1000, 14: -1, 20: start - 9*text.Day, 22: b.now + text.Day} {
		p.Segments[i].Timestamp = wrong
	}
	forecast.Measure([]*forecast.Partition{p, young}, b.now)
	assert.InEpsilon(t, 5e9, p.Traffic.PerDay, 0.05)
	assert.Zero(t, young.Traffic)
}

// filling is 10 GB that were written in ten days, kept for 200 days.
func filling() *forecast.Partition {
	p := &forecast.Partition{Ms: retention.At(200 * text.Day), SegmentBytes: gb / 10, SegmentMs: text.Year, Traffic: forecast.Traffic{PerDay: 1e9}}
	for i := range int64(100) {
		p.Segments = append(p.Segments, forecast.Segment{Bytes: gb / 10, Timestamp: start - (99-i)*text.Day/10})
	}
	return p
}

func daysTo(t *testing.T, at int64) float64 {
	t.Helper()
	require.NotZero(t, at)
	return float64(at-start) / float64(text.Day)
}

func TestWhenADiskIsFull(t *testing.T) {
	p := filling()
	predicted := forecast.Simulate(forecast.Disk{Other: 5 * gb, Partitions: []*forecast.Partition{p}}, start)
	at, _ := predicted.Reaches(85 * gb)
	assert.InDelta(t, 70, daysTo(t, at), 0.01)
	_, ever := predicted.Reaches(206 * gb)
	assert.False(t, ever)
	level, _ := p.Level(start)
	assert.Equal(t, 200*gb+gb/10, level)

	p.Segments[3].Timestamp = start + 20*text.Year
	_, levels := p.Level(start)
	assert.False(t, levels, "a future timestamp blocks the time limit")
	at, _ = forecast.Simulate(forecast.Disk{Partitions: []*forecast.Partition{p}}, start).Reaches(1010 * gb)
	assert.InDelta(t, 1000, daysTo(t, at), 1)
}

func underWatermarks(t *testing.T, p *forecast.Partition, given ...string) forecast.Forecast {
	t.Helper()
	disk := forecast.Disk{Capacity: 100 * gb, Partitions: []*forecast.Partition{p}}
	for _, one := range given {
		w, err := forecast.ParseWatermark(one)
		require.NoError(t, err)
		disk.Watermarks = append(disk.Watermarks, w)
	}
	return forecast.Simulate(disk, start)
}

func TestWatermarks(t *testing.T) {
	effects := underWatermarks(t, filling(), "90:refuse", "75:expired", "85:oldest").Effects
	assert.InDelta(t, 65, daysTo(t, effects[0].At), 0.01)
	assert.Zero(t, effects[0].Bytes, "nothing gets old enough to expire")
	assert.InDelta(t, 75, daysTo(t, effects[1].At), 0.01)
	assert.InDelta(t, 290e9, effects[1].Bytes, 1e9, "all that is written from then on pushes as much out")
	assert.InDelta(t, 85*text.Day, effects[1].HistoryMs, float64(text.Day))
	assert.Zero(t, effects[2].At)

	effects = underWatermarks(t, filling(), "83:drop-10%", "88:refuse").Effects
	assert.InDelta(t, 73, daysTo(t, effects[0].At), 0.01)
	assert.InDelta(t, 8.3e9, effects[0].FirstBytes, 0.11e9)
	assert.Zero(t, effects[1].At)

	state := filling()
	state.Protected = true
	assert.InDelta(t, 78, daysTo(t, underWatermarks(t, state, "83:drop-10%", "88:refuse").Effects[1].At), 0.01)

	// Expiry once a day lets a day's traffic pile up.
	brief := filling()
	brief.Ms = retention.At(10 * text.Day)
	assert.InDelta(t, 10.96e9, bytesAt(underWatermarks(t, brief, "0:expired/1d"), start+47*text.Hour), 0.11e9)
	assert.InDelta(t, 10e9, bytesAt(underWatermarks(t, brief), start+47*text.Hour), 0.11e9)
}

func TestRecommendations(t *testing.T) {
	assert.Equal(t, 32*gb, forecast.Budget(500*gb, 100*gb, 20)/10)
	assert.InDelta(t, (7*1.005e9+0.1e9)*3*1.25, forecast.DiskFor(filling(), 7, 3, 25), 1)
}

func FuzzParseWatermark(f *testing.F) {
	for _, seed := range []string{"75:expired/1d", "85%:oldest", "83:drop-10%", "88:refuse", "NaN:refuse", "5:refuse/1d"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, given string) {
		if w, err := forecast.ParseWatermark(given); err == nil {
			require.True(t, w.Percent >= 0 && w.Percent <= 100 && w.Action != "" && w.EveryMs >= 0)
		}
	})
}
