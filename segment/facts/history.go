package facts

// History says when the things in a metadata log happened, by the controller's clock.
type History struct {
	// Since is when the snapshot that the replay began with was written, or 0. What the snapshot
	// holds has that time, and happened at some time before.
	Since int64
	// Limits has, by topic and key, when retention.ms, retention.bytes and cleanup.policy were last
	// set or removed. The brokers' dynamic settings are under the empty name, by the topic's key.
	Limits map[string]map[string]int64 `json:",omitempty"`
	// Brokers has each broker's starts and changes of standing, by node id and oldest first.
	Brokers map[int32][]Standing `json:",omitempty"`
}

// Standing says that a broker began to serve, or that it registered anew or was fenced.
type Standing struct {
	At      int64
	Serving bool
}
