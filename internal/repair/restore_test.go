//go:build unix

package repair_test

import (
	"encoding/base64"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/kseg/kseg/internal/finding"
	"github.com/kseg/kseg/internal/repair"
	"github.com/kseg/kseg/internal/testutil/logtest"
	"github.com/kseg/kseg/internal/testutil/logtest/interrupt"
	"github.com/kseg/kseg/segment/facts"
	"github.com/kseg/kseg/segment/inspect"
)

const (
	controllerID = 9
	metadataLog  = "__cluster_metadata-0"
)

// history returns a metadata log of n batches, begun at a time: the voters, the topic orders, and no-ops.
func history(begun int64, n int) []logtest.Batch {
	id := func(name string) []byte { b, _ := base64.RawURLEncoding.DecodeString(logtest.ID(name)); return b }
	voters := slices.Concat([]byte{0, 0, 2, 0, 0, 0, controllerID}, id("old directory"), []byte{1, 0, 0, 0, 1, 0, 0, 0})
	topic := slices.Concat([]byte{1, 2, 0, 7}, []byte("orders"), id("orders "+strconv.FormatInt(begun, 10)), []byte{0})
	batches := []logtest.Batch{logtest.Control(6, begun, voters), {Timestamp: begun, Records: []logtest.Record{{Value: topic}}}}
	for i := 2; i < n; i++ {
		batches = append(batches, logtest.Batch{Timestamp: begun + int64(i), Records: []logtest.Record{{Value: []byte{1, 20, 0, 0}}}})
	}
	return batches
}

// cluster writes a controller and the brokers 1, 2 and so on, with these metadata logs.
func cluster(t *testing.T, controller []logtest.Batch, brokers ...[]logtest.Batch) (root string) {
	t.Helper()
	root = t.TempDir()
	for id, batches := range append([][]logtest.Batch{controller}, brokers...) {
		d, name := logtest.Dir{NodeID: int32(id), Partitions: []logtest.Partition{orders()}}, strconv.Itoa(id)
		if d.Partitions[0].TopicID = logtest.ID("orders " + strconv.Itoa(start)); id == 0 {
			d, name = logtest.Dir{NodeID: controllerID}, "controller"
		}
		if batches != nil {
			d.Partitions = append(d.Partitions, logtest.Partition{Topic: "__cluster_metadata", Segments: []logtest.Segment{{Batches: batches}}})
		}
		require.NoError(t, d.Write(filepath.Join(root, name)))
	}
	return root
}

func restore(t *testing.T, root string, apply bool) (*repair.RestoreReport, error) {
	t.Helper()
	s, err := repair.OpenForRestore(t.Context(), []string{root}, inspect.LoadOptions{}, apply)
	require.NoError(t, err)
	defer func() { require.NoError(t, s.Close()) }()
	return s.Restore(t.Context(), inspect.Options{})
}

