package inspect_test

import (
	"archive/tar"
	"archive/zip"
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"io/fs"
	"log"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"testing/fstest"
	"time"

	"github.com/klauspost/compress/zstd"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/kseg/kseg/internal/finding"
	"github.com/kseg/kseg/internal/limits"
	"github.com/kseg/kseg/internal/testutil/fixture"
	"github.com/kseg/kseg/internal/testutil/logtest"
	"github.com/kseg/kseg/segment/facts"
	"github.com/kseg/kseg/segment/inspect"
)

func ExampleLoadOptions_fS() {
	bucket := os.DirFS("../../fixtures/demo") // or any other fs.FS
	snap, err := inspect.Load(context.Background(), []string{"data/orders-0"}, inspect.LoadOptions{
		FS: bucket, ConfigFiles: []string{"server.properties"},
	})
	if err != nil {
		log.Fatal(err)
	}
	report, err := inspect.Verify(context.Background(), snap, inspect.VerifyOptions{})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(report.Partitions, "partition with", len(report.Findings), "findings")
	// Output: 1 partition with 0 findings
}

func inMemory(t *testing.T, dir string) fstest.MapFS {
	t.Helper()
	files, disk := fstest.MapFS{}, os.DirFS(dir)
	require.NoError(t, fs.WalkDir(disk, ".", func(path string, e fs.DirEntry, err error) error {
		if err != nil || e.IsDir() {
			return err
		}
		info, err := e.Info()
		require.NoError(t, err)
		data, err := fs.ReadFile(disk, path)
		files[path] = &fstest.MapFile{Data: data, ModTime: info.ModTime().Truncate(time.Second)}
		return err
	}))
	return files
}

// countingFS counts the reads of the files that have a suffix. If forward is set, they offer only Read.
type countingFS struct {
	fstest.MapFS
	suffix       string
	forward      bool
	reads, bytes atomic.Int64
}

type countingFile struct {
	fs.File
	in *countingFS
}

func (c *countingFS) Open(name string) (fs.File, error) {
	f, err := c.MapFS.Open(name)
	switch {
	case err != nil || !strings.HasSuffix(name, c.suffix):
		return f, err
	case c.forward:
		return struct{ fs.File }{f}, nil
	}
	return countingFile{f, c}, nil
}

func (f countingFile) ReadAt(p []byte, pos int64) (int, error) {
	n, err := f.File.(io.ReaderAt).ReadAt(p, pos)
	f.in.reads.Add(1)
	f.in.bytes.Add(int64(n))
	return n, err
}

func asJSON(t *testing.T, value any, err error) string {
	t.Helper()
	require.NoError(t, err)
	data, err := json.MarshalIndent(value, "", " ")
	require.NoError(t, err)
	return string(data)
}

func TestAnyFSGivesTheAnswersOfTheDisk(t *testing.T) {
	dir, ctx := fixture.Copy(t, fixture.Demo), t.Context()
	files, options := inMemory(t, dir), inspect.Options{Now: time.UnixMilli(fixture.Load(t, fixture.Demo).Now)}
	for name, file := range files {
		require.NoError(t, os.Chtimes(filepath.Join(dir, name), time.Time{}, file.ModTime))
	}
	answers := func(fsys fs.FS) []string {
		load := inspect.LoadOptions{FS: fsys, ConfigFiles: []string{"server.properties"}, Detail: facts.DetailDeep}
		snap, err := inspect.Load(ctx, []string{"data"}, load)
		require.NoError(t, err)
		settings, err := inspect.LoadConfig(load)
		require.NoError(t, err)
		sources, err := inspect.LoadSources(ctx, []string{"data/orders-0"}, load)
		require.NoError(t, err)
		var records strings.Builder
		_, err = inspect.Dump(ctx, &records, sources, inspect.DumpOptions{})
		require.NoError(t, err)
		retention, errRetention := inspect.Retention(snap, options)
		verified, errVerify := inspect.Verify(ctx, snap, inspect.VerifyOptions{Options: options, Deep: true})
		groups, errGroups := inspect.Groups(ctx, snap, inspect.GroupsOptions{Options: options})
		return []string{
			asJSON(t, retention, errRetention), asJSON(t, verified, errVerify), asJSON(t, groups, errGroups),
			asJSON(t, settings.Configs, nil), records.String(),
		}
	}
	fromMemory, forwardOnly := answers(files), answers(&countingFS{MapFS: files, suffix: ".log", forward: true})
	t.Chdir(dir)
	assert.Equal(t, answers(nil), fromMemory)
	assert.Equal(t, fromMemory, forwardOnly)
}

