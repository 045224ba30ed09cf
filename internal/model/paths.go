package model

import (
	"errors"
	"slices"
)

// ConfiguredDirs returns the log.dirs and the metadata.log.dir that the settings name for any broker.
func (m *Model) ConfiguredDirs() ([]string, error) {
	var paths []string
	for b := range m.Snapshot.Brokers {
		if settings := m.Settings(&m.Snapshot.Brokers[b]); settings.LogDirs() != nil {
			paths = slices.Concat(paths, settings.LogDirs(), settings.MetadataLogDir())
		}
	}
	if paths == nil {
		return nil, errors.New("give a PATH: the settings name no log.dirs")
	}
	slices.Sort(paths)
	return slices.Compact(paths), nil
}
