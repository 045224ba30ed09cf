package config

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/kseg/kseg/internal/config/keys"
	"github.com/kseg/kseg/internal/finding"
	"github.com/kseg/kseg/internal/identity"
	"github.com/kseg/kseg/internal/text"
	"github.com/kseg/kseg/segment/facts"
	"github.com/kseg/kseg/segment/retention"
)

// This file chooses, among the clusters in ZooKeeper's data, the one that a broker belongs to.

// newestTrees returns each cluster once, as the server that has come furthest holds it.
func newestTrees(snap *facts.Snapshot) (trees []*facts.Metadata) {
	type cluster struct {
		chroot, id string
		created    int64
	}
	at := map[cluster]int{}
	for _, server := range snap.ZooKeepers {
		for i := range server.Clusters {
			m := &server.Clusters[i]
			key := cluster{chroot: m.Chroot.Path, id: m.Chroot.ClusterID}
			if key.id == "" {
				key.created = m.Chroot.Created
			}
			if i, seen := at[key]; !seen {
				at[key], trees = len(trees), append(trees, m)
			} else if newer(m, trees[i]) {
				trees[i] = m
			}
		}
	}
	return trees
}

const noCluster = "no Kafka cluster was found in this ZooKeeper's data"

// choice is the cluster in ZooKeeper that a broker belongs to, or the finding that says why there is none.
type choice struct {
	tree *facts.Metadata
	why  []facts.Finding
}

func (r *Resolver) chooseTree(b *facts.Broker) choice {
	if len(r.snap.ZooKeepers) == 0 {
		return choice{}
	}
	refuse := func(code facts.Code, message string) choice {
		return choice{why: []facts.Finding{finding.New(code, r.snap.ZooKeepers[0].Dirs[0].Path, message)}}
	}
	var fitting []*facts.Metadata
	var misfits []string
	for _, tree := range r.trees {
		if why := r.misfit(b, tree); why == "" {
			fitting = append(fitting, tree)
		} else {
			misfits = append(misfits, "the cluster at "+chrootOf(tree)+" "+why)
		}
	}
	switch {
	case len(r.trees) == 0:
		return refuse(finding.ZooKeeperOtherCluster, noCluster)
	case len(fitting) == 0:
		return refuse(finding.ZooKeeperOtherCluster, fmt.Sprintf("it is not used for %s: %s", b.Dirs[0].Path,
			strings.Join(misfits[:min(len(misfits), 3)], "; ")))
	case len(fitting) > 1:
		return choice{why: []facts.Finding{severalClusters(b.Dirs[0].Path+" belongs to", fitting)}}
	case identity.OfDisks(b).Kind == identity.KRaft || r.written(b, keys.ProcessRoles) != "":
		f := finding.New(finding.ZooKeeperMigrated, fitting[0].Path,
			"it is stale and is not used, since "+b.Dirs[0].Path+" has moved to KRaft")
		if r.kraftMetadata(b) != nil {
			f.Severity, f.Remedy = facts.Info, ""
		}
		return choice{why: []facts.Finding{f}}
	}
	return choice{tree: fitting[0]}
}

// written returns what b's own files give a key, or "".
func (r *Resolver) written(b *facts.Broker, key string) string {
	own, _ := r.sectionsFor(r.idOf(b))
	if e := merge(slices.Concat(own[facts.LayerStatic], own[facts.LayerRunning])).entries[key]; !e.Null {
		return e.Value
	}
	return ""
}

