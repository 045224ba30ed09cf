package verify_test

import (
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/kseg/kseg/internal/testutil/logtest"
	"github.com/kseg/kseg/internal/testutil/logtest/damagecase"
	"github.com/kseg/kseg/segment"
	"github.com/kseg/kseg/segment/facts"
	"github.com/kseg/kseg/segment/verify"
)

func damaged(t *testing.T, row damagecase.Row, column damagecase.Column) (logDir string) {
	t.Helper()
	dir := write(t, row.Partition(now))
	require.NoError(t, row.Damage(dir))
	require.NoError(t, column.Apply(filepath.Dir(dir)))
	return filepath.Dir(dir)
}

func outcome(t *testing.T, start verify.Start) damagecase.Outcome {
	t.Helper()
	require.NotNil(t, start.Starts)
	if !*start.Starts {
		return damagecase.Outcome{Refuses: true}
	}
	if len(start.Partitions) == 0 {
		return damagecase.Outcome{End: damagecase.End}
	}
	p := start.Partitions[0]
	o := damagecase.Outcome{End: p.LogEndOffset, Stuck: p.AppendsUnreadable, Cut: len(p.Cut) > 0}
	if len(p.Lost) > 0 {
		require.Len(t, p.Lost, 1)
		o.Lost = damagecase.Range(p.Lost[0])
	}
	if o.Cut {
		assert.Equal(t, p.Lost[0].First, p.Cut[0].First)
	}
	return o
}

func TestStartAgreesWithKafka(t *testing.T) {
	for _, row := range damagecase.Rows() {
		for _, column := range damagecase.Columns() {
			t.Run(row.Name+"/"+column.String(), func(t *testing.T) {
				dir, want := damaged(t, row, column), row.Want[column]
				result := check(t, dir, verify.Options{Read: segment.Options{Access: segment.Mmap}})
				assert.Equal(t, want, outcome(t, result.Start))
				assert.Equal(t, result, check(t, dir, verify.Options{Deep: true, Read: segment.Options{Access: segment.Pread}}))

				serious := findings(result, facts.Warning)
				switch {
				case row.Code == "":
					assert.Empty(t, serious)
				case column != damagecase.Rescan:
					assert.Contains(t, codes(findings(result, facts.Info)), facts.Code(row.Code))
				}
				if want.Refuses || want.Lost != (damagecase.Range{}) {
					ofTheDirectory := row.Name == "lost-found" || row.Name == "checkpoint-malformed"
					assert.True(t, slices.ContainsFunc(serious, func(f facts.Finding) bool { return ofTheDirectory || f.Topic == row.Name }))
				}
			})
		}
	}
}

func TestIndexesMustFitTheirSetting(t *testing.T) {
	for _, room := range damagecase.Rooms() {
		log := logtest.Segment{IndexInterval: 1}
		for i := range int64(damagecase.RoomBatches) {
			log.Batches = append(log.Batches, logtest.Batch{Timestamp: now + i*room.Step, Records: logtest.Records(1, 10)})
		}
		dir := filepath.Dir(write(t, logtest.Partition{Segments: []logtest.Segment{log}}))
		for size := int64(12); size <= 300; size++ {
			settings := verify.Settings{IndexBytes: size, IndexInterval: new(0)}
			result := check(t, dir, verify.Options{Settings: func(*facts.Partition) verify.Settings { return settings }})
			for column, start := range []*verify.Start{damagecase.Clean: &result.Start, damagecase.NoMarker: result.SecondStart} {
				require.Equal(t, new(size >= room.Least[column]), start.Starts, "%s, %s, %d bytes", room.Name, damagecase.Column(column), size)
				for _, obstacle := range start.Obstacles {
					assert.Contains(t, obstacle.Remedy, "Raise segment.index.bytes")
				}
			}
		}
	}
}

// cp leaves this when a broker writes into a preallocated segment between two of its reads.
func TestAHoleInTheActiveSegmentMayBeTheCopys(t *testing.T) {
	for _, omit := range [][]string{nil, {logtest.MarkerFile}} {
		segments := logtest.Segments(2, 10, 10, now)
		size := len(segments[1].Batches[0].Bytes())
		dir := write(t, logtest.Partition{Segments: segments}, omit...)
		require.NoError(t, logtest.Edit(file(dir, 100, ".log"), func(log []byte) []byte {
			clear(log[2*size : 3*size+100])
			return log
		}))
		found := findings(check(t, filepath.Dir(dir), verify.Options{}), facts.Warning)
		assert.Contains(t, codes(found), verify.CodeGarbage)
		for _, f := range found {
			assert.Equal(t, omit != nil, strings.Contains(f.Message, "the copy may be at fault"), f.Message)
		}
	}
}

func TestSecondStartHasNoMarker(t *testing.T) {
	for _, row := range damagecase.Rows() {
		if row.Want[damagecase.Clean] != row.Want[damagecase.NoMarker] {
			result := check(t, damaged(t, row, damagecase.Clean), verify.Options{})
			assert.Equal(t, row.Want[damagecase.NoMarker], outcome(t, *result.SecondStart), row.Name)
		}
	}
}

