package report

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/kseg/kseg/internal/doctor"
	"github.com/kseg/kseg/internal/finding"
	"github.com/kseg/kseg/internal/model"
	"github.com/kseg/kseg/internal/text"
	"github.com/kseg/kseg/segment/facts"
)

const (
	// causesExplained get their remedies, and causesListed a line, so that all fits one screen.
	causesExplained = 2
	causesListed    = 7
)

// Doctor writes a diagnosis: the state of the disk, then the causes by rank.
func (p *Printer) Doctor(r *doctor.Report) {
	p.Line("%s", DoctorHeadline(r))
	// A note that costs little space is not worth a line at three in the morning.
	causes := slices.DeleteFunc(slices.Clone(r.Causes), func(c doctor.Cause) bool {
		return !p.All && c.Severity == facts.Info && len(c.Plans) == 0 && c.Bytes <= r.LogBytes/10
	})
	shown := p.shown(len(causes), causesListed)
	brief := 0
	for i, cause := range causes[:shown] {
		if p.All || i < causesExplained && cause.Severity != facts.Info || i == 0 && worthActingOn(cause, r) {
			p.Blank()
			p.explainCause(i+1, cause)
			continue
		}
		if brief++; brief == 1 && !healthy(r) {
			p.Blank()
		}
		p.write(p.causeTitle(i+1, cause) + "  " + text.Safe(firstClause(cause.Message)) + "\n")
	}
	if !healthy(r) || p.All {
		p.Assumptions(r.Assumptions)
		p.Blank()
	}
	footer := "Not checked: " + strings.Join(r.NotChecked, ", ") + "."
	if healthy(r) && !p.All && len(r.Assumptions) > 0 {
		var codes []string
		for _, a := range r.Assumptions {
			codes = append(codes, a.Code)
		}
		footer += " Assumed: " + strings.Join(codes, ", ") + " (--all says how to settle that)."
	}
	if more := len(r.Causes) - shown + brief; more > 0 && healthy(r) {
		footer += " Add --all for " + text.Count(more, "note") + "."
	} else if more > 0 {
		footer += " Add --all for " + text.Count(more, "more finding") + " in full."
	}
	p.Line("%s", footer)
}

// worthActingOn reports whether a note, which may be deliberate, has a remedy for a third of the logs.
func worthActingOn(c doctor.Cause, r *doctor.Report) bool {
	return len(c.Plans) > 0 && c.Plans[0].FreesBytes > r.LogBytes/3
}

func healthy(r *doctor.Report) bool { return len(r.Causes) == 0 || r.Causes[0].Severity == facts.Info }

// DoctorHeadline returns a diagnosis in a sentence or two.
func DoctorHeadline(r *doctor.Report) string {
	if len(r.Disks) == 0 {
		return zooKeeperAlone(r.Usage.ZooKeeper)
	}
	holds := text.Bytes(r.LogBytes) + " in " + text.Count(r.Partitions, "partition")
	disk := slices.MaxFunc(r.Disks, func(a, b doctor.Disk) int { return cmp.Compare(fullness(a), fullness(b)) })
	if len(r.Disks) > 1 {
		holds += " on " + text.Count(len(r.Disks), "disk")
	}
	if outlook := describeOutlook(disk, r.Now); outlook != "" && len(r.Disks) > 1 {
		holds += "; the fullest, of broker " + optional(disk.BrokerID) + ", is " + outlook
	} else if outlook != "" {
		holds += ", " + outlook
	}
	if healthy(r) {
		return "No problems found: " + holds + "."
	}
	headline := holds + "." + describeState(disk)
	if r.ReclaimableBytes > 0 && !disk.Stuck() {
		headline += " Retention frees " + text.Bytes(r.ReclaimableBytes) + " by itself."
	}
	if plans := r.Causes[0].Plans; len(plans) > 0 && plans[0].FreesBytes > 0 && !plans[0].Estimated && len(r.Disks) == 1 && disk.UsedBytes != nil {
		after := *disk.UsedBytes - plans[0].FreesBytes
		if !disk.Stuck() {
			after -= r.ReclaimableBytes
		}
		headline += " Step 1 brings it to " + text.Percent(max(after, 0), *disk.CapacityBytes) + "."
	}
	return headline
}

