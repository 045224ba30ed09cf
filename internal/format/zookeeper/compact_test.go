package zookeeper

import (
	"encoding/json"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/kseg/kseg/segment/facts"
)

// As Kafka 0.8.2.2 and 3.9.1 write them.
const (
	writtenState    = `{"controller_epoch":1,"leader":-1,"version":1,"leader_epoch":10,"isr":[1,20]}`
	writtenOldTopic = `{"version":1,"partitions":{"1":[1],"0":[1]}}`
	writtenTopic    = `{"partitions":{"0":[1,2]},"topic_id":"fykkohNORaaBE9oqb0_QHg",` +
		`"adding_replicas":{},"removing_replicas":{},"version":3}`
)

func FuzzCompactAgreesWithTheLibrary(f *testing.F) {
	_, state := compactState(writtenState)
	_, _, old := compactTopic(writtenOldTopic)
	_, _, topic := compactTopic(writtenTopic)
	require.True(f, state && old && topic)
	for _, seed := range []string{writtenState, writtenOldTopic, writtenTopic, `{"partitions":{"0":[1],"0":[2]}}`} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, data string) {
		if got, ok := compactState(data); ok {
			want := partitionStateNode{Leader: -1}
			require.NoError(t, json.Unmarshal([]byte(data), &want))
			require.Equal(t, want, got)
		}
		if id, partitions, ok := compactTopic(data); ok {
			var want facts.Topic
			new(Tree).newCluster("").decodeTopic(&want, "", data)
			require.Equal(t, want, facts.Topic{ID: id, Partitions: partitions})
		}
	})
}
