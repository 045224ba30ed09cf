//go:build unix

package repair_test

import (
	"encoding/json"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/kseg/kseg/internal/finding"
	"github.com/kseg/kseg/internal/repair"
	"github.com/kseg/kseg/internal/testutil/fixture"
	"github.com/kseg/kseg/internal/testutil/logtest"
	"github.com/kseg/kseg/internal/testutil/logtest/damagecase"
	"github.com/kseg/kseg/segment/facts"
)

// damaged are the offsets of the batches that each row's damage touches.
var damaged = map[string][2]int64{
	"payload-closed": {150, 160}, "payload-active": {450, 460}, "payload-no-index": {150, 160},
	"zeroed-page": {130, 150}, "zeroed-page-replayed": {130, 150},
	"length-low-bit": {}, "length-high-bit": {}, "magic-6": {},
	"offset-lower": {150, 160}, "offset-higher": {150, 160}, "offset-indexed": {140, 150}, "offset-no-index": {140, 150},
	"offset-last": {490, 500}, "offset-huge": {450, 460}, "torn": {490, 500}, "torn-indexed": {480, 500}, "zero-tail": {},
}

func TestRepairOfEveryDamageCase(t *testing.T) {
	for _, row := range damagecase.Rows() {
		t.Run(row.Name, func(t *testing.T) {
			t.Parallel()
			dir, out := write(t, row.Partition(time.Now().UnixMilli())), filepath.Join(t.TempDir(), "it's out")
			partition := filepath.Join(dir, row.Name+"-0")
			healthy := tree(t, dir)
			require.NoError(t, row.Damage(partition))
			broken := tree(t, dir)
			_, err := mend(t, dir, false, out)
			require.NoError(t, err)
			require.Equal(t, broken, tree(t, dir), "a dry run changes nothing")
			require.NoDirExists(t, out)

			r, err := mend(t, dir, true, out)
			require.NoError(t, err)
			lost, salvages := damaged[row.Name]
			switch {
			case salvages:
				require.Equal(t, broken, tree(t, dir))
				checkSalvage(t, r, partition, lost)
			case strings.Contains(row.Code, "index") || row.Name == "epochs-malformed":
				assert.Equal(t, healthy, tree(t, dir))
				assert.Empty(t, r.Findings)
			default:
				assert.Empty(t, r.Salvaged)
				for name, content := range tree(t, dir) {
					assert.True(t, content == broken[name] || strings.HasSuffix(name, "index"), name)
				}
			}
		})
	}
}

func checkSalvage(t *testing.T, r *repair.Report, partition string, lost [2]int64) {
	require.Len(t, r.Salvaged, 1)
	s := r.Salvaged[0]
	want := []facts.OffsetRange{}
	if lost[1] > 0 {
		want = append(want, facts.OffsetRange{First: lost[0], Last: lost[1] - 1})
	}
	var listed repair.Loss
	data, err := os.ReadFile(s.List)
	require.NoError(t, err)
	require.NoError(t, json.Unmarshal(data, &listed))
	assert.Equal(t, want, listed.Lost)

	original, err := os.ReadFile(s.Path)
	require.NoError(t, err)
	for range 2 {
		_, err = install(t, s.Path, r.Output)
		require.NoError(t, err)
	}
	kept, err := os.ReadFile(strings.TrimSuffix(s.List, ".lost.json") + ".original")
	require.NoError(t, err)
	assert.Equal(t, original, kept)

	assert.Equal(t, slices.Concat(span(0, lost[0]), span(lost[1], damagecase.End)), readable(t, partition))
	result := predicted(t, filepath.Dir(partition))
	assert.Equal(t, new(true), result.SecondStart.Starts)
	assert.Empty(t, result.Partitions[0].Segments, "no damage and no wrong index is left")
}

