package statefile

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"

	"github.com/kseg/kseg/segment/facts"
)

// quorumKeys are the keys that each version of quorum-state must have.
var quorumKeys = [...][]string{
	{"clusterId", "leaderId", "leaderEpoch", "votedId", "appliedOffset", "currentVoters"},
	{"leaderId", "leaderEpoch", "votedId", "votedDirectoryId"},
}

// ParseQuorum parses a metadata log's quorum-state. Like Kafka, it reads only the first line.
func ParseQuorum(data []byte) (*facts.Quorum, error) {
	if end := bytes.IndexAny(data, "\r\n"); end >= 0 {
		data = data[:end]
	}
	var keys map[string]json.RawMessage
	var state struct {
		Version       *uint `json:"data_version"`
		LeaderID      int32
		CurrentVoters []struct{ VoterID int32 }
	}
	decode := func(into any) error { return json.NewDecoder(bytes.NewReader(data)).Decode(into) }
	switch {
	case decode(&keys) != nil || decode(&state) != nil:
		return nil, errors.New("its first line is not a quorum's state in JSON")
	case state.Version == nil:
		return nil, errors.New("data_version is missing")
	case *state.Version >= uint(len(quorumKeys)):
		return nil, fmt.Errorf("data_version %d is unknown", *state.Version)
	}
	for _, key := range quorumKeys[*state.Version] {
		if keys[key] == nil {
			return nil, errors.New(key + " is missing")
		}
	}
	quorum := &facts.Quorum{Leader: state.LeaderID}
	for _, voter := range state.CurrentVoters {
		quorum.Voters = append(quorum.Voters, voter.VoterID)
	}
	return quorum, nil
}
