package zookeeper

import (
	"slices"
	"strconv"
	"strings"

	"github.com/kseg/kseg/segment/facts"
)

// compact reads JSON exactly as Kafka writes it, without spaces or escapes, in a tenth of the time of
// encoding/json. A tree has such a node for each partition. Anything else fails, sound or not, and is
// left to that library.
type compact struct {
	rest   string
	failed bool
}

// whole reports whether all of the text was read.
func (c *compact) whole() bool { return !c.failed && c.rest == "" }

func (c *compact) skip(next byte) bool {
	found := !c.failed && c.rest != "" && c.rest[0] == next
	if found {
		c.rest = c.rest[1:]
	}
	return found
}

func (c *compact) expect(next byte) { c.failed = !c.skip(next) }

// span takes the leading bytes from low to high, apart from those that a string would have to escape.
func (c *compact) span(low, high byte) (taken string) {
	n := 0
	for n < len(c.rest) && c.rest[n] >= low && c.rest[n] <= high && c.rest[n] != '"' && c.rest[n] != '\\' {
		n++
	}
	taken, c.rest = c.rest[:n], c.rest[n:]
	return taken
}

func (c *compact) text() string {
	c.expect('"')
	text := c.span(' ', '~')
	c.expect('"')
	return text
}

func (c *compact) number() int32 {
	sign := int32(1)
	if c.skip('-') {
		sign = -1
	}
	digits := c.span('0', '9')
	n, err := strconv.ParseInt(digits, 10, 32)
	c.failed = c.failed || err != nil || len(digits) > 1 && digits[0] == '0'
	return sign * int32(n)
}

// each calls item for every item of a list or an object.
func (c *compact) each(opening, closing byte, item func()) {
	if c.expect(opening); c.skip(closing) {
		return
	}
	for more := !c.failed; more; more = c.skip(',') {
		item()
	}
	c.expect(closing)
}

func (c *compact) numbers() []int32 {
	const usual = 3
	numbers := make([]int32, 0, usual)
	c.each('[', ']', func() { numbers = append(numbers, c.number()) })
	return slices.Clip(numbers)
}

func (c *compact) fields(value func(key string)) {
	c.each('{', '}', func() {
		key := c.text()
		c.expect(':')
		value(key)
	})
}

// partitionStateNode is the content of a partition's state node.
type partitionStateNode struct {
	Leader      int32   `json:"leader"`
	LeaderEpoch int32   `json:"leader_epoch"`
	ISR         []int32 `json:"isr"`
}

func compactState(data string) (partitionStateNode, bool) {
	c, state := compact{rest: data}, partitionStateNode{Leader: -1}
	c.fields(func(key string) {
		switch key {
		case "leader":
			state.Leader = c.number()
		case "leader_epoch":
			state.LeaderEpoch = c.number()
		case "isr":
			state.ISR = c.numbers()
		case "version", "controller_epoch", "leader_recovery_state":
			c.number()
		default:
			c.failed = true
		}
	})
	return state, c.whole()
}

// compactTopic reads the node of a topic that is not being reassigned.
func compactTopic(data string) (id string, partitions []facts.Assignment, ok bool) {
	c := compact{rest: data}
	partitions = make([]facts.Assignment, 0, strings.Count(data, `":[`))
	c.fields(func(key string) {
		switch key {
		case "partitions":
			c.fields(func(key string) {
				name := compact{rest: key}
				partitions = append(partitions,
					facts.Assignment{Number: name.number(), Replicas: c.numbers(), Leader: -1})
				c.failed = c.failed || !name.whole()
			})
		case "topic_id":
			id = strings.Clone(c.text())
		case "version":
			c.number()
		case "adding_replicas", "removing_replicas":
			c.fields(func(string) { c.failed = true })
		default:
			c.failed = true
		}
	})
	slices.SortFunc(partitions, byNumber)
	distinct := slices.CompactFunc(partitions, func(a, b facts.Assignment) bool { return a.Number == b.Number })
	return id, partitions, c.whole() && len(distinct) == len(partitions)
}
