package source

import (
	"path/filepath"
	"strings"

	"github.com/kseg/kseg/internal/text"
)

// WhatToGive is the advice for a path that leads nowhere.
const WhatToGive = "Give the broker's log.dirs (the folder with meta.properties and directories such as orders-0), " +
	"a folder above it, one partition or one .log file."

// unpackers are the programs that undo each kind of compression.
var unpackers = map[string]string{".gz": "gzip", ".zst": "zstd", ".bz2": "bzip2", ".xz": "xz"}

// Explain says why a file of this kind was not read as a part of a log directory, and what to do.
func (k Kind) Explain(path string) (why, remedy string) {
	switch {
	case k == Archive:
		return "is an archive inside a folder or another archive", "Give the archive itself as the PATH."
	case k == Compressed:
		return explainCompressed(path)
	case k == Kafka07:
		return "is in the format of Kafka 0.7 or older, which has no offsets",
			"kseg reads Kafka 0.8 and later; use that release's own DumpLogSegments."
	case strings.HasSuffix(path, ".log"):
		return "is not named like a segment",
			"If it is one, name it after its base offset, such as 00000000000000000000.log. " +
				"A broker's text log goes to --config."
	}
	return "is not one of Kafka's files", WhatToGive
}

func explainCompressed(path string) (why, remedy string) {
	extension := filepath.Ext(path)
	program, inner := unpackers[strings.ToLower(extension)], strings.TrimSuffix(path, extension)
	unpack := program + " -dk " + text.Path(path)
	switch {
	case program == "":
		return "is a kind of archive that kseg does not open", "Unpack it first: 7z x " + text.Path(path)
	case OfName(filepath.Base(inner)) == Archive:
		return "is a tar archive in a compression that kseg does not open",
			"Give - as the PATH, and pipe this into kseg: " + program + " -dc " + text.Path(path)
	case MarksPartition(filepath.Base(inner)):
		return "is one of a partition's files, compressed",
			"Decompress it, and then give " + text.Path(inner) + " as the PATH: " + unpack
	case strings.Contains(filepath.Base(inner), ".log"):
		return "is compressed, and is named like a broker's text log and not like a segment",
			"The PATH is the broker's log.dirs. To take settings from this log, decompress it and add --config " +
				text.Path(inner) + ": " + unpack
	}
	return "is a compressed file, and no tar archive", "Decompress it first: " + unpack
}
