package doctor

import (
	"context"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/kseg/kseg/internal/analysis/compaction"
	"github.com/kseg/kseg/internal/analysis/groups"
	"github.com/kseg/kseg/internal/config"
	"github.com/kseg/kseg/internal/finding"
	"github.com/kseg/kseg/internal/model"
	"github.com/kseg/kseg/internal/text"
	"github.com/kseg/kseg/internal/timestamp"
	"github.com/kseg/kseg/segment/facts"
)

// cleaned is a partition as the cleaner sees it, with what cleaning it would free.
type cleaned struct {
	*compaction.Entry
	frees, needs int64
	exact        bool
}

// cleaningCauses returns what keeps compacted topics from shrinking, and the hanging transactions.
// The other findings tell which partitions a group is filling.
func (e *diagnosis) cleaningCauses(ctx context.Context, others []facts.Finding) ([]Cause, error) {
	busy := map[string]bool{}
	for _, f := range others {
		if f.Code == finding.GroupFillsOffsets {
			busy[f.Path] = true
		}
	}
	reading := compaction.ReadSuspects
	if e.options.Deep {
		reading = compaction.ReadTails
	}
	entries, err := compaction.Survey(ctx, e.model, reading, e.read)
	if err != nil {
		return nil, err
	}
	simulator := compaction.NewSimulator(compaction.SimulatorOptions{Segment: e.read})
	byPath := map[string]cleaned{}
	var findings []facts.Finding
	for i := range entries {
		c := cleaned{Entry: &entries[i]}
		if c.Settings.Policy.Compact && c.Replica.Managed() {
			c.frees, c.needs = c.DirtyBytes+c.HeldBytes, c.Headroom()
		}
		if e.options.Deep && !e.model.Snapshot.Saved && c.frees > 0 {
			findings = append(findings, c.simulate(ctx, simulator)...)
		}
		byPath[c.Replica.Path] = c
		findings = append(findings, c.findings(busy[c.Replica.Path])...)
	}
	causes := fold(findings)
	for i := range causes {
		e.adviseCleaning(&causes[i], byPath)
	}
	return causes, context.Cause(ctx)
}

// findings returns the survey's findings as a diagnosis weighs them.
func (c *cleaned) findings(busy bool) []facts.Finding {
	findings := c.Findings()
	for i := range findings {
		f := &findings[i]
		maybeOff := f.Code == finding.CleanerPending && c.Settings.EnableAssumed && c.Replica.CleanerOffset.State != facts.Present
		if maybeOff {
			f.Remedy = "Add --config with the broker's server.properties. If that has log.cleaner.enable=false, " +
				"set that to true and restart the broker."
		}
		switch {
		case busy && (maybeOff || f.Code == finding.CleanerOff):
			f.Bytes = c.Replica.Bytes() // the group's pace matters only because nothing is compacted
		case f.Code == finding.CleanerOff && f.Bytes == 0:
			f.Severity, f.Bytes = facts.Info, c.Replica.Bytes() // with one segment, a cleaner would have nothing to do yet
		}
	}
	return slices.Concat(findings, c.lingering(), c.unbounded())
}

// lingering notes the oldest transaction if it is not known to hang, yet has stayed open while a
// compacted log rolled twice.
func (c *cleaned) lingering() []facts.Finding {
	r := c.Replica
	if len(c.Transactions) == 0 || len(r.Segments) < 3 || !c.Settings.Policy.Compact || !r.Managed() {
		return nil
	}
	t := c.Transactions[0]
	if t.Hanging || t.FirstOffset >= r.Segments[len(r.Segments)-2].BaseOffset {
		return nil
	}
	f := facts.Finding{
		Code: finding.OpenTransaction, Severity: facts.Info, Bytes: t.PinnedBytes,
		Message: fmt.Sprintf("producer %d has a transaction open since offset %d, which keeps %s from being "+
			"compacted. The transaction coordinator may still end it",
			t.ProducerID, t.FirstOffset, text.Bytes(t.PinnedBytes)),
	}
	if r.Tools.HasTransactions() {
		f = finding.Advise(f, "If it is still open after transaction.max.timeout.ms, it is hanging. This command "+
			"then lists it:",
			r.Tools.FindHanging(r.Broker.ID, r.Topic))
	}
	return []facts.Finding{f.In(r.Partition)}
}

// unbounded notes records that have waited a week for a cleaning which no setting forces. Values
// that were overwritten or deleted since then can still be read.
func (c *cleaned) unbounded() []facts.Finding {
	const week = 7 * text.Day
	r := c.Replica
	if !c.Settings.Policy.Compact || c.Settings.Policy.CleanerOff || c.Eligible || !r.Managed() || config.IsInternal(r.Topic) ||
		len(c.Transactions) > 0 || c.Settings.MaxLagMs < math.MaxInt64 {
		return nil
	}
	i := slices.IndexFunc(r.Segments, func(s facts.Segment) bool { return s.BaseOffset >= c.FirstDirty && s.Bytes > 0 })
	if i < 0 {
		return nil
	}
	written := model.RecordTime(&r.Segments[i])
	if scan := r.Segments[i].Scan; scan != nil && scan.First != nil {
		written = scan.First.MaxTimestamp
	}
	if timestamp.Of(written, 0, r.Now) != timestamp.Plausible || r.Now-written < week {
		return nil
	}
	return []facts.Finding{facts.Finding{
		Code: finding.CompactionUnbounded, Severity: facts.Info,
		Message: fmt.Sprintf("records from offset %d have waited %s for compaction. Values that were overwritten "+
			"or deleted since then can still be read, and no setting limits that wait",
			r.Segments[i].BaseOffset, text.Duration(r.Now-written)),
		Remedy: "If they must be erased by a deadline, set max.compaction.lag.ms below it. " +
			"kseg compaction says which condition is not met.",
	}.In(r.Partition)}
}

