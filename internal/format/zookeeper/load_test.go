package zookeeper

import (
	"bytes"
	"compress/gzip"
	"encoding/binary"
	"encoding/json"
	"errors"
	"io"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/golang/snappy"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/kseg/kseg/internal/testutil/fixture"
	"github.com/kseg/kseg/internal/testutil/zktest"
)

const start = 1_700_000_000_000

func filesOf(contents map[string][]byte) (files []File) {
	for _, path := range slices.Sorted(maps.Keys(contents)) {
		if name, ok := ParseName(path); ok {
			open := func() (io.ReadCloser, error) { return io.NopCloser(bytes.NewReader(contents[path])), nil }
			files = append(files, File{Name: name, Path: path, Bytes: int64(len(contents[path])), Open: open})
		}
	}
	return files
}

func load(t *testing.T, s *zktest.Server) *Tree { return Load(t.Context(), filesOf(s.Files)) }

func TestTreeIsTheOneThatZooKeeperLoaded(t *testing.T) {
	cases, err := filepath.Glob(filepath.Join(fixture.Unpack(t, fixture.Shared(t, "zookeeper-cases.tar.gz")), "*",
		"znodes.json"))
	require.NoError(t, err)
	require.NotEmpty(t, cases)
	for _, path := range cases {
		var loaded struct {
			LastZxid int64
			Nodes    map[string]struct{ Data string }
		}
		content, err := os.ReadFile(path)
		require.NoError(t, err)
		require.NoError(t, json.Unmarshal(content, &loaded))
		want := map[string]string{}
		for path, node := range loaded.Nodes {
			if kind, _ := classify([]byte(path)); kind != foreign {
				want[path] = needed(kind, []byte(node.Data))
			}
		}
		contents := map[string][]byte{}
		names, err := filepath.Glob(filepath.Join(filepath.Dir(path), "zookeeper*", "version-2", "*"))
		require.NoError(t, err)
		for _, name := range names {
			contents[filepath.Base(name)], err = os.ReadFile(name)
			require.NoError(t, err)
		}

		tree := Load(t.Context(), filesOf(contents))
		assert.Nil(t, tree.Fault, path)
		assert.Equal(t, loaded.LastZxid, tree.Zxid, path)
		assert.Equal(t, want, maps.Collect(tree.Nodes()), path)
	}
}

// threeLogs has log.1, snapshot.3, log.4, snapshot.6 and log.7, which ends at 9.
func threeLogs() *zktest.Server {
	s := zktest.New(start)
	for i, topic := range strings.Split("abcdefghi", "") {
		if s.Put("/brokers/topics/"+topic, "{}"); i == 2 || i == 5 {
			s.Snapshot()
		}
	}
	return s
}

