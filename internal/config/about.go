package config

import (
	"cmp"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"github.com/kseg/kseg/internal/config/keys"
	"github.com/kseg/kseg/internal/finding"
	"github.com/kseg/kseg/internal/identity"
	"github.com/kseg/kseg/segment/facts"
)

// This file holds the rule that evidence must be about this disk: a source whose cluster id, topic
// id or kind of cluster contradicts the disk settles nothing, and is a finding. Node ids choose
// among the sources instead, in [Resolver.sectionsFor].

// contradiction says why a section is not about b, or returns "".
func (r *Resolver) contradiction(b *facts.Broker, s section) string {
	c := r.cluster(b)
	if why := c.otherCluster[s.path]; why != "" {
		return why
	}
	if conflict, ok := r.topicIDs(b).Against(s.Topic, s.TopicID); ok {
		return fmt.Sprintf("it is about another topic named %s: %s", s.Topic, conflict)
	}
	if s.Topic == "" {
		disk := identity.OfDisks(b)
		if conflicts := s.owner(disk).Against(disk); len(conflicts) > 0 {
			return conflicts[0].String()
		}
	}
	if s.ofController() && identity.HoldsTopics(b.Dirs...) {
		return "it is a controller's, but the disk is a broker's"
	}
	// kafka-configs prints no ids, so it goes with the output of kafka-topics that came with it.
	if s.Form == facts.FormKafkaConfigs {
		return cmp.Or(c.onlyOtherCluster, r.otherTopic(b, s.Topic))
	}
	return ""
}

// otherTopic says so if every listing of a topic is about a namesake of the one on b's disks.
func (r *Resolver) otherTopic(b *facts.Broker, topic string) (why string) {
	for _, s := range r.topicSections[topic] {
		if s.Form != facts.FormKafkaTopics {
			continue
		}
		if _, other := r.topicIDs(b).Against(topic, s.TopicID); !other {
			return ""
		}
		why = fmt.Sprintf("it came with %s, which is about another topic named %s", s.path, topic)
	}
	return why
}

func (r *Resolver) topicIDs(b *facts.Broker) identity.TopicIDs {
	return r.onDisk.get(b, func() identity.TopicIDs {
		ids := identity.TopicsOn(b)
		for _, p := range b.Partitions() {
			if _, known := ids[p.Topic]; !known && p.State == facts.Live {
				ids[p.Topic] = nil
			}
		}
		return ids
	})
}

// owner returns the cluster that a section names.
func (s section) owner(disk identity.Owner) identity.Owner {
	o := identity.Owner{ClusterID: s.ClusterID}
	// The last of an id's 22 characters has spare bits, which some releases clear as they format a disk.
	if n := len(o.ClusterID); n == len(disk.ClusterID) && n > 0 && o.ClusterID[:n-1] == disk.ClusterID[:n-1] {
		o.ClusterID = disk.ClusterID
	}
	switch {
	case s.value(keys.ZooKeeperMigration) == "true":
	case s.value(keys.ProcessRoles) != "":
		o.Kind = identity.KRaft
	case s.value(keys.ZooKeeperConnect) != "":
		o.Kind = identity.ZooKeeper
	}
	return o
}

func (s section) ofController() bool { return s.value(keys.ProcessRoles) == "controller" }

