package finding

import "github.com/kseg/kseg/segment/facts"

var zooKeeper = Area{95, "ZooKeeper"}

// What ZooKeeper's data shows, and why it may be of no use.
var (
	ZooKeeperIncomplete = zooKeeper.declare("zookeeper-incomplete", facts.Warning,
		"Some of ZooKeeper's transactions are missing or damaged, so its topics and settings may be out of date. "+
			"kseg uses them, but as assumptions.",
		"Give both dataDir and dataLogDir of one server, copied together, or those of another server of the ensemble.")
	ZooKeeperFileDamaged = zooKeeper.declare("zookeeper-file-damaged", facts.Info,
		"A snapshot or an old transaction log is damaged, but ZooKeeper can load its tree without it.",
		"A full disk is the usual cause. Keep the older snapshots and logs until ZooKeeper has written a new snapshot.")
	ZooKeeperMigrated = zooKeeper.declare("zookeeper-migrated", facts.Warning,
		"KRaft has taken the cluster over, or has begun to, so what ZooKeeper holds may be stale, "+
			"and kseg does not rely on it.",
		"Give the __cluster_metadata-0 directory of a controller, or the output of kafka-configs --describe with "+
			"--config.")
	ZooKeeperOtherCluster = zooKeeper.declare("zookeeper-other-cluster", facts.Warning,
		"No cluster in ZooKeeper's data is the one that this broker belongs to, so the data is not used for it.",
		"Give the data of the ZooKeeper that the broker's zookeeper.connect names.")
	ZooKeeperSeveralClusters = zooKeeper.declare("zookeeper-several-clusters", facts.Warning,
		"ZooKeeper's data holds several clusters, and nothing says which of them this broker belongs to.",
		"Give the broker's server.properties with --config, whose zookeeper.connect ends in the chroot.")
	ZooKeeperBadNode = zooKeeper.declare("zookeeper-bad-node", facts.Warning,
		"One of Kafka's nodes in ZooKeeper does not hold what Kafka writes there, most likely after an edit by hand.",
		"Correct the node with zookeeper-shell before a broker next starts.")
	ZooKeeperOldFiles = zooKeeper.declare("zookeeper-old-files", facts.Info,
		"ZooKeeper keeps every snapshot and transaction log unless it is told to purge them.",
		"Set autopurge.snapRetainCount=3 and autopurge.purgeInterval=1 in zoo.cfg or zookeeper.properties, and "+
			"restart ZooKeeper, one server at a time. It then removes them at once, and every hour from then on. "+
			"Do not delete files there by hand: ZooKeeper loads a wrong tree without a word if a log is missing.")
	TopicDeletedAtStart = zooKeeper.declare("topic-deleted-at-start", facts.Warning,
		"A topic is marked for deletion in ZooKeeper, so the broker deletes all of it as soon as it starts.",
		"To keep the topic, remove its node under /admin/delete_topics while no broker runs.")
	OrphanTopicSettings = zooKeeper.declare("orphan-topic-settings", facts.Info,
		"ZooKeeper has settings under /config/topics for a topic that no longer exists.",
		"Remove the node with zookeeper-shell, unless the topic was unregistered by mistake.")
	NotAssigned = zooKeeper.declare("not-assigned", facts.Warning,
		"ZooKeeper does not assign this partition to the broker that holds it. The broker does not serve it and, "+
			"from Kafka 0.11.0.1, never deletes any of it.",
		"If its records are not needed, stop the broker and move the directory out of the log directory.")
	RetentionChanged = zooKeeper.declare("retention-changed", facts.Info,
		"ZooKeeper's transaction log shows when a retention setting was changed.",
		"If records went or piled up unexpectedly, compare the time.")
)

// NoLimitDeletesAll is about a rule of Kafka 0.8, whatever the source of the setting.
var NoLimitDeletesAll = loss.declare("no-limit-deletes-all", facts.Warning,
	"Before Kafka 0.9, retention.ms=-1 does not mean no limit: every segment counts as expired, the active one too.",
	"Set retention.ms to a long time instead, before the broker next starts.")
