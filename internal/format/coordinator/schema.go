package coordinator

import "github.com/kseg/kseg/internal/format/wire"

var (
	groupKey  = wire.Fixed(wire.Text("groupId"))
	memberKey = wire.Fixed(wire.Text("groupId"), wire.Text("memberId"))
	commitKey = wire.Fixed(wire.Text("group"), wire.Text("topic"), wire.Int32("partition"))

	partitions       = wire.Int32("partitions").List()
	assignmentEpochs = wire.Int32("assignmentEpochs").List().Nullable().Tag(0, "[]")
)

var commitValue = wire.Message{Newest: 4, FlexibleFrom: 4, Fields: []wire.Field{
	wire.Int64("offset"), wire.Int32("leaderEpoch").Since(3), wire.Text("metadata"), wire.Int64("commitTimestamp"),
	wire.Int64("expireTimestamp").Only(1), wire.ID("topicId").Since(4).Tag(0, `"AAAAAAAAAAAAAAAAAAAAAA"`),
}}

// What consumers put into the subscription and the assignment of a classic group's member.
var (
	subscription = wire.Message{Newest: 3, FlexibleFrom: wire.Classic, Fields: []wire.Field{
		wire.Text("topics").List(), wire.Bytes("userData").Nullable(),
		wire.Struct("ownedPartitions", wire.Text("topic"), partitions).List().Since(1),
		wire.Int32("generationId").Since(2), wire.Text("rackId").Nullable().Since(3),
	}}
	assignment = wire.Message{Newest: 3, FlexibleFrom: wire.Classic, Fields: []wire.Field{
		wire.Struct("assignedPartitions", wire.Text("topic"), partitions).List(), wire.Bytes("userData").Nullable(),
	}}
)

var classicGroup = &recordType{
	key:   wire.Fixed(wire.Text("group")),
	value: classicGroupValue(wire.Bytes("subscription"), wire.Bytes("assignment")),
	consumerValue: new(classicGroupValue(
		wire.Embedded("subscription", &subscription), wire.Embedded("assignment", &assignment))),
}

func classicGroupValue(subscription, assignment wire.Field) wire.Message {
	return wire.Message{Newest: 4, FlexibleFrom: 4, Fields: []wire.Field{
		wire.Text("protocolType"), wire.Int32("generation"), wire.Text("protocol").Nullable(),
		wire.Text("leader").Nullable(), wire.Int64("currentStateTimestamp").Since(2),
		wire.Struct("members", wire.Text("memberId"), wire.Text("groupInstanceId").Nullable().Since(3),
			wire.Text("clientId"), wire.Text("clientHost"), wire.Int32("rebalanceTimeout").Since(1),
			wire.Int32("sessionTimeout"), subscription, assignment).List(),
	}}
}

var (
	consumerGroup  = newer(groupKey, wire.Int32("epoch"), wire.Int64("metadataHash").Tag(0, "0"))
	consumerMember = newer(memberKey,
		wire.Text("instanceId").Nullable(), wire.Text("rackId").Nullable(), wire.Text("clientId"),
		wire.Text("clientHost"), wire.Text("subscribedTopicNames").List(), wire.Text("subscribedTopicRegex").Nullable(),
		wire.Int32("rebalanceTimeoutMs"), wire.Text("serverAssignor").Nullable(),
		wire.Struct("classicMemberMetadata", wire.Int32("sessionTimeoutMs"),
			wire.Struct("supportedProtocols", wire.Text("name"), wire.Bytes("metadata")).List(),
		).Nullable().Tag(0, `{"sessionTimeoutMs":0,"supportedProtocols":[]}`))
	consumerRegex = newer(wire.Fixed(wire.Text("groupId"), wire.Text("regularExpression")),
		wire.Text("topics").List(), wire.Int64("version"), wire.Int64("timestamp"))

	targetAssignment = newer(groupKey, wire.Int32("assignmentEpoch"), wire.Int64("assignmentTimestamp").Tag(0, "0"))
	memberTarget     = newer(memberKey, wire.Struct("topicPartitions", wire.ID("topicId"), partitions).List())
)

// newer describes a record of the groups that came after the classic ones.
func newer(key wire.Message, value ...wire.Field) *recordType {
	return &recordType{key: key, value: wire.Flexible(0, value...)}
}

func currentAssignment(lists ...wire.Field) *recordType {
	state := []wire.Field{wire.Int32("memberEpoch"), wire.Int32("previousMemberEpoch"), wire.Int8("state")}
	return newer(memberKey, append(state, lists...)...)
}

func assigned(name string) wire.Field {
	return wire.Struct(name, wire.ID("topicId"), partitions, assignmentEpochs).List()
}

func sharedTopics(name string) wire.Field {
	return wire.Struct(name, wire.ID("topicId"), wire.Text("topicName"), partitions).List()
}

func targetTasks(name string) wire.Field {
	return wire.Struct(name, wire.Text("subtopologyId"), partitions).List()
}

func currentTasks(name string) wire.Field {
	return wire.Struct(name, wire.Text("subtopologyId"), partitions, assignmentEpochs).List()
}

func keyValues(name string) wire.Field {
	return wire.Struct(name, wire.Text("key"), wire.Text("value")).List()
}

func streamsTopics(name string) wire.Field {
	return wire.Struct(name, wire.Text("name"), wire.Int32("partitions"), wire.Int16("replicationFactor"),
		keyValues("topicConfigs")).List()
}

