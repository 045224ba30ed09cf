package doctor

import (
	"cmp"
	"slices"
	"strings"

	"github.com/kseg/kseg/internal/audit"
	"github.com/kseg/kseg/internal/capacity"
	"github.com/kseg/kseg/internal/text"
	"github.com/kseg/kseg/segment/facts"
)

// fold makes one cause of the findings that share a code, a severity and a topic.
func fold(findings []facts.Finding) []Cause {
	type kind struct {
		code     facts.Code
		severity facts.Severity
		topic    string
	}
	var causes []Cause
	at := map[kind]int{}
	for _, f := range facts.SortFindings(findings) {
		k := kind{f.Code, f.Severity, f.Topic}
		if i, seen := at[k]; seen {
			causes[i].More, causes[i].Bytes = append(causes[i].More, f), causes[i].Bytes+f.Bytes
		} else {
			at[k], causes = len(causes), append(causes, Cause{Finding: f})
		}
	}
	return causes
}

// all returns the findings that the cause stands for.
func (c *Cause) all() []facts.Finding { return append([]facts.Finding{c.Finding}, c.More...) }

// spaceCodes are the causes that are harmless on a roomy disk, and to blame on a full one.
var spaceCodes = []facts.Code{
	codeTopicOverride, codeSlowRoll, codeNoLimit, codeOverdue, codeHeldByWatermark, codeUploadPending, codeMetadataLarge,
	codeNotListed, codeMarkedForDeletion, codeForeignBytes, codeUnaccounted, capacity.CodeLimitCannotFit,
	audit.CodeStray, audit.CodePendingDelete, audit.CodeLeftovers, audit.CodeFutureTimestamp,
}

// leastShare is the part of the logs, one in so many, from which a cause explains a full disk.
const leastShare = 5

// rank orders the causes. A disk that fills is a symptom, so what explains it ranks as high, and
// comes before it by its bytes.
func (e *exam) rank() {
	pressure := e.pressure()
	for i := range e.Causes {
		c := &e.Causes[i]
		if slices.Contains(spaceCodes, c.Code) && c.Bytes > 0 && c.Bytes >= e.LogBytes/leastShare && pressure.AtLeast(c.Severity) {
			c.Severity = pressure
		}
	}
	e.Causes = slices.DeleteFunc(e.Causes, func(c Cause) bool { return c.Code == codeNoLimit && c.Severity == facts.Info })
	slices.SortStableFunc(e.Causes, func(a, b Cause) int {
		return cmp.Or(facts.CompareFindings(a.Finding, b.Finding), cmp.Compare(a.Topic, b.Topic))
	})
	if len(e.Causes) == 0 {
		e.Causes = []Cause{}
	} else if plan, needed := e.offlinePlan(); needed {
		e.Causes[0].Plans = slices.Insert(e.Causes[0].Plans, 0, plan)
	}
	for i := range e.Causes {
		if c := &e.Causes[i]; len(c.Plans) > 0 {
			c.Remedy = c.Plans[0].script()
		}
	}
}

// pressure returns how urgently the fullest disk needs space.
func (e *exam) pressure() facts.Severity {
	pressure := facts.Info
	for _, f := range e.Forecast.Findings {
		if f.Code == capacity.CodeDiskFilling && f.Severity.AtLeast(pressure) {
			pressure = f.Severity
		}
	}
	return pressure
}

// script returns the steps as a shell script, in which the instructions are comments.
func (p Plan) script() string {
	var lines []string
	for _, step := range p.Steps {
		if step.Text != "" {
			lines = append(lines, "# "+text.Safe(step.Text))
		}
		if step.Command != "" {
			lines = append(lines, step.Command)
		}
	}
	return strings.Join(lines, "\n")
}
