// Package config works out which Kafka settings are in force for a broker and a topic, where each
// comes from, and what had to be assumed. It touches no file and no clock.
//
// [Parse] turns a settings file into facts. A [Resolver] ranks those facts, the metadata log and
// the [Overrides] of the command line as a broker does: topic override, dynamic broker setting,
// cluster default, static setting, built-in default.
package config

import (
	"github.com/kseg/kseg/internal/config/forms"
	"github.com/kseg/kseg/segment/facts"
)

// Parse reads a settings file, whose form it detects by content. The path only labels the result
// and its errors. Text in no recognised form is an error; a mistake in a recognised one is a finding.
func Parse(path string, data []byte) (facts.Config, error) { return forms.Parse(path, data) }
