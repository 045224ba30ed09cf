package keys

// The keys that other packages ask for by name.
const (
	CleanupPolicy       = "cleanup.policy"
	RetentionMs         = "retention.ms"
	RetentionBytes      = "retention.bytes"
	SegmentMs           = "segment.ms"
	SegmentBytes        = "segment.bytes"
	LocalRetentionMs    = "local.retention.ms"
	LocalRetentionBytes = "local.retention.bytes"
	RemoteStorage       = "remote.storage.enable"
	RemoteCopyDisable   = "remote.log.copy.disable"
	RemoteSystem        = "remote.log.storage.system.enable"
	CleanerEnable       = "log.cleaner.enable"
	NodeID              = "node.id"
	BrokerID            = "broker.id"
	ProcessRoles        = "process.roles"
	ZooKeeperConnect    = "zookeeper.connect"
	ZooKeeperMigration  = "zookeeper.metadata.migration.enable"
	QuorumVoters        = "controller.quorum.voters"
)

const (
	minute  = 60_000
	hour    = 60 * minute
	day     = "86400000"
	week    = "604800000"
	mib100  = "104857600"
	gib     = "1073741824"
	longMax = "9223372036854775807"
)

// TopicKeys are all of Kafka's topic settings, those that decide retention first.
var TopicKeys = []*Key{
	topic(CleanupPolicy, listOf("compact", "delete"), "delete", "log.cleanup.policy"),
	topic(RetentionMs, long(-1).in(Millis), week, "log.retention.ms").
		or("log.retention.minutes", minute).or("log.retention.hours", hour),
	topic(RetentionBytes, long(unbounded).in(Bytes), "-1", "log.retention.bytes"),
	topic(SegmentMs, long(1).in(Millis), week, "log.roll.ms").or("log.roll.hours", hour),
	topic(SegmentBytes, integer(14).in(Bytes), gib, "log.segment.bytes"),
	topic("segment.jitter.ms", long(0).in(Millis), "0", "log.roll.jitter.ms").or("log.roll.jitter.hours", hour),
	topic("segment.index.bytes", integer(4).in(Bytes), "10485760", "log.index.size.max.bytes"),
	topic("index.interval.bytes", integer(0).in(Bytes), "4096", "log.index.interval.bytes"),
	topic("file.delete.delay.ms", long(0).in(Millis), "60000", "log.segment.delete.delay.ms"),
	topic("preallocate", boolean, "false", "log.preallocate").from(0, 9),

	topic("delete.retention.ms", long(0).in(Millis), day, "log.cleaner.delete.retention.ms"),
	topic("min.cleanable.dirty.ratio", ratio, "0.5", "log.cleaner.min.cleanable.ratio"),
	topic("min.compaction.lag.ms", long(0).in(Millis), "0", "log.cleaner.min.compaction.lag.ms").from(0, 10, 1),
	topic("max.compaction.lag.ms", long(1).in(Millis), longMax, "log.cleaner.max.compaction.lag.ms").from(2, 3),

	topic(RemoteStorage, boolean, "false").from(3, 0),
	topic(LocalRetentionMs, long(-2).in(Millis), "-2", "log.local.retention.ms").from(3, 0),
	topic(LocalRetentionBytes, long(-2).in(Bytes), "-2", "log.local.retention.bytes").from(3, 0),
	topic(RemoteCopyDisable, boolean, "false").from(3, 9),
	topic("remote.log.delete.on.disable", boolean, "false").from(3, 9),
	topic("remote.copy.lag.ms", long(-1).in(Millis), "0", "log.remote.copy.lag.ms").from(4, 4),
	topic("remote.copy.lag.bytes", long(-1).in(Bytes), "-1", "log.remote.copy.lag.bytes").from(4, 4),

	topic("message.timestamp.type", oneOf("CreateTime", "LogAppendTime"), "CreateTime", "log.message.timestamp.type").from(0, 10),
	topic("message.timestamp.after.max.ms", long(0).in(Millis), "3600000", "log.message.timestamp.after.max.ms").
		from(3, 6).was(longMax, 4, 0),
	topic("message.timestamp.before.max.ms", long(0).in(Millis), longMax, "log.message.timestamp.before.max.ms").from(3, 6),
	topic("message.timestamp.difference.max.ms", long(0).in(Millis), longMax, "log.message.timestamp.difference.max.ms").
		from(0, 10).removed(4, 0),

	topic("min.insync.replicas", integer(1), "1", "min.insync.replicas"),
	topic("unclean.leader.election.enable", boolean, "false", "unclean.leader.election.enable").was("true", 0, 11),
	topic("leader.replication.throttled.replicas", listOf(), "").from(0, 10, 1),
	topic("follower.replication.throttled.replicas", listOf(), "").from(0, 10, 1),

	topic("compression.type", oneOf("producer", "uncompressed", "gzip", "snappy", "lz4", "zstd"),
		"producer", "compression.type").from(0, 9),
	topic("compression.gzip.level", integer(-1), "-1", "compression.gzip.level").from(3, 8),
	topic("compression.lz4.level", integer(1), "9", "compression.lz4.level").from(3, 8),
	topic("compression.zstd.level", integer(-131072), "3", "compression.zstd.level").from(3, 8),
	topic("max.message.bytes", integer(0).in(Bytes), "1048588", "message.max.bytes").was("1000012", 2, 5),
	topic("max.decompressed.message.bytes", integer(1).in(Bytes), "2147483639", "max.decompressed.message.bytes").from(4, 4),
	topic("message.downconversion.enable", boolean, "true", "log.message.downconversion.enable").from(2, 0).removed(4, 0),
	// Up to 2.8 the default is the release's own format, which the catalogue does not follow.
	topic("message.format.version", freeText, "3.0-IV1", "log.message.format.version").from(3, 0).was("", 3, 0).removed(4, 0),
	topic("flush.messages", long(1), longMax, "log.flush.interval.messages"),
	topic("flush.ms", long(0).in(Millis), longMax, "log.flush.interval.ms").or("log.flush.scheduler.interval.ms", 0),
	topic("errors.deadletterqueue.group.enable", boolean, "false").from(4, 4),
}

