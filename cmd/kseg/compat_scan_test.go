package main

import (
	"bytes"
	"compress/gzip"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/kseg/kseg/internal/testutil/fixture"
	"github.com/kseg/kseg/segment/facts"
	"github.com/kseg/kseg/segment/inspect"
	"github.com/kseg/kseg/segment/retention"
)

// TestCompatScanFormat1 reads a scan of the demo as the first release wrote it. Users keep such
// files, so this one must open for ever, and -update alone leaves it as it is.
func TestCompatScanFormat1(t *testing.T) {
	path, answers := fixture.Path("format-1.scan"), fixture.Load(t, fixture.Demo)
	if *update && *breaking {
		result := kseg(t, fixture.Copy(t, fixture.Demo), "scan", "data", "--deep", "--config", "server.properties", "--now", fmt.Sprint(answers.Now), "-o", path)
		require.Contains(t, []int{exitAnswered, exitFindings}, result.code, result.stderr)
	}
	snap := openWhole(t, path, 1)
	report, err := inspect.Retention(snap, inspect.Options{})
	require.NoError(t, err)
	var deleted []fixture.Deletion
	sizes := map[string]int64{}
	for _, p := range report.Partitions {
		for _, s := range p.Segments {
			sizes[fmt.Sprintf("data/%s/%020d.log", p.Name(), s.BaseOffset)] = s.Bytes
			if assert.NotEqual(t, retention.Unknown, s.Verdict); s.Verdict == retention.Delete {
				deleted = append(deleted, fixture.Deletion{Partition: p.Name(), BaseOffset: s.BaseOffset, Reason: string(s.Reason)})
			}
		}
	}
	assert.ElementsMatch(t, answers.Deleted, deleted)
	for _, log := range answers.Logs {
		assert.Equal(t, log.Bytes, sizes[log.Path], log.Path)
	}
}

// TestCompatScanFormat2 reads a scan with ZooKeeper's data. Two topics have a segment of ten days:
// orders overrides retention.ms with 20 days, and clicks has the cluster's default of 5.
func TestCompatScanFormat2(t *testing.T) {
	report, err := inspect.Retention(openWhole(t, fixture.Path("format-2.scan"), 2), inspect.Options{})
	require.NoError(t, err)
	oldest := map[string]retention.Reason{}
	for _, p := range report.Partitions {
		oldest[p.Topic] = p.Segments[0].Reason
	}
	assert.Equal(t, map[string]retention.Reason{
		"orders": retention.WithinLimits, "clicks": "time", "gone": retention.MarkedForDeletion,
	}, oldest)
	assert.Empty(t, report.Assumptions)
}

// openWhole loads a scan file, and requires that every value in it was read.
func openWhole(t *testing.T, path string, format int) *facts.Snapshot {
	saved, err := os.ReadFile(path)
	require.NoError(t, err)
	require.True(t, bytes.HasPrefix(saved, fmt.Appendf(nil, "kseg-scan %d\n", format)))
	snap, err := inspect.Load(t.Context(), []string{path}, inspect.LoadOptions{Detail: facts.DetailDeep})
	require.NoError(t, err)

	// The reader ignores unknown fields, so a renamed one would be lost in silence.
	var again bytes.Buffer
	require.NoError(t, inspect.WriteScan(&again, snap))
	kept := scanValues(t, again.Bytes())
	for place, value := range scanValues(t, saved) {
		if place != "0.Saved" && !strings.HasPrefix(place, "0.Paths.") { // loading sets these two
			assert.Equal(t, value, kept[place], place)
		}
	}
	return snap
}

// scanValues returns each number, string and truth value in a scan file by its place.
func scanValues(t *testing.T, scan []byte) map[string]string {
	_, packed, _ := bytes.Cut(scan, []byte("\n"))
	unpacker, err := gzip.NewReader(bytes.NewReader(packed))
	require.NoError(t, err)
	content, err := io.ReadAll(unpacker)
	require.NoError(t, err)
	values := map[string]string{}
	var visit func(place string, value json.RawMessage)
	visit = func(place string, value json.RawMessage) {
		var members map[string]json.RawMessage
		var elements []json.RawMessage
		if json.Unmarshal(value, &members) != nil && json.Unmarshal(value, &elements) != nil {
			values[place] = string(value)
		}
		for name, member := range members {
			visit(place+"."+name, member)
		}
		for i, element := range elements {
			visit(fmt.Sprint(place, ".", i), element)
		}
	}
	for i, line := range strings.Split(strings.TrimSpace(string(content)), "\n") {
		visit(fmt.Sprint(i), json.RawMessage(line))
	}
	require.NotEmpty(t, values)
	return values
}