// misfit says why a cluster in ZooKeeper is not b's, or returns "".
func (r *Resolver) misfit(b *facts.Broker, tree *facts.Metadata) string {
	root := tree.Chroot
	if chroot := r.written(b, keys.ZooKeeperConnect); strings.HasPrefix(chroot, "/") && chroot != chrootOf(tree) {
		return "is not at the chroot of zookeeper.connect (" + chroot + ")"
	}
	switch {
	case b.ClusterID != "" && root.ClusterID == b.ClusterID:
		return ""
	case b.ClusterID != "" && (root.ClusterID != "" || !tree.Incomplete):
		return fmt.Sprintf("has the cluster id %s, but the disk's is %s", cmp.Or(root.ClusterID, "(none)"), b.ClusterID)
	case identity.OfDisks(b).Kind == identity.KRaft:
		return "is not shown to be this KRaft node's"
	case !tree.Incomplete && holdsOnlyUnknownTopics(b, tree):
		return "has none of the topics on this disk"
	}
	return ""
}

// holdsOnlyUnknownTopics reports whether all of b was read, and has topics of which the tree knows none.
func holdsOnlyUnknownTopics(b *facts.Broker, tree *facts.Metadata) (some bool) {
	for dir, p := range b.Partitions() {
		if dir.Partial || findTopic(tree.Topics, p.Topic) != nil || findTopic(tree.Chroot.Orphans, p.Topic) != nil {
			return false
		}
		some = some || p.State == facts.Live
	}
	return some
}

func findTopic(topics []facts.Topic, name string) *facts.Topic {
	byName := func(t facts.Topic, name string) int { return cmp.Compare(t.Name, name) }
	if i, found := slices.BinarySearchFunc(topics, name, byName); found {
		return &topics[i]
	}
	return nil
}

func chrootOf(tree *facts.Metadata) string { return cmp.Or(tree.Chroot.Path, "/") }

func severalClusters(wanted string, trees []*facts.Metadata) facts.Finding {
	var names []string
	for _, tree := range trees {
		name := fmt.Sprintf("%s (%s)", chrootOf(tree), text.Count(len(tree.Topics), "topic"))
		if tree.Path != trees[0].Path {
			name += " in " + tree.Path
		}
		names = append(names, name)
	}
	f := finding.New(finding.ZooKeeperSeveralClusters, trees[0].Path, fmt.Sprintf(
		"it is not used until you say which of its clusters %s: %s", wanted, text.List(names, 10)))
	if chrootOf(trees[0]) == chrootOf(trees[1]) {
		f.Remedy = "Give the data of only the ZooKeeper that this broker uses."
	}
	return f
}

// StandIns returns, for a snapshot of ZooKeeper alone, a broker without id or disks for its cluster.
// If the settings leave several clusters there is none, since a report would mix up their topics.
func StandIns(snap *facts.Snapshot) []*facts.Broker {
	if len(snap.Brokers) > 0 {
		return nil
	}
	trees := NewResolver(snap, Overrides{}).treesAlone()
	if len(trees) != 1 {
		return nil
	}
	id := cmp.Or(trees[0].Chroot.ClusterID, chrootOf(trees[0]))
	return []*facts.Broker{{ClusterID: id, TakenAt: snap.TakenAt, Metadata: trees[0]}}
}

// treesAlone returns the clusters that the settings allow, where no broker's disk says more.
func (r *Resolver) treesAlone() []*facts.Metadata {
	return slices.DeleteFunc(slices.Clone(r.trees), func(tree *facts.Metadata) bool {
		return r.misfit(&facts.Broker{}, tree) != ""
	})
}

// NoStandIn says why a snapshot of ZooKeeper alone has no stand-in, if it has none.
func (r *Resolver) NoStandIn() []facts.Finding {
	if len(r.snap.Brokers) > 0 || len(r.snap.ZooKeepers) == 0 {
		return nil
	}
	switch trees := r.treesAlone(); {
	case len(r.trees) == 0:
		return []facts.Finding{finding.New(finding.ZooKeeperOtherCluster, r.snap.ZooKeepers[0].Dirs[0].Path, noCluster)}
	case len(trees) == 0:
		return []facts.Finding{finding.New(finding.ZooKeeperOtherCluster, r.trees[0].Path,
			"it is not used: the cluster at "+chrootOf(r.trees[0])+" "+r.misfit(&facts.Broker{}, r.trees[0]))}
	case len(trees) == 1:
		return nil
	default:
		return []facts.Finding{severalClusters("you mean", trees)}
	}
}

