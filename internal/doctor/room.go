package doctor

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/kseg/kseg/internal/analysis/forecast"
	"github.com/kseg/kseg/internal/finding"
	"github.com/kseg/kseg/internal/model"
	"github.com/kseg/kseg/internal/repair"
	"github.com/kseg/kseg/internal/text"
)

// Room is the free space that a disk needs for its broker to start and catch up.
type Room struct {
	// StartBytes is an allowance for the checkpoints, indexes and metadata that a start writes.
	StartBytes int64 `json:"startBytes"`
	// CatchUpBytes is what the replicas must fetch. EstimatedBytes is the part of it that no copy showed.
	CatchUpBytes   int64 `json:"catchUpBytes"`
	EstimatedBytes int64 `json:"estimatedBytes"`
	// MissingBytes is how much of all that is not free.
	MissingBytes int64 `json:"missingBytes"`
	// Explanation says the same in words.
	Explanation string `json:"explanation"`
}

// shortage is a disk on which a broker cannot start and catch up.
type shortage struct {
	model.Disk
	Room
	catchUp forecast.CatchUp
}

// Stuck reports whether the disk is full under a broker that is not known to run. Such a broker
// cannot start, so no remedy that needs it can work.
func (d Disk) Stuck() bool { return d.State != model.Running && d.full }

// findShortages returns the disks that are out of service, and lack the room to come back.
func (e *diagnosis) findShortages() (all []shortage) {
	for _, disk := range e.model.Disks() {
		if !disk.Measured() || disk.State == model.Running && !disk.Offline {
			continue
		}
		free := disk.Capacity - disk.UsedBytes
		if !disk.Full() && !disk.Offline && e.leaders().Backlog(disk).Measured <= free {
			continue
		}
		const ample = 256 << 20
		s := shortage{Disk: disk, catchUp: e.leaders().CatchUp(e.model, disk)}
		s.StartBytes = max(min(disk.Capacity/50, ample), 1)
		s.CatchUpBytes, s.EstimatedBytes = s.catchUp.Bytes(), s.catchUp.Estimated
		if disk.Full() {
			free = min(free, 0) // the last hundredth may be in blocks that a log cannot use
		}
		if s.MissingBytes = s.StartBytes + s.CatchUpBytes - free; s.MissingBytes > 0 {
			s.Explanation = s.explain()
			all = append(all, s)
		}
	}
	return all
}

func (s shortage) explain() string {
	words := fmt.Sprintf("You must free %s on %s. The broker needs about %s to start.",
		text.Bytes(s.MissingBytes), s.Name(), text.Bytes(s.StartBytes))
	if s.catchUp.Measured > 0 {
		words += " The replicas must then fetch " + text.Bytes(s.catchUp.Measured) + ", as measured on the other brokers' copies."
	}
	switch {
	case s.catchUp.Unseen > 0:
		words += fmt.Sprintf(" The replicas of %s must also catch up with leaders that kseg has not read. The %s "+
			"for that is only an estimate. To measure it, add the other brokers' directories or scan files.",
			text.Count(s.catchUp.Unseen, "partition"), text.Bytes(s.EstimatedBytes))
	case s.EstimatedBytes > 0:
		words += " Another " + text.Bytes(s.EstimatedBytes) + " is an estimate of what producers write in the meantime."
	}
	return words
}

// weight returns the room that a replica takes once it has caught up.
func (s shortage) weight(r *model.Replica) int64 { return r.BytesFrom(0) + s.catchUp.ByReplica[r] }

// spareOn is the room that a remedy which loses nothing leaves on a disk, if it can. A disk that only
// just holds its replicas fails again with the next writes.
func spareOn(disk model.Disk) int64 { return disk.Capacity / 100 * (100 - model.HighPercent) }

