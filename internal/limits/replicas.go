package limits

const (
	// ReplicaCopies bounds the copies of one partition, which are compared in pairs.
	ReplicaCopies = 32

	// ReplicaBytes is about how much log is compared, in all, unless everything is asked for.
	ReplicaBytes = 1 << 30

	// ReplicaLeastBytes is what each partition still gets of each copy.
	ReplicaLeastBytes = 1 << 20

	// ReplicaKeys bounds the keys that one compacted copy has and another has not, which are
	// followed to see whether a later record explains them.
	ReplicaKeys = 1 << 20
)
