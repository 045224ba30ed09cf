package kraft

import "github.com/kseg/kseg/internal/format/wire"

// The types of metadata record that replay or the hiding of secrets needs.
const (
	typeRegisterBroker   = 0
	typeUnregisterBroker = 1
	typeTopic            = 2
	typePartition        = 3
	typeConfig           = 4
	typePartitionChange  = 5
	typeFenceBroker      = 7
	typeUnfenceBroker    = 8
	typeRemoveTopic      = 9
	typeScramCredential  = 11
	typeFeatureLevel     = 12
	typeBrokerChange     = 17
	typeBeginTransaction = 23
	typeEndTransaction   = 24
	typeAbortTransaction = 25
	typeClearELR         = 28
)

var (
	endPoints = wire.Struct("endPoints",
		wire.Text("name"), wire.Text("host"), wire.Uint16("port"), wire.Int16("securityProtocol")).List()
	features = wire.Struct("features",
		wire.Text("name"), wire.Int16("minSupportedVersion"), wire.Int16("maxSupportedVersion")).List()
)

// secretLayouts replace those of metadataTypes for a record that holds a secret.
var secretLayouts = map[int]*wire.Message{
	typeConfig: new(configLayout(wire.Text("value").Nullable().Secret())),
	typeScramCredential: new(scramLayout(
		wire.Bytes("salt").Secret(), wire.Bytes("storedKey").Secret(), wire.Bytes("serverKey").Secret())),
}

func scramLayout(salt, storedKey, serverKey wire.Field) wire.Message {
	return wire.Flexible(0, wire.Text("name"), wire.Int8("mechanism"), salt, storedKey, serverKey, wire.Int32("iterations"))
}

func configLayout(value wire.Field) wire.Message {
	return wire.Flexible(0, wire.Int8("resourceType"), wire.Text("resourceName"), wire.Text("name"), value)
}

func brokerIDs(name string) wire.Field { return wire.Int32(name).List() }

