package zookeeper

import (
	"encoding/json"
	"strings"

	"github.com/kseg/kseg/internal/format/kraft"
	"github.com/kseg/kseg/segment/facts"
)

// noSettings is the node of a topic without overrides.
const noSettings = `{"version":1,"config":{}}`

// parseSettings returns the harmless settings of a node under /config, and what is wrong with it.
func parseSettings(data string) (settings map[string]string, fault facts.NodeFault) {
	if data == "" || data == noSettings {
		return nil, ""
	}
	// Maps, since Kafka matches names exactly and encoding/json matches a struct's in any case.
	var document, config map[string]json.RawMessage
	if json.Unmarshal([]byte(data), &document) != nil {
		// From Kafka 1.0 on, the parser passes over a byte order mark and all that follows the first
		// value, and takes UTF-16.
		bare := strings.ReplaceAll(data, "\x00", "")
		for _, mark := range []string{"\ufeff", "\xff\xfe", "\xfe\xff"} {
			bare = strings.TrimPrefix(bare, mark)
		}
		if fault = facts.NodeStrayBytes; json.NewDecoder(strings.NewReader(bare)).Decode(&document) != nil {
			return nil, facts.NodeNotJSON
		}
	}
	if json.Unmarshal(document["config"], &config) != nil {
		return nil, facts.NodeNotJSON
	}
	for key, raw := range config {
		var value string
		if raw[0] != '"' || json.Unmarshal(raw, &value) != nil {
			value, fault = string(raw), facts.NodeNotText
		}
		if kraft.Harmless(key) {
			if settings == nil {
				settings = map[string]string{}
			}
			settings[key] = value
		}
	}
	return settings, fault
}

// withoutSecrets returns a node that has the harmless settings of data, and the same fault.
func withoutSecrets(data []byte) string {
	settings, fault := parseSettings(string(data))
	config, _ := json.Marshal(settings) // strings always encode
	switch fault {
	case facts.NodeNotJSON:
		return "{"
	case facts.NodeStrayBytes:
		return `{"config":` + string(config) + "}}"
	case facts.NodeNotText:
		return `{"config":{"":0}}`
	}
	return `{"config":` + string(config) + "}"
}
