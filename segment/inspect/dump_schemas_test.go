package inspect_test

import (
	"bytes"
	"encoding/json"
	"os"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/kseg/kseg/internal/finding"
	"github.com/kseg/kseg/internal/format/schema"
	"github.com/kseg/kseg/internal/testutil/fixture"
	"github.com/kseg/kseg/internal/testutil/logtest"
	"github.com/kseg/kseg/segment/facts"
	"github.com/kseg/kseg/segment/inspect"
)

func dirWith(t *testing.T, topics map[string][]logtest.Record) string {
	t.Helper()
	var dir logtest.Dir
	for topic, records := range topics {
		batch := logtest.Batch{Timestamp: 1_700_000_000_000, Records: records}
		dir.Partitions = append(dir.Partitions, logtest.Partition{Topic: topic, Segments: []logtest.Segment{{Batches: []logtest.Batch{batch}}}})
	}
	path := t.TempDir()
	require.NoError(t, dir.Write(path))
	return path
}

// serializedTopics has each of the fixture's keys and values in a record of its own, and _schemas.
func serializedTopics(t *testing.T) map[string][]logtest.Record {
	t.Helper()
	topics := map[string][]logtest.Record{}
	for _, s := range fixture.SerializedRecords(t) {
		r, header := logtest.Record{Key: []byte("plain"), Value: s.Data}, schema.ValueHeader
		if s.IsKey {
			r, header = logtest.Record{Key: s.Data, Value: []byte("plain")}, schema.KeyHeader
		}
		if s.Header != nil {
			r.Headers = []logtest.Header{{Key: header, Value: s.Header}}
		}
		topics[s.Topic] = append(topics[s.Topic], r)
	}
	data, err := os.ReadFile(fixture.Path("schemas", "registry.json"))
	require.NoError(t, err)
	var schemas []json.RawMessage
	require.NoError(t, json.Unmarshal(data, &schemas))
	for _, s := range schemas {
		topics["_schemas"] = append(topics["_schemas"], logtest.KV(`{"keytype":"SCHEMA"}`, string(s)))
	}
	return topics
}

func dumped(t *testing.T, path string, load inspect.LoadOptions, s inspect.Selection) (out string, findings []facts.Finding) {
	t.Helper()
	sources, err := inspect.LoadSources(t.Context(), []string{path}, load)
	require.NoError(t, err)
	var buffer bytes.Buffer
	_, err = inspect.Dump(t.Context(), &buffer, sources, inspect.DumpOptions{
		Selection: s, Format: inspect.DumpJSON, OnFinding: func(f facts.Finding) { findings = append(findings, f) },
	})
	require.NoError(t, err)
	return buffer.String(), findings
}

func TestSchemasComeFromTheTopicOrAreGiven(t *testing.T) {
	topics := serializedTopics(t)
	whole := dirWith(t, topics)
	delete(topics, "_schemas")
	bare, orders := dirWith(t, topics), inspect.LoadOptions{Topics: []string{"orders"}}

	want, findings := dumped(t, whole, orders, inspect.Selection{})
	assert.Empty(t, findings)
	assert.Equal(t, 2, strings.Count(want, `"total":"-1234.50"`))
	assert.Equal(t, 2, strings.Count(want, `"decodedKey":"customer-17"`))
	assert.Equal(t, 2, strings.Count(want, `"valueBase64":`)-strings.Count(want, `_schema_id","valueBase64":`))

	for _, given := range []string{whole, whole + "/_schemas-0", fixture.Path("schemas", "registry.json")} {
		orders.Schemas = []string{given}
		got, _ := dumped(t, bare, orders, inspect.Selection{})
		assert.Equal(t, want, got, given)
	}
	raw, findings := dumped(t, bare, inspect.LoadOptions{}, inspect.Selection{})
	assert.NotContains(t, raw, "decoded")
	require.Len(t, findings, 1)
	assert.Equal(t, finding.SchemaNotDecoded, findings[0].Code)

	_, err := inspect.LoadSources(t.Context(), []string{bare}, inspect.LoadOptions{Schemas: []string{bare}})
	assert.ErrorContains(t, err, "holds no schemas")
}

func TestFiltersSeeDecodedContent(t *testing.T) {
	topics := serializedTopics(t)
	whole := dirWith(t, topics)
	keys := func(keys ...string) (s inspect.Selection) {
		for _, key := range keys {
			s.Keys = append(s.Keys, []byte(key))
		}
		return s
	}
	for want, selections := range map[int][]inspect.Selection{
		3: {keys("customer-17"), keys("a", "b", "c", "d", "customer-17")},
		2: {{KeyRegex: regexp.MustCompile(`^customer-17$`)}, {Value: []byte("-1234.50")}, {ValueRegex: regexp.MustCompile(`"code":7`)}},
		1: {keys(`{"customer": "customer-17", "shop": 4}`), keys("4")},
		0: {keys("customer-1")},
	} {
		for _, s := range selections {
			out, _ := dumped(t, whole, inspect.LoadOptions{}, s)
			assert.Equal(t, want, strings.Count(out, "\n"), "%+v", s)
		}
	}

	locate := func(path string) *inspect.LocateReport {
		sources, err := inspect.LoadSources(t.Context(), []string{path}, inspect.LoadOptions{Detail: facts.DetailSurvey})
		require.NoError(t, err)
		r, err := inspect.Locate(t.Context(), sources, keys("customer-17"), inspect.Options{})
		require.NoError(t, err)
		return r
	}
	found := locate(whole)
	assert.True(t, found.Complete)
	assert.Len(t, found.Partitions, 2)
	assert.True(t, locate(dirWith(t, map[string][]logtest.Record{"payments": topics["payments"]})).Complete, "only values name a schema")
	assert.False(t, locate(dirWith(t, map[string][]logtest.Record{"visits": topics["visits"]})).Complete)
	assert.False(t, locate(dirWith(t, map[string][]logtest.Record{"orders": topics["orders"][3:]})).Complete, "the id is in a header")
}

func TestAKeyOfAvroBytesMatchesItsText(t *testing.T) {
	path := dirWith(t, map[string][]logtest.Record{
		"_schemas": {logtest.KV(`{"keytype":"SCHEMA"}`, `{"subject":"t-key","version":1,"id":1,"schema":"\"bytes\""}`)},
		"t":        {logtest.KV("\x00\x00\x00\x00\x01customer-17", "a"), logtest.KV("\x00\x00\x00\x00\x01customer-18", "b")},
	})
	out, _ := dumped(t, path, inspect.LoadOptions{}, inspect.Selection{Keys: [][]byte{[]byte("customer-17")}})
	assert.Equal(t, 1, strings.Count(out, "\n"))
	assert.Contains(t, out, `"value":"a"`)
}
