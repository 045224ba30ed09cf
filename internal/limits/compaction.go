package limits

const (
	// BusiestKeys bounds the keys that a simulation of the cleaner reports for one partition.
	BusiestKeys = 1000

	// KeptRanges bounds the runs of kept offsets that one simulation lists.
	KeptRanges = 1_000_000

	// LeastSimulationMemory is the smallest bound on a simulation's memory that the command takes.
	// Buffers and the runtime need about a quarter of it.
	LeastSimulationMemory = 64 << 20
)
