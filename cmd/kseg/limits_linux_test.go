package main

import (
	"bytes"
	"compress/gzip"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime/debug"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/kseg/kseg/internal/limits"
	"github.com/kseg/kseg/internal/testutil/fixture"
	"github.com/kseg/kseg/internal/testutil/logtest"
	"github.com/kseg/kseg/internal/testutil/zktest"
)

func onlyInFull(t *testing.T) {
	if os.Getenv("KSEG_FULL") != "1" {
		t.Skip("slow; set KSEG_FULL=1")
	}
}

// capped returns the program with 1 GiB of memory and 256 open files. The cap is on data, since
// one on address space would count mapped files and what Go reserves but never uses.
func capped(t *testing.T, dir string, args ...string) *exec.Cmd {
	if info, ok := debug.ReadBuildInfo(); ok && slices.Contains(info.Settings, debug.BuildSetting{Key: "-race", Value: "true"}) {
		t.Skip("the race detector multiplies memory")
	}
	return process(t, dir, "sh", append([]string{"-c", `ulimit -d 1048576 && ulimit -n 256 && exec kseg "$@"`, "sh"}, args...)...)
}

// prepare makes input in a copy of the demo.
type prepare func(t *testing.T, dir string)

func sparse(name string) prepare {
	const huge = 8 << 30
	return func(t *testing.T, dir string) {
		holding(name, "")(t, dir)
		require.NoError(t, os.Truncate(filepath.Join(dir, name), huge))
	}
}

func holding(name, content string) prepare {
	return func(t *testing.T, dir string) {
		require.NoError(t, os.MkdirAll(filepath.Dir(filepath.Join(dir, name)), 0o755))
		require.NoError(t, os.WriteFile(filepath.Join(dir, name), []byte(content), 0o644))
	}
}

func bigTopic(segments func() []logtest.Segment) prepare {
	return func(t *testing.T, dir string) {
		partitions := []logtest.Partition{{Topic: "big", Segments: segments()}}
		require.NoError(t, logtest.Dir{Partitions: partitions}.Write(filepath.Join(dir, "big")))
	}
}

func bomb(codec logtest.Codec) prepare {
	return bigTopic(func() []logtest.Segment {
		records := []logtest.Record{{Value: make([]byte, limits.InflatedBatchBytes)}}
		return []logtest.Segment{{Batches: []logtest.Batch{{Timestamp: scaleTime, Codec: codec, Records: records}}}}
	})
}

func manyRecords() []logtest.Segment {
	batch := logtest.Batch{Timestamp: scaleTime, Records: slices.Repeat([]logtest.Record{logtest.KV("k", "")}, 1000)}
	return []logtest.Segment{{More: logtest.Repeat(batch, limits.LocatedCopies/1000+1)}}
}

// manyGaps has distinct keys at every other offset.
func manyGaps() []logtest.Segment {
	records := make([]logtest.Record, limits.KeptRanges+1)
	for i := range records {
		records[i] = logtest.Record{Key: fmt.Append(nil, i), Value: []byte{}, Gap: 1}
	}
	var closed logtest.Segment
	for part := range slices.Chunk(records, 1000) {
		closed.Batches = append(closed.Batches, logtest.Batch{Timestamp: scaleTime, Records: part})
	}
	return []logtest.Segment{closed, {}}
}

func manyCopies(t *testing.T, dir string) {
	for id := range int32(limits.ReplicaCopies + 1) {
		partitions := []logtest.Partition{{Topic: "t", Segments: logtest.Segments(1, 1, 1, scaleTime)}}
		require.NoError(t, logtest.Dir{NodeID: id, Partitions: partitions}.Write(filepath.Join(dir, "brokers", fmt.Sprint(id))))
	}
}

func hugeTree(t *testing.T, dir string) {
	server, data := zktest.New(scaleTime), strings.Repeat("x", 1<<20)
	for i := range limits.ZooKeeperTreeBytes>>20 + 1 {
		server.Put(fmt.Sprint("/brokers/topics/t", i), data)
	}
	require.NoError(t, server.Save(filepath.Join(dir, "zk")))
}

func scanBomb(t *testing.T, dir string) {
	var member bytes.Buffer
	packer := gzip.NewWriter(&member)
	_, err := packer.Write(make([]byte, 1<<20))
	require.NoError(t, err)
	require.NoError(t, packer.Close())
	holding("big.scan", "kseg-scan 1\n"+strings.Repeat(member.String(), 16*limits.ScanBytes>>20))(t, dir)
}

func longYAML(t *testing.T, dir string) {
	const topic = "apiVersion: kafka.strimzi.io/v1beta2\nkind: KafkaTopic\nmetadata:\n  name: orders\n---\n"
	holding("big.yaml", strings.Repeat(topic, limits.ConfigYAMLBytes/len(topic)+1))(t, dir)
}

