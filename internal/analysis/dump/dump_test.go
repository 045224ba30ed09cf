package dump

import (
	"bytes"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"unicode"
	"unicode/utf8"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/kseg/kseg/internal/partition"
	"github.com/kseg/kseg/internal/testutil/fixture"
	"github.com/kseg/kseg/internal/testutil/logtest"
	"github.com/kseg/kseg/segment"
	"github.com/kseg/kseg/segment/facts"
	"github.com/kseg/kseg/segment/logdir"
)

const epoch = 1_700_000_000_000

func sourceAt(t *testing.T, path string) Source {
	t.Helper()
	snap, err := logdir.Load(t.Context(), []string{path}, logdir.Options{})
	require.NoError(t, err)
	return Source{Partition: &snap.Brokers[0].Dirs[0].Partitions[0]}
}

func sourceOf(t *testing.T, p logtest.Partition) Source {
	t.Helper()
	dir := t.TempDir()
	p.Topic = "t"
	require.NoError(t, logtest.Dir{Partitions: []logtest.Partition{p}}.Write(dir))
	return sourceAt(t, filepath.Join(dir, "t-0"))
}

func oneSegment(batches ...logtest.Batch) logtest.Partition {
	return logtest.Partition{Segments: []logtest.Segment{{Batches: batches}}}
}

func written(t *testing.T, source Source, options Options) string {
	t.Helper()
	var out strings.Builder
	_, err := Write(t.Context(), &out, []Source{source}, options)
	require.NoError(t, err)
	return out.String()
}

// keyValue is a key and a value as a script would take them from a line.
type keyValue struct {
	Key, Value             *string
	KeyBase64, ValueBase64 []byte
}

func (f keyValue) bytes() (key, value []byte) {
	if key = f.KeyBase64; f.Key != nil {
		key = []byte(*f.Key)
	}
	if value = f.ValueBase64; f.Value != nil {
		value = []byte(*f.Value)
	}
	return key, value
}

type line struct {
	keyValue
	Offset, LastOffset, Timestamp int64
	LogAppendTime                 bool
	Headers                       []keyValue
	DecodedValue                  json.RawMessage
}

func linesOf(t *testing.T, source Source, options Options) (lines []line) {
	t.Helper()
	options.Format = JSON
	for text := range strings.Lines(written(t, source, options)) {
		var l line
		require.NoError(t, json.Unmarshal([]byte(text), &l))
		lines = append(lines, l)
	}
	return lines
}

func offsetsOf(t *testing.T, source Source, options Options) (offsets []int64) {
	t.Helper()
	for _, l := range linesOf(t, source, options) {
		offsets = append(offsets, l.Offset+l.LastOffset)
	}
	return offsets
}

func TestJSONIsWhatARealConsumerGets(t *testing.T) {
	for _, name := range []string{fixture.Records, fixture.Transactions, fixture.Compacted} {
		for _, read := range fixture.Consumed(t, name) {
			source := sourceAt(t, fixture.Path(name, "data", read.Partition))
			for view, want := range map[partition.View][]fixture.Record{partition.Uncommitted: read.Uncommitted, partition.Committed: read.Committed()} {
				got := []fixture.Record{}
				for _, l := range linesOf(t, source, Options{Query: Query{Read: partition.ReadOptions{View: view}}}) {
					r := fixture.Record{Offset: l.Offset, Timestamp: l.Timestamp, LogAppendTime: l.LogAppendTime}
					r.Key, r.Value = l.bytes()
					for _, h := range l.Headers {
						key, value := h.bytes()
						r.Headers = append(r.Headers, fixture.Header{Key: string(key), Value: value})
					}
					got = append(got, r)
				}
				require.Equal(t, append([]fixture.Record{}, want...), got, read.Partition)
			}
		}
	}
}

