package logdir

import (
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/kseg/kseg/internal/finding"
	"github.com/kseg/kseg/internal/format/wire"
	"github.com/kseg/kseg/internal/partition"
	"github.com/kseg/kseg/internal/testutil/logtest"
	"github.com/kseg/kseg/internal/testutil/wiretest"
	"github.com/kseg/kseg/segment"
	"github.com/kseg/kseg/segment/facts"
)

func valueBatches(values ...[]byte) []logtest.Batch {
	var batches []logtest.Batch
	for _, value := range values {
		batches = append(batches, logtest.Batch{Timestamp: 1000, Records: []logtest.Record{{Value: value}}})
	}
	return batches
}

func retentionRecord(ms string) []byte {
	return wiretest.Config(wiretest.TopicResource, "orders", "retention.ms", ms)
}

func raftSnapshot(values ...[]byte) string {
	header := logtest.Control(3, 1, wiretest.Flexible().Int16(0).Int64(500).End())
	footer := logtest.Control(4, 1, wiretest.Flexible().Int16(0).End())
	return string(logtest.Segment{Batches: slices.Concat([]logtest.Batch{header}, valueBatches(values...), []logtest.Batch{footer})}.Files().Log)
}

// The files of the log that metadataLog writes.
const (
	raftLog0, raftLog3, raftLog6 = "00000000000000000000.log", "00000000000000000003.log", "00000000000000000006.log"
	raftOlder, raftNewer         = "00000000000000000002-0000000001.checkpoint", "00000000000000000005-0000000001.checkpoint"
	// raftClosing is the producer snapshot that only a clean stop writes.
	raftClosing = "00000000000000000009.snapshot"
)

// metadataLog writes nine records in three segments. Retention is set to its offset at 1, 4 and 7.
func metadataLog(t *testing.T) string {
	t.Helper()
	topic, noOp := wiretest.Topic("orders", wire.UUID{1}), wiretest.NoOp()
	path, err := logtest.Partition{
		Topic: facts.MetadataTopic,
		Segments: []logtest.Segment{
			{Batches: valueBatches(topic, retentionRecord("1"), noOp)},
			{Batches: valueBatches(noOp, retentionRecord("4"), noOp)},
			{Batches: valueBatches(noOp, retentionRecord("7"), noOp)},
		},
		Files: map[string]string{raftOlder: raftSnapshot(topic, retentionRecord("1")), raftNewer: raftSnapshot(topic, retentionRecord("4"))},
	}.Write(t.TempDir())
	require.NoError(t, err)
	return path
}

func TestMetadataSurvivesWhatLosesNothingAndReportsTheRest(t *testing.T) {
	noOpBytes := len(valueBatches(wiretest.NoOp())[0].Bytes())
	flip := func(at int) func([]byte) []byte {
		return func(b []byte) []byte { b[at] ^= 0x10; return b }
	}
	chop := func(n int) func([]byte) []byte { return func(b []byte) []byte { return b[:len(b)-n] } }
	type edits = map[string]func([]byte) []byte
	footerBytes := len(logtest.Control(4, 1, []byte{0, 0, 0}).Bytes())

	for name, c := range map[string]struct {
		remove    []string
		edit      edits
		marker    facts.Marker
		retention string
		end       int64
		findings  []string // severity, code and a part of the message
	}{
		"whole":                   {retention: "7", end: 9},
		"no snapshots":            {remove: []string{raftOlder, raftNewer}, retention: "7", end: 9},
		"start of log gone":       {remove: []string{raftLog0, raftOlder}, retention: "7", end: 9},
		"damage below a snapshot": {edit: edits{raftLog0: flip(30), raftLog3: flip(8)}, retention: "7", end: 9},
		"torn write":              {remove: []string{raftClosing}, edit: edits{raftLog6: chop(5)}, retention: "7", end: 8},
		"zero tail":               {edit: edits{raftLog6: func(b []byte) []byte { return append(b, make([]byte, 99)...) }}, retention: "7", end: 9},
		"torn after clean stop": {
			edit: edits{raftLog6: chop(5)}, marker: facts.MarkerJSON, retention: "7", end: 8,
			findings: []string{"error", "metadata-incomplete", "truncated batch"},
		},
		"cut within an offset after clean stop": {
			edit: edits{raftLog6: chop(noOpBytes - 4)}, marker: facts.MarkerJSON, retention: "7", end: 8,
			findings: []string{"error", "metadata-incomplete", "zero"},
		},
		"size that only looks torn": {
			edit: edits{raftLog6: flip(9)}, retention: "7", end: 9,
			findings: []string{"error", "metadata-incomplete", "truncated batch"},
		},
		"bad CRC": {
			edit: edits{raftLog6: flip(noOpBytes + 70)}, retention: "4", end: 9,
			findings: []string{"error", "metadata-incomplete", "checksum mismatch"},
		},
		"bad offset": {
			edit: edits{raftLog6: flip(6)}, retention: "7", end: 9,
			findings: []string{"warning", "metadata-incomplete", "offsets 6 to 4101 are missing"},
		},
		"segment gone": {
			remove: []string{raftLog3}, retention: "7", end: 9,
			findings: []string{"warning", "metadata-incomplete", "offsets 5 to 5 are missing"},
		},
		"cut between two batches": {
			edit: edits{raftLog6: chop(noOpBytes)}, retention: "7", end: 8,
			findings: []string{"warning", "metadata-incomplete", "offsets 8 to 8, is missing"},
		},
		"newest segment gone": {
			remove: []string{raftLog6, raftClosing}, retention: "4", end: 6,
			findings: []string{"warning", "metadata-incomplete", "segment, 6, has an index and no .log"},
		},
		"only a snapshot": {
			remove: []string{raftLog0, raftLog3, raftLog6}, retention: "4", end: 5,
			findings: []string{"warning", "metadata-incomplete", "no .log file"},
		},
		"older snapshot serves": {
			edit: edits{raftNewer: chop(footerBytes)}, retention: "7", end: 9,
			findings: []string{"error", "metadata-snapshot-unusable", "without its footer; the same state"},
		},
		"older snapshot falls short": {
			edit: edits{raftNewer: flip(30)}, remove: []string{raftLog3, raftLog6}, retention: "1", end: 3,
			findings: []string{
				"error", "metadata-snapshot-unusable", "checksum mismatch",
				"warning", "metadata-incomplete", "offsets 3 to 4 are missing",
			},
		},
	} {
		t.Run(name, func(t *testing.T) {
			path := metadataLog(t)
			for _, file := range c.remove {
				require.NoError(t, os.Remove(filepath.Join(path, file)))
			}
			for file, edit := range c.edit {
				require.NoError(t, logtest.Edit(filepath.Join(path, file), edit))
			}
			for _, access := range []segment.Access{segment.Mmap, segment.Pread} {
				m, findings := readMetadata(t.Context(), partition.Relist(&facts.Partition{Path: path, Marker: c.marker}), segment.Options{Access: access}, nil)
				require.Len(t, m.Topics, 1)
				assert.Equal(t, c.retention, m.Topics[0].Settings["retention.ms"])
				assert.Equal(t, c.end, m.EndOffset)
				assert.Equal(t, slices.Contains(c.findings, "metadata-incomplete"), m.Incomplete)
				require.Len(t, findings, len(c.findings)/3)
				for i, f := range findings {
					assert.Equal(t, c.findings[3*i:3*i+2], []string{string(f.Severity), string(f.Code)})
					assert.Contains(t, f.Message, c.findings[3*i+2])
				}
			}
		})
	}
}

