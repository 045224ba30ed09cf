package kraft

import "strings"

// HoldsSecret reports whether a metadata record may hold a secret: it is a SCRAM credential, or it
// sets a key that is not known to be harmless, or it is a setting that cannot be decoded.
func HoldsSecret(value []byte) bool {
	f, err := openFrame(value)
	if f.kind != typeConfig {
		return f.kind == typeScramCredential
	}
	if err != nil || f.version != 0 {
		return true
	}
	c, err := readChange(f)
	return err != nil || !c.removed && !harmless[c.name]
}

// IsSecret is [HoldsSecret] for a value that may come from any topic: it must also be a well-formed
// metadata record. It is cheap for all other values.
func IsSecret(value []byte) bool {
	if len(value) < 2 || value[0] != frameVersion || value[1] != typeConfig && value[1] != typeScramCredential {
		return false
	}
	_, err := AppendJSON(nil, value)
	return err == nil && HoldsSecret(value)
}

// Harmless reports whether the value of a setting may be kept and shown.
func Harmless(key string) bool { return harmless[key] }

// harmless are the keys whose values are kept and shown. Kafka stores passwords as plain text, and
// plug-ins add keys of their own, so only a list of what is safe can be right.
var harmless = func() map[string]bool {
	keys := map[string]bool{}
	for key := range strings.FieldsSeq(topicKeys + brokerKeys + clientKeys) {
		keys[key] = true
	}
	return keys
}()

const topicKeys = `
	cleanup.policy compression.gzip.level compression.lz4.level compression.type compression.zstd.level
	delete.retention.ms errors.deadletterqueue.group.enable file.delete.delay.ms flush.messages flush.ms
	follower.replication.throttled.replicas index.interval.bytes internal.segment.bytes
	leader.replication.throttled.replicas local.retention.bytes local.retention.ms max.compaction.lag.ms
	max.decompressed.message.bytes max.message.bytes message.downconversion.enable message.format.version
	message.timestamp.after.max.ms message.timestamp.before.max.ms message.timestamp.difference.max.ms
	message.timestamp.type min.cleanable.dirty.ratio min.compaction.lag.ms min.insync.replicas preallocate
	remote.copy.lag.bytes remote.copy.lag.ms remote.log.copy.disable remote.log.delete.on.disable
	remote.storage.enable retention.bytes retention.ms segment.bytes segment.index.bytes segment.jitter.ms
	segment.ms unclean.leader.election.enable
`

const brokerKeys = `
	advertised.listeners auto.create.topics.enable background.threads cordoned.log.dirs
	default.replication.factor delete.topic.enable follower.replication.throttled.rate
	leader.replication.throttled.rate listener.security.protocol.map listeners
	log.cleaner.backoff.ms log.cleaner.dedupe.buffer.size log.cleaner.delete.retention.ms log.cleaner.enable
	log.cleaner.io.buffer.load.factor log.cleaner.io.buffer.size log.cleaner.io.max.bytes.per.second
	log.cleaner.max.compaction.lag.ms log.cleaner.min.cleanable.ratio log.cleaner.min.compaction.lag.ms
	log.cleaner.threads log.cleanup.policy log.flush.interval.messages log.flush.interval.ms
	log.index.interval.bytes log.index.size.max.bytes log.local.retention.bytes log.local.retention.ms
	log.message.downconversion.enable log.message.format.version log.message.timestamp.after.max.ms
	log.message.timestamp.before.max.ms log.message.timestamp.difference.max.ms log.message.timestamp.type
	log.preallocate log.remote.copy.lag.bytes log.remote.copy.lag.ms log.retention.bytes
	log.retention.check.interval.ms log.retention.hours log.retention.minutes log.retention.ms log.roll.hours
	log.roll.jitter.hours log.roll.jitter.ms log.roll.ms log.segment.bytes log.segment.delete.delay.ms
	max.connection.creation.rate max.connections max.connections.per.ip max.connections.per.ip.overrides
	message.max.bytes metric.reporters num.io.threads num.network.threads num.partitions
	num.recovery.threads.per.data.dir num.replica.fetchers offsets.retention.minutes
	offsets.topic.num.partitions offsets.topic.segment.bytes producer.id.expiration.ms
	remote.fetch.max.wait.ms remote.list.offsets.request.timeout.ms remote.log.index.file.cache.total.size.bytes
	remote.log.manager.copier.thread.pool.size remote.log.manager.copy.max.bytes.per.second
	remote.log.manager.expiration.thread.pool.size remote.log.manager.fetch.max.bytes.per.second
	remote.log.manager.follower.thread.pool.size remote.log.reader.threads remote.log.storage.system.enable
	replica.alter.log.dirs.io.max.bytes.per.second sasl.enabled.mechanisms ssl.cipher.suites ssl.client.auth
	ssl.enabled.protocols ssl.keystore.location ssl.keystore.type ssl.protocol ssl.truststore.location
	ssl.truststore.type transaction.partition.verification.enable transactional.id.expiration.ms
`

// clientKeys are the settings of groups and of client metrics subscriptions.
const clientKeys = `
	consumer.heartbeat.interval.ms consumer.session.timeout.ms interval.ms match metrics
	share.auto.offset.reset share.heartbeat.interval.ms share.isolation.level share.record.lock.duration.ms
	share.session.timeout.ms streams.heartbeat.interval.ms streams.num.standby.replicas streams.session.timeout.ms
`
