package doctor

import (
	"fmt"

	"github.com/kseg/kseg/internal/analysis/groups"
	"github.com/kseg/kseg/internal/kafkacmd"
	"github.com/kseg/kseg/internal/model"
	"github.com/kseg/kseg/internal/text"
)

// effect is what a change does beyond what retention does anyway.
type effect struct {
	frees int64
	// unread is a sentence on the groups that lose records.
	unread string
}

// effectOf judges a topic's replicas as they are and as change makes them.
func (e *diagnosis) effectOf(replicas []*model.Replica, change func(*model.Replica) *model.Replica) effect {
	var result effect
	var moves []groups.Move
	for _, r := range replicas {
		before, after := e.Retention.Partitions[e.byPath[r.Path]], change(r).Plan()
		result.frees += max(0, after.ReclaimableBytes-before.ReclaimableBytes)
		moves = append(moves, groups.Move{Replica: r, From: before.LogStartOffsetAfter, To: after.LogStart})
	}
	var named []string
	for _, loss := range e.groups.Losses(moves) {
		named = append(named, fmt.Sprintf("%s by group %q", text.Count(loss.Records, "record"), loss.Group))
	}
	if result.unread = "No group seen here loses unread records by it."; len(named) > 0 {
		result.unread = "Not yet read: " + text.List(named, 3) + "."
	}
	return result
}

// retentionDelay says how long the space takes to come back after a change or a cut.
func retentionDelay(r *model.Replica) string {
	const longest = 100 * text.Year
	wait := min(r.Settings.Int("log.retention.check.interval.ms"), longest) + min(r.Settings.Int("file.delete.delay.ms"), longest)
	if wait > text.Day {
		return "The space is back at the next check, which log.retention.check.interval.ms may put " + text.Duration(wait) + " away: lower it and restart the broker."
	}
	return "The space is back within " + text.Duration(wait) + ". Do not cut deeper while waiting."
}

// undoOf returns the one command that restores the keys of a replica's topic.
func undoOf(r *model.Replica, keys ...string) string {
	changes := make([]kafkacmd.Change, len(keys))
	for i, key := range keys {
		changes[i], _ = kafkacmd.Restore(key, r.Settings)
	}
	return r.Tools.Alter(r.Topic, changes...)
}
