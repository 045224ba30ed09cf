package doctor

import (
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/kseg/kseg/internal/finding"
	"github.com/kseg/kseg/internal/testutil/logtest"
	"github.com/kseg/kseg/segment/facts"
	"github.com/kseg/kseg/segment/inspect"
)

// trouble is a scene with the finding that it must give.
type trouble struct {
	scene
	code     facts.Code
	severity facts.Severity
	// says is a part of the message or the remedy.
	says string
	// bytes is checked unless it is zero.
	bytes int64
	// behind is set if another finding may come first.
	behind bool
}

func troubles() map[string]trouble {
	all := retentionTroubles()
	for _, more := range []map[string]trouble{spaceTroubles(), lossTroubles(), cleaningTroubles(), damageTroubles()} {
		maps.Copy(all, more)
	}
	return all
}

func TestTroubles(t *testing.T) {
	for name, want := range troubles() {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			report := want.diagnose(t)
			cause := causeOf(t, report, want.code)
			assert.Equal(t, want.severity, cause.Severity, cause.Message)
			assert.Contains(t, cause.Message+"\n"+cause.Remedy, want.says)
			if want.bytes != 0 {
				assert.Equal(t, want.bytes, cause.Bytes)
			}
			if !want.behind {
				assert.Equal(t, want.code, report.Causes[0].Code, "%+v", report.Findings())
			}
		})
	}
}

var (
	blocked = aged("t", 0, -900*day, 12*day, 11*day, hour)
	tiered  = []string{"t remote.storage.enable true", "t retention.ms -1", "t local.retention.ms 86400000"}
)

const tiering = "remote.log.storage.system.enable=true\n"

func retentionTroubles() map[string]trouble {
	expired := aged("t", 0, 14*day, 13*day, 12*day, 11*day, 10*day, hour)
	return map[string]trouble{
		"future": {scene: scene{dir: holding(blocked)}, code: "future-timestamp", severity: facts.Error, says: `"offset":10}`, bytes: 3 * batchBytes},
		"microseconds": {
			scene: scene{dir: holding(with(aged("t", 0, 13*day, 12*day, hour), func(p *logtest.Partition) { p.Segments[0].Batches[0].Timestamp *= 1000 }))},
			code:  "future-timestamp", severity: facts.Error, says: "microseconds", bytes: 2 * batchBytes,
		},
		"future-tiered": {
			scene: scene{dir: holding(blocked), overrides: tiered, properties: tiering, options: Options{Options: inspect.Options{Uploaded: []string{"t-0=29"}}}},
			code:  "future-timestamp", severity: facts.Error, says: "remote",
		},
		"overdue": {scene: scene{dir: holding(expired)}, code: finding.RetentionOverdue, severity: facts.Warning, says: "created anew", bytes: 5 * batchBytes},
		"slow-roll": {
			scene: scene{
				dir:       holding(logtest.Partition{Topic: "t", Segments: []logtest.Segment{segmentOf(now, batchAt(now-4*hour), batchAt(now))}}),
				overrides: []string{"t retention.ms 3600000"},
			},
			code: finding.SlowRoll, severity: facts.Info, says: "segment.ms=900000", bytes: 2 * batchBytes * 3 / 4,
		},
		"override": {
			scene: scene{dir: holding(expired), overrides: []string{"t retention.ms 2592000000"}},
			code:  finding.TopicOverride, severity: facts.Info, says: "--delete-config retention.ms", bytes: 5 * batchBytes,
		},
		"no-timestamps": {
			scene: scene{dir: holding(logtest.Partition{Topic: "t", Segments: []logtest.Segment{segmentOf(now-day, batchAt(-1)), segmentOf(now, batchAt(-1))}})},
			code:  "timestamp-missing", severity: facts.Info, says: "mtime", behind: true,
		},
		"copied": {
			scene: scene{dir: holding(with(aged("t", 0, day, hour), func(p *logtest.Partition) { p.Segments[0].ModTime, p.Segments[1].ModTime = 0, 0 })), adjust: func(s *facts.Snapshot) {
				dir := &s.Brokers[0].Dirs[0]
				dir.Meta.ModTime, dir.Partitions[0].Segments[0].ModTime = s.TakenAt, s.TakenAt
			}},
			code: "mtime-reset", severity: facts.Info, says: "cp -a", behind: true,
		},
		"upload-unknown": {
			scene: scene{dir: holding(expired), overrides: tiered, properties: tiering},
			code:  finding.UploadPending, severity: facts.Info, says: "--uploaded", bytes: 5 * batchBytes,
		},
		"upload-stalled": {
			scene: scene{dir: holding(expired), overrides: tiered, properties: tiering, options: Options{Options: inspect.Options{Uploaded: []string{"t-0=-1"}}}},
			code:  finding.UploadPending, severity: facts.Warning, says: "RemoteCopyLagBytes", bytes: 5 * batchBytes,
		},
		"unreplicated": {
			scene: scene{dir: holding(with(expired, func(p *logtest.Partition) { p.HighWatermark = new(int64(0)) }))},
			code:  finding.HeldByHighWatermark, severity: facts.Warning, says: "at offset 0, and the log ends at 60", bytes: 5 * batchBytes,
		},
	}
}

