package balance

import (
	"fmt"
	"io/fs"
	"path/filepath"
	"strings"

	"github.com/kseg/kseg/internal/kafkacmd"
	"github.com/kseg/kseg/internal/limits"
	"github.com/kseg/kseg/internal/outfile"
	"github.com/kseg/kseg/internal/source"
	"github.com/kseg/kseg/internal/vfs"
)

// ReadLogDirs reads those of paths that can only be the output of kafka-log-dirs, and returns the rest.
// The paths' streams must have been opened, as text if need be.
func ReadLogDirs(fsys fs.FS, paths []string) (listed []LogDirs, rest []string, err error) {
	for _, path := range paths {
		if kind, err := source.Of(fsys, path); err != nil || kind != source.Foreign {
			rest = append(rest, path)
			continue
		}
		data, err := vfs.ReadGiven(fsys, path, limits.ConfigBytes)
		var brokers []LogDirs
		if err == nil {
			brokers, err = ParseLogDirs(data)
		}
		if err != nil {
			return nil, nil, fmt.Errorf("%s: %w", path, vfs.Cause(err))
		}
		listed = append(listed, brokers...)
	}
	return listed, rest, nil
}

// undoFile names the way back after the plan's file, which may be empty.
func undoFile(file string) string {
	if file == "" {
		return ""
	}
	return strings.TrimSuffix(file, filepath.Ext(file)) + ".undo.json"
}

// Save writes the two documents, if the plan has a file and moves anything.
func (r *Report) Save() error {
	if r.File == "" {
		return nil
	}
	if err := save(r.UndoFile, r.Undo); err != nil {
		return err
	}
	return save(r.File, r.Reassignment)
}

func save(path string, document kafkacmd.Reassignment) error {
	if err := outfile.CheckDestination(path); err != nil {
		return err
	}
	return outfile.Write(path, outfile.Options{}, outfile.Bytes([]byte(document.JSON()+"\n")))
}
