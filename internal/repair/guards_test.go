//go:build linux

package repair_test

import (
	"cmp"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/kseg/kseg/internal/finding"
	"github.com/kseg/kseg/internal/repair"
	"github.com/kseg/kseg/internal/testutil/logtest"
	"github.com/kseg/kseg/segment/facts"
)

func TestTargetOfALinkedPartition(t *testing.T) {
	for name, run := range map[string]func(t *testing.T, dir, target string) (broker *os.File){
		"it holds the lock": func(t *testing.T, dir, _ string) *os.File {
			f, err := os.Create(filepath.Join(dir, ".lock"))
			require.NoError(t, err)
			require.NoError(t, syscall.FcntlFlock(f.Fd(), syscall.F_SETLK, &syscall.Flock_t{Type: syscall.F_WRLCK}))
			return f
		},
		"it has the log open": func(t *testing.T, _, target string) *os.File {
			f, err := os.OpenFile(filepath.Join(target, logtest.Name(40, ".log")), os.O_RDWR, 0)
			require.NoError(t, err)
			return f
		},
	} {
		t.Run(name, func(t *testing.T) {
			dir, target := write(t, orders()), filepath.Join(t.TempDir(), "orders-0")
			require.NoError(t, os.Rename(filepath.Join(dir, "orders-0"), target))
			require.NoError(t, os.Symlink(target, filepath.Join(dir, "orders-0")))
			options, want := stated(), tree(t, target)
			options.HighWatermark = "end"

			broker := run(t, dir, target)
			_, err := prune(t, target, true, options)
			require.ErrorIs(t, err, repair.ErrRunning)
			assert.Equal(t, want, tree(t, target))
			require.NoError(t, broker.Close())

			assert.Equal(t, 2*segmentBytes, mustPrune(t, target, true, options).Bytes)
		})
	}
}

func TestHardLinksFreeNothing(t *testing.T) {
	dir := write(t, orders())
	require.NoError(t, os.Link(file(dir, 0, ".log"), filepath.Join(t.TempDir(), "backup")))
	r := mustPrune(t, dir, false, stated())
	assert.Equal(t, []int64{segmentBytes, segmentBytes}, []int64{r.Bytes, r.HardLinkedBytes})
	assert.True(t, slices.ContainsFunc(r.Findings, func(f facts.Finding) bool { return f.Code == finding.HardLinkFreesNothing }))

	options := stated()
	free(2 * segmentBytes)(&options)
	assert.EqualValues(t, 30, mustPrune(t, dir, false, options).Partitions[0].KeptFrom)

	moved, err := move(t, false, repair.MoveOptions{From: []string{dir}, To: write(t)})
	require.NoError(t, err)
	assert.Equal(t, 4*segmentBytes, moved.Bytes)
}

func TestBackupBesideTheData(t *testing.T) {
	dir := write(t, orders())
	parent, backup := filepath.Dir(dir), dir+".bak"
	require.NoError(t, os.CopyFS(backup, os.DirFS(dir)))
	require.NoError(t, os.Remove(file(backup, 30, ".index")))
	want := tree(t, backup)

	assert.Zero(t, mustPrune(t, parent, true, stated()).Bytes, "nothing tells which is the backup")
	assert.Equal(t, 2*segmentBytes, mustPrune(t, parent, true, stated(), settingsFile(t, "log.dirs="+dir)).Bytes)
	_, err := mend(t, parent, true, "")
	require.NoError(t, err)
	assert.Equal(t, want, tree(t, backup))
	assert.Equal(t, 2*segmentBytes, mustPrune(t, backup, true, stated()).Bytes)
}

func TestDryRunNamesWhatStopsApply(t *testing.T) {
	disk := smallDisk(t, "1m")
	dir, p := filepath.Join(disk, "data"), orders()
	p.Segments[3].NoIndex = true
	require.NoError(t, logtest.Dir{Partitions: []logtest.Partition{p}}.Write(dir))
	want, moving := tree(t, dir), stated()
	moving.MoveTo = filepath.Join(smallDisk(t, "12k"), "new", "folder")
	assert.Contains(t, mustPrune(t, dir, false, moving).Obstacle, "has 12 KiB free, and needs")
	_, err := prune(t, dir, true, moving)
	require.ErrorIs(t, err, repair.ErrRefused)
	assert.Equal(t, want, tree(t, dir))

	require.NoError(t, exec.CommandContext(t.Context(), "mount", "-o", "remount,ro", disk).Run())
	assert.Contains(t, mustPrune(t, dir, false, stated()).Obstacle, "read-only")
	r, err := mend(t, dir, false, "")
	require.NoError(t, err)
	assert.Contains(t, r.Obstacle, "read-only")
}

