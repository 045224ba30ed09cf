package report

import (
	"fmt"
	"strings"

	"github.com/kseg/kseg/internal/analysis/traffic"
	"github.com/kseg/kseg/internal/doctor"
	"github.com/kseg/kseg/internal/text"
)

// peakHeight is the share of a chart's height that its peak takes. The label stands above it.
const peakHeight = 0.8

// writesChart draws what was written to a topic over time, in a square of side 1.
type writesChart struct {
	Topic, Peak, From, To, Caption string
	// Line is an SVG path that starts at the lower left corner.
	Line string
	// Change is where the rate changed, or 0.
	Change float64
}

func writesChartsOf(r *doctor.Report) (charts []writesChart) {
	for _, g := range r.Traffic {
		if len(g.Timeline.Points) > 1 && len(charts) < trafficChartsOnPage {
			charts = append(charts, writesChartOf(g.Topic, r.Now))
		}
	}
	return charts
}

const trafficChartsOnPage = 4

func writesChartOf(t traffic.Topic, now int64) writesChart {
	points, interval := t.Timeline.Points, t.Timeline.IntervalMs
	from, to := points[0].Time, points[len(points)-1].Time+interval
	across := func(ms int64) float64 { return float64(ms-from) / float64(to-from) }
	peak := int64(1)
	for _, p := range points {
		peak = max(peak, p.Bytes)
	}
	var line strings.Builder
	line.WriteString("M0 1")
	for i, p := range points {
		if i > 0 && p.Time > points[i-1].Time+interval {
			fmt.Fprintf(&line, "V1H%.4f", across(p.Time))
		}
		fmt.Fprintf(&line, "V%.4fH%.4f", 1-peakHeight*float64(p.Bytes)/float64(peak), across(p.Time+interval))
	}
	c := writesChart{
		Topic: t.Topic, Line: line.String(), From: text.Time(from), To: text.Time(to),
		Peak: text.Bytes(int64(float64(peak)*float64(text.Hour)/float64(interval))) + " an hour",
	}
	if t.Change != nil {
		c.Change, c.Caption = across(t.Change.At), t.Change.Clause("The topic", now)+"."
	}
	return c
}
