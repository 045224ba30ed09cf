package groups

import (
	"cmp"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/kseg/kseg/segment"
	"github.com/kseg/kseg/segment/facts"
)

// logFile is a segment of an offsets log. The cleaner removes the segments that it has merged
// before it renames their successor, so for a moment, or after a crash, that is a .log.swap.
type logFile struct {
	name        string
	base, bytes int64
}

// listed returns the files of p as its facts have them.
func listed(p *facts.Partition) []logFile {
	var files []logFile
	for _, s := range p.Segments {
		files = appendLog(files, filepath.Base(p.File(s.BaseOffset, ".log")), s.Bytes)
	}
	for _, l := range p.Leftovers {
		files = appendLog(files, l.Name, l.Bytes)
	}
	return inOrder(files)
}

// listAgain returns the files that the directory has now. One that goes meanwhile stays listed,
// so that reading notices.
func listAgain(dir string) ([]logFile, error) {
	entries, err := os.ReadDir(dir)
	var files []logFile
	for _, e := range entries {
		size := int64(1)
		if info, err := os.Stat(filepath.Join(dir, e.Name())); err == nil {
			size = info.Size()
		}
		files = appendLog(files, e.Name(), size)
	}
	return inOrder(files), err
}

func appendLog(files []logFile, name string, bytes int64) []logFile {
	_, suffix, _ := strings.Cut(name, ".")
	if base, ok := segment.ParseName(name); ok && (suffix == "log" || suffix == "log.swap") {
		files = append(files, logFile{name, base, bytes})
	}
	return files
}

// inOrder sorts by base offset, and drops a .log.swap whose .log is still there.
func inOrder(files []logFile) []logFile {
	slices.SortFunc(files, func(a, b logFile) int { return cmp.Or(cmp.Compare(a.base, b.base), cmp.Compare(a.name, b.name)) })
	return slices.CompactFunc(files, func(a, b logFile) bool { return a.base == b.base })
}

func totalBytes(files []logFile) (total int64) {
	for _, f := range files {
		total += f.bytes
	}
	return total
}