func TestLimitsRefuseWithinTheMemoryCap(t *testing.T) {
	snapshot := "data/orders-0/" + logtest.Name(1, ".snapshot")
	for _, c := range []struct {
		name    string
		slow    bool
		prepare prepare
		line    string
		says    string
	}{
		{"ConfigBytes", false, sparse("big"), "du data --config big", "limit of 256 MiB"},
		{"ConfigBytes, endless", true, nil, "du data --config /dev/zero", "limit of 256 MiB"},
		{"ConfigYAMLBytes", true, longYAML, "du data --config big.yaml", "32 MiB, the limit"},
		{"ConfigValueBytes", false, holding("big", "log.cleanup.policy="+strings.Repeat("delete,", limits.ConfigValueBytes/7+1)), "config data --config big", "1 MiB, the limit"},
		{"CheckpointBytes", false, sparse("data/" + logtest.HighWatermarkFile), "du data", "limit of 64 MiB"},
		{"CheckpointBytes, epochs", false, sparse("data/orders-0/" + logtest.EpochsFile), "verify data", "limit of 64 MiB"},
		{"CheckpointBytes, identity", false, sparse("data/" + logtest.MetaFile), "du data", "limit of 64 MiB"},
		{"CheckpointBytes, cuts", false, sparse("big"), "retention data --delete-records big", "limit of 64 MiB"},
		{"ProducerSnapshotBytes", false, sparse(snapshot), "verify data", "limit of 256 MiB"},
		{"ProducerSnapshotBytes, dump-log", false, sparse(snapshot), "dump-log --files " + snapshot, "limit of 256 MiB"},
		{"DirectoryDepth", false, holding(strings.Repeat("d/", limits.DirectoryDepth+1)+"f", ""), "du . --fail-on warning", "limit of 64 directories"},
		{"ZooKeeperRecordBytes", false, holding("zk/log.1", "ZKLG\x00\x00\x00\x02"+strings.Repeat("\x7f", 20)), "du zk --fail-on warning", "limit of 64 MiB"},
		{"ZooKeeperSnapshotBytes", false, sparse("version-2/snapshot.1"), "du version-2 --fail-on warning", "limit of 4 GiB"},
		{"ZooKeeperTreeBytes", true, hugeTree, "du zk --fail-on warning", "limit of 256 MiB"},
		{"GroupsFileBytes", false, sparse("big"), "groups data --groups big", "limit of 64 MiB"},
		{"GroupsLineBytes", false, holding("big", strings.Repeat("g", limits.GroupsLineBytes+1)), "groups data --groups big", "256 KiB, the limit"},
		{"ReplicaCopies", false, manyCopies, "replicas brokers", "the limit is 32"},
		{"BusiestKeys", false, nil, "compaction data --simulate --keys 1001", "from 0 to 1000"},
		{"LeastSimulationMemory", false, nil, "compaction data --simulate --memory 63MiB", "at least 64 MiB"},
		{"ScanBytes", true, scanBomb, "du big.scan", "limit of 256 MiB"},
		{"ScanBytes, several", true, scanBomb, "du big.scan ./big.scan ././big.scan ./././big.scan", "limit of 256 MiB"},
		{"LocatedCopies", true, bigTopic(manyRecords), "dump big --key k --locate", "more than 1,000,000 records"},
		{"KeptRanges", true, bigTopic(manyGaps), "compaction big --simulate --kept --json --set cleanup.policy=compact", "more than 1000000 ranges"},
		{"InflatedBatchBytes, gzip", true, bomb(logtest.Gzip), "dump big", "limit"},
		{"InflatedBatchBytes, snappy", true, bomb(logtest.Snappy), "dump big", "limit"},
		{"InflatedBatchBytes, lz4", true, bomb(logtest.LZ4), "dump big", "limit"},
		{"InflatedBatchBytes, zstd", true, bomb(logtest.Zstd), "dump big", "limit"},
	} {
		t.Run(c.name, func(t *testing.T) {
			if c.slow {
				onlyInFull(t)
			}
			dir := fixture.Copy(t, fixture.Demo)
			if c.prepare != nil {
				c.prepare(t, dir)
			}
			cmd := capped(t, dir, strings.Fields(c.line)...)
			result := finish(t, cmd)
			assert.Contains(t, strings.Join(strings.Fields(result.stdout+result.stderr), " "), c.says)
			t.Logf("exit code %d after %s of CPU: %.200s", result.code, cmd.ProcessState.UserTime()+cmd.ProcessState.SystemTime(), result.stderr)
		})
	}
}