func TestLoadNoticesWhatIsMissingOrDamaged(t *testing.T) {
	type files = map[string][]byte
	remove := func(names ...string) func(files) {
		return func(f files) {
			maps.DeleteFunc(f, func(name string, _ []byte) bool { return slices.Contains(names, name) })
		}
	}
	cut := func(name string, n int) func(files) { return func(f files) { f[name] = f[name][:len(f[name])-n] } }
	flip := func(name string, at int) func(files) { return func(f files) { f[name][at] ^= 4 } }
	pad := func(f files) { f["log.7"] = append(f["log.7"], make([]byte, 2*bufferBytes)...) }
	entry := (len(threeLogs().Files["log.7"]) - 16) / 3
	for name, c := range map[string]struct {
		changes     []func(files)
		nodes       int
		fault       string
		passed, old bool
	}{
		"whole":                {nodes: 9},
		"padded":               {changes: []func(files){pad}, nodes: 9},
		"purged":               {changes: []func(files){remove("log.1", "snapshot.3", "log.4")}, nodes: 9},
		"no snapshot yet":      {changes: []func(files){remove("snapshot.3", "snapshot.6")}, nodes: 9},
		"cut snapshot":         {changes: []func(files){cut("snapshot.6", 20)}, nodes: 9, passed: true},
		"snapshot with a flip": {changes: []func(files){flip("snapshot.6", 100)}, nodes: 9, passed: true},
		"cut in an entry":      {changes: []func(files){cut("log.7", 9)}, nodes: 8, fault: "cut off in the middle"},
		"cut in a checksum":    {changes: []func(files){cut("log.7", entry-6)}, nodes: 8, fault: "cut off in the middle"},
		"cut in a length":      {changes: []func(files){cut("log.7", entry-10)}, nodes: 8, fault: "cut off in the middle"},
		"torn and padded":      {changes: []func(files){cut("log.7", 9), pad}, nodes: 8},
		"empty newest log":     {changes: []func(files){func(f files) { f["log.a"] = nil }}, nodes: 9},
		"damage in history":    {changes: []func(files){flip("log.1", 70)}, nodes: 9, old: true},
		"bad checksum":         {changes: []func(files){flip("log.7", 16+entry+50)}, nodes: 7, fault: "checksum"},
		"longer length": {changes: []func(files){flip("log.7", 16+entry+10)}, nodes: 7,
			fault: "later ones follow"},
		"longer length, padded": {changes: []func(files){flip("log.7", 16+entry+10), pad}, nodes: 7,
			fault: "later ones follow"},
		"zeroed entry": {changes: []func(files){func(f files) {
			clear(f["log.7"][16 : 16+entry])
		}}, nodes: 6, fault: "later ones follow"},
		"not a log": {changes: []func(files){flip("log.7", 0)}, nodes: 6, fault: "does not begin"},
		"missing log": {changes: []func(files){remove("snapshot.6", "log.4")}, nodes: 6,
			fault: "between 0x3 and 0x7"},
		"only snapshots": {changes: []func(files){remove("log.1", "log.4", "log.7")}, nodes: 6,
			fault: "only snapshots"},
		"only old logs": {changes: []func(files){remove("log.4", "log.7")}, nodes: 6,
			fault: "they end at 0x3"},
		"only late logs": {changes: []func(files){remove("log.1", "snapshot.3", "snapshot.6")}, nodes: 6,
			fault: "no usable snapshot"},
		"logs end before the cut": {changes: []func(files){remove("log.4", "log.7"), cut("snapshot.6", 1)}, nodes: 3,
			fault: "shows 0x6", passed: true},
	} {
		t.Run(name, func(t *testing.T) {
			s := threeLogs()
			for _, change := range c.changes {
				change(s.Files)
			}
			tree := load(t, s)
			assert.Len(t, tree.nodes, c.nodes)
			assert.Equal(t, []bool{c.passed, c.old}, []bool{tree.Passed != nil, tree.OldDamage != nil})
			if c.fault == "" {
				assert.Nil(t, tree.Fault)
			} else if assert.NotNil(t, tree.Fault) {
				assert.ErrorContains(t, tree.Fault.Err, c.fault)
				assert.True(t, tree.Clusters()[0].Incomplete)
			}
		})
	}
}

func TestLogsOfAnotherZooKeeperAreNoticed(t *testing.T) {
	ours, theirs := zktest.New(start), zktest.New(start+5)
	for _, s := range []*zktest.Server{ours, theirs} {
		s.Put("/brokers/topics", "")
		s.Snapshot()
		s.Put("/brokers/topics/a", "{}")
	}
	theirs.Files["snapshot.1"] = ours.Files["snapshot.1"]
	assert.ErrorIs(t, load(t, theirs).Fault.Err, ErrOtherLogs)
}

func TestZxidsCountAnewInEachEpoch(t *testing.T) {
	for first, whole := range map[int64]bool{2<<32 | 1: true, 2<<32 | 2: false} {
		s := threeLogs()
		s.Zxid = first - 1
		s.Put("/brokers/topics/late", "{}")
		assert.Equal(t, whole, load(t, s).Fault == nil)
	}
}

