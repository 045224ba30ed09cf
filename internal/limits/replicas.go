package limits

const (
	// ReplicaCopies bounds the copies of one partition, which are compared in pairs.
	ReplicaCopies = 32

	// ReplicaBytes is about how much log is compared, in all, unless everything is asked for.
	// Each partition still gets ReplicaLeastBytes of each copy.
	ReplicaBytes      = 1 << 30
	ReplicaLeastBytes = 1 << 20

	// ReplicaKeys bounds the keys that one compacted copy has and another has not, which are
	// followed to see whether a later record explains them.
	ReplicaKeys = 1 << 20
)
