package repair

import (
	"fmt"
	"slices"

	"github.com/kseg/kseg/internal/config"
	"github.com/kseg/kseg/internal/model"
	"github.com/kseg/kseg/internal/text"
	"github.com/kseg/kseg/internal/vfs"
	"github.com/kseg/kseg/segment/facts"
)

// reassignments tells which of a stopped broker's copies the output of kafka-topics --describe shows
// to be reassigned away. Output from before a reassignment to that broker lists the same replicas,
// so it counts only if it is seen to be newer than the stop.
type reassignments struct {
	model *model.Model
	// stale has, for each broker and file that was asked about, why the file may be too old, or "".
	stale map[describedBroker]string
}

type describedBroker struct {
	broker *facts.Broker
	path   string
}

// judge reports whether describe output leaves a copy's broker out of the partition's replicas. If
// it does, a skip says why the copy must stay nevertheless.
func (x reassignments) judge(r *model.Replica) (away bool, _ *Skip) {
	layout := x.model.Listing(r.Broker).Find(r.Topic)
	if layout == nil || !layout.Described || r.Role != model.Unassigned || r.State != facts.Live && r.Disowned == "" || r.Linked {
		return false, nil
	}
	key := describedBroker{r.Broker, layout.Path}
	if _, known := x.stale[key]; !known {
		x.stale[key] = x.whyStale(r.Broker, layout.Path)
	}
	switch a, rival := r.Assignment, x.assignedIn(r); {
	case r.TopicIDFile == facts.Unreadable || r.TopicID != "" && layout.ID != r.TopicID:
		return true, skipFor(skipUnproven,
			"the TopicId in %s cannot be compared with that on the disk, so it may be another cluster's", layout.Path)
	case x.stale[key] != "":
		return true, skipFor(skipUnproven,
			"%s; save the output of kafka-topics --describe again while the broker is stopped", x.stale[key])
	case !slices.Contains(a.ISR, a.Leader) || slices.ContainsFunc(a.Replicas, func(id int32) bool { return !slices.Contains(a.ISR, id) }):
		return true, skipFor(skipUnproven,
			"it is reassigned away, but %s does not show a leader and all its replicas in the ISR", layout.Path)
	case rival != "":
		return true, skipFor(skipUnproven, "%s assigns it to this broker, and %s does not; give only the newer output", rival, layout.Path)
	case x.assignedLater(r, layout):
		return true, skipFor(skipUnproven, "the metadata log, which was written after %s, assigns it to this broker", layout.Path)
	}
	return true, nil
}

// whyStale says why a file of describe output may be from before a broker's stop, or returns "".
func (x reassignments) whyStale(b *facts.Broker, path string) string {
	if model.Locked(b) {
		return "the broker is running, and removes a reassigned copy by itself"
	}
	serving, missed := x.standingIn(b, path)
	if serving != "" {
		return fmt.Sprintf("%s shows broker %d in the ISR of %s, so it is from before the cluster noticed the stop", path, *b.ID, serving)
	}
	saved, dated := x.savedAt(path)
	switch stop := lastWriteOf(b); {
	case dated && saved <= stop:
		return fmt.Sprintf("%s was saved at %s, and the broker was still writing at %s", path, text.Instant(saved), text.Instant(stop))
	case !missed && (!dated || stop == 0):
		return fmt.Sprintf("nothing shows that %s is newer than the broker's stop: neither its mtime, "+
			"nor a partition that has broker %d among its replicas and not in the ISR", path, *b.ID)
	}
	return ""
}

// standingIn names a partition for which a file shows the broker to be running, and reports whether
// it shows any from whose ISR the broker is missing. The last member of an ISR stays when it stops.
func (x reassignments) standingIn(b *facts.Broker, path string) (serving string, missed bool) {
	for _, file := range x.model.Snapshot.Configs {
		if file.Path != path {
			continue
		}
		for _, topic := range file.Topics {
			for i := range topic.Partitions {
				a := &topic.Partitions[i]
				role := model.RoleOf(a, b)
				if role >= model.InSync && a.Leader >= 0 {
					return fmt.Sprintf("%s-%d", topic.Name, a.Number), false
				}
				missed = missed || role.Assigned()
			}
		}
	}
	return "", missed
}

// assignedIn names a file of describe output that has the copy's broker among the partition's
// replicas, or returns "". The order in which files are given does not show which is newer.
func (x reassignments) assignedIn(r *model.Replica) string {
	for _, file := range x.model.Snapshot.Configs {
		if slices.ContainsFunc(file.Topics, func(t facts.ListedTopic) bool { return t.Name == r.Topic && assigns(t.Partitions, r) }) {
			return file.Path
		}
	}
	return ""
}

func assigns(partitions []facts.Assignment, r *model.Replica) bool {
	return slices.ContainsFunc(partitions, func(a facts.Assignment) bool {
		return a.Number == r.Number && model.RoleOf(&a, r.Broker).Assigned()
	})
}

// savedAt returns the mtime of a settings file. A pipe has none, and neither has a file that only a
// scan file remembers.
func (x reassignments) savedAt(path string) (ms int64, known bool) {
	info, err := vfs.Stat(nil, path)
	return info.ModTime, err == nil && info.IsRegular() && !x.model.Snapshot.Saved
}

// assignedLater reports whether a metadata log that may be newer than the describe output, such as
// the controller's, has the broker among the partition's replicas.
func (x reassignments) assignedLater(r *model.Replica, layout *config.Layout) bool {
	metadata := x.model.Metadata(r.Broker)
	if saved, dated := x.savedAt(layout.Path); metadata == nil || metadata == r.Broker.Metadata || dated && metadata.LastWrite < saved {
		return false
	}
	topic := config.FindTopic(metadata, r.Topic)
	return topic != nil && assigns(topic.Partitions, r)
}

// lastWriteOf returns when a broker last wrote to the directories that were read, or 0.
func lastWriteOf(b *facts.Broker) (ms int64) {
	for d := range b.Dirs {
		dir := &b.Dirs[d]
		ms = max(ms, dir.LastWrite)
		for _, p := range slices.Concat(dir.Partitions, dir.Related) {
			if n := len(p.Segments); n > 0 {
				ms = max(ms, p.Segments[n-1].ModTime)
			}
		}
	}
	return ms
}

func hasDescribedTopics(snap *facts.Snapshot) bool {
	return slices.ContainsFunc(snap.Configs, func(file facts.Config) bool { return len(file.Topics) > 0 })
}
