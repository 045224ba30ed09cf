package groups

import (
	"cmp"
	"slices"

	"github.com/kseg/kseg/internal/format/wire"
	"github.com/kseg/kseg/internal/limits"
	"github.com/kseg/kseg/segment/facts"
)

// commit is the value of one commit record.
type commit struct {
	offset, time, expires int64
	// clock is the record's place in the replay.
	clock   int64
	topicID wire.UUID
}

// slot follows the commits of one group in one partition. Once removed, it keeps the last one.
type slot struct {
	group     *group
	topic     string
	partition int32
	commit
	live        bool
	rewindCount int64
	rewinds     []facts.Rewind
}

func (s *slot) set(c commit) {
	if c.offset < 0 { // Kafka stores it, and reports that there is no offset
		s.live, s.clock = false, c.clock
		return
	}
	if recreated := c.topicID != s.topicID && c.topicID != (wire.UUID{}) && s.topicID != (wire.UUID{}); recreated {
		s.rewindCount, s.rewinds = 0, nil
	} else if c.offset < s.offset {
		s.rewind(facts.Rewind{From: s.offset, To: c.offset, Time: c.time, AfterRemoval: !s.live})
	}
	s.commit, s.live = c, true
}

func (s *slot) rewind(r facts.Rewind) {
	s.rewindCount++
	s.rewinds = append(s.rewinds, r)
	if len(s.rewinds) > limits.Rewinds {
		shortest := slices.Index(s.rewinds, slices.MinFunc(s.rewinds, byLength))
		s.rewinds = slices.Delete(s.rewinds, shortest, shortest+1)
	}
}

func byLength(a, b facts.Rewind) int { return cmp.Compare(a.From-a.To, b.From-b.To) }

func (s *slot) facts() facts.Commit {
	c := facts.Commit{
		Topic: s.topic, Partition: s.partition, Offset: s.offset, Time: s.time, Expires: s.expires,
		RewindCount: s.rewindCount, Rewinds: s.rewinds,
	}
	if s.topicID != (wire.UUID{}) {
		c.TopicID = s.topicID.String()
	}
	return c
}
