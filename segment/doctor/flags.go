package doctor

import (
	"strconv"
	"strings"

	"github.com/kseg/kseg/internal/text"
	"github.com/kseg/kseg/segment/facts"
	"github.com/kseg/kseg/segment/inspect"
	"github.com/kseg/kseg/segment/retention"
)

// settlingFlags returns the flags with which a pasted kseg prune judges as the diagnosis did.
func settlingFlags(snap *facts.Snapshot, options inspect.Options) string {
	var words []string
	add := func(flag string, values ...string) {
		for _, value := range values {
			if value != "" {
				words = append(words, text.Flag(flag, value))
			}
		}
	}
	if !snap.Saved { // the diagnosis itself names a scan's files, as its broker's machine has them
		for _, file := range snap.Configs {
			add("--config", file.Path)
		}
	}
	add("--set", options.Set...)
	if options.KafkaVersion != (retention.Version{}) {
		add("--kafka-version", options.KafkaVersion.String())
	}
	add("--high-watermark", options.HighWatermark)
	if options.TrustModTime {
		words = append(words, "--trust-mtime")
	}
	add("--uploaded", options.Uploaded...)
	if !snap.Saved {
		for _, file := range snap.GroupsFiles {
			add("--groups", file.Path)
		}
	}
	if !options.Now.IsZero() {
		add("--now", strconv.FormatInt(options.Now.UnixMilli(), 10))
	}
	add("--command-config", options.CommandConfig)
	if options.NoToolSuffix {
		words = append(words, "--no-sh")
	}
	return strings.Join(words, " ")
}