func TestAVerdictFromAnFSTakesFewReads(t *testing.T) {
	dir := t.TempDir()
	p := logtest.Partition{Topic: "t", Segments: logtest.Segments(5, 300, 10, 1_600_000_000_000)}
	require.NoError(t, logtest.Dir{Partitions: []logtest.Partition{p}}.Write(dir))
	fsys := &countingFS{MapFS: inMemory(t, dir), suffix: ".log"}
	_, err := inspect.Load(t.Context(), []string{"."}, inspect.LoadOptions{FS: fsys})
	require.NoError(t, err)
	assert.InDelta(t, 2, fsys.reads.Load(), 1, "the two ends of the active segment")
}

func tarOfFS(t *testing.T, files fstest.MapFS) []byte {
	t.Helper()
	var out bytes.Buffer
	w := tar.NewWriter(&out)
	for _, name := range slices.Backward(slices.Sorted(maps.Keys(files))) {
		file := files[name]
		require.NoError(t, w.WriteHeader(&tar.Header{Name: name, Size: int64(len(file.Data)), ModTime: file.ModTime}))
		_, err := w.Write(file.Data)
		require.NoError(t, err)
	}
	require.NoError(t, w.Close())
	return out.Bytes()
}

// troubledDir has what makes loading come back to a segment: odd timestamps, gaps, and bad ends.
func troubledDir(t *testing.T) fstest.MapFS {
	t.Helper()
	const start = 1_600_000_000_000
	var dir logtest.Dir
	for topic, change := range map[string]func([]logtest.Segment){
		"future":    func(s []logtest.Segment) { s[1].Batches[7].Timestamp *= 2 },
		"seconds":   func(s []logtest.Segment) { s[2].Batches[0].Timestamp /= 1000 },
		"backdated": func(s []logtest.Segment) { s[1].Batches[9].Timestamp -= 1e9 },
		"skipped":   func(s []logtest.Segment) { s[2].Batches[19].Offset = 5000 },
		"torn":      func(s []logtest.Segment) { s[2].Tail = s[2].Batches[0].Bytes()[:100] },
		"zeros":     func(s []logtest.Segment) { s[2].Tail, s[2].Padded = make([]byte, 50_000), true },
		"unindexed": func(s []logtest.Segment) { s[0].NoIndex, s[0].NoTimeIndex = true, true },
	} {
		segments := logtest.Segments(3, 20, 10, start)
		change(segments)
		dir.Partitions = append(dir.Partitions, logtest.Partition{Topic: topic, Segments: segments, HighWatermark: new(int64(5)), RecoveryPoint: new(int64(5))})
	}
	root := t.TempDir()
	require.NoError(t, dir.Write(root))
	return inMemory(t, root)
}

