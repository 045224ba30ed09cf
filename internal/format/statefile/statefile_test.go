package statefile

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/kseg/kseg/internal/testutil/logtest"
	"github.com/kseg/kseg/segment/facts"
)

const someID = "q1Sh-9_ISia_zwGINzRvyQ"

func TestParseOffsets(t *testing.T) {
	one := map[TopicPartition]int64{{"a.b-c", 3}: 42}
	for text, want := range map[string]map[TopicPartition]int64{
		"": {}, "0": {}, "0\n": {}, "0\n0\n": {},
		"0\n1\na.b-c 3 42\n":          one,
		"0\r\n1\r\na.b-c 3 42\r\n":    one,
		"0\r1\ra.b-c\t+3  42 ":        one,
		"0\n2\na.b-c 3 1\na.b-c 3 42": one,
	} {
		got, err := ParseOffsets([]byte(text))
		require.NoError(t, err, "%q", text)
		assert.Equal(t, want, got, "%q", text)
	}
	for text, want := range map[string]string{
		"1\n0\n":               "line 1: version 1 is unknown",
		"0 \n0\n":              `line 1: version "0 " is not a 32-bit integer`,
		"\ufeff0\n0\n":         "byte order mark",
		"\x00\x00\x00":         "zero bytes",
		"0\n\n":                "line 2: count",
		"0\n2147483647\na 0 1": "the count is 2147483647, but the entries number 1",
		"0\n1\na 0 1\n\n":      `line 4: "" is not "topic partition offset" (it is blank)`,
		"0\n1\n a 0 1\n":       "line 3",
		"0\n1\na 0\n":          "line 3",
		"0\n1\na 2147483648 1": "line 3: partition",
		"0\n1\na 0 x":          "line 3: offset",
	} {
		_, err := ParseOffsets([]byte(text))
		assert.ErrorContains(t, err, want, "%q", text)
	}
}

func TestEpochs(t *testing.T) {
	const text = "0\n2\n0 0\n7 120\n"
	epochs, err := ParseEpochs([]byte(text))
	require.NoError(t, err)
	assert.Equal(t, []facts.Epoch{{}, {Epoch: 7, StartOffset: 120}}, epochs)
	assert.Equal(t, text, string(EncodeEpochs(epochs)))
	_, err = ParseEpochs([]byte("0\n1\n0 0 0\n"))
	assert.EqualError(t, err, `line 3: "0 0 0" is not "epoch offset"`)
}

func TestParseMeta(t *testing.T) {
	for text, want := range map[string]Meta{
		"":                             {},
		"#c\nversion=0\nbroker.id=4\n": {NodeID: new(int32(4))},
		"version = 1 \r\nnode.id:2\r\ncluster.id=${x}\r\ndirectory.id=" + someID: {1, new(int32(2)), "${x}", someID},
	} {
		got, err := ParseMeta([]byte(text))
		require.NoError(t, err, text)
		assert.Equal(t, want, got)
	}
	for text, want := range map[string]string{
		"version=2":                            "version 2 is unknown",
		"version=":                             "version",
		"version=1\nbroker.id=1\ncluster.id=c": "node.id is missing",
		"version=1\nnode.id=1":                 "cluster.id is missing",
		"broker.id=1 \n#":                      `broker.id "1 "`,
		"directory.id=x":                       `directory.id "x" is not a UUID`,
	} {
		_, err := ParseMeta([]byte(text))
		assert.ErrorContains(t, err, want, text)
	}
}