func TestMetadataIsListedAgainWhenFilesVanish(t *testing.T) {
	path := metadataLog(t)
	stale := partition.Relist(&facts.Partition{Path: path})
	stale.Snapshots = stale.Snapshots[:1]
	require.NoError(t, os.Remove(filepath.Join(path, raftOlder)))
	require.NoError(t, os.Remove(filepath.Join(path, raftLog0)))

	m, findings := readMetadata(t.Context(), stale, segment.Options{}, nil)
	assert.Empty(t, findings)
	assert.False(t, m.Incomplete)
	assert.EqualValues(t, 1000, m.LastWrite)
}

func TestUnreadableSnapshotsMatterOnlyWhenTheLogIsCut(t *testing.T) {
	path := metadataLog(t)
	for _, name := range []string{raftOlder, raftNewer} { // a directory is unreadable even for root
		require.NoError(t, os.Remove(filepath.Join(path, name)))
		require.NoError(t, os.Symlink(".", filepath.Join(path, name)))
	}
	m, findings := readMetadata(t.Context(), partition.Relist(&facts.Partition{Path: path}), segment.Options{}, nil)
	assert.False(t, m.Incomplete)
	require.Len(t, findings, 1)
	assert.Equal(t, facts.Info, findings[0].Severity)

	require.NoError(t, os.Remove(filepath.Join(path, raftLog0)))
	m, findings = readMetadata(t.Context(), partition.Relist(&facts.Partition{Path: path}), segment.Options{}, nil)
	assert.True(t, m.Incomplete)
	assert.Equal(t, []facts.Topic{{Name: "orders", Settings: map[string]string{"retention.ms": "7"}}}, m.Topics)
	require.Len(t, findings, 2)
	assert.Equal(t, filepath.Join(path, raftNewer), findings[0].Path)
	assert.Equal(t, &facts.OffsetRange{First: 0, Last: 2}, findings[1].Offsets)
}

func TestUploadsNeedACommittedAndUnbrokenHistory(t *testing.T) {
	first := wiretest.RemoteSegment{Topic: "orders", TopicID: wire.UUID{1}, ID: wire.UUID{1}}
	second := wiretest.RemoteSegment{Topic: "orders", TopicID: wire.UUID{1}, ID: wire.UUID{2}}
	path, err := logtest.Partition{Topic: "__remote_log_metadata", Segments: []logtest.Segment{{Batches: valueBatches(
		first.Added(0, 99), first.Updated(wiretest.CopyFinished), second.Added(100, 199), second.Updated(wiretest.CopyFinished),
	)}}}.Write(t.TempDir())
	require.NoError(t, err)
	p := partition.Relist(&facts.Partition{Path: path})

	for highWatermark, want := range map[facts.Checkpoint]int64{{}: 199, {State: facts.Present, Offset: 4}: 199, {State: facts.Present, Offset: 3}: 99} {
		p.HighWatermark = highWatermark
		uploads, findings := readUploads(t.Context(), []*facts.Partition{p}, segment.Options{})
		assert.Empty(t, findings)
		require.Len(t, uploads, 1)
		assert.Equal(t, want, uploads[0].Highest(&facts.Partition{}))
	}

	require.NoError(t, logtest.Flip(p.File(0, ".log"), 70, 1))
	uploads, findings := readUploads(t.Context(), []*facts.Partition{p}, segment.Options{})
	assert.Empty(t, uploads)
	require.Len(t, findings, 1)
	assert.Equal(t, finding.UploadsUnknown, findings[0].Code)
}