func FuzzFieldsAreLosslessAndHarmless(f *testing.F) {
	for _, seed := range []string{"", `"\`, "\x00\x1b[2J\x7f", "\xff\xfe", "\u009b\u202e\u2028\ufffd", "\U000e0001😀", strings.Repeat(`"`, 1100) + "é"} {
		f.Add([]byte(seed))
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		data = append([]byte{}, data...)
		document := append(appendField(nil, `{"key`, data), '}')
		var field keyValue
		require.NoError(t, json.Unmarshal(document, &field))
		key, _ := field.bytes()
		require.Equal(t, data, key)
		require.Equal(t, utf8.Valid(data), field.Key != nil)
		require.False(t, bytes.ContainsFunc(document, func(r rune) bool { return !unicode.IsGraphic(r) }))
	})
}

func TestFormats(t *testing.T) {
	source := sourceOf(t, oneSegment(
		logtest.Batch{Format: logtest.Magic0, Codec: logtest.Gzip, Records: []logtest.Record{{Value: []byte("a\n\x1b")}, {Key: []byte{}}}},
		logtest.Txn(7, epoch+5, logtest.Record{Key: []byte{0xff}, Value: []byte{}, Headers: []logtest.Header{{Key: "\xfe"}, {Key: "h", Value: []byte{}}}}),
		logtest.Abort(7, epoch+60),
	))
	assert.Equal(t, `t-0 0 - key=(null) value=a\n\x1b
t-0 1 - key= value=(null)
t-0 2 2023-11-14T22:13:20.005Z key=\xff header.\xfe=(null) header.h= value=
t-0 3 2023-11-14T22:13:20.060Z control=ABORT producer=7 value={"coordinatorEpoch":0}
`, written(t, source, Options{}))
	lines := strings.Split(written(t, source, Options{Format: JSON}), "\n")
	assert.JSONEq(t, `{"topic":"t","partition":0,"offset":1,"timestamp":null,"key":"","value":null,"headers":[]}`, lines[1])
	assert.Contains(t, lines[2], `"keyBase64":"/w==","value":"","headers":[{"keyBase64":"/g==","value":null},{"key":"h","value":""}]`)
	assert.Contains(t, lines[3], `"control":"ABORT"`)
	assert.Equal(t, "a\n\x1b|||", written(t, source, Options{Format: Raw, Delimiter: []byte("|")}))
	assert.Equal(t, `a\n\x1b`, written(t, source, Options{Format: Raw, Escape: true}))
	assert.Contains(t, written(t, source, Options{Format: JSON, Batches: true, Limit: 1}), `"baseOffset":0,"records":2,"lastOffset":1,"maxTimestamp":null`)
}

func TestFilters(t *testing.T) {
	headers := []logtest.Header{{Key: "h"}, {Key: "g", Value: []byte("1")}, {Key: "g", Value: []byte{}}}
	source := sourceOf(t, oneSegment(
		logtest.Batch{Records: []logtest.Record{logtest.KV("a", "one"), logtest.KV("ab", "two"), logtest.KV("", ""), {}}},
		logtest.Txn(7, epoch, logtest.Record{Key: []byte("a"), Headers: headers}), logtest.Commit(7, epoch),
	))
	keys := func(keys ...string) (f Filter) {
		for _, key := range keys {
			f.Keys = append(f.Keys, []byte(key))
		}
		return f
	}
	for name, c := range map[string]struct {
		Filter
		want []int64
	}{
		"a whole key":             {keys("a"), []int64{0, 4}},
		"empty is not null":       {keys(""), []int64{2}},
		"many keys":               {keys("ab", "", "x", "y", "z"), []int64{1, 2}},
		"no marker by its key":    {keys("\x00\x00\x00\x01"), nil},
		"any key":                 {Filter{KeyRegex: regexp.MustCompile("")}, []int64{0, 1, 2, 4}},
		"part of a value":         {Filter{Value: []byte("o")}, []int64{0, 1}},
		"both value filters":      {Filter{Value: []byte("o"), ValueRegex: regexp.MustCompile("^t")}, []int64{1}},
		"a header":                {Filter{Headers: []Header{{Key: []byte("h")}, {Key: []byte("g"), Value: []byte{}}}}, []int64{4}},
		"a null header's value":   {Filter{Headers: []Header{{Key: []byte("h"), Value: []byte{}}}}, nil},
		"a producer with markers": {Filter{ProducerIDs: []int64{7}}, []int64{4, 5}},
		"a key of no producer":    {Filter{Keys: keys("a").Keys, ProducerIDs: []int64{-1}}, []int64{0}},
	} {
		assert.Equal(t, c.want, offsetsOf(t, source, Options{Query: Query{Filter: c.Filter}}), name)
	}
	assert.Equal(t, []int64{3, 4}, offsetsOf(t, source, Options{Query: Query{Filter: keys("a", "ab")}, Batches: true}))
}

