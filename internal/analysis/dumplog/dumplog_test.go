package dumplog_test

import (
	"bytes"
	"context"
	"encoding/binary"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/kseg/kseg/internal/analysis/dumplog"
	"github.com/kseg/kseg/internal/testutil/logtest"
	"github.com/kseg/kseg/internal/testutil/wiretest"
	"github.com/kseg/kseg/segment"
)

// write writes a segment and returns its path without the suffix.
func write(t *testing.T, s logtest.Segment) string {
	t.Helper()
	path, err := s.Write(t.TempDir())
	require.NoError(t, err)
	return strings.TrimSuffix(path, ".log")
}

func options(files string, decoder dumplog.Decoder) dumplog.Options {
	o := dumplog.Defaults()
	o.Files, o.Decoder = files, decoder
	return o
}

func dump(t *testing.T, o dumplog.Options) (stdout, stderr string, err error) {
	t.Helper()
	var out, errOut strings.Builder
	err = dumplog.Dump(t.Context(), o, &out, &errOut)
	return out.String(), errOut.String(), err
}

// manyParts has 60,000 records, whose lines fill more blocks than the parts can hold.
func manyParts() logtest.Segment {
	return logtest.Segment{More: logtest.Repeat(logtest.Batch{Timestamp: 1, Codec: logtest.Snappy, Records: logtest.Records(20_000, 150)}, 3)}
}

func TestOutputIsInOrderWhateverTheJobsAndAccess(t *testing.T) {
	o := options(write(t, manyParts())+".log", dumplog.Text)
	want, _, err := dump(t, o)
	require.NoError(t, err)
	next := 0
	for line := range strings.Lines(want) {
		if strings.HasPrefix(line, fmt.Sprint("| offset: ", next, " ")) {
			next++
		}
	}
	assert.Equal(t, 60_000, next)
	assert.Equal(t, 2+3+next, strings.Count(want, "\n"))

	for _, o.Segment = range []segment.Options{{Jobs: 1, Access: segment.Pread}, {Jobs: 5, Access: segment.Mmap}} {
		got, _, err := dump(t, o)
		require.NoError(t, err)
		assert.Zero(t, strings.Compare(want, got), o.Segment)
	}
}

type writerFunc func([]byte) (int, error)

func (f writerFunc) Write(b []byte) (int, error) { return f(b) }

func TestClosedOutputOrCancellationEndsTheDump(t *testing.T) {
	o := options(write(t, manyParts())+".log", dumplog.Text)
	afterHeader := func(then func() error) writerFunc {
		return func(b []byte) (int, error) {
			if bytes.HasPrefix(b, []byte("Dumping")) {
				return len(b), nil
			}
			return len(b), then()
		}
	}
	require.ErrorIs(t, dumplog.Dump(t.Context(), o, afterHeader(func() error { return io.ErrClosedPipe }), io.Discard), io.ErrClosedPipe)

	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	require.ErrorIs(t, dumplog.Dump(ctx, o, afterHeader(func() error { cancel(); return nil }), io.Discard), context.Canceled)
}

func TestFatalDamageKeepsTheLinesBeforeItAndNamesItsPlace(t *testing.T) {
	sound := logtest.Batch{Timestamp: 1, Records: logtest.Records(2, 5)}
	undecodable := logtest.Batch{Offset: 2, Timestamp: 1, Codec: logtest.Gzip, Records: logtest.Records(2, 5)}.Bytes()
	undecodable[61] = 0
	for cause, tail := range map[string][]byte{"zeros to the end of the file": make([]byte, 18), "cannot decompress": undecodable} {
		path := write(t, logtest.Segment{Batches: []logtest.Batch{sound}, Tail: tail}) + ".log"
		stdout, _, err := dump(t, options(path+",next.log", dumplog.Text))
		require.ErrorContains(t, err, fmt.Sprintf("%s: byte %d: %s", path, len(sound.Bytes()), cause))
		assert.Contains(t, stdout, "| offset: 1 ")
		assert.NotContains(t, stdout, "next.log")
	}
}

func TestOnlyRealDisagreementsRaiseAlarms(t *testing.T) {
	// The batches hold 10 and 15, 20 and 25, 30 and 35, and so on, as after compaction.
	var s logtest.Segment
	for i := range int64(4) {
		s.Batches = append(s.Batches, logtest.Batch{Offset: 10 + 10*i, Timestamp: 100 + i, Records: []logtest.Record{{}, {Gap: 4}}})
	}
	at, be := s.Files().Positions, binary.BigEndian
	s.Base = 10
	offsetEntry := func(offset, position int64) []byte {
		return be.AppendUint32(be.AppendUint32(nil, uint32(offset-s.Base)), uint32(position))
	}
	timeEntry := func(timestamp, offset int64) []byte {
		return be.AppendUint32(be.AppendUint64(nil, uint64(timestamp)), uint32(offset-s.Base))
	}
	for name, c := range map[string]struct {
		suffix  string
		content []byte
		want    string
	}{
		"holes in a log":         {".log", s.Files().Log, ""},
		"offsets that fall":      {".log", slices.Concat(s.Batches[1].Bytes(), s.Batches[0].Bytes()), "Non-consecutive offsets in PATH\n  25 is followed by 10\n"},
		"a follower's index":     {".index", slices.Concat(offsetEntry(35, at[1]), offsetEntry(45, at[3])), ""},
		"first offsets":          {".index", offsetEntry(20, at[1]), ""},
		"padding":                {".index", make([]byte, 80), ""},
		"an entry too far on":    {".index", offsetEntry(25, at[2]), "Mismatches in :PATH\n  Index offset: 25, log offset: 35\n"},
		"an offset past the end": {".index", offsetEntry(99, at[2]), "Mismatches in :PATH\n  Index offset: 99, log offset: 35\n"},
		"a record's own offset":  {".timeindex", slices.Concat(timeEntry(101, 20), timeEntry(103, 45)), ""},
		"time padding":           {".timeindex", make([]byte, 120), ""},
		"wrong times": {
			".timeindex", slices.Concat(timeEntry(101, 25), timeEntry(7, 35), timeEntry(200, 99)),
			"Found timestamp mismatch in :PATH\n  Index timestamp: 7, log timestamp: 102\n" +
				"Found out of order timestamp in :PATH\n  Index timestamp: 7, Previously indexed timestamp: 101\n" +
				"The following indexed offsets are not found in :PATH\nIndexed offset: 99, found log offset: -1\n",
		},
	} {
		path := write(t, s) + c.suffix
		require.NoError(t, os.WriteFile(path, c.content, 0o600))
		_, stderr, err := dump(t, options(path, dumplog.Text))
		require.NoError(t, err, name)
		assert.Equal(t, strings.ReplaceAll(c.want, "PATH", path), stderr, name)
	}
}

