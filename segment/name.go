package segment

import (
	"path/filepath"
	"strconv"
	"strings"

	"github.com/kseg/kseg/internal/format/statefile"
)

// ParseName returns the base offset in the name or path of a segment or of one of its companions.
// Like the broker, it takes the number before the first dot. It also knows OFFSET-SEGMENTID.log,
// the name of a copy in tiered storage.
func ParseName(path string) (baseOffset int64, ok bool) {
	if name, _, tiered := statefile.ParseTieredName(filepath.Base(path)); tiered {
		return name.Offset, true
	}
	stem, _, dotted := strings.Cut(filepath.Base(path), ".")
	n, err := strconv.ParseUint(stem, 10, 63)
	if err != nil || !dotted {
		return 0, false
	}
	return int64(n), true
}

// Companion returns the path of the segment's file with another extension, such as ".index". The
// companion of 5.log.swap is 5.index.swap. It is empty if the name has no base offset or no ".log".
func (f *File) Companion(extension string) string {
	dir, name := filepath.Split(f.path)
	stem, suffix, isLog := strings.Cut(name, ".log")
	if _, ok := ParseName(name); !ok || !isLog {
		return ""
	}
	return dir + stem + extension + suffix
}
