package report

import (
	"fmt"
	"slices"
	"strings"

	"github.com/kseg/kseg/internal/doctor"
	"github.com/kseg/kseg/internal/text"
	"github.com/kseg/kseg/segment/inspect"
)

const chartsOnPage = 12

// chart is the forecast of one disk. Places are shares of its width, and of its height from the top.
type chart struct {
	Title, Caption string
	// Line is the curve as an SVG path in the unit square. It is empty if there is none.
	Line   string
	Levels []level
	Ticks  []tick
}

// level is a horizontal line, with the place where the curve first reaches it if Crossed is set.
type level struct {
	Label          string
	X, Y           float64
	Crossed, Below bool
}

type tick struct {
	Label string
	X     float64
}

func chartsOf(r *doctor.Report) (charts []chart, more int) {
	for _, i := range fullestFirst(r.Disks)[:min(len(r.Disks), chartsOnPage)] {
		d := r.Forecast.Disks[i]
		c := chartOf(d, r.Now)
		if len(r.Disks) > 1 {
			c.Title = "Broker " + optional(d.BrokerID) + ", " + text.List(d.Paths, 3)
		}
		charts = append(charts, c)
	}
	return charts, len(r.Disks) - len(charts)
}

func chartOf(d inspect.DiskForecast, now int64) chart {
	c := chart{Caption: forecastHeadline(d, now) + " " + describeCapacity(d.Disk)}
	if d.Unmeasured > 0 {
		c.Caption += " The write rate of " + text.Count(d.Unmeasured, "partition") + " could not be measured."
	}
	if len(d.Curve) < 2 {
		return c
	}
	step := tickStep(chartSpan(d, now))
	span := min(step*tickCount, d.Curve[len(d.Curve)-1].Time-now)
	shown := d.Curve
	if end := slices.IndexFunc(shown, func(p inspect.Point) bool { return p.Time-now >= span }); end >= 0 {
		shown = shown[:end+1]
	}
	// With a capacity, the curve leaves at the top: what lies far above full would flatten the rest.
	peak := peakOf(shown)
	if len(d.Reaches) > 0 {
		peak = max(*d.CapacityBytes, shown[0].Bytes)
	}
	x := func(time int64) float64 { return float64(time-now) / float64(max(span, 1)) }
	y := func(bytes float64) float64 { return 1 - bytes/(1.12*float64(max(peak, 1))) }

	var line strings.Builder
	for _, p := range shown {
		fmt.Fprintf(&line, "L%.4f %.4f", x(p.Time), y(float64(p.Bytes)))
	}
	c.Line = "M" + line.String()[1:]
	for _, reach := range d.Reaches {
		name := fmt.Sprintf("%d%%", reach.Percent)
		if reach.Percent == 100 {
			name = "full (" + text.Bytes(*d.CapacityBytes) + ")"
		}
		c.Levels = append(c.Levels, level{
			Label: name + ": " + whenReached(reach.At, now, "not reached"), Below: len(c.Levels) == 0,
			X: x(reach.At), Y: y(float64(*d.CapacityBytes) * float64(reach.Percent) / 100), Crossed: reach.At > now && reach.At-now <= span,
		})
	}
	if len(d.Reaches) == 0 {
		c.Levels = []level{{Label: text.Bytes(peak), Y: y(float64(peak))}}
	}
	for ahead := step; ahead < span; ahead += step {
		c.Ticks = append(c.Ticks, tick{"+" + text.Duration(ahead), x(now + ahead)})
	}
	return c
}

// chartSpan returns how far ahead there is something to see: until the last level is reached or,
// if the disk does not fill, until the curve is near its peak.
func chartSpan(d inspect.DiskForecast, now int64) int64 {
	if n := len(d.Reaches); n > 0 && d.Reaches[n-1].At != 0 {
		return max(min(d.Reaches[n-1].At-now, text.Year)*3/2, text.Day)
	}
	peak := peakOf(d.Curve)
	near := d.Curve[slices.IndexFunc(d.Curve, func(p inspect.Point) bool { return p.Bytes >= peak-peak/50 })]
	return max((near.Time-now)*3/2, 7*text.Day)
}

func peakOf(curve []inspect.Point) (peak int64) {
	for _, p := range curve {
		peak = max(peak, p.Bytes)
	}
	return peak
}

const tickCount = 4

// tickStep returns a round length of time, of which tickCount cover span or a year.
func tickStep(span int64) int64 {
	for _, hours := range []int64{6, 12, 24, 2 * 24, 4 * 24, 7 * 24, 14 * 24, 30 * 24, 60 * 24} {
		if hours*text.Hour*tickCount >= span {
			return hours * text.Hour
		}
	}
	return 90 * text.Day
}