func TestSnapshotMayHoldLaterChanges(t *testing.T) {
	s := zktest.New(start)
	s.Put("/brokers/topics/gone", "1")
	s.PutEphemeral(7, "/brokers/ids/1", "old")
	s.Put("/brokers/topics/gone", "2")
	s.Delete("/brokers/topics/gone")
	s.Close(7)
	s.PutEphemeral(8, "/brokers/ids/1", "new")
	s.PutEphemeral(9, "/brokers/ids/2", "other")
	name := s.Snapshot()
	s.Files["snapshot.2"] = s.Files[name]
	delete(s.Files, name)
	s.Close(9)
	tree := load(t, s)
	assert.Nil(t, tree.Fault)
	assert.Equal(t, map[string]string{"/brokers/ids/1": "new"}, maps.Collect(tree.Nodes()))
}

func TestRefusedMultiChangesNothing(t *testing.T) {
	s := threeLogs()
	remove := func(topic string) string { return "\x00\x00\x00\x11/brokers/topics/" + topic }
	s.Append(0, typeMulti, 2, typeDelete, remove("a"), typeError, "\xff\xff\xff\x99")
	s.Append(0, typeMulti, 2, typeDelete, remove("b"), typeDelete, remove("c"))
	tree := load(t, s)
	assert.Nil(t, tree.Fault)
	assert.Len(t, tree.nodes, 7)
	assert.Contains(t, tree.nodes, "/brokers/topics/a")
}

func compressed(tb testing.TB, plain []byte) (gz, xerial []byte) {
	tb.Helper()
	var packed bytes.Buffer
	w := gzip.NewWriter(&packed)
	_, err := w.Write(plain)
	require.NoError(tb, errors.Join(err, w.Close()))
	xerial = []byte("\x82SNAPPY\x00\x00\x00\x00\x01\x00\x00\x00\x01")
	for chunk := range slices.Chunk(plain, 100) {
		block := snappy.Encode(nil, chunk)
		xerial = append(binary.BigEndian.AppendUint32(xerial, uint32(len(block))), block...)
	}
	return packed.Bytes(), xerial
}

func TestCompressedSnapshots(t *testing.T) {
	files := threeLogs().Files
	gz, xerial := compressed(t, files["snapshot.6"])
	for name, content := range map[string][]byte{"snapshot.6.gz": gz, "snapshot.6.snappy": xerial} {
		tree := Load(t.Context(), filesOf(map[string][]byte{name: content, "log.7": files["log.7"]}))
		assert.Nil(t, tree.Fault, name)
		assert.Len(t, tree.nodes, 9, name)
		tree = Load(t.Context(), filesOf(map[string][]byte{name: content[:len(content)/2], "log.7": files["log.7"]}))
		assert.ErrorIs(t, tree.Passed.Err, errCutOff, name)
		assert.NotNil(t, tree.Fault, name)
	}
}

func TestLengthPastTheLimitIsRefusedAtOnce(t *testing.T) {
	s := threeLogs()
	s.Files["log.7"][16+8] = 0x7f
	assert.ErrorContains(t, load(t, s).Fault.Err, "limit of 64 MiB")
}

func FuzzLoad(f *testing.F) {
	s := sampleCluster()
	gz, xerial := compressed(f, s.Files[s.Snapshot()])
	for _, content := range s.Files {
		f.Add(content, []byte(`{"version":1,"config":{"retention.ms":"1"},"partitions":{"0":[1]},"isr":[1]}`))
	}
	f.Add(gz, []byte("17"))
	f.Add(xerial, []byte("\x00\x00\x00\x01\x00\x00\x00\x02\x00\x00\x00\x05\x00\x00\x00\x01/"))
	f.Fuzz(func(t *testing.T, file, data []byte) {
		Load(t.Context(), filesOf(map[string][]byte{
			"snapshot.0": file, "snapshot.1.gz": file, "snapshot.2.snappy": file, "log.1": file,
		})).Clusters()

		// These get past the checksums.
		s := sampleCluster()
		for path := range load(t, s).nodes {
			s.Put(path, string(data))
		}
		tree := load(t, s)
		require.Nil(t, tree.Fault)
		require.NotEmpty(t, tree.Clusters())
		for _, kind := range []int{typeMulti, typeCreate, typeCreateTTL, typeSet, typeDelete} {
			s := zktest.New(start)
			s.Append(1, kind, data)
			load(t, s).Clusters()
		}
	})
}
