package doctor

import (
	"encoding/base64"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/kseg/kseg/internal/format/wire"
	"github.com/kseg/kseg/internal/testutil/logtest"
	"github.com/kseg/kseg/internal/testutil/wiretest"
	"github.com/kseg/kseg/internal/text"
	"github.com/kseg/kseg/segment/facts"
	"github.com/kseg/kseg/segment/inspect"
)

// now is when every scene's broker stopped, and when it is judged.
const now int64 = 1_750_000_000_000

const (
	hour = text.Hour
	day  = text.Day
)

// scene is a stopped broker's disk, and how it is looked at.
type scene struct {
	// dir is the log directory. A metadata log with its live topics is added, unless it is ZooKeeper's.
	dir logtest.Dir
	// others are further log directories, of this broker or another.
	others []logtest.Dir
	// overrides are "TOPIC KEY VALUE".
	overrides []string
	// properties is the broker's file, and listing a further settings file. With noConfig, neither is given.
	properties, listing string
	noConfig            bool
	// forgotten keeps the deletion of the strays' topics out of the metadata log.
	forgotten bool
	// percentFull, unless zero, gives a capacity.
	percentFull int64
	options     Options
	// damage changes the files, and adjust the facts.
	damage func(t *testing.T, dir string)
	adjust func(*facts.Snapshot)
}

func holding(partitions ...logtest.Partition) logtest.Dir { return logtest.Dir{Partitions: partitions} }

// batchAt returns ten records of about 1 KiB together, with the same keys each time.
func batchAt(timestamp int64) logtest.Batch {
	return logtest.Batch{Timestamp: timestamp, Records: logtest.Records(10, 100)}
}

var batchBytes = int64(len(batchAt(now).Bytes()))

func segmentOf(modTime int64, batches ...logtest.Batch) logtest.Segment {
	return logtest.Segment{ModTime: modTime, Batches: batches}
}

// aged returns a partition with a segment of one batch for each age. One of a negative age is dated
// in the future, and was written with the next.
func aged(topic string, number int32, ages ...int64) logtest.Partition {
	p := logtest.Partition{Topic: topic, Number: number}
	for i, age := range ages {
		written := now - age
		if age < 0 {
			written = now - ages[i+1]
		}
		p.Segments = append(p.Segments, segmentOf(written, batchAt(now-age)))
	}
	return p
}

func with(p logtest.Partition, change func(*logtest.Partition)) logtest.Partition {
	change(&p)
	return p
}

func inState(state string, p logtest.Partition) logtest.Partition {
	p.State = state
	return p
}

// commitOf returns the batch in which a group commits an offset of partition 0.
func commitOf(group, topic string, offset, at int64) logtest.Batch {
	return logtest.Batch{Timestamp: at, Records: []logtest.Record{{
		Key:   wiretest.Classic().Int16(1).Text(group).Text(topic).Int32(0).Data(),
		Value: wiretest.Classic().Int16(3).Int64(offset).Int32(-1).Text("").Int64(at).Data(),
	}}}
}

func offsetsLog(segments ...logtest.Segment) logtest.Partition {
	return logtest.Partition{Topic: facts.OffsetsTopic, Segments: segments}
}

// metadataLog returns the log that creates the scene's live partitions on the nodes 0 and 1.
func (s scene) metadataLog(t *testing.T) logtest.Partition {
	t.Helper()
	batch, seen := logtest.Batch{Timestamp: now}, map[string]bool{}
	add := func(value []byte) { batch.Records = append(batch.Records, logtest.Record{Value: value}) }
	add(wiretest.NoOp())
	for _, dir := range append([]logtest.Dir{s.dir}, s.others...) {
		for _, p := range dir.Partitions {
			if id, _ := base64.RawURLEncoding.DecodeString(logtest.ID(p.Topic)); p.State == "stray" && !s.forgotten {
				add(wiretest.RemoveTopic(wire.UUID(id)))
			}
		}
	}
	for _, p := range s.dir.Partitions {
		if p.State != "" {
			continue
		}
		id, err := base64.RawURLEncoding.DecodeString(logtest.ID(p.Topic))
		require.NoError(t, err)
		if !seen[p.Topic] {
			seen[p.Topic] = true
			add(wiretest.Topic(p.Topic, wire.UUID(id)))
		}
		add(wiretest.Partition(wire.UUID(id), p.Number, 0, 1))
	}
	if seen[facts.OffsetsTopic] {
		add(wiretest.Config(wiretest.TopicResource, facts.OffsetsTopic, "cleanup.policy", "compact"))
	}
	for _, override := range s.overrides {
		words := strings.Fields(override)
		add(wiretest.Config(wiretest.TopicResource, words[0], words[1], words[2]))
	}
	return logtest.Partition{Topic: facts.MetadataTopic, Segments: []logtest.Segment{segmentOf(now, batch)}}
}

func (s scene) load(t *testing.T) *facts.Snapshot {
	t.Helper()
	root, own := t.TempDir(), s.dir
	if !own.ZooKeeper {
		own.Partitions = append(slices.Clone(own.Partitions), s.metadataLog(t))
	}
	var paths []string
	for i, dir := range append([]logtest.Dir{own}, s.others...) {
		paths, dir.ModTime = append(paths, filepath.Join(root, "data"+strconv.Itoa(i))), now
		require.NoError(t, dir.Write(paths[i]))
	}
	if s.damage != nil {
		s.damage(t, paths[0])
	}
	load := inspect.LoadOptions{Detail: facts.DetailSurvey}
	kind := "process.roles=broker"
	if own.ZooKeeper {
		kind = "zookeeper.connect=zk\nbroker.id=0"
	}
	for i, content := range []string{kind + "\nlog.retention.hours=168\n" + s.properties, s.listing} {
		if path := filepath.Join(root, "settings"+strconv.Itoa(i)); content != "" && !s.noConfig {
			require.NoError(t, os.WriteFile(path, []byte(content), 0o600))
			load.ConfigFiles = append(load.ConfigFiles, path)
		}
	}
	snap, err := inspect.Load(t.Context(), paths, load)
	require.NoError(t, err)
	if s.adjust != nil {
		s.adjust(snap)
	}
	return snap
}

func (s scene) diagnose(t *testing.T) *Report {
	t.Helper()
	snap, options := s.load(t), s.options
	options.Now = time.UnixMilli(now)
	report, err := Diagnose(t.Context(), snap, options)
	require.NoError(t, err)
	if s.percentFull > 0 {
		options.Capacity = report.Disks[0].KafkaBytes * 100 / s.percentFull
		report, err = Diagnose(t.Context(), snap, options)
		require.NoError(t, err)
	}
	return report
}

// causeOf returns the first cause with a code, which there must be.
func causeOf(t *testing.T, r *Report, code facts.Code) Cause {
	t.Helper()
	i := slices.IndexFunc(r.Causes, func(c Cause) bool { return c.Code == code })
	require.GreaterOrEqual(t, i, 0, "no %s in %+v", code, r.Findings())
	return r.Causes[i]
}

// hours returns n ages an hour apart, oldest first.
func hours(n int64) (ages []int64) {
	for age := n; age > 0; age-- {
		ages = append(ages, age*hour)
	}
	return ages
}