// metadataTypes are the records of the metadata log up to Kafka 4.4, by type id.
var metadataTypes = []recordType{
	typeRegisterBroker: {"REGISTER_BROKER_RECORD", wire.Flexible(4,
		wire.Int32("brokerId"), wire.Bool("isMigratingZkBroker").Since(2), wire.ID("incarnationId"),
		wire.Int64("brokerEpoch"), endPoints, features, wire.Text("rack").Nullable(), wire.Bool("fenced"),
		wire.Bool("inControlledShutdown").Since(1), wire.ID("logDirs").List().Since(3).Tag(0, "[]"),
		wire.ID("cordonedLogDirs").List().Nullable().Since(4).Tag(1, "null"))},
	typeUnregisterBroker: {"UNREGISTER_BROKER_RECORD", wire.Flexible(0, wire.Int32("brokerId"), wire.Int64("brokerEpoch"))},
	typeTopic:            {"TOPIC_RECORD", wire.Flexible(0, wire.Text("name"), wire.ID("topicId"))},
	typePartition: {"PARTITION_RECORD", wire.Flexible(2,
		wire.Int32("partitionId"), wire.ID("topicId"), brokerIDs("replicas"), brokerIDs("isr"),
		brokerIDs("removingReplicas"), brokerIDs("addingReplicas"), wire.Int32("leader"),
		wire.Int8("leaderRecoveryState").Tag(0, "0"), wire.Int32("leaderEpoch"), wire.Int32("partitionEpoch"),
		wire.ID("directories").List().Since(1),
		brokerIDs("eligibleLeaderReplicas").Nullable().Since(2).Tag(1, "null"),
		brokerIDs("lastKnownElr").Nullable().Since(2).Tag(2, "null"))},
	typeConfig: {"CONFIG_RECORD", configLayout(wire.Text("value").Nullable())},
	typePartitionChange: {"PARTITION_CHANGE_RECORD", wire.Flexible(2,
		wire.Int32("partitionId"), wire.ID("topicId"),
		brokerIDs("isr").Nullable().Tag(0, "null"),
		wire.Int32("leader").Tag(1, "-2"),
		brokerIDs("replicas").Nullable().Tag(2, "null"),
		brokerIDs("removingReplicas").Nullable().Tag(3, "null"),
		brokerIDs("addingReplicas").Nullable().Tag(4, "null"),
		wire.Int8("leaderRecoveryState").Tag(5, "-1"),
		wire.ID("directories").List().Nullable().Since(1).Tag(8, "null"),
		brokerIDs("eligibleLeaderReplicas").Nullable().Since(2).Tag(6, "null"),
		brokerIDs("lastKnownElr").Nullable().Since(2).Tag(7, "null"))},
	typeFenceBroker:   {"FENCE_BROKER_RECORD", wire.Flexible(0, wire.Int32("id"), wire.Int64("epoch"))},
	typeUnfenceBroker: {"UNFENCE_BROKER_RECORD", wire.Flexible(0, wire.Int32("id"), wire.Int64("epoch"))},
	typeRemoveTopic:   {"REMOVE_TOPIC_RECORD", wire.Flexible(0, wire.ID("topicId"))},
	10: {"DELEGATION_TOKEN_RECORD", wire.Flexible(0,
		wire.Text("owner"), wire.Text("requester"), wire.Text("renewers").List(), wire.Int64("issueTimestamp"),
		wire.Int64("maxTimestamp"), wire.Int64("expirationTimestamp"), wire.Text("tokenId"))},
	typeScramCredential: {"USER_SCRAM_CREDENTIAL_RECORD",
		scramLayout(wire.Bytes("salt"), wire.Bytes("storedKey"), wire.Bytes("serverKey"))},
	typeFeatureLevel: {"FEATURE_LEVEL_RECORD", wire.Flexible(0, wire.Text("name"), wire.Int16("featureLevel"))},
	14: {"CLIENT_QUOTA_RECORD", wire.Flexible(0,
		wire.Struct("entity", wire.Text("entityType"), wire.Text("entityName").Nullable()).List(),
		wire.Text("key"), wire.Float64("value"), wire.Bool("remove"))},
	15: {"PRODUCER_IDS_RECORD", wire.Flexible(0,
		wire.Int32("brokerId"), wire.Int64("brokerEpoch"), wire.Int64("nextProducerId"))},
	typeBrokerChange: {"BROKER_REGISTRATION_CHANGE_RECORD", wire.Flexible(3,
		wire.Int32("brokerId"), wire.Int64("brokerEpoch"), wire.Int8("fenced").Tag(0, "0"),
		wire.Int8("inControlledShutdown").Since(1).Tag(1, "0"), wire.ID("logDirs").List().Since(2).Tag(2, "[]"),
		wire.ID("cordonedLogDirs").List().Nullable().Since(3).Tag(3, "null"))},
	18: {"ACCESS_CONTROL_ENTRY_RECORD", wire.Flexible(0,
		wire.ID("id"), wire.Int8("resourceType"), wire.Text("resourceName"), wire.Int8("patternType"),
		wire.Text("principal"), wire.Text("host"), wire.Int8("operation"), wire.Int8("permissionType"))},
	19: {"REMOVE_ACCESS_CONTROL_ENTRY_RECORD", wire.Flexible(0, wire.ID("id"))},
	20: {"NO_OP_RECORD", wire.Flexible(0)},
	21: {"ZK_MIGRATION_STATE_RECORD", wire.Flexible(0, wire.Int8("zkMigrationState"))},
	22: {"REMOVE_USER_SCRAM_CREDENTIAL_RECORD", wire.Flexible(0, wire.Text("name"), wire.Int8("mechanism"))},

	typeBeginTransaction: {"BEGIN_TRANSACTION_RECORD", wire.Flexible(0, wire.Text("name").Nullable().Tag(0, "null"))},
	typeEndTransaction:   {"END_TRANSACTION_RECORD", wire.Flexible(0)},
	typeAbortTransaction: {"ABORT_TRANSACTION_RECORD", wire.Flexible(0, wire.Text("reason").Nullable().Tag(0, "null"))},

	26: {"REMOVE_DELEGATION_TOKEN_RECORD", wire.Flexible(0, wire.Text("tokenId"))},
	27: {"REGISTER_CONTROLLER_RECORD", wire.Flexible(0,
		wire.Int32("controllerId"), wire.ID("incarnationId"), wire.Bool("zkMigrationReady"), endPoints, features)},
	typeClearELR: {"CLEAR_ELR_RECORD", wire.Flexible(0, wire.Text("topicName"))},
	29:           {"UNREGISTER_CONTROLLER_RECORD", wire.Flexible(0, wire.Int32("controllerId"))},
}
