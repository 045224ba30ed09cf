package report

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/kseg/kseg/internal/analysis/traffic"
	"github.com/kseg/kseg/internal/text"
)

func TestWritesChartFollowsTheBytesAndDropsInAGap(t *testing.T) {
	at := func(hours, bytes int64) traffic.Point {
		return traffic.Point{Time: pageTime + hours*text.Hour, Counts: traffic.Counts{Bytes: bytes}}
	}
	chart := writesChartOf(traffic.Topic{
		Timeline: traffic.Timeline{IntervalMs: text.Hour, Points: []traffic.Point{at(0, 1<<20), at(1, 1<<20), at(3, 4<<20)}},
		Change:   &traffic.Change{At: pageTime + 3*text.Hour, Factor: 4},
	}, pageTime+4*text.Hour)
	assert.Equal(t, "M0 1V0.8000H0.2500V0.8000H0.5000V1H0.7500V0.2000H1.0000", chart.Line)
	assert.Equal(t, "4.0 MiB an hour", chart.Peak)
	assert.InDelta(t, 0.75, chart.Change, 1e-9)
}

func TestPageDrawsTheWritesOfTheDemo(t *testing.T) {
	var page strings.Builder
	require.NoError(t, HTML(&page, diagnosisOfDemo(t, 0)))
	assert.Contains(t, page.String(), "What was written to clickstream over time")
}