func fullness(d doctor.Disk) float64 {
	if d.Offline {
		return 2 // it is what the headline must be about
	}
	if d.UsedBytes == nil || *d.CapacityBytes == 0 {
		return -1
	}
	return float64(*d.UsedBytes) / float64(*d.CapacityBytes)
}

func describeOutlook(d doctor.Disk, now int64) string {
	if d.UsedBytes == nil || len(d.Reaches) == 0 {
		return ""
	}
	used, capacity := *d.UsedBytes, *d.CapacityBytes
	outlook := text.Percent(used, capacity) + " full, " + text.Bytes(max(capacity-used, 0)) + " free"
	if full := d.Reaches[len(d.Reaches)-1].At; full > now {
		outlook += ", full " + inTime(full, now)
	} else if full == 0 && d.LevelBytes != nil {
		outlook += ", levelling off near " + text.Percent(max(used-d.Bytes, 0)+*d.LevelBytes, capacity)
	}
	return outlook
}

func describeState(d doctor.Disk) string {
	state := map[model.State]string{
		model.Running: " The broker is running.", model.Stopped: " The broker is stopped.",
		model.Crashed: " The broker is down, and did not stop cleanly.", model.NotStopped: " The broker was running or had crashed when this was copied.",
	}[d.State]
	switch {
	case d.Offline && d.State == model.Running:
		state = " The broker is running, but has taken " + d.Paths[0] + " offline."
	case d.Offline && d.State == model.Unseen:
		state = " The broker has taken " + d.Paths[0] + " offline, and may be running on its other disks."
	case d.Stuck():
		state += " It will not start until space is freed."
	}
	return state
}

// CausePlace returns the partition, topic or file that a cause is about, and how many more.
func CausePlace(c doctor.Cause) string {
	place := cmp.Or(c.Topic, c.Path)
	if c.Topic != "" && c.Partition != nil {
		place = fmt.Sprintf("%s-%d", c.Topic, *c.Partition)
	}
	if len(c.More) > 0 {
		place += fmt.Sprintf(" and %d more", len(c.More))
	}
	return strings.TrimSpace(place)
}

func (p *Printer) causeTitle(rank int, c doctor.Cause) string {
	return fmt.Sprintf("%d %s %8s  %s", rank, p.Severity(c.Severity), size(c.Bytes), text.Safe(strings.TrimSpace(CausePlace(c)+" ["+string(c.Code)+"]")))
}

// firstClause shortens a message to what fits on the line of its cause.
func firstClause(message string) string {
	const most = 70
	for _, end := range []string{"; ", ". ", ", since "} {
		message, _, _ = strings.Cut(message, end)
	}
	if runes := []rune(message); len(runes) > most {
		return string(runes[:most-3]) + "..."
	}
	return message
}

func (p *Printer) explainCause(rank int, c doctor.Cause) {
	p.write(p.causeTitle(rank, c) + "\n")
	p.Labelled("  Why    ", sentence(c.Message))
	if c.Path != "" && c.Topic != "" && len(c.Plans) == 0 {
		p.Line("  Where  %s", placeOf(c.Finding))
	}
	for i, plan := range c.Plans {
		switch {
		case i == 0:
			if plan.Room != nil {
				p.Labelled("  Needs  ", plan.Room.Explanation)
			}
			p.plan("  Do     ", plan)
		case c.Plans[0].Room != nil && plan.Room == nil:
			p.plan("  Later  ", plan)
		default:
			p.plan("  Or     ", plan)
		}
	}
	if len(c.Plans) == 0 {
		p.steps("  Do     ", finding.Steps(c.Finding))
	}
	if c.Avoid != "" {
		p.Labelled("  Avoid  ", c.Avoid)
	}
}

func (p *Printer) plan(label string, plan doctor.Plan) {
	if plan.NeedsFreeBytes > 0 {
		p.Labelled("  First  ", "Compaction writes before it frees: have "+text.Bytes(plan.NeedsFreeBytes)+" free.")
	}
	p.steps(label, plan.Steps)
	frees := text.Bytes(plan.FreesBytes)
	if plan.Estimated && plan.Offline {
		frees += ", if what is assumed holds"
	} else if plan.Estimated {
		frees = "At most " + frees
	}
	p.Labelled("  Frees  ", frees+". "+plan.Takes)
	p.Labelled("  Loses  ", plan.Loses)
	p.Labelled("  Check  ", plan.Check)
	if plan.Undo != "" {
		p.Commands("  Undo   ", plan.Undo)
	}
}
