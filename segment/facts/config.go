package facts

// Config is what one settings file said. It holds no secrets: only the settings that bear on
// storage are kept.
type Config struct {
	Path string
	// Sections are in the order of the file.
	Sections []ConfigSection
	// Topics are those that kafka-topics --describe showed, in the order of the file.
	Topics []ListedTopic
	// FullListing is set if Topics look like all of the cluster's topics.
	FullListing bool
	// Findings are the mistakes that the file shows by itself.
	Findings []Finding
}

// ConfigSection is what a file says about one layer of the settings of one broker or topic.
type ConfigSection struct {
	Form  ConfigForm
	Layer ConfigLayer
	// Broker is the node id that the section names, or nil.
	Broker *int32
	// Topic is empty in a broker's layers.
	Topic string
	// ClusterID and TopicID are those that the section names, or empty.
	ClusterID, TopicID string `json:",omitempty"`
	// Container is the name of the compose service or of the pod's container that it describes.
	Container string `json:",omitempty"`
	// Complete is set if a key that is absent from Entries is absent from the layer.
	Complete bool
	// Unread says why a file that someone wrote is not Complete: what else may hold settings.
	Unread  string `json:",omitempty"`
	Entries []ConfigEntry
}

// ConfigEntry is one setting in a file.
type ConfigEntry struct {
	Key, Value string
	// Null is set if the file shows the key as having no value.
	Null bool
	// From is, in LayerInherited, the layer that the value comes from, if the file tells.
	From ConfigLayer
	// Line counts from 1.
	Line int
}

// ConfigForm is a kind of text that holds settings.
type ConfigForm string

// The forms that are recognised.
const (
	FormProperties   ConfigForm = "properties"    // server.properties
	FormEnvironment  ConfigForm = "environment"   // KAFKA_* variables
	FormStrimzi      ConfigForm = "strimzi"       // Kafka and KafkaTopic resources
	FormBrokerLog    ConfigForm = "broker-log"    // a KafkaConfig values block
	FormKafkaConfigs ConfigForm = "kafka-configs" // kafka-configs --describe
	FormKafkaTopics  ConfigForm = "kafka-topics"  // kafka-topics --describe
)

// ConfigLayer is a level at which Kafka holds settings, or a view of several levels.
type ConfigLayer string

// Kafka's levels, strongest first, and the views that its tools give of them.
const (
	LayerTopic          ConfigLayer = "topic-override"
	LayerDynamicBroker  ConfigLayer = "dynamic-broker"
	LayerClusterDefault ConfigLayer = "cluster-default"
	LayerStatic         ConfigLayer = "static"
	LayerDefault        ConfigLayer = "default"

	LayerListed    ConfigLayer = "listed"    // a topic's overrides, mixed with values that it inherits
	LayerInherited ConfigLayer = "inherited" // what a topic inherits from the broker that answered
	LayerRunning   ConfigLayer = "running"   // a broker's levels, merged
)

// ListedTopic is a topic as kafka-topics --describe shows it.
type ListedTopic struct {
	// ID is empty before Kafka 2.8.
	Name, ID string
	// PartitionCount and ReplicationFactor are 0 if the topic's first line is missing.
	PartitionCount, ReplicationFactor int32
	MarkedForDeletion                 bool
	// Partitions are ordered by number. They have no leader epochs.
	Partitions []Assignment
}
