package zookeeper

import (
	"cmp"
	"slices"

	"github.com/kseg/kseg/segment/facts"
)

func byNumber(a, b facts.Assignment) int { return cmp.Compare(a.Number, b.Number) }

func (c *cluster) addTopic(path, data string) {
	topic := &facts.Topic{Name: nameAt(path, 2)}
	c.topics[topic.Name] = topic
	if id, partitions, ok := compactTopic(data); ok {
		topic.ID, topic.Partitions = id, partitions
	} else {
		c.decodeTopic(topic, path, data)
	}
}

func (c *cluster) decodeTopic(topic *facts.Topic, path, data string) {
	var assigned struct {
		ID         string            `json:"topic_id"`
		Partitions map[int32][]int32 `json:"partitions"`
		Adding     map[int32][]int32 `json:"adding_replicas"`
		Removing   map[int32][]int32 `json:"removing_replicas"`
	}
	if !c.decode(path, data, &assigned) {
		return
	}
	topic.ID, topic.Partitions = assigned.ID, make([]facts.Assignment, 0, len(assigned.Partitions))
	for number, replicas := range assigned.Partitions {
		topic.Partitions = append(topic.Partitions, facts.Assignment{
			Number: number, Replicas: replicas, Leader: -1, Adding: assigned.Adding[number],
			Removing: assigned.Removing[number],
		})
	}
	slices.SortFunc(topic.Partitions, byNumber)
}

func (c *cluster) partition(topic string, number int32) *facts.Assignment {
	if c.topics[topic] == nil {
		return nil
	}
	all := c.topics[topic].Partitions
	if number >= 0 && int(number) < len(all) && all[number].Number == number {
		return &all[number]
	}
	i, found := slices.BinarySearchFunc(all, number, func(a facts.Assignment, n int32) int {
		return cmp.Compare(a.Number, n)
	})
	if !found {
		return nil
	}
	return &all[i]
}

func (c *cluster) addState(path, data string) {
	a := c.partition(nameAt(path, 2), numberAt(path, 4))
	if a == nil {
		return
	}
	state, ok := compactState(data)
	if !ok {
		decoded := partitionStateNode{Leader: -1}
		ok = c.decode(path, data, &decoded)
		state = decoded
	}
	if ok {
		a.Leader, a.LeaderEpoch, a.ISR = state.Leader, state.LeaderEpoch, state.ISR
	}
}

// addRequested takes the reassignments that only /admin/reassign_partitions shows, as all are before
// Kafka 2.4. Of the replicas that are wanted, those outside the ISR count as being added.
func (c *cluster) addRequested() {
	var request struct {
		Partitions []struct {
			Topic     string
			Partition int32
			Replicas  []int32
		}
	}
	if c.requested == "" || !c.decode("/admin/reassign_partitions", c.requested, &request) {
		return
	}
	for _, wanted := range request.Partitions {
		if a := c.partition(wanted.Topic, wanted.Partition); a != nil && len(a.Adding)+len(a.Removing) == 0 {
			a.Adding, a.Removing = without(wanted.Replicas, a.ISR), without(a.Replicas, wanted.Replicas)
			a.Replicas = append(a.Replicas, without(wanted.Replicas, a.Replicas)...)
		}
	}
}

func without(ids, others []int32) []int32 {
	sorted := slices.Sorted(slices.Values(others))
	return slices.DeleteFunc(slices.Clone(ids), func(id int32) bool {
		_, found := slices.BinarySearch(sorted, id)
		return found
	})
}
