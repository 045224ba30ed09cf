package finding

import "github.com/kseg/kseg/segment/facts"

var replicas = Area{80, "Replicas"}

// How the copies of a partition compare, and what a topic risks.
var (
	ReplicaDiverged = replicas.declare("replica-diverged", facts.Error,
		"Copies of a partition hold different records from some offset on.",
		"Decide which copy is right; kseg dump shows the records. Save the other before its broker starts.")
	ReplicaBehind = replicas.declare("replica-behind", facts.Info,
		"Copies of a partition agree, but end at different offsets.",
		"Start the brokers with the most complete copies first, and leave unclean elections off.")
	ReplicaOtherTopic = replicas.declare("replica-other-topic", facts.Warning,
		"Copies with one name have different topic ids, so the topic was deleted and made again.",
		"The broker with the old id sets its copy aside when it starts. Save that copy first if its records matter.")
	ReplicaUnreadable = replicas.declare("replica-unreadable", facts.Error,
		"A copy cannot be read far enough to be compared.",
		"Run kseg verify to learn what is wrong with this copy.")
	ReplicaChanged = replicas.declare("replica-changed", facts.Info,
		"A running broker replaced segments while they were being compared.",
		"Run it again, or once the broker has stopped cleanly.")
	TopicOneReplica = replicas.declare("topic-one-replica", facts.Info,
		"The replication factor is 1, so the loss of one disk loses records.",
		"Add replicas with kafka-reassign-partitions.")
	TopicMinInSyncOne = replicas.declare("topic-min-insync-one", facts.Info,
		"With min.insync.replicas=1, the leader alone may acknowledge a write.",
		"With three replicas, set min.insync.replicas=2.")
	TopicMinInSyncAll = replicas.declare("topic-min-insync-all", facts.Info,
		"min.insync.replicas needs every replica, so writes with acks=all fail while one is down.",
		"Set min.insync.replicas below the replication factor.")
	TopicUncleanElection = replicas.declare("topic-unclean-election", facts.Info,
		"A replica that is not in sync may become the leader, which loses acknowledged records.",
		"Set unclean.leader.election.enable=false.")
	TopicUnderReplicated = replicas.declare("topic-under-replicated", facts.Info,
		"A replica is not in sync with its leader.",
		"Start its broker, or find out why it lags.")
	TopicBelowMinInSync = replicas.declare("topic-below-min-insync", facts.Warning,
		"Fewer replicas are in sync than min.insync.replicas asks for, so writes with acks=all fail.",
		"Bring the missing replicas back.")
)
