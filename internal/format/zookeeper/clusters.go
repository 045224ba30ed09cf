package zookeeper

import (
	"cmp"
	"encoding/json"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/kseg/kseg/segment/facts"
)

// Clusters returns the Kafka clusters in the tree, by chroot. Their Path is left to the caller.
func (t *Tree) Clusters() []facts.Metadata {
	clusters := map[string]*cluster{}
	// First come the topics, to which the other nodes refer.
	for n := range t.each {
		if n.kind != topicList && n.kind != topicAssignment {
			continue
		}
		chroot := n.path[:n.chroot]
		if clusters[chroot] == nil {
			clusters[chroot] = t.newCluster(chroot)
		}
		if c := clusters[chroot]; n.kind == topicList {
			c.Chroot.Created = n.time
		} else {
			c.addTopic(n.path[n.chroot:], n.data)
		}
	}
	for n := range t.each {
		if c := clusters[n.path[:n.chroot]]; c != nil {
			c.add(n.path[n.chroot:], n, t.history.nodes[n.path])
		}
	}
	for path, p := range t.history.nodes {
		if c := clusters[path[:p.chroot]]; c != nil && p.kind == registration {
			c.addRegistration(path[p.chroot:], p.latest.data, true)
		}
	}
	var all []facts.Metadata
	for _, chroot := range slices.Sorted(maps.Keys(clusters)) {
		all = append(all, clusters[chroot].finish())
	}
	return all
}

// cluster collects the nodes below one chroot.
type cluster struct {
	facts.Metadata
	topics  map[string]*facts.Topic
	brokers map[int32]facts.Registration
	groups  map[string]*facts.Group
	// announced has the words of the notices under /config/changes.
	announced map[string]bool
	// requested is the content of /admin/reassign_partitions.
	requested string
}

func (t *Tree) newCluster(chroot string) *cluster {
	return &cluster{
		Metadata: facts.Metadata{
			EndOffset: t.Zxid + 1, LastWrite: t.Time, Incomplete: t.Fault != nil,
			BrokerSettings: map[int32]map[string]string{},
			Chroot: &facts.Chroot{Path: strings.Clone(chroot), HistoryFrom: t.history.from,
				Configured: map[string]int64{}},
		},
		topics: map[string]*facts.Topic{}, brokers: map[int32]facts.Registration{}, groups: map[string]*facts.Group{},
		announced: map[string]bool{},
	}
}

// nameAt returns the i-th name of a path, from 0.
func nameAt(path string, i int) string {
	for ; i >= 0; i-- {
		_, path, _ = strings.Cut(path, "/")
	}
	name, _, _ := strings.Cut(path, "/")
	return name
}

// numberAt is [nameAt] for a name that is known to be a number.
func numberAt(path string, i int) int32 {
	n, _ := strconv.ParseInt(nameAt(path, i), 10, 32)
	return int32(n)
}

// decode reads a node's JSON, and notes the node if that fails.
func (c *cluster) decode(path, data string, into any) bool {
	err := json.Unmarshal([]byte(data), into)
	if err != nil {
		c.Chroot.BadNodes = append(c.Chroot.BadNodes, facts.BadNode{Path: path, Fault: facts.NodeNotJSON})
	}
	return err == nil
}

func (c *cluster) add(path string, n *node, earlier *past) {
	switch n.kind {
	case partitionState:
		c.addState(path, n.data)
	case topicAssignment:
		c.configure(nameAt(path, 2), n.time)
	case topicSettings, brokerSettings:
		c.addSettings(path, n, earlier)
	case settingsNotice: // a topic's name in quotes, alone or within an object
		for word := range strings.SplitSeq(n.data, `"`) {
			c.announced[word] = true
		}
	case registration:
		c.addRegistration(path, n.data, false)
	case committedOffset:
		c.addOffset(path, n, earlier)
	case groupMember:
		c.group(nameAt(path, 1)).Members++
	case deletionMark:
		c.Chroot.Marks = append(c.Chroot.Marks, facts.Mark{Topic: nameAt(path, 2), Time: n.time})
	case reassignment:
		c.requested = n.data
	case clusterID:
		var cluster struct{ ID string }
		c.decode(path, n.data, &cluster)
		c.Chroot.ClusterID = cluster.ID
	case landmark:
		c.Chroot.Landmarks = append(c.Chroot.Landmarks, path)
	case migration:
		c.Chroot.Migrated, c.Incomplete = true, true
	default:
	}
}

func (c *cluster) configure(topic string, time int64) {
	c.Chroot.Configured[topic] = max(c.Chroot.Configured[topic], time)
}