func TestParseTopicID(t *testing.T) {
	for _, form := range []string{"version: 0\ntopic_id: %s", "version: 1\r\ntopic_id:\t%s==\r\nmore", "a: 0: \nb: %s"} {
		id, err := ParseTopicID(fmt.Appendf(nil, form, someID))
		require.NoError(t, err, form)
		assert.Equal(t, someID, id)
	}
	for text, want := range map[string]string{
		"":                                             "line 1: the file ends before version",
		"version: 0\n":                                 "line 2: the file ends before topic_id",
		"version:0\ntopic_id: " + someID:               "line 1",
		"version: 0: 1\ntopic_id: " + someID:           "line 1",
		"version: -1\ntopic_id: " + someID:             "version -1 is unknown",
		"version: 0\ntopic_id: " + someID[:20]:         "is not a UUID",
		"version: 0\ntopic_id: AAAAAAAAAAAAAAAAAAAAAA": "the topic id is zero",
	} {
		_, err := ParseTopicID([]byte(text))
		assert.ErrorContains(t, err, want, text)
	}
}

func TestParseMarker(t *testing.T) {
	assert.Equal(t, facts.MarkerJSON, ParseMarker([]byte(`{"version":0,"brokerEpoch":7}`)))
	assert.Equal(t, facts.MarkerEmpty, ParseMarker(nil))
	assert.True(t, ParseMarker([]byte(`{"vers`)).Clean())
}

func sampleSnapshot(t testing.TB) []byte {
	t.Helper()
	dir, err := logtest.Partition{Topic: "t", Segments: []logtest.Segment{{Batches: []logtest.Batch{
		{Timestamp: 50, Records: logtest.Records(3, 1), Producer: &logtest.Producer{ID: 1, Epoch: 2, Sequence: 10}},
		logtest.Txn(9, 60, logtest.KV("k", "v")),
	}}}}.Write(t.TempDir())
	require.NoError(t, err)
	data, err := os.ReadFile(filepath.Join(dir, logtest.Name(4, ".snapshot")))
	require.NoError(t, err)
	return data
}

func TestParseSnapshot(t *testing.T) {
	data := sampleSnapshot(t)
	s, err := ParseSnapshot(data)
	require.NoError(t, err)
	assert.Equal(t, []Producer{{1, 2, 12, 2, 2, 50, -1, -1}, {9, 0, 0, 3, 0, 60, -1, 3}}, slices.Collect(s.All()))
	assert.Equal(t, []facts.Transaction{{ProducerID: 9, CoordinatorEpoch: -1, FirstOffset: 3, LastTimestamp: 60}}, s.Open())
	for i := range data {
		_, err := ParseSnapshot(data[:i])
		require.Error(t, err, "cut at %d", i)
		flipped := slices.Clone(data)
		flipped[i] ^= 0x80
		_, err = ParseSnapshot(flipped)
		require.Error(t, err, "flip at %d", i)
	}
}

func TestParseDirName(t *testing.T) {
	for name, want := range map[string]DirName{
		"a-1-2":                {"a-1", 2, facts.Live},
		"x.y-delete-0":         {"x.y-delete", 0, facts.Live},
		"t--1":                 {"t-", 1, facts.Live},
		"my copy-+07":          {"my copy", 7, facts.Live},
		"a.b-3.f0-delete":      {"a.b", 3, facts.Delete},
		"a-3.x-y-future":       {"a", 3, facts.Future},
		"a-2147483647.0-stray": {"a", 2147483647, facts.Stray},
	} {
		got, ok := ParseDirName(name)
		assert.True(t, ok, name)
		assert.Equal(t, want, got)
	}
	for _, name := range []string{"", "7", "-1", "a-", "lost+found", "orders-0.bak", "a-2147483648", "a-0-delete", "a-0.-delete", "a b-0.x-stray", "delete", RemoteCacheDir} {
		_, ok := ParseDirName(name)
		assert.False(t, ok, name)
	}
}

