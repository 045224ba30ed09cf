package scanfile_test

import (
	"bytes"
	"io"
	"strings"
	"testing"

	"github.com/klauspost/compress/gzip"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/kseg/kseg/internal/format/scanfile"
	"github.com/kseg/kseg/internal/limits"
	"github.com/kseg/kseg/internal/report"
	"github.com/kseg/kseg/internal/testutil/fixture"
	"github.com/kseg/kseg/segment/facts"
	"github.com/kseg/kseg/segment/inspect"
)

const header = "kseg-scan 1\n"

func scanOf(tb testing.TB, name string, detail facts.Detail) (*facts.Snapshot, []byte) {
	tb.Helper()
	options := inspect.LoadOptions{Detail: detail, ConfigFiles: []string{fixture.Path(name, "server.properties")}}
	snap, err := inspect.Load(tb.Context(), []string{fixture.Path(name)}, options)
	require.NoError(tb, err)
	var file bytes.Buffer
	require.NoError(tb, scanfile.Write(&file, snap))
	return snap, file.Bytes()
}

func unpacked(tb testing.TB, file []byte) []byte {
	tb.Helper()
	reader, err := gzip.NewReader(bytes.NewReader(file[len(header):]))
	require.NoError(tb, err)
	data, err := io.ReadAll(reader)
	require.NoError(tb, err)
	return data
}

func packed(tb testing.TB, data io.Reader) io.Reader {
	tb.Helper()
	file := bytes.NewBufferString(header)
	writer, err := gzip.NewWriterLevel(file, gzip.BestSpeed)
	require.NoError(tb, err)
	_, err = io.Copy(writer, data)
	require.NoError(tb, err)
	require.NoError(tb, writer.Close())
	return file
}

func TestFactsComeBackWholeAndWithoutSecrets(t *testing.T) {
	for _, name := range fixture.Names() {
		snap, file := scanOf(t, name, facts.DetailDeep)
		back, err := scanfile.Read(bytes.NewReader(file))
		require.NoError(t, err)
		snap.Saved = true
		assert.Equal(t, snap, back, name)
		content := unpacked(t, file)
		assert.NotContains(t, string(content), fixture.Secret)
		for _, read := range fixture.Consumed(t, name) {
			if records := read.Uncommitted; len(records) > 0 && len(records[0].Value) > 12 {
				assert.NotContains(t, string(content), string(records[0].Value))
			}
		}
	}
}

func TestBadFilesAreRefusedWithTheirCause(t *testing.T) {
	_, file := scanOf(t, fixture.Demo, facts.DetailSurvey)
	for length := range file {
		_, err := scanfile.Read(bytes.NewReader(file[:length]))
		require.ErrorContains(t, err, "cut off", length)
	}
	flipped := bytes.Clone(file)
	flipped[len(file)-6] ^= 1
	for cause, input := range map[string]io.Reader{
		"format 3, and this kseg reads up to format 2": strings.NewReader("kseg-scan 3\nanything"),
		"text-mode transfer":                           bytes.NewReader(bytes.ReplaceAll(file, []byte("\n"), []byte("\r\n"))),
		"checksum":                                     bytes.NewReader(flipped),
		"not a scan file":                              strings.NewReader("log.dirs=/data\n"),
		"describes no directory":                       packed(t, strings.NewReader(`{"TakenAt":1}`)),
		"limit of 256 MiB":                             packed(t, bytes.NewReader(make([]byte, limits.ScanBytes+1))),
	} {
		_, err := scanfile.Read(input)
		assert.ErrorContains(t, err, cause)
	}
}

func TestMergeTellsBrokersDisksAndReadings(t *testing.T) {
	part := func(name string, id int32, takenAt int64, path, topic string) scanfile.Part {
		dir := facts.Dir{Path: path, Partitions: []facts.Partition{{Path: path + "/" + topic + "-0", Topic: topic, State: facts.Live}}}
		return scanfile.Part{Name: name, Snapshot: &facts.Snapshot{
			TakenAt: takenAt, Saved: true, Brokers: []facts.Broker{{ClusterID: "c", ID: &id, TakenAt: takenAt, Dirs: []facts.Dir{dir}}},
			Configs: []facts.Config{{Sections: []facts.ConfigSection{{Layer: facts.LayerStatic}}}},
		}}
	}
	snap := scanfile.Merge([]scanfile.Part{
		part("two", 2, 30, "/d1", "a"), part("old", 1, 10, "/d1", "a"), part("mid", 1, 15, "/d1", "a"), part("new", 1, 20, "/d1", "a"), part("disk", 1, 19, "/d2", "b"),
	})
	require.Len(t, snap.Brokers, 2)
	assert.EqualValues(t, 30, snap.TakenAt)
	one := snap.Brokers[0]
	assert.Equal(t, []string{"new:/d1", "disk:/d2"}, []string{one.Dirs[0].Path, one.Dirs[1].Path})
	assert.EqualValues(t, 10, one.Earlier.TakenAt)
	require.Len(t, snap.Configs, 3)
	assert.EqualValues(t, 2, *snap.Configs[0].Sections[0].Broker)
}

// FuzzRead changes the JSON inside the gzip stream, whose checksum would refuse any other change.
// Whatever is accepted must be fit to judge and to print.
func FuzzRead(f *testing.F) {
	f.Add([]byte(`{"Detail":1,"Brokers":[{"Dirs":[{"Partitions":[{"Topic":"t","State":"live","HighWatermark":{"State":2,"Offset":9}}]}]}]}` +
		`{"BaseOffset":[0,5],"Bytes":[70,0],"ModTime":[1,1],"IndexTimestamp":[9,-8],"Flags":[6,6],"Scans":{"1":{"NextOffset":9}}}`))
	_, file := scanOf(f, fixture.Demo, facts.DetailSurvey)
	f.Add(unpacked(f, file))
	f.Fuzz(func(t *testing.T, content []byte) {
		snap, err := scanfile.Read(packed(t, bytes.NewReader(content)))
		if err != nil {
			return
		}
		printer := &report.Printer{Out: io.Discard, All: len(content)%2 == 0}
		judged, err := inspect.WhatIf(t.Context(), snap, inspect.Options{}, inspect.Change{Free: 100})
		require.NoError(t, err)
		printer.Retention(judged)
		require.NoError(t, report.JSON(io.Discard, judged))
		if usage, err := inspect.Usage(snap, inspect.Options{}); err == nil {
			printer.Usage(usage)
		}
	})
}
