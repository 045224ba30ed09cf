//go:build linux

package repair_test

import (
	"context"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/kseg/kseg/internal/repair"
	"github.com/kseg/kseg/internal/testutil/logtest"
	"github.com/kseg/kseg/internal/testutil/logtest/interrupt"
	"github.com/kseg/kseg/segment/inspect"
)

// otherDisk returns a new folder on another file system than that of t.TempDir.
func otherDisk(t *testing.T) string {
	t.Helper()
	dir, err := os.MkdirTemp("/dev/shm", "kseg") //nolint:usetesting // the place is the point
	if err != nil {
		t.Skip(err)
	}
	t.Cleanup(func() { assert.NoError(t, os.RemoveAll(dir)) })
	if stat(t, dir).Dev == stat(t, t.TempDir()).Dev {
		t.Skip("there is no second file system")
	}
	return dir
}

// smallDisk mounts a tmpfs for the length of the test.
func smallDisk(t *testing.T, size string) string {
	t.Helper()
	dir := t.TempDir()
	if out, err := exec.CommandContext(t.Context(), "mount", "-t", "tmpfs", "-o", "size="+size, "tmpfs", dir).CombinedOutput(); err != nil {
		t.Skipf("this needs the right to mount a tmpfs: %v: %s", err, out)
	}
	t.Cleanup(func() { assert.NoError(t, exec.CommandContext(context.Background(), "umount", dir).Run()) })
	return dir
}

func fillUp(t *testing.T, disk string) {
	t.Helper()
	require.ErrorIs(t, os.WriteFile(filepath.Join(disk, "rest"), make([]byte, 8<<20), 0o644), syscall.ENOSPC)
}

func stat(t *testing.T, path string) *syscall.Stat_t {
	t.Helper()
	info, err := os.Stat(path)
	require.NoError(t, err)
	return info.Sys().(*syscall.Stat_t)
}

func sized(topic string, segments int) logtest.Partition {
	return logtest.Partition{Topic: topic, Segments: logtest.Segments(segments, 2, 5, start)}
}

// twoDisks writes a broker whose first directory has orders, whose records before 13 were deleted,
// and two smaller partitions. The second has a line that an earlier copy of orders has left.
func twoDisks(t *testing.T, first, second string, omit ...string) (from, to string) {
	t.Helper()
	p := aborting()
	p.LogStart, p.HighWatermark = new(int64(13)), new(int64(45))
	from, to = filepath.Join(first, "one"), filepath.Join(second, "two")
	require.NoError(t, logtest.Dir{Partitions: []logtest.Partition{p, sized("pair", 2), sized("single", 1)}, Omit: omit}.Write(from))
	require.NoError(t, logtest.Dir{
		Partitions: []logtest.Partition{sized("settled", 1)}, Files: map[string]string{logtest.CleanerFile: "0\n1\norders 0 30\n"},
	}.Write(to))
	return from, to
}

func move(t *testing.T, apply bool, options repair.MoveOptions, configs ...string) (*repair.MoveReport, error) {
	t.Helper()
	s, err := repair.Open(t.Context(), options.Paths(), inspect.LoadOptions{ConfigFiles: configs}, apply)
	if err != nil {
		return nil, err
	}
	defer func() { require.NoError(t, s.Close()) }()
	return s.Move(t.Context(), options)
}