// The fixtures' indexes are a real broker's, and those of a closed segment equal its recovery's.
func TestRebuiltIndexesAreTheBrokers(t *testing.T) {
	for name, patterns := range map[string][]string{"from snapshots": {"*index"}, "from earlier segments": {"*index", "*.snapshot"}} {
		dir := filepath.Join(fixture.Copy(t, fixture.Transactions), "data")
		partition := filepath.Join(dir, "payments-0")
		want, aborts := tree(t, partition), 0
		for _, pattern := range patterns {
			paths, err := filepath.Glob(filepath.Join(partition, pattern))
			require.NoError(t, err)
			for _, path := range paths {
				require.NoError(t, os.Remove(path))
			}
		}
		_, err := mend(t, partition, true, "")
		require.NoError(t, err)
		got := tree(t, partition)
		for file, content := range want {
			if strings.HasSuffix(file, "index") {
				assert.Equal(t, content, got[file], "%s: %s", name, file)
				aborts += strings.Count(file, ".txnindex")
			}
		}
		assert.NotZero(t, aborts)
	}
}

func TestHealthyFixturesNeedNoRepair(t *testing.T) {
	for _, name := range fixture.Names() {
		r, err := mend(t, fixture.Path(name), false, "")
		require.NoError(t, err)
		assert.Zero(t, len(r.Rebuilt)+len(r.Salvaged)+len(r.Skipped)+len(r.Findings), name)
	}
}

func TestSalvageWarnsOfALostMarker(t *testing.T) {
	p := aborting()
	dir := write(t, p)
	require.NoError(t, flip(10, int64(len(p.Segments[1].Files().Log))-1)(dir))
	out := t.TempDir()
	r, err := mend(t, dir, true, out)
	require.NoError(t, err)
	assert.True(t, slices.ContainsFunc(r.Findings, func(f facts.Finding) bool { return f.Code == finding.SalvageMayLoseMarker }))
	assert.FileExists(t, file(out, 10, ".txnindex"), "it must replace the original's")
}

func TestRepairLeavesAlone(t *testing.T) {
	metadata, swapping, linked := orders(), orders(), orders()
	metadata.Topic, swapping.Topic, linked.Topic = "__cluster_metadata", "swapping", "linked"
	swapping.Files = map[string]string{logtest.Name(30, ".index.swap"): ""}
	for _, p := range []*logtest.Partition{&metadata, &swapping, &linked} {
		p.Segments[0].NoIndex = true
	}
	dir, outside := write(t, metadata, swapping), write(t, linked)
	require.NoError(t, os.Symlink(filepath.Join(outside, "linked-0"), filepath.Join(dir, "linked-0")))
	require.NoError(t, os.WriteFile(filepath.Join(dir, logtest.LogStartFile), []byte("0\n1\n"), 0o644))
	original, originalOutside := tree(t, dir), tree(t, outside)
	r, err := mend(t, dir, true, "")
	require.NoError(t, err)
	assert.Len(t, r.Skipped, 3)
	assert.Contains(t, r.Findings[0].Remedy, "served again")
	_, err = mend(t, dir, true, filepath.Join(dir, "out"))
	require.ErrorIs(t, err, repair.ErrRefused)
	assert.Equal(t, original, tree(t, dir))
	assert.Equal(t, originalOutside, tree(t, outside))
}

func TestFilesKeepTheBrokersOwnerAndMode(t *testing.T) {
	p := orders()
	p.Segments[0].NoIndex = true
	dir, out, owner := write(t, p), t.TempDir(), os.Getuid()
	if owner == 0 {
		owner = 4321
	}
	require.NoError(t, flip(10, 100)(dir))
	for _, path := range []string{file(dir, 0, ".log"), file(dir, 10, ".log"), filepath.Join(dir, logtest.HighWatermarkFile)} {
		require.NoError(t, os.Chown(path, owner, -1))
		require.NoError(t, os.Chmod(path, 0o640))
	}
	_, err := session(t, dir, true, func(s *repair.Session) (*repair.Report, error) {
		r, err := s.Repair(t.Context(), repair.Options{Output: out})
		for _, path := range []string{file(dir, 0, ".index"), file(out, 10, ".log"), file(out, 10, ".index"), filepath.Join(dir, ".lock")} {
			info, err := os.Stat(path)
			require.NoError(t, err)
			assert.Equal(t, os.FileMode(0o640), info.Mode(), path)
			assert.EqualValues(t, owner, info.Sys().(*syscall.Stat_t).Uid, path)
		}
		return r, err
	})
	require.NoError(t, err)
}
