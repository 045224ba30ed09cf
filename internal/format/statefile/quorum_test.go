package statefile_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/kseg/kseg/internal/format/statefile"
	"github.com/kseg/kseg/segment/facts"
)

const (
	staticQuorum = `{"clusterId":"","leaderId":2,"leaderEpoch":1,"votedId":-1,"appliedOffset":0,` +
		`"currentVoters":[{"voterId":1},{"voterId":2}],"data_version":0}`
	dynamicQuorum = `{"leaderId":1,"leaderEpoch":1,"votedId":-1,"votedDirectoryId":"AAAAAAAAAAAAAAAAAAAAAA","data_version":1}`
)

func TestParseQuorum(t *testing.T) {
	for text, want := range map[string]*facts.Quorum{
		staticQuorum + "\r\n": {Leader: 2, Voters: []int32{1, 2}}, dynamicQuorum: {Leader: 1},
	} {
		got, err := statefile.ParseQuorum([]byte(text))
		require.NoError(t, err)
		assert.Equal(t, want, got)
	}
	for text, cause := range map[string]string{
		"": "JSON", "\n" + staticQuorum: "JSON", "null": "data_version is missing",
		`{"data_version":2}`: "unknown", `{"data_version":1}`: "leaderId is missing",
	} {
		_, err := statefile.ParseQuorum([]byte(text))
		assert.ErrorContains(t, err, cause, text)
	}
}

func FuzzParseQuorum(f *testing.F) {
	f.Add([]byte(staticQuorum))
	f.Add([]byte(dynamicQuorum))
	f.Fuzz(func(t *testing.T, data []byte) {
		quorum, err := statefile.ParseQuorum(data)
		assert.NotEqual(t, quorum == nil, err == nil)
	})
}