func TestMoveKeepsFilesAndLines(t *testing.T) {
	for name, second := range map[string]func(*testing.T) string{"one file system": (*testing.T).TempDir, "two": otherDisk} {
		t.Run(name, func(t *testing.T) {
			from, to := twoDisks(t, t.TempDir(), second(t))
			partition, hole := filepath.Join(from, "orders-0"), logtest.Name(40, ".index")
			require.NoError(t, os.Truncate(filepath.Join(partition, hole), 1<<20))
			before := map[string]*syscall.Stat_t{}
			require.NoError(t, fs.WalkDir(os.DirFS(partition), ".", func(name string, _ fs.DirEntry, err error) error {
				path := filepath.Join(partition, name)
				require.NoError(t, os.Chmod(path, 0o750))
				if os.Getuid() == 0 {
					require.NoError(t, os.Chown(path, 4321, 4322))
				}
				before[name] = stat(t, path)
				return err
			}))
			content, untouched := tree(t, partition), tree(t, from)
			options := repair.MoveOptions{From: []string{partition}, To: to}
			_, err := move(t, false, options)
			require.NoError(t, err)
			require.Equal(t, untouched, tree(t, from))

			for range 2 {
				_, err = move(t, true, options)
				require.NoError(t, err)
			}
			assert.NoDirExists(t, partition)
			assert.Equal(t, content, tree(t, filepath.Join(to, "orders-0")))
			for name, want := range before {
				got := stat(t, filepath.Join(to, "orders-0", name))
				assert.Equal(t, []any{want.Uid, want.Gid, want.Mode, want.Mtim}, []any{got.Uid, got.Gid, got.Mode, got.Mtim}, name)
			}
			assert.LessOrEqual(t, stat(t, filepath.Join(to, "orders-0", hole)).Blocks, int64(8))
			source, target := tree(t, from), tree(t, to)
			assert.Equal(t, "0\n1\norders 0 13\n", target[logtest.LogStartFile])
			assert.Equal(t, "0\n2\norders 0 45\nsettled 0 10\n", target[logtest.HighWatermarkFile])
			assert.Equal(t, "0\n2\norders 0 50\nsettled 0 10\n", target[logtest.RecoveryPointFile])
			assert.Equal(t, "0\n0\n", target[logtest.CleanerFile])
			assert.Equal(t, "0\n2\npair 0 20\nsingle 0 10\n", source[logtest.HighWatermarkFile])
			assert.Equal(t, "0\n0\n", source[logtest.LogStartFile])
			assert.Contains(t, target, logtest.MarkerFile)
		})
	}
}

func TestMoveChoosesFewBytes(t *testing.T) {
	from, to := twoDisks(t, t.TempDir(), t.TempDir())
	for segments, want := range map[int64]string{1: "single", 2: "pair", 3: "pair single", 4: "orders", 6: "orders pair", 9: ""} {
		r, err := move(t, false, repair.MoveOptions{From: []string{from}, To: to, Free: segments*segmentBytes + (segments/6)*200})
		require.NoError(t, err)
		var got []string
		for _, p := range r.Partitions {
			got = append(got, p.Topic)
		}
		assert.Equal(t, want, strings.Join(got, " "), segments)
		assert.Equal(t, want == "", r.Obstacle != "")
	}
}

func TestMoveOffAFullDisk(t *testing.T) {
	disk := smallDisk(t, "1m")
	from, to := twoDisks(t, disk, t.TempDir())
	fillUp(t, disk)
	_, err := move(t, true, repair.MoveOptions{From: []string{from}, To: to})
	require.NoError(t, err)
	assert.Equal(t, "0\n0\n", tree(t, from)[logtest.HighWatermarkFile])
	assert.Equal(t, span(0, 20), readable(t, filepath.Join(to, "pair-0")))
}

func TestMoveRefuses(t *testing.T) {
	rewrite := func(d logtest.Dir) func(*testing.T, *repair.MoveOptions) {
		return func(t *testing.T, o *repair.MoveOptions) {
			require.NoError(t, os.RemoveAll(o.To))
			require.NoError(t, d.Write(o.To))
		}
	}
	checkpoints := []string{logtest.HighWatermarkFile, logtest.RecoveryPointFile, logtest.LogStartFile, logtest.CleanerFile}
	metadata := logtest.Partition{Topic: "__cluster_metadata"}
	var configs []string
	for want, spoil := range map[string]func(*testing.T, *repair.MoveOptions){
		"to broker 2":              rewrite(logtest.Dir{NodeID: 2}),
		"belongs to the cluster":   rewrite(logtest.Dir{ClusterID: logtest.ID("other")}),
		"has no meta.properties":   rewrite(logtest.Dir{Omit: []string{logtest.MetaFile}}),
		"a directory of that name": rewrite(logtest.Dir{Partitions: []logtest.Partition{orders()}}),
		"has itself begun":         rewrite(logtest.Dir{Partitions: []logtest.Partition{{Topic: "orders", State: "future"}}}),
		"only the metadata log":    rewrite(logtest.Dir{Partitions: []logtest.Partition{metadata}, Omit: checkpoints}),
		"its lines cannot be mov":  rewrite(logtest.Dir{Files: map[string]string{logtest.LogStartFile: "0\n3\n"}}),
		"the same directory id": func(t *testing.T, o *repair.MoveOptions) {
			meta, err := os.ReadFile(filepath.Join(o.From[0], "..", logtest.MetaFile))
			require.NoError(t, err)
			rewrite(logtest.Dir{Files: map[string]string{logtest.MetaFile: string(meta)}})(t, o)
		},
		"metadata log must stay": func(t *testing.T, o *repair.MoveOptions) {
			path, err := metadata.Write(filepath.Dir(o.From[0]))
			require.NoError(t, err)
			o.From = []string{path}
		},
		"no such file": func(_ *testing.T, o *repair.MoveOptions) { o.From[0] += "1" },
		"log.dirs does not name": func(t *testing.T, o *repair.MoveOptions) {
			configs = []string{settingsFile(t, "log.dirs="+filepath.Dir(o.From[0]))}
		},
		"has room for": func(t *testing.T, o *repair.MoveOptions) {
			o.To = filepath.Join(smallDisk(t, "64k"), "two")
			rewrite(logtest.Dir{})(t, o)
		},
	} {
		t.Run(want, func(t *testing.T) {
			from, to := twoDisks(t, t.TempDir(), t.TempDir())
			options := repair.MoveOptions{From: []string{filepath.Join(from, "orders-0")}, To: to}
			configs = nil
			spoil(t, &options)
			source, target := tree(t, from), tree(t, options.To)
			if r, err := move(t, false, options, configs...); err == nil {
				assert.Contains(t, r.Obstacle, want)
			}
			_, err := move(t, true, options, configs...)
			require.ErrorIs(t, err, repair.ErrRefused)
			require.ErrorContains(t, err, want)
			assert.Equal(t, source, tree(t, from))
			assert.Equal(t, target, tree(t, options.To))
		})
	}
}

