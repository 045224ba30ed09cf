package repair

import (
	"slices"

	"github.com/kseg/kseg/internal/config"
	"github.com/kseg/kseg/internal/format/statefile"
	"github.com/kseg/kseg/internal/model"
	"github.com/kseg/kseg/segment/facts"
	"github.com/kseg/kseg/segment/inspect"
	"github.com/kseg/kseg/segment/retention"
)

// planner chooses the segments. What it chooses stays the same while a prune is under way: for
// every partition, a second run arrives at the same first segment to keep.
type planner struct {
	Request
	candidates []*candidate
	// reach is how far Free goes into the segments that are not due.
	reach rank
	// pinned is set if reach was given, and not derived from Free.
	pinned bool
	goal   *inspect.Goal
	// relieves tells the directories in which Free counts.
	relieves func(*facts.Dir) bool
	// notes say where a cut by time falls short.
	notes []facts.Finding
}

// candidate is one partition directory on its way through the plan.
type candidate struct {
	*model.Replica
	index int // among the model's replicas
	// asked is retention under --set, and own is the broker's own.
	asked, own view
	// most is how many segments are closed, replicated and, if need be, uploaded.
	most int
	// before, if set, is the offset from which all stays. If it stands for a time, notAfter is the
	// newest timestamp that may go.
	before, notAfter *int64
	skip             *Skip
	// count is how many segments go, and confirmed how many were checked against their batches.
	count, confirmed int
	whole, listed    bool
	leftovers        []facts.Leftover
	// reassigned is set if describe output leaves this broker out of the partition's replicas.
	reassigned bool
	// onDisk is set if the files may be looked at, to leave hard links out of what is freed.
	onDisk bool
}

// view is the verdicts under one policy.
type view struct {
	policy retention.Policy
	retention.Result
}

func newPlanner(m *model.Model, request Request) *planner {
	p := &planner{Request: request, reach: noReach, relieves: m.Relieves()}
	own, backups := m.Baseline(), backupsOf(m)
	reassignments := reassignments{m, map[describedBroker]string{}}
	for i, r := range m.Replicas() {
		if r.IsMetadataLog() || request.Select != nil && !request.Select(r) {
			continue
		}
		c := &candidate{Replica: r, index: i, asked: view{r.Policy, r.Plan()}}
		c.own.policy = ownPolicy(r, own[i])
		c.own.Result = retention.Plan(r.Partition, c.own.policy, r.Now)
		c.most, c.skip = c.removable(), c.guard(request.Stray)
		if skip := backups[r.Dir]; skip != nil {
			c.skip = skip
		} else if request.Reassigned {
			if away, skip := reassignments.judge(r); away {
				c.reassigned, c.skip = true, skip
			}
		}
		if c.skip == nil || !c.skip.leavesAll() {
			c.whole = r.State == facts.Delete || r.State == facts.Stray || c.reassigned
			c.leftovers = slices.DeleteFunc(slices.Clone(r.Leftovers), func(l facts.Leftover) bool { return !brokerRemoves(l.Name) })
		}
		if request.BeforeOffset != nil {
			c.cutAt(*request.BeforeOffset)
		}
		p.candidates = append(p.candidates, c)
	}
	return p
}

// ownPolicy returns the policy that the broker goes by. If --set gives all three deciding settings,
// it states those that were not seen, and lowers only those that were.
func ownPolicy(asked, own *model.Replica) retention.Policy {
	policy := own.Policy
	for _, key := range []string{"cleanup.policy", "retention.ms", "retention.bytes"} {
		if asked.Settings.Get(key).Source != config.SourceSet {
			return policy
		}
	}
	unseen := func(key string) bool { s := own.Settings.Get(key); return s.Assumed && !s.Source.OfTopic() }
	if unseen("cleanup.policy") {
		policy.Delete, policy.Compact = asked.Policy.Delete, asked.Policy.Compact
	}
	if unseen("retention.ms") {
		policy.Ms = asked.Policy.Ms
	}
	if unseen("retention.bytes") {
		policy.Bytes = asked.Policy.Bytes
	}
	return policy
}

// brokerRemoves reports whether a leftover is a retired file or an index without its log.
func brokerRemoves(name string) bool {
	file := statefile.ParseFileName(name)
	return file.Canonical && file.Kind != statefile.RaftSnapshot && (file.Suffix == statefile.Deleted || file.Suffix == statefile.NoSuffix)
}

// choose sets every candidate's count.
func (p *planner) choose() {
	for _, c := range p.candidates {
		if c.count = 0; c.skip == nil && !c.whole {
			c.count = c.wanted()
		}
	}
	if p.Free > 0 {
		p.chooseOldest()
	}
}

// wanted returns how many segments go, apart from Free, unless the partition is skipped.
func (c *candidate) wanted() int {
	if c.before != nil {
		return min(c.below(*c.before), c.most)
	}
	return min(c.asked.Deleted, c.most)
}

// below returns how many closed segments lie wholly below an offset.
func (c *candidate) below(offset int64) (n int) {
	for n+1 < len(c.Segments) && c.End(n) <= offset {
		n++
	}
	return n
}

// bytes returns the length of all the logs that go.
func (c *candidate) bytes() int64 {
	if c.whole {
		return c.Bytes() + logBytes(c.Leftovers)
	}
	return c.oldestBytes(c.count) + logBytes(c.leftovers)
}

func (c *candidate) oldestBytes(n int) (total int64) {
	for i := range n {
		total += c.Segments[i].Bytes
	}
	return total
}

// logBytes leaves out indexes, whose length says little: they may be preallocated holes.
func logBytes(files []facts.Leftover) (total int64) {
	for _, file := range files {
		if statefile.ParseFileName(file.Name).Kind == statefile.Log {
			total += file.Bytes
		}
	}
	return total
}