func (c *cleaned) simulate(ctx context.Context, simulator *compaction.Simulator) []facts.Finding {
	s, err := simulator.Simulate(ctx, c.Entry)
	if err == nil {
		after := &s.Final
		if s.AfterAbort != nil {
			after = s.AfterAbort
		}
		c.frees, c.exact = max(0, s.BytesBefore-after.Bytes), !after.Estimated
	}
	return c.SimulationFindings(s, err)
}

func (e *diagnosis) adviseCleaning(cause *Cause, byPath map[string]cleaned) {
	var members []cleaned
	plan := Plan{
		Takes: "That takes one pass of the log cleaner, which reads the uncompacted part of the log twice.",
		Check: "Run kseg compaction. The dirty (uncompacted) bytes should fall.",
	}
	for _, f := range cause.all() {
		if c, ok := byPath[f.Path]; ok && (len(members) == 0 || members[len(members)-1].Entry != c.Entry) {
			members = append(members, c)
			plan.FreesBytes, plan.NeedsFreeBytes = plan.FreesBytes+c.frees, max(plan.NeedsFreeBytes, c.needs)
			plan.Estimated = plan.Estimated || !c.exact && c.frees > 0
		}
	}
	if len(members) == 0 {
		return
	}
	first := members[0]
	switch cause.Code {
	case finding.CleanerOff, finding.CleanerDead:
		if usage := groups.UsageOf(first.Replica.Broker, first.Replica.Partition); usage != nil && len(usage.Groups) > 0 {
			cause.Message += "; " + usage.String()
		}
		plan.Steps, plan.Loses = e.restartSteps(cause.Code, first), "You lose only records that a newer one with "+
			"the same key has replaced. Committed offsets stay."
		cause.Avoid = "Do not set cleanup.policy=delete. It frees the space and looks fine, but after the next " +
			"restart the stored state or the groups' offsets are gone. Adding cleaner threads or setting " +
			"cleanup.policy=compact,delete frees nothing."
	case finding.OpenTransaction:
		if plan.Steps = abortSteps(members); len(plan.Steps) == 0 || cause.Severity == facts.Info {
			return
		}
		plan.Loses = "You lose the transaction's own records, which no read_committed consumer has read."
		plan.Check = "The abort prints nothing. " +
			"Afterwards kafka-transactions find-hanging lists nothing, and kseg compaction shows no open transaction."
		if plan.FreesBytes == 0 {
			plan.Takes = "The abort takes seconds."
		}
		cause.Avoid = "Do not abort on a nearly full disk, because the compaction that follows can fill it. " +
			"Neither forceTerminateTransaction nor a lower min.cleanable.dirty.ratio helps here."
	default:
		return
	}
	cause.Plans = []Plan{plan}
}

func (e *diagnosis) restartSteps(code facts.Code, c cleaned) []Step {
	enable := c.Replica.Settings.Get("log.cleaner.enable")
	switch {
	case code == finding.CleanerDead:
		return []Step{{Text: "Read the broker's log-cleaner.log for the cause. Then restart the broker, which " +
			"starts the cleaner threads again and retries the partitions that were marked uncleanable."}}
	case !c.Settings.Policy.CleanerOff:
		return []Step{{Text: "Set log.cleaner.threads to 1 or more in server.properties, and restart the broker."}}
	case e.isProperties(enable.Path):
		return []Step{
			{
				Text: "Turn the log cleaner on. kafka-configs cannot do that, so add the setting to the end of " +
					"the broker's file, where it overrides any earlier line:",
				Command: `printf '\nlog.cleaner.enable=true\n' >> ` + text.Path(enable.Path),
			},
			{Text: "Then restart the broker."},
		}
	}
	return []Step{{Text: "Set log.cleaner.enable=true in server.properties, or in whatever generates that file, " +
		"and restart the broker. kafka-configs cannot change this setting."}}
}

// isProperties reports whether a settings file that was given is in the form of server.properties.
func (e *diagnosis) isProperties(path string) bool {
	for _, file := range e.model.Snapshot.Configs {
		if file.Path == path && len(file.Sections) > 0 && !strings.HasPrefix(path, "/dev/") {
			return file.Sections[0].Form == facts.FormProperties
		}
	}
	return false
}

func abortSteps(members []cleaned) []Step {
	var steps []Step
	for _, c := range members {
		for _, t := range c.Transactions {
			step := Step{Command: c.AbortCommand(t)}
			if t.Hanging && step.Command != "" && !slices.Contains(steps, step) {
				steps = append(steps, step)
			}
		}
	}
	if len(steps) > 0 {
		steps[0].Text = "With the broker running, abort the hanging transaction:"
	}
	return steps
}
