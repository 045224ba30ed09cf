package consumeroffsets_test

import (
	"context"
	"fmt"
	"log"
	"maps"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/kseg/kseg/internal/testutil/fixture"
	"github.com/kseg/kseg/record/consumeroffsets"
	"github.com/kseg/kseg/segment/logdir"
)

func ExampleDecode() {
	ctx, next := context.Background(), map[int32]int64{}
	for number := range 3 {
		path := fmt.Sprint("../../fixtures/groups/data/__consumer_offsets-", number)
		offsets, err := logdir.Open(ctx, path, logdir.ReadOptions{View: logdir.Committed})
		if err != nil {
			log.Fatal(err)
		}
		for r, err := range offsets.Records(ctx, 0, logdir.End) {
			if err != nil {
				log.Fatal(err)
			}
			entry, err := consumeroffsets.Decode(r.Key, r.Value)
			if err != nil {
				log.Fatal(err)
			}
			if entry.Commit != nil && entry.Group == "classic-stopped" {
				next[entry.Partition] = entry.Commit.Offset
			}
		}
	}
	fmt.Println(next)
	// Output: map[0:30 1:31 2:32]
}

func TestReplayGivesKafkasAnswers(t *testing.T) {
	commits, clients, epochs := map[string]fixture.Commit{}, map[string][]string{}, map[string]int32{}
	for number := range 3 {
		path := fixture.Path(fixture.Groups, "data", fmt.Sprint("__consumer_offsets-", number))
		offsets, err := logdir.Open(t.Context(), path, logdir.ReadOptions{View: logdir.Committed})
		require.NoError(t, err)
		for r, err := range offsets.Records(t.Context(), 0, logdir.End) {
			require.NoError(t, err)
			e, err := consumeroffsets.Decode(r.Key, r.Value)
			require.NoError(t, err)
			switch key := fmt.Sprint(e.Group, "/", e.Topic, "/", e.Partition); {
			case e.Kind == consumeroffsets.KindCommit && e.Tombstone:
				delete(commits, key)
			case e.Commit != nil:
				commits[key] = fixture.Commit{Group: e.Group, Topic: e.Topic, Partition: e.Partition, Offset: e.Commit.Offset}
			case e.ClassicGroup != nil:
				for _, m := range e.ClassicGroup.Members {
					clients[m.ClientID] = m.Topics
				}
			case e.ConsumerMember != nil:
				assert.Equal(t, e.MemberID, e.ConsumerMember.ID)
				clients[e.Group] = e.ConsumerMember.Topics
			case e.ConsumerGroup != nil:
				epochs[e.Group] = e.ConsumerGroup.Epoch
			}
		}
	}
	assert.ElementsMatch(t, fixture.Load(t, fixture.Groups).Commits, slices.Collect(maps.Values(commits)))
	assert.Equal(t, []string{"events"}, clients["classic-running-client"])
	assert.Equal(t, []string{"events"}, clients["consumer-running"])
	assert.Positive(t, epochs["consumer-running"])
}

const (
	commitKey = "\x00\x01" + "\x00\x01g" + "\x00\x01t" + "\x00\x00\x00\x07"
	// oldCommit is of version 1: an offset, metadata, and the times of the commit and its expiry.
	oldCommit = "\x00\x01" + "\x00\x00\x00\x00\x00\x00\x00\x09" + "\x00\x01m" +
		"\x00\x00\x00\x00\x00\x00\x00\x02" + "\x00\x00\x00\x00\x00\x00\x00\x03"
)

func TestEntryOwnsItsBytes(t *testing.T) {
	key, value := []byte(commitKey), []byte(oldCommit)
	e, err := consumeroffsets.Decode(key, value)
	require.NoError(t, err)
	clear(key)
	clear(value)
	assert.Equal(t, consumeroffsets.Entry{
		Kind: consumeroffsets.KindCommit, Group: "g", Topic: "t", Partition: 7,
		Commit: &consumeroffsets.Commit{Offset: 9, LeaderEpoch: -1, Metadata: "m", CommitTimestamp: 2, ExpireTimestamp: 3},
	}, e)
}

func TestErrors(t *testing.T) {
	for given, want := range map[[2]string]error{
		{"\x7f\x00", oldCommit}:          consumeroffsets.ErrUnknown,
		{commitKey, "\x00\x63"}:          consumeroffsets.ErrUnknown,
		{"", oldCommit}:                  consumeroffsets.ErrMalformed,
		{commitKey, ""}:                  consumeroffsets.ErrMalformed,
		{commitKey, oldCommit[:12]}:      consumeroffsets.ErrMalformed,
		{commitKey, oldCommit + "x"}:     consumeroffsets.ErrMalformed,
		{"\x00\x00\x00\x01", "\x00\x00"}: consumeroffsets.ErrMalformed, // a commit marker
	} {
		_, err := consumeroffsets.Decode([]byte(given[0]), []byte(given[1]))
		require.ErrorIs(t, err, want, "%q", given)
	}
}