var fileNames = map[string]FileName{
	"00000000000000000100.log":                            {100, 0, Log, NoSuffix, true, true},
	"09223372036854775807.index.deleted":                  {1<<63 - 1, 0, Index, Deleted, true, true},
	"09223372036854775808.index":                          {Kind: Index},
	"00000000000000000001.timeindex.cleaned":              {1, 0, TimeIndex, Cleaned, true, true},
	"00000000000000000001.txnindex.swap":                  {1, 0, TxnIndex, Swap, true, true},
	"00000000000000000001.snapshot":                       {1, 0, ProducerSnapshot, NoSuffix, true, true},
	"00000000000000000009-0000000002.checkpoint":          {9, 2, RaftSnapshot, NoSuffix, true, true},
	"00000000000000000009-0000000002-123.checkpoint.part": {9, 2, RaftSnapshot, Part, true, true},
	"7.log":                        {7, 0, Log, NoSuffix, true, false},
	"00000000000000000007.old.log": {7, 0, Log, NoSuffix, true, false},
	"notes.log":                    {Kind: Log},
	"bootstrap.checkpoint":         {Kind: RaftSnapshot},
	"00000000000000000007.log.bak": {},
	"notes.deleted":                {Suffix: Deleted},
	"leader-epoch-checkpoint.tmp":  {Kind: Bookkeeping, Suffix: Tmp, Canonical: true},
	"partition.metadata":           {Kind: Bookkeeping, Canonical: true},
}

func TestParseFileName(t *testing.T) {
	for name, want := range fileNames {
		assert.Equal(t, want, ParseFileName(name), name)
		assert.Zero(t, testing.AllocsPerRun(1, func() { ParseFileName(name) }), name)
	}
}

func FuzzNames(f *testing.F) {
	for name := range fileNames {
		f.Add(name)
	}
	f.Add("a-0.x-delete")
	uniqueID := regexp.MustCompile(`^[^\s\v]+-[^\s\v]+\.[^\s\v]+$`)
	f.Fuzz(func(t *testing.T, name string) {
		if file := ParseFileName(name); file.Canonical && file.Kind == Log && file.Suffix == NoSuffix {
			require.Equal(t, name, logtest.Name(file.Offset, ".log"))
		}
		if dir, ok := ParseDirName(name); ok {
			require.NotEmpty(t, dir.Topic)
			require.GreaterOrEqual(t, dir.Number, int32(0))
		}
		require.Equal(t, uniqueID.MatchString(name), hasUniqueID(name))
		if got, ok := parseNumber(name); ok {
			want, err := strconv.ParseInt(name, 10, 64)
			require.NoError(t, err)
			require.Equal(t, want, got)
		}
	})
}

func FuzzCheckpoints(f *testing.F) {
	f.Add([]byte("0\n1\na 0 1\n"))
	f.Add([]byte("0\r\n2\r\n0 0\r\n1 9\r\n"))
	f.Fuzz(func(t *testing.T, data []byte) {
		if _, err := ParseOffsets(data); err != nil {
			require.Regexp(t, `^line \d+: `, err.Error())
		}
		if epochs, err := ParseEpochs(data); err == nil {
			again, err := ParseEpochs(EncodeEpochs(epochs))
			require.NoError(t, err)
			require.Equal(t, epochs, again)
		}
	})
}

func FuzzIdentity(f *testing.F) {
	f.Add([]byte("version=1\nnode.id=1\ncluster.id=c\\u00e9\ndirectory.id=" + someID))
	f.Add([]byte("version: 0\ntopic_id: " + someID))
	f.Add([]byte(`{"version":0,"brokerEpoch":7}`))
	f.Fuzz(func(t *testing.T, data []byte) {
		if meta, err := ParseMeta(data); err == nil && meta.Version == 1 {
			require.NotNil(t, meta.NodeID)
		}
		if id, err := ParseTopicID(data); err == nil {
			require.Len(t, id, 22)
		}
		require.True(t, ParseMarker(data).Clean())
	})
}

func FuzzParseSnapshot(f *testing.F) {
	f.Add(sampleSnapshot(f))
	f.Fuzz(func(t *testing.T, data []byte) {
		if s, err := ParseSnapshot(data); err == nil {
			require.Len(t, slices.Collect(s.All()), s.Len())
		}
	})
}