func spaceTroubles() map[string]trouble {
	busy := aged("t", 0, hours(40)...)
	listed := func(mark string, topics ...string) (listing string) {
		for _, topic := range topics {
			listing += "Topic: " + topic + "\tPartitionCount: 1\tReplicationFactor: 1\tConfigs: " + mark + "\n" +
				"\tTopic: " + topic + "\tPartition: 0\tLeader: 0\tReplicas: 0\tIsr: 0" + mark + "\n"
		}
		return listing
	}
	zooKeeper := logtest.Dir{ZooKeeper: true, Partitions: []logtest.Partition{aged("t", 0, day, hour)}}
	return map[string]trouble{
		"limit-per-partition": {
			scene: scene{dir: holding(busy, aged("t", 1, hours(40)...)), overrides: []string{"t retention.bytes 100000"}, percentFull: 60},
			code:  "limit-cannot-fit", severity: facts.Error, says: "--add-config segment.bytes=1048588,retention.bytes=", bytes: 80 * batchBytes,
		},
		"limit-is-the-disk": {
			scene: scene{dir: holding(busy), properties: "log.retention.bytes=100000\n", options: Options{Options: inspect.Options{Capacity: 100_000}}},
			code:  "limit-cannot-fit", severity: facts.Error, says: "segment.bytes=1048588",
		},
		"filling": {
			scene: scene{dir: holding(aged("_confluent-monitoring", 0, hours(40)...)), percentFull: 90},
			code:  "disk-filling", severity: facts.Error, says: "The most space goes to _confluent-monitoring (",
		},
		"no-limit": {
			scene: scene{dir: holding(busy), properties: "log.retention.ms=-1\n", percentFull: 90},
			code:  finding.NoLimit, severity: facts.Error, says: "--free", bytes: 40 * batchBytes,
		},
		"full-and-down": {scene: scene{dir: holding(busy), percentFull: 100}, code: "disk-filling", severity: facts.Error, says: "\nkseg prune "},
		"stray":         {scene: scene{dir: holding(inState("stray", busy))}, code: "stray", severity: facts.Warning, says: "--topic t --stray", bytes: 40 * batchBytes},
		"undeleted":     {scene: scene{dir: holding(inState("delete", busy)), percentFull: 90}, code: "pending-delete", severity: facts.Warning, says: "kseg prune", bytes: 40 * batchBytes},
		"marked": {
			scene: scene{dir: zooKeeper, listing: listed("\tMarkedForDeletion: true", "t"), properties: "delete.topic.enable=false\n"},
			code:  finding.TopicMarkedForDeletion, severity: facts.Warning, says: "delete.topic.enable=true", bytes: 2 * batchBytes,
		},
		"unlisted": {scene: scene{dir: zooKeeper, listing: listed("", facts.OffsetsTopic, "other")}, code: finding.TopicNotListed, severity: facts.Warning, bytes: 2 * batchBytes},
		"metadata-snapshots": {
			scene: scene{adjust: func(s *facts.Snapshot) {
				s.Brokers[0].Dirs[0].Partitions[0].Snapshots = slices.Repeat([]facts.RaftSnapshot{{Bytes: 10 << 20}}, 168)
			}},
			code: finding.MetadataLogLarge, severity: facts.Info, says: "168 snapshots",
		},
		"foreign": {
			scene: scene{dir: logtest.Dir{Files: map[string]string{"heap.hprof": strings.Repeat("x", 2<<20)}}, percentFull: 90},
			code:  finding.ForeignBytes, severity: facts.Warning, says: "heap dumps",
		},
		"deleted-but-open": {
			scene: scene{dir: holding(busy), adjust: func(s *facts.Snapshot) {
				dir := &s.Brokers[0].Dirs[0]
				dir.Locked, dir.FileSystem = true, &facts.FileSystem{TotalBytes: 100 << 30, UsedBytes: 95 << 30, AvailableBytes: 5 << 30}
			}},
			code: finding.SpaceUnaccounted, severity: facts.Warning, says: "lsof +L1",
		},
		"mappings": {
			scene: scene{dir: holding(aged("t", 0, hour)), adjust: func(s *facts.Snapshot) {
				p := &s.Brokers[0].Dirs[0].Partitions[1]
				closed := facts.Segment{Bytes: 100, ModTime: now - hour, IndexTimestamp: now - hour, TimeIndex: facts.Present, HasIndex: true}
				p.Segments = append(slices.Repeat([]facts.Segment{closed}, 30_000), p.Segments...)
			}},
			code: "start-many-mappings", severity: facts.Warning, says: "t (30,001)",
		},
		"producer-ids": {
			scene: scene{dir: holding(with(aged("t", 0, hour), func(p *logtest.Partition) {
				for id := range int64(1000) {
					p.Segments[0].Batches = append(p.Segments[0].Batches, logtest.Batch{Timestamp: now - hour, Records: logtest.Records(1, 1), Producer: &logtest.Producer{ID: id}})
				}
			}))},
			code: "producer-id-bloat", severity: facts.Info, says: "1,000 producer ids",
		},
	}
}

