package limits

const (
	// ArchiveEntries bounds the files and directories of one archive.
	ArchiveEntries = 2_000_000

	// ArchiveFileBytes bounds one file in an archive, with its holes. A segment has at most 2 GiB.
	ArchiveFileBytes = 64 << 30

	// ArchiveNameBytes bounds the path of a file in an archive.
	ArchiveNameBytes = 1024

	// ArchiveWindowBytes bounds the window of a zstd archive, as the zstd program does.
	ArchiveWindowBytes = 128 << 20

	// StreamBytes is the size up to which the files of a stream are all held in memory, so that
	// their records can be read.
	StreamBytes = 40 << 20

	// StreamStateBytes bounds what is held of a stream's checkpoints, snapshots and internal topics.
	StreamStateBytes = 1 << 30
)
