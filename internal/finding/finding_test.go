package finding_test

import (
	"encoding/json"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/kseg/kseg/internal/finding"
	"github.com/kseg/kseg/segment/facts"
)

func TestEveryEntryIsWrittenOut(t *testing.T) {
	for _, entry := range finding.Catalogue() {
		assert.Regexp(t, `^[a-z0-9]+(-[a-z0-9]+)*$`, entry.Code)
		assert.True(t, entry.Severity.AtLeast(facts.Info), entry.Code)
		assert.Regexp(t, `^\S.* .*\.$`, entry.Explanation, entry.Code)
		assert.Regexp(t, `^\S.* .*\.$`, entry.Advice, entry.Code)
	}
}

// Scan files hold findings as JSON too.
func TestCommandsStayCommandsThroughJSON(t *testing.T) {
	f := finding.Advise(finding.New(finding.Stray, "t-0", "unused"), "kseg prune --stray would remove it:", "ls t-0", "", "true")
	f = finding.AdviseMore(f, "Run kafka-topics.sh --list first", "sync")
	data, err := json.Marshal(f)
	require.NoError(t, err)
	var read facts.Finding
	require.NoError(t, json.Unmarshal(data, &read))
	assert.Equal(t, facts.Warning, read.Severity)
	assert.Equal(t, []finding.Step{
		{Text: "kseg prune --stray would remove it:"}, {Command: "ls t-0"}, {Command: "true"},
		{Text: "Run kafka-topics.sh --list first"}, {Command: "sync"},
	}, finding.Steps(read))
	assert.Equal(t, []finding.Step{{Text: "Wait."}}, finding.Steps(finding.Advise(read, "Wait.")))
	assert.Empty(t, finding.Steps(facts.Finding{}))
}

func TestRepeatsAreDropped(t *testing.T) {
	a, b, other := finding.New(finding.BadCRC, "x", "a"), finding.New(finding.BadCRC, "x", "b"), finding.New(finding.BadCRC, "y", "a")
	path := func(f facts.Finding) string { return f.Path }
	assert.Equal(t, []facts.Finding{a, b}, finding.Distinct([]facts.Finding{a, b, a}, finding.Identical))
	assert.Equal(t, []facts.Finding{a, other}, finding.Distinct([]facts.Finding{a, b, other}, path))
	assert.Equal(t, []facts.Finding{a, b}, finding.Without([]facts.Finding{a, other, b}, []facts.Finding{other}, path))
}