// goals returns what a remedy that loses nothing tries to free, the most first and the least that will
// do last. Where the catch-up is a guess, too much costs only time, so it begins with half the disk.
func (s shortage) goals() []int64 {
	goals := []int64{s.MissingBytes + spareOn(s.Disk), s.MissingBytes}
	if s.catchUp.Unseen > 0 && s.Capacity/2 > goals[0] {
		return append([]int64{s.Capacity / 2}, goals...)
	}
	return goals
}

// relieve puts the plans for a shortage before those of the first cause.
func (e *diagnosis) relieve(first *Cause, s shortage) {
	plans, warning, own := e.plans(s), s.warnAgainstRemoval(), strings.ReplaceAll(first.Remedy, "\n", " ")
	symptom := first.onlyLacksRoom()
	for i := range plans {
		switch {
		case symptom || own == "" || len(first.Plans) > 0:
		case first.holdsSpace():
			plans[i].Steps = append(plans[i].Steps, Step{Text: "After that, fix what filled the disk. " + own})
		default: // it may make the start fail, or do harm
			plans[i].Steps = slices.Insert(plans[i].Steps, 0, Step{Text: "Deal with this problem before you start the broker. " + own})
		}
	}
	first.Plans = append(plans, first.Plans...)
	if symptom {
		first.Avoid = cmp.Or(warning, first.Avoid)
	} else {
		first.Avoid = strings.TrimSpace(warning + " " + first.Avoid)
	}
}

// onlyLacksRoom reports whether making room is all that the cause asks for.
func (c *Cause) onlyLacksRoom() bool {
	return c.Code == finding.LogDirOffline || c.Code == finding.CatchUpCannotFit || c.Code == finding.DiskFilling ||
		c.Remedy == finding.FreeSpace
}

// plans returns the first remedy that makes enough room, by rising loss, and the next one in case
// that cannot be had.
func (e *diagnosis) plans(s shortage) []Plan {
	var plans []Plan
	due := repair.PlanPrune(e.model, repair.Request{Select: s.Holds})
	if due.Bytes < s.MissingBytes || due.GoesBeyond() {
		for _, lossless := range []func(shortage) (Plan, bool){e.movePlan, e.reassignPlan} {
			if plan, enough := lossless(s); enough {
				plans = append(plans, plan)
			}
		}
	}
	if len(plans) < 2 {
		plans = append(plans, e.prunePlan(s))
	}
	for i := range plans {
		plans[i].Room = &s.Room
	}
	return plans
}

// stopFirst returns the words that come before a change to the disk.
func (s shortage) stopFirst() string {
	switch {
	case s.Offline && s.State != model.Stopped && s.State != model.Crashed:
		return "Stop the broker, because it uses an offline directory again only after a restart."
	case s.Full():
		return "Keep the broker stopped, since it cannot start on a full disk."
	}
	return "Keep the broker stopped, or it fills the disk again."
}

// warnAgainstRemoval says why a copy must not be deleted by hand, if the disk holds replicated ones.
func (s shortage) warnAgainstRemoval() string {
	if !slices.ContainsFunc(s.Replicas, (*model.Replica).Replicated) {
		return ""
	}
	words := "Do not delete a partition's directory while it is assigned to this broker. It only fills again. " +
		"Worse, if the empty replica becomes leader, the others truncate to match it and every record is lost."
	electable := 0
	for _, r := range s.Replicas {
		if r.Role >= model.Eligible {
			electable++
		}
	}
	if electable > 0 {
		words += " This broker can still become leader of " + text.Count(electable, "partition") +
			" on this disk, as a member of the ISR or an eligible leader replica."
	}
	return words
}

// inSyncAgain is the check of every remedy for a shortage.
func (s shortage) inSyncAgain() string {
	if slices.ContainsFunc(s.Replicas, (*model.Replica).Replicated) {
		return "The broker starts, and kafka-topics --describe --under-replicated-partitions soon lists nothing."
	}
	return "df shows more free space, and the broker starts."
}

const thenStart = "Then start the broker, and run kseg doctor again."
