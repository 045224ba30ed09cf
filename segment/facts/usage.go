package facts

// Size is the space that some files take.
type Size struct {
	// Apparent is the sum of the lengths of regular files.
	Apparent int64 `json:"apparentBytes"`
	// Allocated is the space in use as du counts it: holes are left out, directories are not.
	Allocated int64 `json:"allocatedBytes"`
}

// Add returns the sum of two sizes.
func (s Size) Add(other Size) Size {
	return Size{s.Apparent + other.Apparent, s.Allocated + other.Allocated}
}

// Usage divides space by the kind of file. Every byte is in exactly one field.
type Usage struct {
	// Logs are the .log files.
	Logs Size `json:"logs"`
	// Indexes are the offset, time and transaction indexes, and the remote index cache.
	Indexes Size `json:"indexes"`
	// Snapshots are producer snapshots and KRaft snapshots.
	Snapshots Size `json:"snapshots"`
	// Leftovers are .deleted, .cleaned, .swap, .part and .tmp files and indexes without a .log.
	Leftovers Size `json:"leftovers"`
	// Bookkeeping is Kafka's checkpoints and small files, and its directories themselves.
	Bookkeeping Size `json:"bookkeeping"`
	// Foreign is whatever Kafka did not write.
	Foreign Size `json:"foreign"`
}

// Add returns the sum of two usages.
func (u Usage) Add(other Usage) Usage {
	return Usage{
		Logs:        u.Logs.Add(other.Logs),
		Indexes:     u.Indexes.Add(other.Indexes),
		Snapshots:   u.Snapshots.Add(other.Snapshots),
		Leftovers:   u.Leftovers.Add(other.Leftovers),
		Bookkeeping: u.Bookkeeping.Add(other.Bookkeeping),
		Foreign:     u.Foreign.Add(other.Foreign),
	}
}

// Total returns the space of all kinds together.
func (u Usage) Total() Size {
	return u.Logs.Add(u.Indexes).Add(u.Snapshots).Add(u.Leftovers).Add(u.Bookkeeping).Add(u.Foreign)
}
