package doctor

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/kseg/kseg/internal/kafkacmd"
	"github.com/kseg/kseg/internal/model"
	"github.com/kseg/kseg/internal/text"
	"github.com/kseg/kseg/segment/facts"
)

// receiver is a running broker that can take replicas.
type receiver struct {
	id   int32
	rack string
	// room is that of its fullest disk, since Kafka chooses the log directory by count and not by size.
	room, spare int64
}

// unmeasured is the room of a broker whose disks were not seen.
const unmeasured = math.MaxInt64 / 2

// reassignment is the replicas that leave a full disk for other brokers.
type reassignment struct {
	placements []kafkacmd.Placement
	// frees is what their copies take now, and relieves what they would take after catching up.
	frees, relieves int64
	// unmeasured are the receivers whose room is not known.
	unmeasured []string
}

// reassignPlan hands partitions to other brokers, which fetch them from their leaders, and then removes
// the copies that are no longer assigned. It leaves the stopped broker's disk alone until then.
func (e *diagnosis) reassignPlan(s shortage) (Plan, bool) {
	tools := e.model.Tools(s.Broker)
	if s.Broker.ID == nil || !tools.HasReassign() {
		return Plan{}, false
	}
	x := e.reassign(s, s.goals()[0])
	if x.relieves < s.MissingBytes {
		if x = e.reassign(s, s.MissingBytes); x.relieves < s.MissingBytes {
			return Plan{}, false
		}
	}
	plan := Plan{FreesBytes: x.frees, Loses: losesNothing, Check: s.inSyncAgain(), Takes: "It takes seconds."}
	lead := s.stopFirst() + " "
	if len(x.placements) > 0 {
		if len(x.unmeasured) > 0 {
			lead += "Check that there is room on " + text.List(x.unmeasured, 3) + ", whose disks kseg has not read. "
		}
		plan.Steps = []Step{
			{
				Text: lead + "Reassign " +
					text.Count(len(x.placements), "replica") + " to other brokers:",
				Command: tools.Reassign(x.placements...),
			},
			{Text: "Wait until the new replicas are in sync:", Command: tools.AwaitReassignments()},
		}
		lead, plan.Takes = "", "It takes as long as the other brokers need to fetch that much."
	}
	const described = `"$topics"`
	plan.Steps = append(plan.Steps,
		Step{
			Text: lead + "On the stopped broker's machine, remove the replicas that the cluster now shows as " +
				"reassigned and in sync elsewhere. With --settings-unchanged you confirm that nobody is " +
				"reassigning them back:",
			Command: "topics=$(mktemp) && " + tools.DescribeTopics() + " > " + described + " && " +
				e.commandOn("prune", s.Broker, s.Dirs, "--reassigned --config", described, "--settings-unchanged --apply"),
		},
		Step{Text: thenStart + " Afterwards, kseg balance can plan how to even out the cluster's disks."})
	return plan, true
}

// reassign chooses few replicas that relieve the disk. For more than the disk lacks, it fills no
// other beyond its spare room.
func (e *diagnosis) reassign(s shortage, goal int64) (x reassignment) {
	receivers := e.receivers(s.Broker)
	if goal > s.MissingBytes {
		for _, to := range receivers {
			to.room -= to.spare
		}
	}
	var candidates []*model.Replica
	for _, r := range s.Replicas {
		switch {
		case r.ReassignedAway():
			x.frees, x.relieves = x.frees+r.BytesFrom(0), x.relieves+r.BytesFrom(0)
		case r.State == facts.Live && s.weight(r) > 0 && e.receiverOf(r, s.weight(r), receivers) != nil:
			candidates = append(candidates, r)
		}
	}
	if x.relieves >= s.MissingBytes {
		return x
	}
	slices.SortStableFunc(candidates, func(a, b *model.Replica) int { return cmp.Compare(s.weight(b), s.weight(a)) })
	for i, r := range candidates {
		smallerWillDo := i+1 < len(candidates) && x.relieves+s.weight(candidates[i+1]) >= goal
		to := e.receiverOf(r, s.weight(r), receivers)
		if x.relieves >= goal || smallerWillDo || to == nil {
			continue
		}
		// The new replica goes last, so that one which has the records is the preferred leader.
		replicas := slices.DeleteFunc(slices.Clone(r.Assignment.Replicas), func(id int32) bool { return id == *s.Broker.ID })
		placement := kafkacmd.Placement{Topic: r.Topic, Partition: r.Number, Replicas: append(replicas, to.id)}
		x.placements = append(x.placements, placement)
		x.frees, x.relieves, to.room = x.frees+r.BytesFrom(0), x.relieves+s.weight(r), to.room-s.weight(r)
		if name := fmt.Sprint("broker ", to.id); to.room > unmeasured/2 && !slices.Contains(x.unmeasured, name) {
			x.unmeasured = append(x.unmeasured, name)
		}
	}
	return x
}

