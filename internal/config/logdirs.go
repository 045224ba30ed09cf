package config

import (
	"path/filepath"
	"strings"
)

// LogDirs returns the paths in a broker's log.dirs, or nil if no source gives them.
func (s *Settings) LogDirs() []string { return s.paths("log.dirs") }

// MetadataLogDir returns metadata.log.dir as a list of one, or nil if no source gives it.
func (s *Settings) MetadataLogDir() []string { return s.paths("metadata.log.dir") }

func (s *Settings) paths(key string) (paths []string) {
	if setting := s.Get(key); setting.Source != SourceDefault {
		for path := range strings.SplitSeq(setting.Value, ",") {
			if path = strings.TrimSpace(path); path != "" {
				paths = append(paths, filepath.Clean(path))
			}
		}
	}
	return paths
}