func lossTroubles() map[string]trouble {
	dated := func(timestamp int64) logtest.Dir {
		return holding(logtest.Partition{Topic: "t", Segments: []logtest.Segment{segmentOf(now, batchAt(timestamp))}})
	}
	read := func(commits ...int64) logtest.Partition {
		s := segmentOf(now)
		for i, offset := range commits {
			s.Batches = append(s.Batches, commitOf("g", "t", offset, now-hour+int64(i)))
		}
		return offsetsLog(s)
	}
	return map[string]trouble{
		"seconds":     {scene: scene{dir: dated(now / 1000)}, code: "timestamp-seconds", severity: facts.Warning, says: "looks like seconds"},
		"event-time":  {scene: scene{dir: dated(now - 30*day)}, code: finding.ArrivedExpired, severity: facts.Info, says: "LogAppendTime", behind: true},
		"state-topic": {scene: scene{dir: holding(aged("kafkasql-journal", 0, hour))}, code: finding.StateTopicExpires, severity: facts.Warning, says: "retention.ms=-1"},
		"cut-past-group": {
			scene: scene{dir: holding(with(aged("t", 0, day, hour), func(p *logtest.Partition) { p.LogStart = new(int64(8)) }), read(3))},
			code:  "group-out-of-range", severity: facts.Warning, says: "5 records went unread",
		},
		"rewind": {scene: scene{dir: holding(aged("t", 0, day, hour), read(18, 2))}, code: "group-rewind", severity: facts.Warning, says: "from offset 18 to 2"},
	}
}