func TestTailAndLimitCutTheWholeOutput(t *testing.T) {
	source := sourceAt(t, fixture.Path(fixture.Transactions, "data", "payments-0"))
	for _, query := range []Query{
		{},
		{Read: partition.ReadOptions{View: partition.Committed}},
		{Filter: Filter{KeyRegex: regexp.MustCompile("[1-5]$")}},
		{Filter: Filter{KeyRegex: regexp.MustCompile("-(0|6|24)$")}},
		{From: &Bound{N: 5}, To: &Bound{N: 30}},
		{Filter: Filter{Value: []byte("nowhere")}},
	} {
		for _, batches := range []bool{false, true} {
			all := offsetsOf(t, source, Options{Query: query, Batches: batches})
			for _, n := range []int{1, 2, 3, 7, 20, 99} {
				name := fmt.Sprintf("%+v, batches %t, %d", query, batches, n)
				assert.Equal(t, all[max(0, len(all)-n):], offsetsOf(t, source, Options{Query: query, Batches: batches, Tail: n}), name)
				assert.Equal(t, all[:min(n, len(all))], offsetsOf(t, source, Options{Query: query, Batches: batches, Limit: n}), name)
			}
		}
	}
}

func TestTailIsNotStoppedByEarlierDamage(t *testing.T) {
	other, wanted := logtest.Batch{Records: logtest.Records(2, 9)}, logtest.Batch{Records: []logtest.Record{logtest.KV("k", "v")}}
	source := sourceOf(t, oneSegment(wanted, other, wanted, other))
	require.NoError(t, logtest.Flip(source.Partition.File(0, ".log"), int64(len(wanted.Bytes())+70), 1))
	query := Query{Filter: Filter{Keys: [][]byte{[]byte("k")}}, Read: partition.ReadOptions{OnFinding: func(f facts.Finding) { t.Error(f) }}}
	assert.Equal(t, []int64{3}, offsetsOf(t, source, Options{Query: query, Tail: 1}))
}

// largestWrite keeps what is written, and the length of the longest piece.
type largestWrite struct {
	bytes.Buffer
	largest int
}

func (w *largestWrite) Write(p []byte) (int, error) {
	w.largest = max(w.largest, len(p))
	return w.Buffer.Write(p)
}

func TestOutputIsBoundedAndIndependentOfJobs(t *testing.T) {
	plain := slices.Collect(logtest.Repeat(logtest.Batch{Timestamp: epoch, Records: logtest.Records(10, 1000)}, 100))
	swelling := logtest.Batch{Codec: logtest.Zstd, Records: slices.Repeat([]logtest.Record{{Value: make([]byte, 1000)}}, 3000)}
	source := sourceOf(t, oneSegment(slices.Concat(plain, []logtest.Batch{swelling}, plain)...))
	var outputs [2]largestWrite
	for i, jobs := range []int{1, 3} {
		summary, err := Write(t.Context(), &outputs[i], []Source{source}, Options{Format: JSON, Query: Query{Read: partition.ReadOptions{Segment: segment.Options{Jobs: jobs}}}})
		require.NoError(t, err)
		assert.Equal(t, 5000, summary.Written)
		assert.Greater(t, outputs[i].Len(), 2*pageBytes)
		assert.Less(t, outputs[i].largest, pageBytes+10_000)
	}
	assert.True(t, bytes.Equal(outputs[0].Bytes(), outputs[1].Bytes()))
}