// BrokerKeys are the broker's own settings that bear on storage.
var BrokerKeys = []*Key{
	static("log.dirs", listOf(), "/tmp/kafka-logs").or("log.dir", 0),
	static("metadata.log.dir", freeText, "").from(2, 8),
	static("broker.rack", freeText, "").from(0, 10),
	static("log.retention.check.interval.ms", long(1).in(Millis), "300000"),
	static("log.initial.task.delay.ms", long(0).in(Millis), "30000").from(3, 8),
	static("delete.topic.enable", boolean, "true").was("false", 1, 0),
	static(RemoteSystem, boolean, "false").from(3, 0),

	static(CleanerEnable, boolean, "true").was("false", 0, 9, 0, 1),
	dynamic("log.cleaner.threads", integer(1), "1"),
	dynamic("log.cleaner.dedupe.buffer.size", long(unbounded).in(Bytes), "134217728").was("524288000", 0, 9, 0, 1),
	dynamic("log.cleaner.io.buffer.load.factor", double, "0.9"),
	dynamic("log.cleaner.io.buffer.size", integer(0).in(Bytes), "524288"),
	dynamic("log.cleaner.io.max.bytes.per.second", double, "1.7976931348623157E308"),
	dynamic("log.cleaner.backoff.ms", long(0).in(Millis), "15000"),

	static("offsets.retention.minutes", integer(1), "10080").was("1440", 2, 0),
	static("offsets.retention.check.interval.ms", long(1).in(Millis), "600000"),
	static("offsets.topic.num.partitions", integer(1), "50"),
	static("offsets.topic.replication.factor", integer(1), "3"),
	static("offsets.topic.segment.bytes", integer(1).in(Bytes), mib100),
	dynamic("producer.id.expiration.ms", integer(1).in(Millis), day).from(3, 4),
	static("transactional.id.expiration.ms", integer(1).in(Millis), week).from(0, 11),
	static("transaction.max.timeout.ms", integer(1).in(Millis), "900000").from(0, 11),
	static("transaction.state.log.num.partitions", integer(1), "50").from(0, 11),
	static("transaction.state.log.min.isr", integer(1), "2").from(0, 11),
	static("transaction.state.log.segment.bytes", integer(1).in(Bytes), mib100).from(0, 11),
	static("share.coordinator.state.topic.min.isr", integer(1), "2").from(4, 0),
	static("share.coordinator.state.topic.segment.bytes", integer(1).in(Bytes), mib100).from(4, 0),

	static("metadata.max.retention.bytes", long(unbounded).in(Bytes), mib100).from(3, 0).was("-1", 3, 4),
	static("metadata.max.retention.ms", long(unbounded).in(Millis), week).from(3, 0),
	static("metadata.log.segment.bytes", integer(1).in(Bytes), gib).from(3, 0),
	static("metadata.log.segment.ms", long(unbounded).in(Millis), week).from(3, 0),

	static("default.replication.factor", integer(unbounded), "1"),
	static("num.partitions", integer(1), "1"),
	static("auto.create.topics.enable", boolean, "true"),
	static(NodeID, integer(unbounded), "-1").from(2, 8),
	static(BrokerID, integer(unbounded), "-1"),
}

// clusterKeys tell what kind of node a broker is. They are read, but not listed among its settings.
var clusterKeys = []*Key{
	static(ProcessRoles, listOf(), "").from(2, 8),
	static(QuorumVoters, listOf(), "").from(2, 8),
	static(ZooKeeperConnect, freeText, "").removed(4, 0),
	static(ZooKeeperMigration, boolean, "false").from(3, 4).removed(4, 0),
}

func topic(name string, t Type, def string, brokerKey ...string) *Key {
	k := &Key{Name: name, Topic: true, Dynamic: true, Type: t, def: def}
	for _, s := range brokerKey {
		k.or(s, 0)
	}
	return k
}

func static(name string, t Type, def string) *Key {
	return &Key{Name: name, Synonyms: []Synonym{{Name: name}}, Type: t, def: def}
}

func dynamic(name string, t Type, def string) *Key {
	k := static(name, t, def)
	k.Dynamic = true
	return k
}

func (k *Key) or(name string, scale int64) *Key {
	k.Synonyms = append(k.Synonyms, Synonym{name, scale})
	return k
}

func (k *Key) from(release ...int) *Key    { k.since = release; return k }
func (k *Key) removed(release ...int) *Key { k.until = release; return k }

func (k *Key) was(def string, before ...int) *Key {
	k.oldDef, k.changed = def, before
	return k
}
