//go:build unix

package repair_test

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/kseg/kseg/internal/repair"
	"github.com/kseg/kseg/internal/testutil/logtest"
	"github.com/kseg/kseg/segment/inspect"
)

func install(t *testing.T, path, output string) (*repair.InstallReport, error) {
	t.Helper()
	return session(t, path, true, func(s *repair.Session) (*repair.InstallReport, error) {
		return s.Install(t.Context(), repair.Options{Output: output})
	})
}

func salvageAndInstall(t *testing.T, dir string) *repair.Report {
	t.Helper()
	r, err := mend(t, dir, true, t.TempDir())
	require.NoError(t, err)
	_, err = install(t, dir, r.Output)
	require.NoError(t, err)
	assert.Empty(t, predicted(t, dir).Partitions[0].Segments, "no damage and no wrong index is left")
	return r
}

// filled returns 80 batches of one record each, from an offset on.
func filled(base int64, letter string, bytes int) logtest.Segment {
	s := logtest.Segment{Base: base}
	for i := range int64(80) {
		s.Batches = append(s.Batches, logtest.Batch{Timestamp: start + base + i, Records: []logtest.Record{{Value: slices.Repeat([]byte(letter), bytes)}}})
	}
	return s
}

func TestSalvageDropsAMisdirectedBlock(t *testing.T) {
	const block = 4096
	for _, base := range []int64{1000, 1080} { // a closed segment, and the active one
		for _, shift := range []int64{-900, -10, 3, 30, 500, 1 << 33} {
			for _, at := range []int{0, 1, 3} {
				t.Run(fmt.Sprint(base, shift, at), func(t *testing.T) {
					t.Parallel()
					p := logtest.Partition{Topic: "orders", Segments: []logtest.Segment{filled(1000, "o", 140), filled(1080, "o", 140)}}
					dir, own := write(t, p), filled(base, "o", 140).Files()
					foreign := filled(base+shift, "f", 171).Files().Log[at*block:][:block]
					require.NoError(t, logtest.Edit(file(dir, base, ".log"), func(log []byte) []byte { copy(log[at*block:], foreign); return log }))
					salvageAndInstall(t, dir)

					want := slices.DeleteFunc(span(1000, 1160), func(offset int64) bool {
						i := offset - base
						return i >= 0 && i < 79 && own.Positions[i+1] > int64(at*block) && own.Positions[i] < int64(at+1)*block
					})
					assert.Equal(t, want, readable(t, filepath.Join(dir, "orders-0")))
					assert.NotContains(t, tree(t, dir)["orders-0/"+logtest.Name(base, ".log")], "ffffffff")
				})
			}
		}
	}
}

func TestSalvageKeepsWhatFollowsARepeatedWrite(t *testing.T) {
	s := filled(0, "o", 140)
	dir, at := write(t, logtest.Partition{Topic: "orders", Segments: []logtest.Segment{s}}), s.Files().Positions
	require.NoError(t, logtest.Edit(file(dir, 0, ".log"), func(log []byte) []byte { return slices.Concat(log[:at[50]], log[at[47]:]) }))
	salvageAndInstall(t, dir)
	assert.Equal(t, span(0, 80), readable(t, filepath.Join(dir, "orders-0")))
}

func TestSalvageMendsLengths(t *testing.T) {
	p := aborting()
	for _, length := range []uint32{0, 3, 77, 1 << 30, 0xdeadbeef} {
		for _, c := range []struct {
			segment int
			batches []int
		}{{1, []int{2}}, {1, []int{0, 1}}, {4, []int{1}}} { // the marker, two in a row, and the log's last
			dir, s := write(t, p), p.Segments[c.segment]
			want := tree(t, dir)
			require.NoError(t, logtest.Edit(file(dir, int64(10*c.segment), ".log"), func(log []byte) []byte {
				for _, i := range c.batches {
					binary.BigEndian.PutUint32(log[s.Files().Positions[i]+8:], length)
				}
				return log
			}))
			r := salvageAndInstall(t, dir)
			assert.Equal(t, want, tree(t, dir), "%v, %d", c, length)
			assert.Empty(t, r.Salvaged[0].Lost)
			assert.Empty(t, r.Findings)
		}
	}
}

func TestInstallReplacesOnlyWhatWasSalvaged(t *testing.T) {
	salvaged := func() (dir, out string) {
		dir, out = write(t, orders()), t.TempDir()
		require.NoError(t, flip(40, 100)(dir))
		_, err := mend(t, dir, true, out)
		require.NoError(t, err)
		return dir, out
	}
	next := logtest.Batch{Offset: 50, Timestamp: start, Records: []logtest.Record{{}}}.Bytes()
	appendTo := func(log []byte) []byte { return append(log, next...) }

	dir, out := salvaged()
	_, err := session(t, dir, true, func(*repair.Session) (*repair.InstallReport, error) { return install(t, file(dir, 40, ".log"), out) })
	require.ErrorIs(t, err, repair.ErrRunning)
	_, err = install(t, dir, out)
	require.NoError(t, err)
	require.NoError(t, logtest.Edit(file(dir, 40, ".log"), appendTo))
	want := tree(t, dir)
	r, err := install(t, dir, out)
	require.NoError(t, err)
	assert.True(t, r.Installed[0].Already)
	assert.Equal(t, want, tree(t, dir), "the new records stay")

	for cause, change := range map[string]func(dir, out string) error{
		"not the file that was salvaged": func(dir, _ string) error { return logtest.Edit(file(dir, 40, ".log"), appendTo) },
		"a broker has changed it":        func(dir, _ string) error { return logtest.Edit(file(dir, 40, ".log"), bytes.ToUpper) },
		"not as kseg wrote it":           func(_, out string) error { return os.Truncate(file(out, 40, ".log"), 9) },
		"holds no salvaged copy":         func(_, out string) error { return os.RemoveAll(out) },
	} {
		dir, out := salvaged()
		require.NoError(t, change(dir, out))
		want := tree(t, dir)
		_, err := install(t, dir, out)
		require.ErrorIs(t, err, repair.ErrRefused)
		require.ErrorContains(t, err, cause)
		assert.Equal(t, want, tree(t, dir))
	}
}

func TestInstallInterrupted(t *testing.T) {
	prepare := func(t *testing.T) string {
		dir := write(t, logtest.Partition{Topic: "orders", Segments: []logtest.Segment{filled(0, "o", 140), filled(80, "o", 140)}})
		require.NoError(t, flip(0, 100)(dir))
		return dir
	}
	atEveryStep(t, 8, prepare, func(s *repair.Session, out string) error {
		if _, err := os.Stat(file(out, 0, ".log")); err != nil {
			salvaging, err := repair.Open(t.Context(), []string{prepare(t)}, inspect.LoadOptions{}, true)
			require.NoError(t, err)
			_, err = salvaging.Repair(t.Context(), repair.Options{Output: out})
			require.NoError(t, err)
			require.NoError(t, salvaging.Close())
		}
		_, err := s.Install(t.Context(), repair.Options{Output: out})
		return err
	}, func(t *testing.T, dir, _ string) {
		result := predicted(t, dir)
		assert.Equal(t, new(true), result.Start.Starts)
		for _, p := range result.Start.Partitions {
			assert.Empty(t, p.Cut)
			assert.Empty(t, p.Rebuilt)
		}
		for _, f := range result.Partitions[0].Findings {
			assert.NotContains(t, f.Message, "A consumer that seeks here may fail")
		}
	})
}
