package forms

import (
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/kseg/kseg/internal/config/keys"
	"github.com/kseg/kseg/internal/text/plaintext"
)

// What follows reads settings from YAML whose meaning kseg does not know: Helm values, ConfigMaps
// and other operators' resources. Their values are a good guess, and their silence says nothing.

var (
	environmentFields = []string{"environment", "env", "Env", "extraEnvVars", "extraEnv", "envOverrides"}
	// otherFields describe something else than a broker as it should be.
	otherFields = []string{"metadata", "status", "initContainers", "sidecars", "provisioning", "topics"}
)

// readLooseField reads one field of a mapping, and reports whether nothing below it is left to search.
func (y *yamlReader) readLooseField(mapping, key, value *yaml.Node) bool {
	switch name := key.Value; {
	case slices.Contains(otherFields, name), strings.HasPrefix(name, "x-"):
	case slices.Contains(environmentFields, name):
		c := &container{image: y.text(mapping, "image"), unread: []string{looseVariables}}
		y.readEnvironment(c, value)
		y.addContainer(c)
	case value.Kind != yaml.ScalarNode:
		return false
	case strings.HasPrefix(name, variablePrefix):
		y.looseVariables.set(key.Line, name, y.text(value))
	default:
		return y.addLoose(key.Line, keys.Spelt(name), y.text(value))
	}
	return true
}

// readLooseText reads the key=value lines of a string.
func (y *yamlReader) readLooseText(n *yaml.Node) {
	if y.steps -= len(n.Value); y.steps < 0 {
		return
	}
	first := n.Line - 1
	if n.Style&(yaml.LiteralStyle|yaml.FoldedStyle) != 0 {
		first++
	}
	for number, line := range plaintext.Lines(n.Value) {
		if key, value, ok := strings.Cut(line, "="); ok {
			y.addLoose(first+number, strings.TrimSpace(key), value)
		}
	}
}

// addLoose takes a value that a broker would take. Another may be a template, or mean something else.
func (y *yamlReader) addLoose(line int, key, value string) bool {
	k := keys.Broker(key)
	if k == nil || value == "" {
		return false
	}
	if _, err := k.FromBroker(key, strings.TrimPrefix(value, "_")); err == nil { // charts write _1073741824 to keep a string
		y.loose.add(line, key, strings.TrimPrefix(value, "_"))
	}
	return true
}

func (y *yamlReader) finishLoose() {
	y.loose.doubt("kseg does not know what the chart or operator that reads this file adds to it")
	if y.loose.addVariables(y.looseVariables.variables, unknownImage); y.loose.recognised {
		y.loose.finish()
	}
}