func TestACompressedArchiveIsReadOnce(t *testing.T) {
	files := troubledDir(t)
	files["torn-0/"+logtest.Name(9, ".log.deleted")] = &fstest.MapFile{Data: make([]byte, limits.StreamBytes+1), ModTime: time.Unix(1e9, 0)}
	encoder, err := zstd.NewWriter(nil, zstd.WithEncoderLevel(zstd.SpeedFastest))
	require.NoError(t, err)
	plain := tarOfFS(t, files)
	packed := encoder.EncodeAll(plain, nil)
	for _, detail := range []facts.Detail{facts.DetailVerdict, facts.DetailSurvey, facts.DetailDeep} {
		load := func(data []byte) (string, int64) {
			fsys := &countingFS{MapFS: fstest.MapFS{"copy.tar": {Data: data}}, suffix: ".tar"}
			snap, err := inspect.Load(t.Context(), []string{"copy.tar"}, inspect.LoadOptions{FS: fsys, Detail: detail})
			require.NoError(t, err)
			return asJSON(t, []any{snap.Brokers[0].Dirs, snap.Findings}, nil), fsys.bytes.Load()
		}
		want, _ := load(plain)
		got, read := load(packed)
		assert.Contains(t, want, `"ProducerID"`, "an odd timestamp is located")
		assert.Equal(t, want, got, detail)
		assert.Less(t, read, int64(len(packed))*3/2, "one pass, and a look at its start")
	}
}

func TestACutArchiveGivesNoVerdict(t *testing.T) {
	whole := tarOfFS(t, inMemory(t, fixture.Copy(t, fixture.Demo)))
	for length := len(whole) - 2<<10; length > len(whole)/10; length -= len(whole) / 9 {
		fsys := fstest.MapFS{"copy.tar": {Data: whole[:length]}}
		snap, err := inspect.Load(t.Context(), []string{"copy.tar"}, inspect.LoadOptions{FS: fsys, Detail: facts.DetailSurvey})
		require.NoError(t, err)
		report, err := inspect.Retention(snap, inspect.Options{Now: time.Now().AddDate(1, 0, 0)})
		require.NoError(t, err)
		assert.NotContains(t, asJSON(t, report.Partitions, nil), `"verdict": "delete"`, length)
		verified, err := inspect.Verify(t.Context(), snap, inspect.VerifyOptions{})
		require.NoError(t, err)
		assert.Nil(t, verified.BrokerStarts, length)
		codes := map[facts.Code]bool{}
		for _, f := range verified.Findings {
			codes[f.Code] = true
		}
		delete(codes, finding.ConfigNearby)
		delete(codes, finding.MetadataIncomplete)
		assert.Equal(t, map[facts.Code]bool{finding.ArchiveDamaged: true, finding.Unreadable: true}, codes, length)
	}
}

func TestAZipWithoutZonesHasLostItsModTimes(t *testing.T) {
	files := inMemory(t, fixture.Copy(t, fixture.Demo))
	codesWith := func(header func(*zip.FileHeader)) map[facts.Code]int {
		var packed bytes.Buffer
		w := zip.NewWriter(&packed)
		for name, file := range files {
			h := &zip.FileHeader{Name: name, Modified: file.ModTime.In(time.FixedZone("", -8*60*60))}
			header(h)
			member, err := w.CreateHeader(h)
			require.NoError(t, err)
			_, err = member.Write(file.Data)
			require.NoError(t, err)
		}
		require.NoError(t, w.Close())
		fsys := fstest.MapFS{"copy.zip": {Data: packed.Bytes()}}
		snap, err := inspect.Load(t.Context(), []string{"copy.zip"}, inspect.LoadOptions{FS: fsys, Detail: facts.DetailSurvey})
		require.NoError(t, err)
		report, err := inspect.Retention(snap, inspect.Options{})
		require.NoError(t, err)
		codes := map[facts.Code]int{}
		for _, f := range report.Findings {
			codes[f.Code]++
		}
		return codes
	}
	zoned := codesWith(func(*zip.FileHeader) {})
	assert.Zero(t, zoned[finding.MtimeReset])
	local := codesWith(func(h *zip.FileHeader) { // only the wall clock, as Python's zipfile writes it
		h.SetModTime(h.Modified.Add(-8 * time.Hour)) //nolint:staticcheck // nothing else sets the MS-DOS fields
		h.Modified = time.Time{}
	})
	assert.Equal(t, 1, local[finding.MtimeReset])
	assert.Equal(t, zoned[finding.FutureTimestamp], local[finding.FutureTimestamp], "no record seems newer than its file")
}
