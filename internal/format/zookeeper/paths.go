package zookeeper

import (
	"bytes"
	"strings"
)

// kind is a sort of node that Kafka keeps.
type kind uint8

const (
	foreign kind = iota
	partitionState
	committedOffset
	groupMember
	topicAssignment
	topicSettings
	brokerSettings
	settingsNotice
	registration
	deletionMark
	reassignment
	clusterID
	topicList
	landmark
	migration
)

// shapes are the paths of Kafka's nodes below a chroot. A star is any name, and a hash a number. The
// first that fits counts, so that a topic may be called migration.
var shapes = []shape{
	shapeOf(partitionState, "/brokers/topics/*/partitions/#/state"),
	shapeOf(committedOffset, "/consumers/*/offsets/*/#"),
	shapeOf(groupMember, "/consumers/*/ids/*"),
	shapeOf(topicAssignment, "/brokers/topics/*"),
	shapeOf(topicSettings, "/config/topics/*"),
	shapeOf(settingsNotice, "/config/changes/*"),
	shapeOf(deletionMark, "/admin/delete_topics/*"),
	shapeOf(brokerSettings, "/config/brokers/#"),
	shapeOf(brokerSettings, "/config/brokers/<default>"),
	shapeOf(registration, "/brokers/ids/#"),
	shapeOf(reassignment, "/admin/reassign_partitions"),
	shapeOf(clusterID, "/cluster/id"),
	shapeOf(topicList, "/brokers/topics"),
	shapeOf(landmark, "/brokers/seqid"),
	shapeOf(landmark, "/latest_producer_id_block"),
	shapeOf(landmark, "/log_dir_event_notification"),
	shapeOf(landmark, "/config/brokers"),
	shapeOf(landmark, "/config/ips"),
	shapeOf(migration, "/migration"),
}

type shape struct {
	kind  kind
	names []string
}

func shapeOf(kind kind, path string) shape { return shape{kind, strings.Split(path, "/")[1:]} }

// longestShape is the most names that a shape has.
const longestShape = 6

// classify returns the kind of a node, and the length of its chroot.
func classify(path []byte) (found kind, chroot int) {
	// The path's last names, and where the slash before each is, from the end.
	var names [longestShape][]byte
	var starts [longestShape]int
	count := 0
	for ; count < longestShape; count++ {
		slash := bytes.LastIndexByte(path, '/')
		if slash < 0 {
			break
		}
		names[count], starts[count], path = path[slash+1:], slash, path[:slash]
	}
	for _, s := range shapes {
		if n := len(s.names); n <= count && s.fits(names[:n]) {
			return s.kind, starts[n-1]
		}
	}
	return foreign, 0
}

func (s shape) fits(reversed [][]byte) bool {
	for i, name := range reversed {
		switch want := s.names[len(s.names)-1-i]; want {
		case "*":
		case "#":
			if !isNumber(name) {
				return false
			}
		default:
			if string(name) != want {
				return false
			}
		}
	}
	return true
}

// isNumber reports whether a name is an int32 as Kafka prints it, and not negative.
func isNumber(name []byte) bool {
	const largest = "2147483647"
	for _, c := range name {
		if c < '0' || c > '9' {
			return false
		}
	}
	n := len(name)
	return n == 1 || n > 1 && name[0] != '0' && (n < len(largest) || n == len(largest) && string(name) <= largest)
}
