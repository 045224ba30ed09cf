package doctor

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/kseg/kseg/internal/analysis/whatif"
	"github.com/kseg/kseg/internal/finding"
	"github.com/kseg/kseg/internal/model"
	"github.com/kseg/kseg/internal/repair"
	"github.com/kseg/kseg/internal/text"
	"github.com/kseg/kseg/segment/facts"
)

// pruning is a run of kseg prune: its own flags, and what it removes.
type pruning struct {
	*repair.Plan
	words []string
	loses string
}

// prunePlan returns the gentlest way to make room by removing files.
func (e *diagnosis) prunePlan(s shortage) Plan {
	plan := Plan{Offline: true, Takes: "It takes seconds.", Check: s.inSyncAgain()}
	first := Step{Text: s.stopFirst() + " On its machine, run this dry run. It lists the files to remove, and " +
		"prints the command that removes them:"}
	need := s.MissingBytes
	best := gentlest(e.model, s.Disk, need)
	if assumed := assumedOn(s.Disk); len(assumed) > 0 && (best.Bytes < need || best.GoesBeyond()) {
		if settled := gentlest(withoutAssumptions(e.model), s.Disk, need); settled.Bytes > 0 {
			best, plan.Estimated = settled, true
			first.Text = s.stopFirst() + " On its machine, run the dry run below, which prints the command that " +
				"makes room. It removes nothing that rests on an assumption, so add " + strings.Join(assumed,
				"; and ") + ":"
		}
	}
	first.Command = e.commandOn("prune", s.Broker, s.Dirs, append(best.selection(s.Disk), best.words...)...)
	plan.Steps, plan.FreesBytes, plan.Loses = []Step{first}, best.Bytes, best.loses
	if best.GoesBeyond() && slices.ContainsFunc(s.Replicas, (*model.Replica).Replicated) {
		plan.Loses += " Once this broker leads such a partition, the other replicas delete those records too. " +
			"To avoid that, add a broker: kseg balance --add-broker plans which replicas it takes over."
	}
	if best.Bytes < need {
		plan.Steps = append(plan.Steps, Step{
			Text: "That falls short of the " + text.Bytes(need) + " that is needed, so also grow the disk or move " +
				"other files off it.",
		})
	}
	then := thenStart
	if best.ThenBytes > 0 {
		then += " Once the broker runs, retention deletes " + text.Bytes(best.ThenBytes) + " more by itself."
	}
	plan.Steps = append(plan.Steps, Step{Text: then})
	return plan
}

// gentlest returns the first pruning that frees need, by rising loss, or else the one that frees most.
func gentlest(m *model.Model, disk model.Disk, need int64) pruning {
	here := disk.Holds
	due := pruning{repair.PlanPrune(m, repair.Request{Select: here}), nil, losesExpired}
	if due.GoesBeyond() {
		due.loses = "You lose the records that expire under your --set values, although the broker would keep them."
	}
	if due.Bytes >= need {
		return due
	}
	if cut := unblocking(m, here, need); cut.Plan != nil {
		return cut
	}
	strays := pruning{repair.PlanPrune(m, repair.Request{Select: here, Stray: true}), []string{"--stray"}, due.loses + " " + losesStrays}
	if strays.Bytes >= need {
		return strays
	}
	best, withStrays := due, strays.Bytes > due.Bytes
	if withStrays {
		best = strays
	}
	oldest := repair.PlanPrune(m, repair.Request{Select: here, Stray: withStrays, Free: need})
	if !oldest.Goal.Reached {
		if need = oldest.Goal.MostBytes; need <= best.Bytes {
			return best
		}
		oldest = repair.PlanPrune(m, repair.Request{Select: here, Stray: withStrays, Free: need})
	}
	loses := "You lose the oldest records, including " + text.Bytes(oldest.BeyondBytes) + " that have not expired. " +
		"To lose nothing, grow the disk, or add --move-to with a directory on another disk to keep the files there."
	if withStrays {
		loses += " " + losesStrays
	}
	return pruning{oldest, append(best.words, "--free", strconv.FormatInt(need, 10)), loses}
}

const (
	losesNothing = "No records are lost."
	losesExpired = "You lose only what the broker would delete itself."
	losesStrays  = "The stray directories are removed. Their partitions were deleted or moved to other brokers."
)

// unblocking returns a cut past a future timestamp that frees need, in the partition where most is
// blocked. Its Plan is nil if there is none.
func unblocking(m *model.Model, here func(*model.Replica) bool, need int64) pruning {
	var blocked *model.Replica
	var offset, most int64
	for _, r := range m.Replicas() {
		if !here(r) || !r.Managed() {
			continue
		}
		if plan := r.Plan(); plan.BlockedBytes > most {
			if cut, ok := whatif.Unblock(r, plan); ok {
				blocked, offset, most = r, cut, plan.BlockedBytes
			}
		}
	}
	if blocked == nil {
		return pruning{}
	}
	after, err := blocked.Cut(offset)
	if err != nil {
		return pruning{}
	}
	// The cut goes on into what has expired behind the blocker, as far as the start needs.
	var freed int64
	for i := range min(after.Plan().Deleted, len(blocked.Segments)-1) {
		if freed < need {
			freed, offset = freed+blocked.Segments[i].Bytes, max(offset, blocked.End(i))
		}
	}
	same := func(r *model.Replica) bool { return here(r) && r.Topic == blocked.Topic && r.Number == blocked.Number }
	plan := repair.PlanPrune(m, repair.Request{BeforeOffset: &offset, Select: same})
	if plan.Bytes < need {
		return pruning{}
	}
	words := []string{
		text.Flag("--topic", blocked.Topic), "--partition", strconv.Itoa(int(blocked.Number)),
		"--before", strconv.FormatInt(offset, 10),
	}
	return pruning{plan, words, losesMisdated}
}

