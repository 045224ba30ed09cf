package report

import (
	"bytes"
	"fmt"
	"strconv"
	"strings"

	"github.com/kseg/kseg/internal/text"
)

// exposition is gauges in Prometheus's text format.
type exposition struct{ bytes.Buffer }

// sample is one series of a gauge. Its labels are already in the format's own syntax.
type sample struct {
	labels string
	value  float64
}

// gauge writes a family, unless it has no samples. No sample has a timestamp, which the textfile
// collector would refuse.
func (e *exposition) gauge(name, help string, samples ...sample) {
	if len(samples) == 0 {
		return
	}
	fmt.Fprintf(e, "# HELP %s %s\n# TYPE %[1]s gauge\n", name, help)
	for _, s := range samples {
		if s.labels != "" {
			s.labels = "{" + s.labels + "}"
		}
		fmt.Fprintf(e, "%s%s %s\n", name, s.labels, strconv.FormatFloat(s.value, 'f', -1, 64))
	}
}

// label returns a name and its value, which becomes one line of UTF-8.
func label(name, value string) string {
	escaped := strings.ReplaceAll(text.Safe(value), `\`, `\\`)
	return name + `="` + strings.ReplaceAll(escaped, `"`, `\"`) + `"`
}

func secondsOf(ms int64) float64 { return float64(ms) / float64(text.Second) }
