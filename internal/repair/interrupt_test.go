//go:build unix

package repair_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/kseg/kseg/internal/repair"
	"github.com/kseg/kseg/internal/testutil/logtest"
	"github.com/kseg/kseg/internal/testutil/logtest/interrupt"
	"github.com/kseg/kseg/segment/facts"
	"github.com/kseg/kseg/segment/inspect"
	"github.com/kseg/kseg/segment/verify"
)

// aborting is orders with offsets 15-18 aborted by a marker at 19.
func aborting() logtest.Partition {
	p := orders()
	b := p.Segments[1].Batches
	p.Segments[1].Batches = []logtest.Batch{b[0], logtest.Txn(7, b[1].Timestamp, b[1].Records[:4]...), logtest.Abort(7, b[1].Timestamp)}
	return p
}

// atEveryStep interrupts a run at each of its steps in turn, has check look at what is left, and
// requires a second run to end where an undisturbed one does.
func atEveryStep(t *testing.T, least int, prepare func(*testing.T) string, run func(s *repair.Session, out string) error, check func(t *testing.T, dir, out string)) {
	attempt := func(t *testing.T, dir, out string, step int, steps *int) string {
		return interrupt.At(t, dir, inspect.LoadOptions{}, step, func(s *repair.Session) error {
			if steps != nil {
				s.BeforeStep = func(string) error { *steps++; return nil }
			}
			return run(s, out)
		})
	}
	steps, wantDir, wantOut := 0, prepare(t), t.TempDir()
	attempt(t, wantDir, wantOut, interrupt.Never, &steps)
	require.GreaterOrEqual(t, steps, least)
	for step := range steps {
		t.Run("", func(t *testing.T) {
			t.Parallel()
			dir, out := prepare(t), t.TempDir()
			t.Log("before:", attempt(t, dir, out, step, nil))
			check(t, dir, out)
			attempt(t, dir, out, interrupt.Never, nil)
			assert.Equal(t, tree(t, wantDir), tree(t, dir))
			assert.Equal(t, tree(t, wantOut), tree(t, out))
		})
	}
}

func TestPruneInterrupted(t *testing.T) {
	prepare := func(t *testing.T) string {
		p, deleted := aborting(), logtest.Partition{Topic: "gone", State: "delete", Segments: orders().Segments[:2], Omit: []string{logtest.SnapshotFiles}}
		p.Files = map[string]string{logtest.Name(5, ".log.deleted"): "old"}
		return write(t, p, deleted)
	}
	original := tree(t, prepare(t))
	for name, moving := range map[string]bool{"delete": false, "move": true} {
		t.Run(name, func(t *testing.T) {
			options := stated("retention.ms=7000")
			free(3*segmentBytes + 100)(&options) // the -delete directory, segment 0 and, beyond retention, segment 10
			var err error
			options.Pin, err = repair.ParsePin(mustPrune(t, prepare(t), false, options).PlanID)
			require.NoError(t, err)
			atEveryStep(t, 18, prepare, func(s *repair.Session, out string) error {
				options := options
				if moving {
					options.MoveTo = out
				}
				_, err := s.Prune(t.Context(), options)
				return err
			}, func(t *testing.T, dir, out string) {
				result := predicted(t, dir)
				assert.Equal(t, new(true), result.Start.Starts)
				assert.Empty(t, result.Start.Partitions, "nothing is rebuilt, cut or lost")
				for _, p := range result.Partitions {
					for _, f := range p.Findings { // indexes that outlive their log show which one went last
						require.Equal(t, verify.CodeHole, f.Code)
						assert.Less(t, f.Offsets.Last, int64(20))
					}
				}
				offsets := readable(t, filepath.Join(dir, "orders-0"))
				assert.Equal(t, span(20, 50), offsets[len(offsets)-30:])
				left, moved := tree(t, dir), tree(t, out)
				for name, content := range original {
					if _, there := left[name]; there {
						assert.Equal(t, content, left[name], name)
					} else if moving {
						assert.Contains(t, moved, name)
						assert.Equal(t, content, moved[name], name)
					}
				}
			})
		})
	}
}

// A broker would recover the segments 0 and 10 by itself. No step may stop it from doing so while
// one of their indexes is still wrong: it would date the first 1970, and serve aborted records.
func TestRepairInterrupted(t *testing.T) {
	prepare := func(t *testing.T) string {
		p := aborting()
		p.Segments[0].NoIndex = true
		p.Files = map[string]string{
			logtest.Name(10, ".txnindex"): string(make([]byte, 34)), logtest.Name(10, ".index"): "\x00\x00\x00\x01\x00\x00\x00\x01",
			logtest.EpochsFile: "0\n2\n1 5\n0 0\n",
		}
		dir := write(t, p)
		require.NoError(t, padTimeIndex(0)(dir))
		require.NoError(t, padTimeIndex(10)(dir))
		require.NoError(t, flip(30, 100)(dir))
		return dir
	}
	original := tree(t, prepare(t))
	atEveryStep(t, 24, prepare, func(s *repair.Session, out string) error {
		_, err := s.Repair(t.Context(), repair.Options{Output: out})
		return err
	}, func(t *testing.T, dir, out string) {
		result := predicted(t, dir)
		assert.Equal(t, new(true), result.Start.Starts)
		require.Len(t, result.Start.Partitions, 1)
		assert.Empty(t, result.Start.Partitions[0].Cut)
		assert.Equal(t, []facts.OffsetRange{{First: 30, Last: 34}}, result.Start.Partitions[0].Lost)
		for _, s := range result.Partitions[0].Segments {
			if len(s.Damage) == 0 {
				assert.Contains(t, result.Start.Partitions[0].Rebuilt, s.BaseOffset, "a segment with a bad index is still recovered")
			}
		}
		for name, content := range tree(t, dir) {
			if strings.HasSuffix(name, ".log") {
				assert.Equal(t, original[name], content, name)
			}
		}
		if _, err := os.Stat(file(out, 30, ".log")); err == nil {
			assert.Equal(t, span(35, 40), readable(t, filepath.Join(out, "orders-0")))
			assert.FileExists(t, file(out, 30, ".timeindex"))
		}
	})
}
