package inspect_test

import (
	"bytes"
	"encoding/json"
	"maps"
	"slices"
	"strconv"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/kseg/kseg/internal/testutil/fixture"
	"github.com/kseg/kseg/segment/facts"
	"github.com/kseg/kseg/segment/inspect"
	"github.com/kseg/kseg/segment/logdir"
)

func TestBase64RecordsHaveTheSameFields(t *testing.T) {
	paths := []string{dirWith(t, serializedTopics(t)), fixture.Path("replicas")}
	for _, name := range fixture.Names() {
		paths = append(paths, fixture.Path(name, "data"))
	}
	// kinds has the first characters of each field's values, with 0 for any digit and t for a boolean.
	kinds := map[string]map[byte]bool{}
	for _, path := range paths {
		sources, err := inspect.LoadSources(t.Context(), []string{path}, inspect.LoadOptions{})
		require.NoError(t, err)
		var out bytes.Buffer
		_, err = inspect.Dump(t.Context(), &out, sources, inspect.DumpOptions{Format: inspect.DumpBase64})
		require.NoError(t, err)
		for line := range bytes.Lines(out.Bytes()) {
			var fields map[string]json.RawMessage
			require.NoError(t, json.Unmarshal(line, &fields), "%s", line)
			require.Len(t, fields, 17, "%s", line)
			for name, value := range fields {
				if kinds[name] == nil {
					kinds[name] = map[byte]bool{}
				}
				switch c := value[0]; {
				case c >= '0' && c <= '9':
					kinds[name]['0'] = true
				case c == 'f':
					kinds[name]['t'] = true
				case c != 'n':
					kinds[name][c] = true
				}
			}
		}
	}
	require.Len(t, kinds, 17)
	for name, seen := range kinds {
		assert.Len(t, seen, 1, "%s has the kinds %q", name, slices.Collect(maps.Keys(seen)))
	}
}

func TestBase64RecordsAreWhatTheJavaConsumerReads(t *testing.T) {
	for _, read := range fixture.Consumed(t, "records") {
		sources, err := inspect.LoadSources(t.Context(), []string{fixture.Path("records", "data", read.Partition)}, inspect.LoadOptions{})
		require.NoError(t, err)
		var out bytes.Buffer
		_, err = inspect.Dump(t.Context(), &out, sources, inspect.DumpOptions{Format: inspect.DumpBase64, View: logdir.Uncommitted})
		require.NoError(t, err)
		got := read.Uncommitted[:0:0]
		for line := range bytes.Lines(out.Bytes()) {
			var r struct {
				fixture.Record
				KeyBase64, ValueBase64 []byte
				Headers                []struct{ KeyBase64, ValueBase64 []byte } `json:"headers"`
			}
			require.NoError(t, json.Unmarshal(line, &r))
			r.Key, r.Value = r.KeyBase64, r.ValueBase64
			for _, h := range r.Headers {
				r.Record.Headers = append(r.Record.Headers, fixture.Header{Key: string(h.KeyBase64), Value: h.ValueBase64})
			}
			got = append(got, r.Record)
		}
		assert.Equal(t, read.Uncommitted, got, read.Partition)
	}
}

// Each fixture gets a group at every offset, whose new one is the number of records that Kafka's consumer reads before it.
func TestPlannedPositionsFollowTheJavaConsumer(t *testing.T) {
	for _, name := range []string{"transactions", "compacted", "records"} {
		sources, err := inspect.LoadSources(t.Context(), []string{fixture.Path(name, "data")}, inspect.LoadOptions{Detail: facts.DetailSurvey})
		require.NoError(t, err)
		consumed := map[string][]int64{}
		for _, read := range fixture.Consumed(t, name) {
			consumed[read.Partition] = read.CommittedOffsets
		}
		var file facts.GroupsFile
		for _, p := range fixture.Load(t, name).Partitions {
			for offset := range p.HighWatermark + 2 {
				file.Rows = append(file.Rows, facts.GroupRow{Group: strconv.FormatInt(offset, 10), Topic: p.Topic, Partition: p.Partition, Offset: offset})
			}
		}
		sources.Snapshot.GroupsFiles = append(sources.Snapshot.GroupsFiles, file)
		plan, err := inspect.PlanRestore(t.Context(), sources, inspect.DumpOptions{View: logdir.Committed}, inspect.Options{})
		require.NoError(t, err)
		require.Len(t, plan.Positions, len(file.Rows), name)
		for _, p := range plan.Positions {
			want, _ := slices.BinarySearch(consumed[p.Topic+"-"+strconv.Itoa(int(p.Partition))], p.OldOffset)
			assert.Equal(t, int64(want), p.NewOffset, "%+v", p)
		}
	}
}
