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
	// unread says how far the deletion reaches, and which groups lose records.
	unread string
}

const permanent = "The deletion is permanent, and happens on every replica."

// effectOf judges a topic's replicas as they are and as change makes them.
func (e *diagnosis) effectOf(replicas []*model.Replica, change func(*model.Replica) *model.Replica) effect {
	result := effect{unread: permanent + " "}
	var moves []groups.Move
	for _, r := range replicas {
		before, after := e.Retention.Partitions[e.byPath[r.Path]], change(r).Plan()
		result.frees += max(0, after.ReclaimableBytes-before.ReclaimableBytes)
		moves = append(moves, groups.Move{Replica: r, From: before.LogStartOffsetAfter, To: after.LogStart})
	}
	var named []string
	for _, loss := range e.groups.Losses(moves) {
		named = append(named, fmt.Sprintf("%s of group %q", text.Count(loss.Records, "record"), loss.Group))
	}
	switch {
	case len(named) > 0:
		result.unread += "That includes records that consumers have not read yet: " + text.List(named, 3) + "."
	case e.Retention.Coverage.Complete():
		result.unread += "No consumer group loses unread records through this remedy."
	default:
		result.unread += "No consumer group that kseg knows of loses unread records through this remedy, " +
			"but it could not read them all."
	}
	if len(e.Retention.Unread) > 0 {
		result.unread += " With or without it, retention by itself deletes some that are unread."
	}
	return result
}

// retentionDelay says how long the space takes to come back after a change or a cut.
func retentionDelay(r *model.Replica) string {
	const longest = 100 * text.Year
	wait := min(r.Settings.Int("log.retention.check.interval.ms"), longest) + min(r.Settings.Int("file.delete.delay.ms"), longest)
	if wait > text.Day {
		return "The space comes back at the next retention check, which may be " + text.Duration(wait) +
			" away. To get it sooner, lower log.retention.check.interval.ms and restart the broker."
	}
	return "The space can take " + text.Duration(wait) + " to come back, so wait before you delete more."
}

// undoOf returns the one command that restores the keys of a replica's topic.
func undoOf(r *model.Replica, keys ...string) string {
	changes := make([]kafkacmd.Change, len(keys))
	for i, key := range keys {
		changes[i], _ = kafkacmd.Restore(key, r.Settings)
	}
	return r.Tools.Alter(r.Topic, changes...)
}