var streamsTopology = newer(groupKey, wire.Int32("epoch"), wire.Struct("subtopologies",
	wire.Text("subtopologyId"), wire.Text("sourceTopics").List(), wire.Text("sourceTopicRegex").List(),
	streamsTopics("stateChangelogTopics"), wire.Text("repartitionSinkTopics").List(),
	streamsTopics("repartitionSourceTopics"),
	wire.Struct("copartitionGroups", wire.Int16("sourceTopics").List(), wire.Int16("sourceTopicRegex").List(),
		wire.Int16("repartitionSourceTopics").List()).List(),
).List())

// groupTypes are the records of __consumer_offsets up to Kafka 4.4, by type id.
var groupTypes = []*recordType{
	0: {key: commitKey, value: commitValue},
	1: {key: commitKey, value: commitValue},
	2: classicGroup,

	// Consumer groups.
	3: consumerGroup,
	4: newer(groupKey, wire.Struct("topics", wire.ID("topicId"), wire.Text("topicName"), wire.Int32("numPartitions"),
		wire.Struct("partitionMetadata", wire.Int32("partition"), wire.Text("racks").List()).List()).List()),
	5:  consumerMember,
	6:  targetAssignment,
	7:  memberTarget,
	8:  currentAssignment(assigned("assignedPartitions"), assigned("partitionsPendingRevocation")),
	16: consumerRegex,

	// Share groups.
	10: newer(memberKey, wire.Text("rackId").Nullable(), wire.Text("clientId"), wire.Text("clientHost"),
		wire.Text("subscribedTopicNames").List()),
	11: newer(groupKey, wire.Int32("epoch"), wire.Int64("metadataHash")),
	12: targetAssignment,
	13: memberTarget,
	14: currentAssignment(wire.Struct("assignedPartitions", wire.ID("topicId"), partitions).List()),
	15: newer(groupKey, sharedTopics("initializingTopics"), sharedTopics("initializedTopics"),
		wire.Struct("deletingTopics", wire.ID("topicId"), wire.Text("topicName")).List()),

	// Streams groups.
	17: newer(groupKey, wire.Int32("epoch"), wire.Int64("metadataHash"),
		wire.Int32("validatedTopologyEpoch").Tag(0, "-1"), keyValues("lastAssignmentConfigs").Nullable().Tag(1, "[]"),
		wire.Int32("storedDescriptionTopologyEpoch").Tag(2, "-1"), wire.Int32("failedDescriptionTopologyEpoch").Tag(3, "-1")),
	19: newer(memberKey, wire.Text("instanceId").Nullable(), wire.Text("rackId").Nullable(), wire.Text("clientId"),
		wire.Text("clientHost"), wire.Int32("rebalanceTimeoutMs"), wire.Int32("topologyEpoch"), wire.Text("processId"),
		wire.Struct("userEndpoint", wire.Text("host"), wire.Uint16("port")).Nullable(), keyValues("clientTags")),
	20: targetAssignment,
	21: newer(memberKey, targetTasks("activeTasks"), targetTasks("standbyTasks"), targetTasks("warmupTasks")),
	22: currentAssignment(currentTasks("activeTasks"), currentTasks("standbyTasks"), currentTasks("warmupTasks"),
		currentTasks("activeTasksPendingRevocation"), currentTasks("standbyTasksPendingRevocation"),
		currentTasks("warmupTasksPendingRevocation")),
	23: streamsTopology,
}

var transactionValue = wire.Message{Newest: 1, FlexibleFrom: 1, Fields: []wire.Field{
	wire.Int64("producerId"), wire.Int64("previousProducerId").Tag(0, "-1"), wire.Int64("nextProducerId").Tag(1, "-1"),
	wire.Int16("producerEpoch"), wire.Int16("nextProducerEpoch").Tag(3, "-1"), wire.Int32("transactionTimeoutMs"),
	wire.Enum("transactionStatus", statusNames...),
	wire.Struct("transactionPartitions", wire.Text("topic"), wire.Int32("partitionIds").List()).List().Nullable(),
	wire.Int64("transactionLastUpdateTimestampMs"), wire.Int64("transactionStartTimestampMs"),
	wire.Int16("clientTransactionVersion").Tag(2, "0"),
}}

var transactionTypes = []*recordType{{key: wire.Fixed(wire.Text("transactionalId")), value: transactionValue}}

var (
	shareStateKey = wire.Fixed(wire.Text("groupId"), wire.ID("topicId"), wire.Int32("partition"))
	deliveries    = wire.Int32("deliveryCompleteCount").Tag(0, "-1")
	stateBatches  = wire.Struct("stateBatches", wire.Int64("firstOffset"), wire.Int64("lastOffset"),
		wire.Int8("deliveryState"), wire.Int16("deliveryCount")).List()
)

// shareStateTypes are a snapshot and an update, as Kafka writes them from 4.1.
var shareStateTypes = []*recordType{
	newer(shareStateKey, wire.Int32("snapshotEpoch"), wire.Int32("stateEpoch"), wire.Int32("leaderEpoch"),
		wire.Int64("startOffset"), deliveries, wire.Int64("createTimestamp"), wire.Int64("writeTimestamp"), stateBatches),
	newer(shareStateKey, wire.Int32("snapshotEpoch"), wire.Int32("leaderEpoch"), wire.Int64("startOffset"),
		deliveries, stateBatches),
}