func TestDecodingLosesNothing(t *testing.T) {
	for _, name := range []string{"__consumer_offsets-0", "__transaction_state-0", "__cluster_metadata-0"} {
		source := sourceAt(t, fixture.Path(fixture.Groups, "data", name))
		decoded, raw := linesOf(t, source, Options{ShowSecrets: true}), linesOf(t, source, Options{ShowSecrets: true, Query: Query{Decoder: None}})
		require.Len(t, decoded, len(raw))
		for i, l := range decoded {
			assert.Equal(t, raw[i].keyValue, l.keyValue)
			_, value := l.bytes()
			assert.Equal(t, value != nil, l.DecodedValue != nil, "%s at %d", name, l.Offset)
		}
	}
	strange := sourceOf(t, oneSegment(logtest.Batch{Records: []logtest.Record{logtest.KV("\x00\x63?", "v")}}))
	assert.Contains(t, written(t, strange, Options{Query: Query{Decoder: Offsets}}), `key=\x00c? value=v`)
}

func TestSecretsNeedTheirFlag(t *testing.T) {
	own := fixture.Path(fixture.Metadata, "data", "__cluster_metadata-0")
	renamed := filepath.Join(t.TempDir(), "copy-0")
	require.NoError(t, os.CopyFS(renamed, os.DirFS(own)))
	require.NoError(t, os.Remove(filepath.Join(renamed, "partition.metadata")))
	for _, source := range []Source{sourceAt(t, own), sourceAt(t, renamed)} {
		for _, decoder := range Decoders() {
			for _, show := range []bool{false, true} {
				options := Options{Query: Query{Decoder: decoder}, ShowSecrets: show}
				inJSON := slices.ContainsFunc(linesOf(t, source, options), func(l line) bool {
					_, value := l.bytes()
					return bytes.Contains(append(value, l.DecodedValue...), []byte(fixture.Secret))
				})
				assert.Equal(t, show, inJSON, decoder)
				for _, options.Format = range []Format{Text, Raw} {
					assert.Equal(t, show, strings.Contains(written(t, source, options), fixture.Secret), decoder)
				}
			}
		}
	}
}

func TestLocateGivesEachCopyItsState(t *testing.T) {
	k := logtest.KV("k", "v")
	plain := logtest.Batch{Records: []logtest.Record{k}}
	p := oneSegment(
		plain, plain, // 0, 1
		logtest.Txn(1, epoch, k), logtest.Commit(1, epoch), // 2
		logtest.Txn(2, epoch, k), logtest.Abort(2, epoch), // 4
		logtest.Txn(3, epoch, k), // 6, open
		logtest.Batch{Records: []logtest.Record{logtest.KV("other", "v"), logtest.Tombstone("k")}}, // 8
		logtest.Txn(3, epoch, k), // 9
	)
	p.LogStart, p.HighWatermark = new(int64(1)), new(int64(9))
	p.Files = map[string]string{logtest.Name(0, ".log.swap"): string(plain.Bytes())}
	source := sourceOf(t, p)
	for compacted, want := range map[bool]string{
		true:  "0 below-start 1, 1 superseded 2, 2 superseded 8, 4 aborted 8, 6 undecided 8, 8 current 0, 9 unreplicated 0, 0 leftover 0",
		false: "0 below-start 0, 1 current 0, 2 current 0, 4 aborted 0, 6 undecided 0, 8 current 0, 9 unreplicated 0, 0 leftover 0",
	} {
		locator := Locator{Query: Query{Filter: Filter{Keys: [][]byte{k.Key}}, Read: partition.ReadOptions{OnFinding: func(f facts.Finding) { t.Error(f) }}}}
		copies, err := locator.Locate(t.Context(), source, compacted)
		require.NoError(t, err)
		var got []string
		for _, c := range copies {
			got = append(got, fmt.Sprint(c.Offset, " ", c.State, " ", c.SupersededBy))
		}
		assert.Equal(t, want, strings.Join(got, ", "))
	}
}