func TestRestore(t *testing.T) {
	old, anew := history(start, 30), history(start+1000, 50)
	spliced := slices.Concat(old[:10], anew[10:])
	for name, c := range map[string]struct {
		controller []logtest.Batch
		brokers    [][]logtest.Batch
		// refusal is empty if broker 2's copy is restored. code is what replicas finds.
		refusal string
		code    facts.Code
	}{
		"formatted":              {nil, [][]logtest.Batch{old[:20], old, old[:25]}, "", finding.MetadataControllerBehind},
		"has run for longer":     {anew, [][]logtest.Batch{old[:20], old}, "", finding.MetadataDiverged},
		"from a backup":          {old[:5], [][]logtest.Batch{old[:20], old}, "", finding.MetadataControllerBehind},
		"brokers conflict":       {nil, [][]logtest.Batch{spliced, old}, "conflict from offset 10", finding.MetadataDiverged},
		"the longest is spliced": {anew, [][]logtest.Batch{spliced, old}, "not one unbroken history", finding.MetadataDiverged},
		"it has gone on":         {spliced, [][]logtest.Batch{old}, "conflict from offset 10", finding.MetadataDiverged},
		"all are of the new":     {nil, [][]logtest.Batch{anew}, "none of the topics", finding.MetadataControllerBehind},
	} {
		t.Run(name, func(t *testing.T) {
			root := cluster(t, c.controller, c.brokers...)
			snap, err := inspect.Load(t.Context(), []string{root}, inspect.LoadOptions{Detail: facts.DetailSurvey})
			require.NoError(t, err)
			compared, err := inspect.Replicas(t.Context(), snap, inspect.ReplicasOptions{})
			require.NoError(t, err)
			assert.True(t, slices.ContainsFunc(compared.Findings, func(f facts.Finding) bool { return f.Code == c.code }))

			before := tree(t, root)
			_, _ = restore(t, root, false)
			require.Equal(t, before, tree(t, root))
			r, err := restore(t, root, true)
			if c.refusal != "" {
				require.ErrorIs(t, err, repair.ErrRefused)
				require.ErrorContains(t, err, c.refusal)
				assert.Equal(t, before, tree(t, root))
				return
			}
			require.NoError(t, err)
			log, after := "/"+metadataLog+"/"+logtest.Name(0, ".log"), tree(t, root)
			assert.Equal(t, before["2"+log], after["controller"+log])
			assert.Equal(t, before["controller"+log], tree(t, r.Kept)[log[1:]])
			assert.Contains(t, after["controller/meta.properties"], "\ndirectory.id="+logtest.ID("old directory")+"\n")
			r, err = restore(t, root, true)
			require.NoError(t, err)
			assert.False(t, r.Changes())
		})
	}
}

func TestRestorePassesOverADamagedCopy(t *testing.T) {
	for name, cut := range map[string]bool{"flipped": false, "flipped and cut short": true} {
		old := history(start, 30)
		root := cluster(t, nil, old, old[:20])
		damaged := filepath.Join(root, "1", metadataLog, logtest.Name(0, ".log"))
		require.NoError(t, logtest.Flip(damaged, 520, 1))
		if cut {
			require.NoError(t, os.Truncate(damaged, 800))
		}
		r, err := restore(t, root, false)
		require.NoError(t, err)
		assert.EqualValues(t, 2, r.SourceID, name)
		require.Len(t, r.Findings, 1, name)
		assert.Equal(t, finding.MetadataMayBeStale, r.Findings[0].Code, name)
		assert.Contains(t, r.Findings[0].Remedy, filepath.Dir(damaged), name)
	}
}

func TestRestoreLocksOnlyTheController(t *testing.T) {
	root := cluster(t, nil, history(start, 30))
	for _, c := range []struct {
		running string
		want    error
	}{{"controller", repair.ErrRunning}, {"1", nil}} {
		_, err := session(t, filepath.Join(root, c.running), true, func(*repair.Session) (*repair.RestoreReport, error) { return restore(t, root, true) })
		require.ErrorIs(t, err, c.want)
	}
}

func TestRestoreInterrupted(t *testing.T) {
	attempt := func(root string, step int) string {
		return interrupt.At(t, root, inspect.LoadOptions{}, step, func(s *repair.Session) error {
			_, err := s.Restore(t.Context(), inspect.Options{})
			return err
		})
	}
	files := func(root string) map[string]string {
		all := tree(t, filepath.Join(root, "controller"))
		delete(all, metadataLog+"/kseg-replaced/meta.properties") // its directory id differs from run to run
		return all
	}
	want := cluster(t, history(start+1000, 5), history(start, 30))
	attempt(want, interrupt.Never)
	for step := 0; ; step++ {
		root := cluster(t, history(start+1000, 5), history(start, 30))
		at := attempt(root, step)
		if at == "" {
			require.Greater(t, step, 12)
			return
		}
		attempt(root, interrupt.Never)
		require.Equal(t, files(want), files(root), at)
		meta, err := os.ReadFile(filepath.Join(root, "controller", logtest.MetaFile))
		require.NoError(t, err)
		require.Contains(t, string(meta), logtest.ID("old directory"), at)
	}
}
