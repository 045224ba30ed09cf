package kraft

import (
	"encoding/json"

	"github.com/kseg/kseg/record"
)

// Voter is a controller of the metadata quorum.
type Voter struct {
	ID int32 `json:"voterId"`
	// DirectoryID is empty in a quorum that controller.quorum.voters fixes.
	DirectoryID string `json:"voterDirectoryId"`
}

// Quorum follows the voters through a metadata log.
type Quorum struct {
	Voters []Voter
	// dynamic is set once the log has listed them itself.
	dynamic bool
}

// Apply takes a control record. One that names no voters, or does not decode, changes nothing.
func (q *Quorum) Apply(r *record.Record) {
	kind, _ := r.ControlType() // a malformed key is neither of the two
	layout := Voters
	if kind == record.ControlLeaderChange && !q.dynamic {
		layout = LeaderChange
	} else if kind != record.ControlKRaftVoters {
		return
	}
	var value struct{ Voters []Voter }
	if text, err := layout.AppendJSON(nil, r.Value); err != nil || json.Unmarshal(text, &value) != nil {
		return
	}
	q.Voters, q.dynamic = value.Voters, layout == Voters
	for i := range q.Voters {
		if !q.dynamic {
			q.Voters[i].DirectoryID = ""
		}
	}
}

// StateVoters returns the voters that a quorum-state file lists, or nil.
func StateVoters(data []byte) []Voter {
	var state struct{ CurrentVoters []Voter }
	if json.Unmarshal(data, &state) != nil {
		return nil
	}
	return state.CurrentVoters
}
