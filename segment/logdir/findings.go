package logdir

import (
	"errors"
	"io/fs"
	"path/filepath"

	"github.com/kseg/kseg/internal/finding"
	"github.com/kseg/kseg/internal/partition"
	"github.com/kseg/kseg/internal/vfs"
	"github.com/kseg/kseg/segment/facts"
)

// reporter reads from a source, and collects findings.
type reporter struct {
	fsys      fs.FS
	findings  []facts.Finding
	malformed []string // the names of the files that did not parse
}

func (r *reporter) report(f facts.Finding) { r.findings = append(r.findings, f) }

var unreadable = partition.Unreadable

// malformed reports a small file that a broker cannot load.
func malformed(code facts.Code, path string, err error) facts.Finding {
	return facts.Finding{
		Code: code, Severity: facts.Error, Path: path,
		Message: err.Error() + "; a broker cannot use the log directory",
		Remedy:  "Run kseg repair on the log directory. It says what can be rebuilt, and what removing the file would do.",
	}
}

func notRead(path, why, remedy string) facts.Finding {
	return facts.Finding{Code: finding.NotRead, Severity: facts.Warning, Path: path, Message: why, Remedy: remedy}
}

// parseFile reads and parses a small file, and reports any failure but its absence.
func parseFile[T any](r *reporter, path string, limit int64, code facts.Code, parse func([]byte) (T, error)) (T, facts.Presence) {
	var none T
	data, err := vfs.ReadFile(r.fsys, path, limit)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return none, facts.Missing
	case errors.Is(err, vfs.ErrNotReached): // one finding speaks for the whole archive
		return none, facts.Unreadable
	case err != nil:
		r.report(unreadable(path, err))
		return none, facts.Unreadable
	}
	value, err := parse(data)
	if err != nil {
		r.report(malformed(code, path, err))
		r.malformed = append(r.malformed, filepath.Base(path))
		return none, facts.Unreadable
	}
	return value, facts.Present
}