// receivers returns the other brokers of b's cluster that are running, as far as can be told.
func (e *diagnosis) receivers(b *facts.Broker) []*receiver {
	var all []*receiver
	for _, r := range e.model.Serving(b) {
		if r.ID != *b.ID {
			all = append(all, &receiver{id: r.ID, rack: r.Rack, room: unmeasured})
		}
	}
	for _, disk := range e.model.Disks() {
		i := slices.IndexFunc(all, func(to *receiver) bool { return disk.Broker.ID != nil && to.id == *disk.Broker.ID })
		if i >= 0 && disk.Broker.ClusterID == b.ClusterID && disk.Measured() && !metadataDisk(disk) &&
			e.roomOn(disk) < all[i].room {
			all[i].room, all[i].spare = e.roomOn(disk), spareOn(disk)
		}
	}
	return all
}

// receiverOf returns the broker with the most room that can replace r without narrowing the spread
// over racks, or nil. All the other replicas must be running, and one of them in sync.
func (e *diagnosis) receiverOf(r *model.Replica, bytes int64, receivers []*receiver) (best *receiver) {
	a := r.Assignment
	if !r.Role.Assigned() || len(a.Adding)+len(a.Removing) > 0 {
		return nil
	}
	var racks []string
	inSync := false
	for _, other := range receivers {
		if slices.Contains(a.Replicas, other.id) {
			racks, inSync = append(racks, other.rack), inSync || slices.Contains(a.ISR, other.id)
		}
	}
	if !inSync || len(racks) < len(a.Replicas)-1 {
		return nil
	}
	own := e.model.Registration(r.Broker)
	needsOwnRack := own != nil && !slices.Contains(racks, own.Rack)
	for _, to := range receivers {
		fits := to.room >= bytes && !slices.Contains(a.Replicas, to.id) && (!needsOwnRack || !slices.Contains(racks, to.rack))
		if fits && (best == nil || preferred(to, best)) {
			best = to
		}
	}
	return best
}

// preferred ranks a broker that is seen to have room above one that may have it.
func preferred(a, b *receiver) bool {
	return cmp.Or(model.Prefer(a.room < unmeasured/2, b.room < unmeasured/2), cmp.Compare(a.room, b.room)) > 0
}

// balanceCommand returns the command that plans a reassignment, if a disk is filling while another in
// its cluster has room.
func (e *diagnosis) balanceCommand(filling model.Disk) string {
	roomy := func(d model.Disk) bool {
		return d.Broker.ClusterID == filling.Broker.ClusterID && d.Dirs[0] != filling.Dirs[0] &&
			d.Measured() && !d.Offline && d.UsedBytes < d.Capacity-2*spareOn(d) && e.model.TakesReplicas(d.Broker, d.Dirs[0])
	}
	if filling.State != model.Running || filling.Offline || filling.Partial || !slices.ContainsFunc(e.model.Disks(), roomy) {
		return ""
	}
	words := []string{"kseg", "balance"}
	for _, path := range e.model.Snapshot.Paths {
		words = append(words, text.Path(path))
	}
	if e.options.Capacity > 0 {
		words = append(words, fmt.Sprint("--capacity ", e.options.Capacity))
	}
	return strings.Join(words, " ")
}

// metadataDisk reports whether a disk holds nothing but a metadata.log.dir.
func metadataDisk(disk model.Disk) bool {
	return len(disk.Dirs) == 1 && model.MetadataOnly(disk.Dirs[0]) && disk.Dirs[0].LastWrite == 0
}
