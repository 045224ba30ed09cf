package doctor

import (
	"cmp"
	"slices"

	"github.com/kseg/kseg/internal/finding"
	"github.com/kseg/kseg/internal/model"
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
	finding.TopicOverride, finding.SlowRoll, finding.NoLimit, finding.RetentionOverdue, finding.HeldByHighWatermark,
	finding.UploadPending, finding.MetadataLogLarge, finding.TopicNotListed, finding.TopicMarkedForDeletion,
	finding.ForeignBytes, finding.SpaceUnaccounted, finding.LimitCannotFit, finding.NotAssigned,
	finding.ZooKeeperOldFiles, finding.Stray, finding.PendingDelete, finding.Leftovers, finding.FutureTimestamp,
	finding.CleanerOff, finding.CleanerPending, finding.OpenTransaction, finding.GroupFillsOffsets,
}

// A cause explains a full disk from one part in leastShare of the logs. The largest does so from
// one part in leastLeadingShare.
const (
	leastShare        = 5
	leastLeadingShare = 20
)

func (c *Cause) holdsSpace() bool { return slices.Contains(spaceCodes, c.Code) }

// rank orders the causes, and puts what needs no broker first if the broker cannot start.
func (e *diagnosis) rank() {
	e.blame()
	e.Causes = slices.DeleteFunc(e.Causes, func(c Cause) bool { return c.Code == finding.NoLimit && c.Severity == facts.Info })
	slices.SortStableFunc(e.Causes, compareCauses)
	if len(e.Causes) == 0 {
		e.Causes = []Cause{}
	} else if len(e.shortages) > 0 {
		e.relieve(&e.Causes[0], e.shortages[0])
	}
	for i := range e.Causes {
		if c := &e.Causes[i]; len(c.Plans) > 0 {
			c.Finding = c.Plans[0].asRemedyOf(c.Finding)
		} else if len(e.shortages) > 0 && c.Remedy == finding.FreeSpace {
			c.Remedy = "Make room before you start the broker. Follow the first finding's remedy, then run kseg " +
				"doctor again to see what is still needed."
		}
	}
}

// blame raises what explains a filling disk to the severity of that. The filling is a symptom and
// has no bytes, so its causes then come before it.
func (e *diagnosis) blame() {
	var largest int64
	for i := range e.Causes {
		if c := &e.Causes[i]; c.holdsSpace() {
			largest = max(largest, c.Bytes)
		}
	}
	least := max(min(largest, e.heldBytes/leastShare), e.heldBytes/leastLeadingShare, 1)
	pressure := e.pressure()
	for i := range e.Causes {
		if c := &e.Causes[i]; c.holdsSpace() && c.Bytes >= least && pressure.AtLeast(c.Severity) {
			c.Severity = pressure
		}
	}
}

// compareCauses goes by severity and bytes, with an offline directory first. Among equals, what may
// come to hold space is first.
func compareCauses(a, b Cause) int {
	if a.Severity == b.Severity && (a.Code == finding.LogDirOffline) != (b.Code == finding.LogDirOffline) {
		return model.Prefer(b.Code == finding.LogDirOffline, a.Code == finding.LogDirOffline)
	}
	if a.Severity == b.Severity && a.Bytes == b.Bytes && a.holdsSpace() != b.holdsSpace() {
		if a.holdsSpace() {
			return -1
		}
		return 1
	}
	return cmp.Or(facts.CompareFindings(a.Finding, b.Finding), cmp.Compare(a.Topic, b.Topic))
}

// pressure returns how urgently the fullest disk needs space.
func (e *diagnosis) pressure() facts.Severity {
	pressure := facts.Info
	for _, f := range e.Forecast.Findings {
		if f.Code == finding.DiskFilling && f.Severity.AtLeast(pressure) {
			pressure = f.Severity
		}
	}
	return pressure
}

// asRemedyOf returns f with the steps as its remedy: a shell script, in which the instructions are comments.
func (p Plan) asRemedyOf(f facts.Finding) facts.Finding {
	f = finding.Advise(f, "")
	if p.Room != nil {
		f = finding.Advise(f, "# "+text.Safe(p.Room.Explanation))
	}
	for _, step := range p.Steps {
		if step.Text != "" {
			step.Text = "# " + text.Safe(step.Text)
		}
		f = finding.AdviseMore(f, step.Text, step.Command)
	}
	return f
}