func (c *cluster) addSettings(path string, n *node, earlier *past) {
	settings, fault := parseSettings(n.data)
	var about facts.SettingChange
	switch name := nameAt(path, 2); {
	case n.kind == topicSettings && c.topics[name] != nil:
		about.Topic, c.topics[name].Settings = name, settings
	case n.kind == topicSettings:
		about.Topic, c.Chroot.Orphans = name, append(c.Chroot.Orphans, facts.Topic{Name: name, Settings: settings})
	case name == "<default>":
		c.ClusterDefaults = settings
	default:
		about.Broker = new(numberAt(path, 2))
		c.BrokerSettings[*about.Broker] = settings
	}
	c.configure(about.Topic, n.time)
	if fault != "" {
		c.Chroot.BadNodes = append(c.Chroot.BadNodes, facts.BadNode{Path: path, Topic: about.Topic, Fault: fault})
		c.Incomplete = c.Incomplete || n.kind == brokerSettings && fault != facts.NodeNotJSON
	}
	if earlier != nil {
		for _, change := range earlier.changes {
			change.Topic, change.Broker = about.Topic, about.Broker
			c.Chroot.Changes = append(c.Chroot.Changes, change)
		}
	}
}

// addRegistration takes a broker's node or, if it has none now, the last that the logs show.
func (c *cluster) addRegistration(path, data string, gone bool) {
	id := numberAt(path, 2)
	if _, known := c.brokers[id]; known {
		return
	}
	var broker struct{ Rack string }
	if !gone {
		c.decode(path, data, &broker)
	} else if json.Unmarshal([]byte(data), &broker) != nil {
		return
	}
	c.brokers[id] = facts.Registration{ID: id, Rack: broker.Rack, Fenced: gone}
}

func (c *cluster) group(name string) *facts.Group {
	if c.groups[name] == nil {
		c.groups[name] = &facts.Group{Name: name, Kind: facts.ZooKeeperGroup, StateTime: facts.NoTimestamp}
	}
	return c.groups[name]
}

func (c *cluster) addOffset(path string, n *node, earlier *past) {
	offset, valid := parseOffset(n.data)
	if !valid {
		return // a consumer makes the node before it has an offset, and writes -1 for none
	}
	commit := facts.Commit{
		Topic: nameAt(path, 3), Partition: numberAt(path, 4), Offset: offset, Time: n.time, Expires: facts.NoTimestamp,
	}
	if earlier != nil {
		commit.RewindCount, commit.Rewinds = earlier.rewindCount, earlier.rewinds
	}
	g := c.group(nameAt(path, 1))
	g.Offsets, g.LastCommit = append(g.Offsets, commit), max(g.LastCommit, n.time)
}

// finish puts everything in order.
func (c *cluster) finish() facts.Metadata {
	c.addRequested()
	c.Topics = make([]facts.Topic, 0, len(c.topics))
	for _, name := range slices.Sorted(maps.Keys(c.topics)) {
		c.Topics = append(c.Topics, *c.topics[name])
	}
	c.listBrokers()
	root := c.Chroot
	for _, name := range slices.Sorted(maps.Keys(c.groups)) {
		slices.SortFunc(c.groups[name].Offsets, func(a, b facts.Commit) int {
			return cmp.Or(cmp.Compare(a.Topic, b.Topic), cmp.Compare(a.Partition, b.Partition))
		})
		root.Groups = append(root.Groups, *c.groups[name])
	}
	slices.Sort(root.Landmarks)
	slices.SortFunc(root.Marks, func(a, b facts.Mark) int { return cmp.Compare(a.Topic, b.Topic) })
	slices.SortFunc(root.Orphans, func(a, b facts.Topic) int { return cmp.Compare(a.Name, b.Name) })
	for _, orphan := range root.Orphans {
		if c.announced[orphan.Name] {
			root.Announced = append(root.Announced, orphan.Name)
		}
	}
	slices.SortFunc(root.BadNodes, func(a, b facts.BadNode) int { return cmp.Compare(a.Path, b.Path) })
	slices.SortStableFunc(root.Changes, func(a, b facts.SettingChange) int {
		noBroker := new(int32(-1))
		return cmp.Or(cmp.Compare(a.Time, b.Time), cmp.Compare(a.Topic, b.Topic),
			cmp.Compare(*cmp.Or(a.Broker, noBroker), *cmp.Or(b.Broker, noBroker)))
	})
	return c.Metadata
}

// listBrokers lists those that are registered, and as fenced those that only have replicas. ZooKeeper
// cannot tell any other broker that has stopped from one that has left the cluster.
func (c *cluster) listBrokers() {
	assigned := map[int32]bool{}
	for _, topic := range c.Topics {
		for _, a := range topic.Partitions {
			for _, id := range a.Replicas {
				assigned[id] = true
			}
		}
	}
	maps.DeleteFunc(c.brokers, func(id int32, r facts.Registration) bool { return r.Fenced && !assigned[id] })
	for id := range assigned {
		if _, known := c.brokers[id]; !known {
			c.brokers[id] = facts.Registration{ID: id, Fenced: true}
		}
	}
	c.Brokers = slices.SortedFunc(maps.Values(c.brokers), func(a, b facts.Registration) int {
		return cmp.Compare(a.ID, b.ID)
	})
}