// selection keeps prune to the topics of the plan, if others on the disk were not examined.
func (p pruning) selection(disk model.Disk) (words []string) {
	if !disk.Partial || slices.Contains(p.words, "--before") {
		return nil
	}
	for _, removal := range p.Partitions {
		words = append(words, text.Flag("--topic", removal.Topic))
	}
	slices.Sort(words)
	return slices.Compact(words)
}

// settledBy has the flag that settles each assumption.
var settledBy = map[string]string{
	model.BrokerSettings: "--config with the broker's server.properties",
	model.TopicOverrides: "--config with the output of kafka-configs --describe, or --set of cleanup.policy, " +
		"retention.ms and retention.bytes",
	model.SettingsInForce: "--config with the output of kafka-configs --describe --all, or --set of cleanup.policy, " +
		"retention.ms and retention.bytes",
	model.HighWatermark: "--high-watermark end, if all records were replicated",
	model.KafkaVersion:  "--kafka-version with the broker's release",
	model.ModTime:       "--trust-mtime, if the files still have their original modification times",
}

// assumedOn returns what settles the assumptions about a disk's partitions.
func assumedOn(disk model.Disk) (flags []string) {
	for _, code := range model.Assumptions {
		assumes := func(r *model.Replica) bool {
			return len(r.Segments) > 1 && slices.Contains(r.Assumes, code)
		}
		if slices.ContainsFunc(disk.Replicas, assumes) {
			flags = append(flags, settledBy[code])
		}
	}
	return flags
}

// withoutAssumptions returns a model for which all that was assumed has turned out true.
func withoutAssumptions(m *model.Model) *model.Model {
	settled := m.At(m.Now) // with replicas of its own
	for _, r := range settled.Replicas() {
		r.Assumes = nil
	}
	return settled
}

// removable returns what kseg prune --stray removes of each topic that has directories to remove.
func (e *diagnosis) removable() map[string][]repair.Removal {
	byTopic := map[string][]repair.Removal{}
	for _, r := range e.model.Replicas() {
		if r.State == facts.Stray || r.State == facts.Delete {
			byTopic[r.Topic] = []repair.Removal{}
		}
	}
	selected := func(r *model.Replica) bool { return byTopic[r.Topic] != nil }
	for _, removal := range repair.PlanPrune(e.model, repair.Request{Stray: true, Select: selected}).Partitions {
		byTopic[removal.Topic] = append(byTopic[removal.Topic], removal)
	}
	return byTopic
}

// adviseRemoval gives a prune for each broker that has a topic's stray or half-deleted directories.
func (e *diagnosis) adviseRemoval(c *Cause) {
	stray := c.Code == finding.Stray
	plan := Plan{
		Loses: losesExpired,
		Takes: "It takes seconds. Then start the broker again.", Check: "df shows more free space.", Offline: true,
	}
	words := []string{text.Flag("--topic", c.Topic)}
	if stray {
		words, plan.Loses = append(words, "--stray"), losesStrays
	}
	var brokers []*facts.Broker
	for _, r := range e.replicasOf(c) {
		if r.Disowned == "" && (!stray || r.Unwanted != "") && !slices.Contains(brokers, r.Broker) {
			brokers = append(brokers, r.Broker)
			stop := "Stop the broker."
			if len(e.model.Snapshot.Brokers) > 1 && r.Broker.ID != nil {
				stop = fmt.Sprintf("Stop broker %d.", *r.Broker.ID)
			}
			plan.Steps = append(plan.Steps, Step{
				Text: stop + " On its machine, run this dry run, which prints the command that removes the " +
					"directories:",
				Command: e.command("prune", r, words...),
			})
		}
	}
	var expired int64
	for _, removal := range e.removals()[c.Topic] {
		if r := e.model.Replicas()[e.byPath[removal.Path]]; slices.Contains(brokers, r.Broker) && (stray || r.State != facts.Stray) {
			if plan.FreesBytes += removal.Bytes; !removal.Directory {
				expired += removal.Bytes
			}
		}
	}
	if expired > 0 {
		plan.Loses += " The command also removes " + text.Bytes(expired) + " of the live topic, which retention " +
			"would delete anyway."
	}
	if len(plan.Steps) > 0 {
		c.Plans = []Plan{plan}
		c.Avoid = "Do not remove them while the broker runs. It keeps the files open, so no space comes back."
	} else if c.Severity != facts.Info && slices.ContainsFunc(e.replicasOf(c), func(r *model.Replica) bool { return r.Unwanted != "" }) {
		c.Remedy += " Otherwise restart the broker. kseg doctor then prints the command that removes the stray " +
			"directories."
	}
}