func TestPruneReassigned(t *testing.T) {
	const away, stopped = "Leader: 2\tReplicas: 2,3\tIsr: 2,3", "Leader: 2\tReplicas: 1,2\tIsr: 2"
	for name, c := range map[string]struct {
		orders, other, id string
		age               time.Duration
		skipped           string
		stays             bool
		// rival is what a file that is given first says of orders.
		rival string
	}{
		"contradicted":         {orders: away, other: stopped, rival: stopped, skipped: "give only the newer output"},
		"away":                 {orders: away, other: stopped},
		"all are away":         {orders: away, other: away},
		"its only replica":     {orders: away, other: "Leader: none\tReplicas: 1\tIsr: 1"},
		"still assigned":       {orders: stopped, other: stopped, stays: true},
		"being reassigned":     {orders: "Leader: 2\tReplicas: 2,3,1\tIsr: 2\tAdding Replicas: 3\tRemoving Replicas: 1", other: stopped, stays: true},
		"saved before":         {orders: away, other: stopped, age: 2 * time.Hour, skipped: "was still writing"},
		"copied since":         {orders: away, other: "Leader: 2\tReplicas: 1,2\tIsr: 2,1", skipped: "in the ISR of other-0"},
		"under-replicated":     {orders: "Leader: 2\tReplicas: 2,3\tIsr: 2", other: stopped, skipped: "all its replicas in the ISR"},
		"without a leader":     {orders: "Leader: none\tReplicas: 2\tIsr: 2", other: stopped, skipped: "a leader"},
		"of a staging cluster": {orders: away, other: stopped, id: logtest.ID("staging"), stays: true},
	} {
		t.Run(name, func(t *testing.T) {
			p, dir, described := orders(), filepath.Join(t.TempDir(), "data"), filepath.Join(t.TempDir(), "topics.txt")
			p.TopicID = logtest.ID("orders")
			require.NoError(t, logtest.Dir{NodeID: 1, Partitions: []logtest.Partition{p}, ModTime: time.Now().Add(-time.Hour).UnixMilli()}.Write(dir))
			topic := func(name, id, partition string) string {
				return "Topic: " + name + "\tTopicId: " + id + "\tPartitionCount: 1\tReplicationFactor: 2\tConfigs: retention.ms=-1\n" +
					"\tTopic: " + name + "\tPartition: 0\t" + partition + "\n"
			}
			content := topic("orders", cmp.Or(c.id, p.TopicID), c.orders) + topic("other", logtest.ID("other"), c.other)
			require.NoError(t, os.WriteFile(described, []byte(content), 0o644))
			require.NoError(t, os.Chtimes(described, time.Time{}, time.Now().Add(time.Second-c.age)))

			options := repair.PruneOptions{Reassigned: true}
			_, err := prune(t, dir, true, options)
			require.ErrorContains(t, err, "needs the output of kafka-topics")
			if c.skipped == "" && !c.stays {
				_, err = prune(t, dir, true, options, described)
				require.ErrorContains(t, err, "add --settings-unchanged")
			}
			options.SettingsUnchanged = true
			files := []string{described}
			if c.rival != "" {
				files = []string{described + ".other", described}
				require.NoError(t, os.WriteFile(files[0], []byte(topic("orders", p.TopicID, c.rival)), 0o644))
			}
			r := mustPrune(t, dir, true, options, files...)
			if c.skipped == "" && !c.stays {
				assert.Equal(t, []string{"orders-0"}, r.Reassigned())
				assert.NoDirExists(t, filepath.Join(dir, "orders-0"))
				return
			}
			assert.Equal(t, span(0, 50), readable(t, filepath.Join(dir, "orders-0")))
			if c.skipped != "" {
				assert.Contains(t, r.Skipped[0].Message, c.skipped)
			}
		})
	}
}