func settingsFile(t *testing.T, lines ...string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "server.properties")
	lines = append(lines, "node.id=0", "process.roles=broker", "listeners=PLAINTEXT://:9092", "controller.listener.names=CONTROLLER")
	require.NoError(t, os.WriteFile(path, []byte(strings.Join(lines, "\n")+"\n"), 0o644))
	return path
}

func TestMoveTakesBothLocks(t *testing.T) {
	from, to := twoDisks(t, t.TempDir(), t.TempDir())
	for _, dir := range []string{from, to} {
		_, err := session(t, dir, true, func(*repair.Session) (*repair.MoveReport, error) {
			return move(t, true, repair.MoveOptions{From: []string{filepath.Join(from, "orders-0")}, To: to})
		})
		require.ErrorIs(t, err, repair.ErrRunning)
	}
}

func TestMoveInterrupted(t *testing.T) {
	for name, second := range map[string]func(*testing.T) string{"one file system": (*testing.T).TempDir, "two": otherDisk} {
		t.Run(name, func(t *testing.T) {
			attempt := func(from, to string, step int) string {
				options := repair.MoveOptions{From: []string{from}, To: to, Free: 3 * segmentBytes}
				return interrupt.In(t, options.Paths(), inspect.LoadOptions{}, step, func(s *repair.Session) error {
					_, err := s.Move(t.Context(), options)
					return err
				})
			}
			wantFrom, wantTo := twoDisks(t, t.TempDir(), second(t), logtest.MarkerFile)
			whole := map[string]map[string]string{}
			for _, name := range []string{"orders-0", "pair-0", "single-0"} {
				whole[name] = tree(t, filepath.Join(wantFrom, name))
			}
			attempt(wantFrom, wantTo, interrupt.Never)
			require.DirExists(t, filepath.Join(wantTo, "single-0"))
			for step := 0; ; step++ {
				from, to := twoDisks(t, t.TempDir(), second(t), logtest.MarkerFile)
				at := attempt(from, to, step)
				if at == "" {
					require.Greater(t, step, 12)
					return
				}
				for name, want := range whole {
					copies := 0
					for _, dir := range []string{from, to} {
						if _, err := os.Stat(filepath.Join(dir, name)); err != nil {
							continue
						}
						copies++
						require.Equal(t, want, tree(t, filepath.Join(dir, name)), at)
						require.Contains(t, tree(t, dir)[logtest.HighWatermarkFile], strings.Replace(name, "-", " ", 1), at)
						require.NoFileExists(t, filepath.Join(dir, logtest.MarkerFile), at)
					}
					require.NotZero(t, copies, at)
				}
				assert.Equal(t, new(true), predicted(t, to).Start.Starts, at)
				attempt(from, to, interrupt.Never)
				require.Equal(t, tree(t, wantFrom), tree(t, from), at)
				require.Equal(t, tree(t, wantTo), tree(t, to), at)
			}
		})
	}
}