func cleaningTroubles() map[string]trouble {
	compact := []string{"t cleanup.policy compact"}
	dirty := aged("t", 0, 30*day, 20*day, 10*day, hour)
	chatty := segmentOf(now)
	for i := range int64(1500) {
		chatty.Batches = append(chatty.Batches, commitOf("chatty", "t", 10, now-1500+i))
	}
	opening := func(age int64) logtest.Partition {
		return with(aged("t", 0, age, age-1, age-2, 0), func(p *logtest.Partition) {
			p.Segments[0].Batches = []logtest.Batch{logtest.Txn(7, now-age, logtest.KV("k", "v"))}
		})
	}
	forked := func(value string) logtest.Partition {
		return logtest.Partition{Topic: "t", Segments: []logtest.Segment{segmentOf(now, logtest.Batch{Timestamp: now, Records: []logtest.Record{logtest.KV("k", value)}})}}
	}
	cleanedTo := func(offset int64) logtest.Partition {
		return with(dirty, func(p *logtest.Partition) { p.CleanerOffset = &offset })
	}
	return map[string]trouble{
		"cleaner-off": {
			scene: scene{dir: holding(aged("t", 0, hour), offsetsLog(chatty)), properties: "log.cleaner.enable=false\n"},
			code:  "cleaner-off", severity: facts.Error, says: `Group "chatty" wrote 100%`,
		},
		"cleaner-dead": {scene: scene{dir: holding(dirty), overrides: compact}, code: "cleaner-dead", severity: facts.Error, says: "restart", bytes: 3 * batchBytes},
		"uncleanable": {
			scene: scene{dir: holding(dirty), overrides: compact, options: Options{Deep: true}, damage: func(t *testing.T, dir string) {
				t.Helper()
				require.NoError(t, logtest.Flip(filepath.Join(dir, "t-0", logtest.Name(10, ".log")), 16, 0x40))
			}},
			code: "uncleanable", severity: facts.Error, behind: true,
		},
		"moved": {
			scene: scene{dir: holding(cleanedTo(30)), overrides: compact, others: []logtest.Dir{{Files: map[string]string{logtest.CleanerFile: "0\n1\nt 0 10\n"}}}},
			code:  "stale-cleaner-checkpoint", severity: facts.Warning, says: "still has offset 10",
		},
		"hanging":   {scene: scene{dir: holding(opening(19 * day)), overrides: compact}, code: "open-transaction", severity: facts.Error, says: "abort --topic t --partition 0 --start-offset 0"},
		"lingering": {scene: scene{dir: holding(opening(1000)), overrides: compact}, code: "open-transaction", severity: facts.Info, says: "find-hanging"},
		"unerased": {
			scene: scene{dir: holding(cleanedTo(20)), overrides: compact},
			code:  finding.CompactionUnbounded, severity: facts.Info, says: "offset 20 have waited 10 d", behind: true,
		},
		"diverged": {
			scene: scene{dir: holding(forked("a")), others: []logtest.Dir{{NodeID: 1, Partitions: []logtest.Partition{forked("b")}}}, options: Options{Deep: true}},
			code:  "replica-diverged", severity: facts.Error,
		},
		"cleaned-unevenly": {
			scene: scene{dir: holding(cleanedTo(30)), others: []logtest.Dir{{NodeID: 1, Partitions: []logtest.Partition{dirty}}}, overrides: compact},
			code:  "cleaner-dead", severity: facts.Error, bytes: 3 * batchBytes,
		},
		"behind": {
			scene: scene{dir: holding(aged("t", 0, day, hour)), others: []logtest.Dir{{NodeID: 1, Partitions: []logtest.Partition{aged("t", 0, day)}}}, options: Options{Deep: true}},
			code:  "replica-behind", severity: facts.Info, behind: true,
		},
	}
}

func damageTroubles() map[string]trouble {
	sound := aged("t", 0, 3*hour, 2*hour, hour)
	withFile := func(name, content string) logtest.Dir {
		return holding(with(sound, func(p *logtest.Partition) { p.Files = map[string]string{name: content} }))
	}
	return map[string]trouble{
		"checksum": {
			scene: scene{dir: holding(sound), options: Options{Deep: true}, damage: func(t *testing.T, dir string) {
				t.Helper()
				require.NoError(t, logtest.Flip(filepath.Join(dir, "t-0", logtest.Name(10, ".log")), 100, 1))
			}},
			code: "bad-crc", severity: facts.Error,
		},
		"killed": {
			scene: scene{dir: logtest.Dir{Omit: []string{logtest.MarkerFile}, Partitions: []logtest.Partition{with(aged("t", 0, 2*hour, hour), func(p *logtest.Partition) {
				p.RecoveryPoint, p.Segments[1].Padded = new(int64(0)), true
			})}}},
			code: finding.StartRescans, severity: facts.Info, says: "timeout", behind: true,
		},
		"checkpoint": {scene: scene{dir: withFile(logtest.EpochsFile, "\x00\x00\x00")}, code: "bad-checkpoint", severity: facts.Error, behind: true},
		"lost+found": {scene: scene{dir: logtest.Dir{Files: map[string]string{"lost+found/#1": ""}}}, code: "foreign-directory", severity: facts.Error},
		"purged": {
			scene: scene{dir: holding(sound), options: Options{Deep: true}, damage: func(t *testing.T, dir string) {
				t.Helper()
				require.NoError(t, os.Remove(filepath.Join(dir, "t-0", logtest.Name(10, ".log"))))
			}},
			code: "missing-offsets", severity: facts.Error,
		},
		"in-tmp":       {scene: scene{dir: holding(sound), properties: "log.dirs=/tmp/kafka-logs\n"}, code: finding.LogDirInTmp, severity: facts.Info, behind: true},
		"half-renamed": {scene: scene{dir: withFile(logtest.Name(0, ".log.cleaned"), "12345")}, code: "leftovers", severity: facts.Info, bytes: 5},
	}
}