// findOtherClusters marks the listings in which no topic has the id that it has here, and some have another.
func (r *Resolver) findOtherClusters(c *cluster, clusterID string) {
	ids := identity.TopicIDs{}
	for i := range r.snap.Brokers {
		if b := &r.snap.Brokers[i]; b.ClusterID == clusterID {
			for topic, own := range r.topicIDs(b) {
				ids[topic] = append(ids[topic], own...)
			}
		}
	}
	anyAgrees := false
	for _, file := range r.snap.Configs {
		agrees, why := false, ""
		for _, t := range file.Topics {
			if recorded := FindTopic(c.metadata, t.Name); len(ids[t.Name]) == 0 && recorded != nil && recorded.ID != "" {
				ids[t.Name] = []string{recorded.ID}
			}
			if conflict, ok := ids.Against(t.Name, t.ID); ok {
				why = cmp.Or(why, fmt.Sprintf("it is about another cluster, or another topic named %s: %s", t.Name, conflict))
			} else if t.ID != "" && len(ids[t.Name]) > 0 {
				agrees = true
			}
		}
		if anyAgrees = anyAgrees || agrees; why != "" && !agrees {
			c.otherCluster[file.Path] = why
			c.onlyOtherCluster = "it came with " + file.Path + ", which is not about this disk"
		}
	}
	if anyAgrees {
		c.onlyOtherCluster = ""
	}
}

// recordedTopic returns the metadata's entry for a topic. known is false if b's disks hold a topic
// that the metadata has not heard of, as when a crash has cut its end off.
func (r *Resolver) recordedTopic(b *facts.Broker, topic string) (recorded *facts.Topic, known bool) {
	recorded = FindTopic(r.Metadata(b), topic)
	if recorded == nil {
		_, onDisk := r.topicIDs(b)[topic]
		return nil, !onDisk
	}
	_, other := r.topicIDs(b).Against(topic, recorded.ID)
	return recorded, !other
}

// whyLeftOver says why the metadata log on b's disks is not the one that b runs on, or returns "".
func (r *Resolver) whyLeftOver(b *facts.Broker) string {
	if b.Metadata == nil {
		return ""
	}
	own, _ := r.sectionsFor(r.idOf(b))
	settings := merge(slices.Concat(own[facts.LayerStatic], own[facts.LayerRunning]))
	value := func(key string) string {
		if e := settings.entries[key]; !e.Null {
			return e.Value
		}
		return ""
	}
	i := slices.IndexFunc(b.Dirs, func(d facts.Dir) bool { return d.Path == filepath.Dir(b.Metadata.Path) })
	if i < 0 || len(b.Internal(facts.MetadataTopic)) == 0 {
		return ""
	}
	if meta := b.Dirs[i].Meta; meta != nil && meta.Version == 0 && b.ID != nil && value(keys.ProcessRoles) == "" {
		return "meta.properties is that of a broker under ZooKeeper, and no settings show that it has moved to KRaft"
	}
	elsewhere := value("metadata.log.dir")
	isLogDir := slices.ContainsFunc(strings.Split(cmp.Or(value("log.dirs"), value("log.dir")), ","), func(path string) bool {
		return filepath.Clean(strings.TrimSpace(path)) == filepath.Clean(elsewhere)
	})
	if elsewhere != "" && !isLogDir && identity.HoldsTopics(b.Dirs[i]) {
		return "the broker keeps its metadata log in " + elsewhere + " (metadata.log.dir), which was not given"
	}
	return ""
}

// contradictions returns a finding for each file that is not about b, and for a left-over metadata log.
func (r *Resolver) contradictions(b *facts.Broker) (found []facts.Finding) {
	if why := r.leftOver[b]; why != "" {
		found = append(found, finding.New(finding.MetadataLeftOver, b.Metadata.Path, "its topics and settings are not used, since "+why))
	}
	own, _ := r.sectionsFor(r.idOf(b))
	reasons := maps.Clone(r.cluster(b).otherCluster)
	for _, s := range slices.Concat(slices.Concat(slices.Collect(maps.Values(own))...), r.allTopicSections) {
		if reasons[s.path] == "" && (s.Broker != nil || !s.ofController() || len(own[s.Layer]) == 1) {
			reasons[s.path] = r.contradiction(b, s)
		}
	}
	for _, path := range slices.Sorted(maps.Keys(reasons)) {
		if reasons[path] != "" {
			found = append(found, finding.New(finding.ConfigOtherCluster, path, reasons[path]+", so kseg does not rely on it"))
		}
	}
	return found
}
