package whatif

import (
	"github.com/kseg/kseg/internal/config"
	"github.com/kseg/kseg/internal/kafkacmd"
)

// Undo returns the command that restores a topic's setting to what it is in settings. Removing an
// override lets the broker's value apply at once, so an old override is set again. If the topic's
// overrides were not seen, the command is a guess, and sure is false.
func Undo(topic, key string, settings *config.Settings) (command string, sure bool) {
	old, now := settings.Override(key), settings.Get(key)
	switch {
	case old.Set:
		return kafkacmd.SetConfig(topic, key, old.Value), true
	case now.Source == config.SourceListed, now.Source == config.SourceInternal:
		return kafkacmd.SetConfig(topic, key, now.Value), true
	}
	return kafkacmd.UnsetConfig(topic, key), old.Known
}
