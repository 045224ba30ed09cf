package spoil

import (
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/kseg/kseg/segment/facts"
	"github.com/kseg/kseg/segment/inspect"
	"github.com/kseg/kseg/segment/verify"
)

// Answer is what Kafka did. If it does not start, the rest is empty.
type Answer struct {
	Starts bool
	// Offline names disks, and SetAside the folders on other disks that were renamed to -stray,
	// such as disk1/orders-0. Unserved are those of Partitions whose records it does not serve.
	Offline, SetAside, Unserved []string
}

// String returns the answer as the fields of a line.
func (a Answer) String() string {
	if !a.Starts {
		return "stops"
	}
	return strings.Join([]string{"starts", strings.Join(a.Offline, " "), strings.Join(a.SetAside, " "), strings.Join(a.Unserved, " ")}, "\t")
}

// ParseAnswer is the inverse of [Answer.String].
func ParseAnswer(text string) Answer {
	fields := append(strings.Split(text, "\t"), "", "", "")
	return Answer{fields[0] == "starts", strings.Fields(fields[1]), strings.Fields(fields[2]), strings.Fields(fields[3])}
}

// Recorded returns what Kafka 4.4.0 did on this state.
func (s *State) Recorded() Answer {
	data, err := testdata.ReadFile("testdata/answers.tsv")
	require.NoError(s.tb, err)
	_, rest, found := strings.Cut("\n"+string(data), "\n"+s.Name+"\t")
	require.True(s.tb, found, "no answer is recorded for %s", s.Name)
	line, _, _ := strings.Cut(rest, "\n")
	return ParseAnswer(line)
}

// Load reads the node's directories and its settings.
func (s *State) Load() *facts.Snapshot {
	options := inspect.LoadOptions{ConfigFiles: []string{s.ConfigFile()}, Detail: facts.DetailSurvey}
	snap, err := inspect.Load(s.tb.Context(), s.Dirs(), options)
	require.NoError(s.tb, err, s.Name)
	return snap
}

// Verify returns kseg's prediction.
func (s *State) Verify() *inspect.VerifyReport {
	report, err := inspect.Verify(s.tb.Context(), s.Load(), inspect.VerifyOptions{})
	require.NoError(s.tb, err, s.Name)
	return report
}

// Agree holds a prediction for the state to Kafka's answer. Only settings that may be a part
// excuse a prediction that is unsure.
func (s *State) Agree(tb testing.TB, kafka Answer, report *inspect.VerifyReport) {
	tb.Helper()
	if s.lacksKind() && !kafka.Starts && report.BrokerStarts == nil {
		assert.True(tb, slices.ContainsFunc(report.Findings, IsAlarm), "%s: no warning", s.Name)
		return
	}
	if !assert.Equal(tb, &kafka.Starts, report.BrokerStarts, "%s: %v", s.Name, report.Findings) || !kafka.Starts {
		return
	}
	var offline, setAside []string
	relative := func(path string) string { return filepath.ToSlash(strings.TrimPrefix(path, s.Root)[1:]) }
	diskOf := func(path string) string { return strings.Split(relative(path), "/")[0] }
	for _, b := range report.Brokers {
		for _, f := range b.Start.Obstacles {
			if f.Code == verify.CodeOffline && !slices.Contains(offline, diskOf(f.Path)) {
				offline = append(offline, diskOf(f.Path))
			}
		}
		for _, p := range b.Start.Partitions {
			if p.SetAside && !slices.Contains(offline, diskOf(p.Path)) {
				setAside = append(setAside, relative(p.Path))
			}
		}
	}
	assert.ElementsMatch(tb, kafka.Offline, offline, "%s: offline", s.Name)
	assert.ElementsMatch(tb, kafka.SetAside, setAside, "%s: set aside", s.Name)
	if len(kafka.Unserved) > 0 {
		assert.True(tb, slices.ContainsFunc(report.Findings, IsAlarm), "%s: no warning, though %v are not served", s.Name, kafka.Unserved)
	} else if len(kafka.Offline)+len(kafka.SetAside) == 0 {
		assert.False(tb, slices.ContainsFunc(report.Findings, IsAlarm), "%s: a false alarm: %v", s.Name, report.Findings)
	}
}

// IsAlarm reports whether a finding warns of the next start.
func IsAlarm(f facts.Finding) bool {
	return strings.HasPrefix(string(f.Code), "start-") && f.Severity.AtLeast(facts.Warning)
}
