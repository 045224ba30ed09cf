package doctor

import (
	"slices"
	"strings"

	"github.com/kseg/kseg/internal/model"
	"github.com/kseg/kseg/internal/repair"
	"github.com/kseg/kseg/internal/text"
	"github.com/kseg/kseg/segment/facts"
)

// movePlan moves partitions to the broker's disk with the most room, if that is enough.
func (e *diagnosis) movePlan(s shortage) (Plan, bool) {
	request, spare := e.moveTarget(s)
	if request.To == nil {
		return Plan{}, false
	}
	// A partition takes its catch-up with it, so each is weighed as it will be.
	for _, r := range s.Replicas {
		grown, partition := *r, *r.Partition
		partition.Segments = append(slices.Clip(r.Segments), facts.Segment{Bytes: s.catchUp.ByReplica[r]})
		grown.Partition = &partition
		request.From = append(request.From, &grown)
	}
	var moves *repair.MovePlan
	room := request.Room
	for _, goal := range s.goals() {
		if request.Free, request.Room = goal, room; goal > s.MissingBytes {
			request.Room -= spare
		}
		if moves = repair.PlanMove(request); moves.Goal.Reached {
			break
		}
	}
	if !moves.Goal.Reached {
		return Plan{}, false
	}
	plan := Plan{
		Offline: true, Loses: losesNothing, Check: s.inSyncAgain(),
		Takes: "It takes as long as copying that much to the other disk.",
	}
	words := []string{"kseg", "move"}
	for _, move := range moves.Partitions {
		words = append(words, e.localPath(move.Path))
		plan.FreesBytes += e.model.Replicas()[e.byPath[move.Path]].BytesFrom(0)
	}
	plan.Steps = []Step{
		{
			Text: s.stopFirst() + " On its machine, move " +
				text.Count(len(moves.Partitions), "partition") + " to its other disk:",
			Command: strings.Join(append(words, "--to", e.localPath(request.To.Path), "--apply"), " "),
		},
		{Text: thenStart},
	}
	return plan, true
}

// moveTarget returns the broker's log directory on another disk with the most room beside that disk's
// own catch-up, and how much of the room had better stay free.
func (e *diagnosis) moveTarget(s shortage) (request repair.MoveRequest, spare int64) {
	for _, disk := range e.model.Disks() {
		if disk.Broker != s.Broker || disk.Dirs[0] == s.Dirs[0] || disk.Offline || !disk.Measured() {
			continue
		}
		// A disk that was added for the purpose is in log.dirs, but the broker could not start to use it.
		i := slices.IndexFunc(disk.Dirs, func(dir *facts.Dir) bool {
			return e.model.TakesReplicas(s.Broker, dir) || dir.Meta != nil && repair.InLogDirs(e.model, s.Broker, dir)
		})
		if i < 0 {
			continue
		}
		if room := e.roomOn(disk); room > request.Room {
			request.To, request.Room, spare = disk.Dirs[i], room, spareOn(disk)
		}
	}
	return request, spare
}

// roomOn returns how many more bytes of replicas a disk can take.
func (e *diagnosis) roomOn(disk model.Disk) int64 {
	sizes := facts.FileSystem{TotalBytes: disk.Capacity, AvailableBytes: disk.Capacity - disk.UsedBytes}
	room := repair.RoomIn(&facts.Dir{FileSystem: &sizes})
	if disk.State == model.Running {
		return room
	}
	return room - e.leaders().CatchUp(e.model, disk).Bytes()
}