func TestPredictFromFacts(t *testing.T) {
	visible := []string{
		"undamaged", "zero-tail", "index-missing", "txnindex-zeroed", "timeindex-padded-oldest", "start-beyond-end", "topic-id-missing",
		"topic-id-malformed", "epochs-malformed", "checkpoint-malformed", "lost-found", "notes-log",
	}
	for _, row := range slices.DeleteFunc(damagecase.Rows(), func(r damagecase.Row) bool { return !slices.Contains(visible, r.Name) }) {
		for _, column := range damagecase.Columns() {
			dir := damaged(t, row, column)
			start := verify.Predict(&load(t, dir, facts.DetailSurvey).Brokers[0], verify.Options{}).Start
			assert.Equal(t, row.Want[column], outcome(t, start), "%s, %s", row.Name, column)
			assert.Equal(t, check(t, dir, verify.Options{}).Start.RescanBytes, start.RescanBytes, "%s, %s", row.Name, column)
		}
	}
}

func TestLogStartAtOrBeyondTheEnd(t *testing.T) {
	p := logtest.Partition{Segments: logtest.Segments(4, 10, 10, now), LogStart: new(int64(400))}
	assert.Empty(t, check(t, filepath.Dir(write(t, p)), verify.Options{}).Start.Partitions)

	p.LogStart = new(int64(401))
	got := check(t, filepath.Dir(write(t, p)), verify.Options{}).Start.Partitions[0]
	assert.Equal(t, []facts.OffsetRange{*offsets(0, 399)}, got.Cut)
	assert.EqualValues(t, 401, got.LogEndOffset)
}

func TestRecoveryPointDecidesWhatIsNoticed(t *testing.T) {
	segments := logtest.Segments(4, 10, 10, now)
	size := int64(len(segments[0].Files().Log))
	for point, want := range map[int64]struct {
		cut    []facts.OffsetRange
		rescan int64
	}{150: {[]facts.OffsetRange{*offsets(100, 399)}, size}, 200: {nil, 2 * size}} {
		dir := write(t, logtest.Partition{Segments: segments, RecoveryPoint: &point}, logtest.MarkerFile)
		require.NoError(t, logtest.Flip(file(dir, 100, ".log"), 100, 1))
		start := check(t, filepath.Dir(dir), verify.Options{}).Start
		assert.Equal(t, want.cut, start.Partitions[0].Cut)
		assert.Equal(t, want.rescan, start.RescanBytes)
	}
}

func TestSeveralLogDirectories(t *testing.T) {
	partition := func(topic string) []logtest.Partition {
		return []logtest.Partition{{Topic: topic, Segments: logtest.Segments(1, 1, 1, now)}}
	}
	bad := map[string]string{logtest.LogStartFile: "1\n"}
	for name, c := range map[string]struct {
		second logtest.Dir
		starts bool
		code   facts.Code
	}{
		"one goes offline":         {logtest.Dir{Partitions: partition("b"), Files: bad}, true, verify.CodeOffline},
		"that of the metadata log": {logtest.Dir{Partitions: partition(facts.MetadataTopic), Files: bad}, false, verify.CodeRefuses},
		"a partition in both":      {logtest.Dir{Partitions: partition("a")}, false, verify.CodeRefuses},
	} {
		root := t.TempDir()
		require.NoError(t, logtest.Dir{Partitions: partition("a")}.Write(filepath.Join(root, "1")))
		require.NoError(t, c.second.Write(filepath.Join(root, "2")))
		start := check(t, root, verify.Options{}).Start
		assert.Equal(t, &c.starts, start.Starts, name)
		assert.Equal(t, []facts.Code{c.code}, codes(start.Obstacles), name)
	}
}

func TestCleanersCheckpointNeedsACleaner(t *testing.T) {
	dir := filepath.Dir(write(t, logtest.Partition{Files: map[string]string{"../" + logtest.CleanerFile: "0\n1\n"}}))
	assert.Equal(t, new(true), check(t, dir, verify.Options{CleanerOff: true}).Start.Starts)
}

func TestNoPromiseFromAPart(t *testing.T) {
	dir := write(t, logtest.Partition{Segments: logtest.Segments(2, 1, 1, now)})
	assert.Nil(t, check(t, dir, verify.Options{}).Start.Starts)
	assert.Nil(t, check(t, file(dir, 0, ".log"), verify.Options{}).Start.Starts)
}

func TestOversizedSegmentAndMissingIdentity(t *testing.T) {
	dir := write(t, logtest.Partition{Topic: facts.MetadataTopic, Segments: logtest.Segments(1, 1, 1, now)}, logtest.MetaFile)
	b := &load(t, filepath.Dir(dir), facts.DetailSurvey).Brokers[0]
	got := verify.Predict(b, verify.Options{})
	assert.Nil(t, got.Start.Starts)
	assert.Equal(t, []facts.Code{verify.CodeNoIdentity}, codes(got.Findings))

	b.Dirs[0].Partitions[0].Segments[0].Bytes = 1 << 31
	assert.Equal(t, new(false), verify.Predict(b, verify.Options{}).Start.Starts)
}

func TestFullDiskAndMappings(t *testing.T) {
	b := &load(t, filepath.Dir(write(t, logtest.Partition{Segments: logtest.Segments(4, 1, 1, now)})), facts.DetailSurvey).Brokers[0]
	b.Dirs[0].FileSystem = &facts.FileSystem{TotalBytes: 32 << 20, AvailableBytes: 20 << 10}
	assert.Empty(t, verify.Predict(b, verify.Options{MaxMapCount: 11}).Findings)
	got := verify.Predict(b, verify.Options{OwnDisks: true, MaxMapCount: 10})
	assert.Equal(t, []facts.Code{verify.CodeRefuses, verify.CodeMappings}, codes(got.Findings))
	assert.EqualValues(t, 8, got.Mappings)
}