// orphanSettings returns what a broker applies to a directory whose topic has only its settings left
// in ZooKeeper. known is false if there are none, or if the release applies no retention to it.
//
// From Kafka 0.10.1 a starting broker applies every node under /config/topics. Before that it takes
// its defaults, unless a notice of a change to the topic is still under /config/changes.
func orphanSettings(m *facts.Metadata, topic string, v retention.Version) (settings map[string]string, known bool) {
	if m.Chroot == nil || v.AtLeast(0, 11, 0, 1) {
		return nil, false
	}
	orphan := findTopic(m.Chroot.Orphans, topic)
	if orphan != nil && (v.AtLeast(0, 10, 1) || slices.Contains(m.Chroot.Announced, topic)) {
		settings = orphan.Settings
	}
	return settings, orphan != nil
}

// readsDifferently reports whether Kafka's releases differ on the overrides in a topic's node.
func readsDifferently(m *facts.Metadata, topic string) bool {
	return m.Chroot != nil && slices.ContainsFunc(m.Chroot.BadNodes, func(n facts.BadNode) bool {
		return n.Topic == topic && n.Fault != facts.NodeNotJSON
	})
}

// TreeFindings says why ZooKeeper's data is not used for b or is stale, and which of its nodes are bad.
func (r *Resolver) TreeFindings(b *facts.Broker) []facts.Finding {
	found, tree := r.chosen[b].why, cmp.Or(r.chosen[b].tree, b.Metadata)
	if tree == nil || tree.Chroot == nil {
		return found
	}
	if tree.Chroot.Migrated {
		found = append(found, finding.New(finding.ZooKeeperMigrated, tree.Path, fmt.Sprintf(
			"the node %s/migration shows that KRaft has taken the cluster over, or has begun to, so ZooKeeper's "+
				"data settles nothing",
			tree.Chroot.Path)))
	}
	for _, node := range tree.Chroot.BadNodes {
		found = append(found, badNode(tree, node))
	}
	return append(found, refusedOverrides(tree)...)
}

func badNode(tree *facts.Metadata, node facts.BadNode) facts.Finding {
	f := finding.New(finding.ZooKeeperBadNode, tree.Path, "the node "+tree.Chroot.Path+node.Path)
	switch f.Topic = node.Topic; {
	case node.Fault == facts.NodeNotText:
		f.Severity = facts.Error
		f.Message += " has a value without quotes, on which a broker refuses to start"
	case node.Fault == facts.NodeStrayBytes:
		f.Message += " has stray characters beside its JSON. Some releases pass over them and others ignore all its " +
			"settings, so these stay assumed"
	case strings.HasPrefix(node.Path, "/config/"):
		f.Message += " is not the JSON that Kafka writes. A broker takes that for no overrides at all, and says nothing"
	default:
		f.Message += " is not the JSON that Kafka writes, so what it should tell is not known"
	}
	return f
}

// refusedOverrides finds values such as retention.ms=30d, which only an edit by hand gets past Kafka's tools.
func refusedOverrides(tree *facts.Metadata) (found []facts.Finding) {
	for _, topic := range tree.Topics {
		for _, key := range []string{keys.RetentionMs, keys.RetentionBytes, keys.SegmentMs, keys.SegmentBytes} {
			value, set := topic.Settings[key]
			if _, err := strconv.ParseInt(strings.TrimSpace(value), 10, 64); set && err != nil {
				f := finding.New(finding.ZooKeeperBadNode, tree.Path, fmt.Sprintf(
					"the node %s/config/topics/%s has %s=%q, which is not a whole number, so a broker refuses to start",
					tree.Chroot.Path, topic.Name, key, value))
				f.Topic, f.Severity = topic.Name, facts.Error
				found = append(found, f)
			}
		}
	}
	return found
}