func TestMissingIndexIsNeitherCreatedNorNeeded(t *testing.T) {
	stem := write(t, logtest.Segment{Batches: []logtest.Batch{{Timestamp: 7, Records: logtest.Records(2, 1)}}, NoIndex: true})
	stdout, _, err := dump(t, options(stem+".timeindex,"+stem+".txnindex,"+stem+".index", dumplog.NoData))
	require.ErrorIs(t, err, os.ErrNotExist)
	assert.Contains(t, stdout, "timestamp: 7 offset: 1\n")
	files, err := filepath.Glob(stem + ".*")
	require.NoError(t, err)
	assert.Equal(t, []string{stem + ".log", stem + ".timeindex"}, files)
}

func TestSecretsAreHiddenWithAndWithoutTheDecoder(t *testing.T) {
	path := write(t, logtest.Segment{Batches: []logtest.Batch{{Records: []logtest.Record{
		{Value: wiretest.Config(wiretest.BrokerResource, "1", "ssl.key.password", "hunter2")},
		{Value: wiretest.Config(wiretest.BrokerResource, "1", "log.retention.ms", "12345")},
	}}}}) + ".log"
	for _, decoder := range []dumplog.Decoder{dumplog.Text, dumplog.ClusterMetadata} {
		stdout, _, err := dump(t, options(path, decoder))
		require.NoError(t, err)
		assert.NotContains(t, stdout, "hunter2")
		assert.Contains(t, stdout, "(hidden)")
		assert.Contains(t, stdout, "12345")
	}
}

func TestUndecodableRecordsAreSkippedInKafkasWords(t *testing.T) {
	path := write(t, logtest.Segment{Batches: []logtest.Batch{{Records: []logtest.Record{
		logtest.KV("\x00\x63", "v"), logtest.KV("\x00\x02\x00\x01g", "\x00"),
	}}}}) + ".log"
	for decoder, want := range map[dumplog.Decoder][]string{
		dumplog.Offsets:           {" key: Unknown record type 99 at offset 0, skipping.\n", " key: Error at offset 1, skipping. malformed record"},
		dumplog.ClusterMetadata:   {" payload: Error at 0, skipping. "},
		dumplog.RemoteLogMetadata: {" payload: Error at offset 1, skipping. "},
	} {
		stdout, _, err := dump(t, options(path, decoder))
		require.NoError(t, err)
		for _, part := range want {
			assert.Contains(t, stdout, part)
		}
	}
}

func TestControlCharactersAreEscapedOnlyForATerminal(t *testing.T) {
	r := logtest.Record{Value: []byte("\x1b[2J"), Headers: []logtest.Header{{Key: "\a"}}}
	o := options(write(t, logtest.Segment{Batches: []logtest.Batch{{Records: []logtest.Record{r}}}})+".log", dumplog.Text)
	for _, o.Terminal = range []bool{false, true} {
		stdout, _, err := dump(t, o)
		require.NoError(t, err)
		assert.Equal(t, !o.Terminal, strings.ContainsAny(stdout, "\x1b\a"))
		assert.Contains(t, stdout, "[2J\n")
	}
}

// FuzzDump gives the same bytes to the reader of each kind of file.
func FuzzDump(f *testing.F) {
	files := logtest.Segment{IndexInterval: 1, Batches: []logtest.Batch{
		logtest.Txn(1, 5, logtest.KV("\x00\x02\x00\x01g", "v")), logtest.Abort(1, 6), logtest.Control(3, 7, make([]byte, 11)),
		{Format: logtest.Magic1, Codec: logtest.Gzip, Records: logtest.Records(2, 3)},
	}}.Files()
	for i, other := range [][]byte{files.Index, files.TimeIndex, files.TxnIndex} {
		f.Add(files.Log, other, uint8(i+1))
	}
	stem := filepath.Join(f.TempDir(), "0")
	f.Fuzz(func(t *testing.T, log, other []byte, mode uint8) {
		for _, suffix := range []string{".log", ".index", ".timeindex", ".txnindex", ".snapshot"} {
			content := other
			if suffix == ".log" {
				content = log
			}
			require.NoError(t, os.WriteFile(stem+suffix, content, 0o600))
			o := options(stem+suffix, dumplog.Decoder(mode)%(dumplog.Text+1))
			o.IndexSanityCheck, o.Segment.InflateLimit = mode >= 128, 1<<20
			stdout, _, err := dump(t, o)
			require.True(t, strings.HasSuffix(stdout, "\n"))
			if err != nil {
				require.ErrorContains(t, err, stem)
			}
		}
	})
}
