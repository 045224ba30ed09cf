package repair

import (
	"cmp"
	"math"
	"slices"

	"github.com/kseg/kseg/internal/model"
	"github.com/kseg/kseg/internal/partition"
	"github.com/kseg/kseg/segment/facts"
	"github.com/kseg/kseg/segment/inspect"
)

// MoveRequest says which of a broker's partitions go to another of its log directories.
type MoveRequest struct {
	// From are the partitions that may go, and To the directory that takes them.
	From []*model.Replica
	To   *facts.Dir
	// Free, unless zero, chooses among them few bytes that come to at least so many.
	Free int64
	// Room is how many bytes Free may put into To. [RoomIn] gives the usual figure.
	Room int64
}

// MovePlan is what a move takes to the other directory. Its sizes are lengths of .log files.
type MovePlan struct {
	// Bytes is what the move frees.
	Bytes int64 `json:"bytes"`
	// Goal is nil unless an amount was asked for. If it is out of reach, nothing is chosen.
	Goal *inspect.Goal `json:"goal,omitempty"`
	// Partitions are ordered by bytes.
	Partitions []Move `json:"partitions"`
	Skipped    []Skip `json:"skipped"`
}

// Move is one partition that goes.
type Move struct {
	inspect.Identity
	// Bytes leaves out HardLinkedBytes, the logs that another name keeps on the disk.
	Bytes           int64 `json:"bytes"`
	HardLinkedBytes int64 `json:"hardLinkedBytes,omitempty"`
	// Unclean is set if the log was not closed, so that the broker must recover it.
	Unclean bool `json:"unclean"`

	from *model.Replica
	// takes is an estimate of the room that the copy needs.
	takes int64
}

// RoomIn returns how many bytes a move may put into a log directory. It leaves a twentieth of the
// disk free, or 1 GiB if that is less, for the broker's start.
func RoomIn(dir *facts.Dir) int64 {
	if dir.FileSystem == nil || dir.FileSystem.TotalBytes == 0 {
		return math.MaxInt64 / 2
	}
	return max(0, dir.FileSystem.AvailableBytes-reserveOf(dir))
}

func reserveOf(dir *facts.Dir) int64 {
	if dir.FileSystem == nil {
		return 0
	}
	return min(dir.FileSystem.TotalBytes/20, 1<<30)
}

// PlanMove plans from the facts alone, and touches no file. [Session.Move] then looks at the files.
func PlanMove(request MoveRequest) *MovePlan {
	return planMove(request, func(*Move) *Skip { return nil })
}

func planMove(request MoveRequest, examine func(*Move) *Skip) *MovePlan {
	plan := &MovePlan{Partitions: []Move{}, Skipped: []Skip{}}
	futures := map[*facts.Broker]map[string]bool{}
	for _, r := range request.From {
		if r.Dir == request.To || r.State == facts.Delete || r.State == facts.Future {
			continue
		}
		if futures[r.Broker] == nil {
			futures[r.Broker] = futuresOf(r.Broker)
		}
		move, skip := moveOf(r), guardMove(r, futures[r.Broker])
		if skip == nil {
			skip = examine(&move)
		}
		if skip != nil {
			skip.Identity, skip.Bytes = identityOf(r), r.Bytes()
			plan.Skipped = append(plan.Skipped, *skip)
		} else {
			plan.Partitions = append(plan.Partitions, move)
		}
	}
	slices.SortStableFunc(plan.Partitions, func(a, b Move) int { return cmp.Compare(b.Bytes, a.Bytes) })
	if request.Free > 0 {
		plan.Partitions, plan.Goal = chooseMoves(plan.Partitions, request.Free, request.Room)
	}
	for _, move := range plan.Partitions {
		plan.Bytes += move.Bytes
	}
	return plan
}

func futuresOf(b *facts.Broker) map[string]bool {
	names := map[string]bool{}
	for _, p := range b.Partitions() {
		if p.State == facts.Future {
			names[p.Name()] = true
		}
	}
	return names
}

func guardMove(r *model.Replica, futures map[string]bool) *Skip {
	switch {
	case r.IsMetadataLog():
		return skipFor(skipInternal, "the metadata log must stay where metadata.log.dir says")
	case r.Number < 0 || r.State == facts.Live && dirName(r.Partition) != r.Name():
		return skipFor(skipUnnamed, "the directory is not named like a partition")
	case r.Linked:
		return skipFor(skipLinked, "%v", errLinked)
	case r.State == facts.Stray && r.Disowned == "":
		return skipFor(skipStray, "it is a stray directory, which no broker serves. kseg prune --stray removes it")
	case r.Incomplete:
		return skipFor(skipUnreadable, "not all of its files could be examined")
	case futures[r.Name()]:
		return skipFor(skipFuture, "the broker has itself begun to move it between log directories")
	}
	return nil
}

func moveOf(r *model.Replica) Move {
	move := Move{Identity: identityOf(r), Unclean: unclean(r.Partition), from: r}
	for _, s := range r.Segments {
		s.Bytes = partition.Written(s)
		move.takes += s.Bytes + s.Bytes/100 + 4*block
		move.Bytes += s.Bytes
	}
	for _, leftover := range r.Leftovers {
		move.takes += inBlocks(leftover.Bytes)
	}
	move.takes += 4 * block
	return move
}

// unclean reports whether a log must be recovered. A start that fails can leave a clean marker
// beside a log that it opened and never closed, whose time index is then still padded.
func unclean(p *facts.Partition) bool { return !p.Marker.Clean() || padded(p) }

func padded(p *facts.Partition) bool {
	n := len(p.Segments)
	return n > 0 && p.Segments[n-1].TimeIndex == facts.Present && p.Segments[n-1].IndexTimestamp == 0
}

// chooseMoves picks from moves, which are ordered by falling size. It takes the largest that fit
// and fall short of the goal, and stops where one more reaches the goal with the fewest bytes.
func chooseMoves(moves []Move, free, room int64) ([]Move, *inspect.Goal) {
	goal := &inspect.Goal{Bytes: free}
	left := room
	for _, move := range moves {
		if move.takes <= left {
			left, goal.MostBytes = left-move.takes, goal.MostBytes+move.Bytes
		}
	}
	var taken []Move
	var freed, least int64
	var prefix, last int
	for i, move := range moves {
		switch {
		case move.takes > room || move.Bytes == 0:
		case freed+move.Bytes < free:
			taken, freed, room = append(taken, move), freed+move.Bytes, room-move.takes
		case !goal.Reached || freed+move.Bytes < least:
			goal.Reached, least, prefix, last = true, freed+move.Bytes, len(taken), i
		}
	}
	if !goal.Reached {
		return []Move{}, goal
	}
	goal.MostBytes = max(goal.MostBytes, least)
	return append(taken[:prefix], moves[last]), goal
}
