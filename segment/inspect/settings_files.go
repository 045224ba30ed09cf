package inspect

import (
	"github.com/kseg/kseg/internal/config"
	"github.com/kseg/kseg/internal/limits"
	"github.com/kseg/kseg/internal/vfs"
	"github.com/kseg/kseg/segment/facts"
)

// readConfigs reads the settings files that were given.
func (o LoadOptions) readConfigs() ([]facts.Config, error) {
	configs, err := readGiven(o.FS, o.ConfigFiles, limits.ConfigBytes, config.Parse)
	config.NoteComposeOverrides(configs, func(path string) bool { return vfs.IsRegular(o.FS, path) })
	return configs, err
}
