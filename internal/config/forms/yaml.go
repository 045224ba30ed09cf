package forms

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/kseg/kseg/internal/limits"
	"github.com/kseg/kseg/internal/text/plaintext"
	"github.com/kseg/kseg/segment/facts"

	"github.com/kseg/kseg/internal/text"
)

var (
	// structured matches a line that only a compose file, a Kubernetes resource, docker inspect or a chart's values have.
	structured = text.Pattern(`(?:^[\s-]*|["{,\s]")(?:` +
		`kind"?\s*:\s*["']?Kafka(?:Topic)?\b|apiVersion"?\s*:\s*["']?kafka\.strimzi\.io|` +
		`(services|containers|environment|env|Env|extraEnvVars)"?\s*:(?:\s*$|\s*[\[{#&*])|` +
		`(logRetention\w+|kafka_log_retention_\w+|apiVersion)"?\s*:\s)`)
	// described matches the output of kubectl describe, which changes the keys' spelling.
	described = text.Pattern(`^Kind:\s+Kafka(Topic)?\s*$`)
	// yamlLine matches a line that can stand in a document's first column.
	yamlLine = text.Pattern(`^(?:[\s\[\]{}#]|-(?:--|\s|$)|["']?[\w./<-]+["']?\s*:(?:\s|$))`)
)

// readYAML reads containers' definitions, operators' resources and charts' values, in YAML or JSON.
func (f *file) readYAML(text string) error {
	kind, err := detectYAML(text)
	if kind == notYAML || err != nil {
		return err
	}
	if len(text) > limits.ConfigYAMLBytes {
		return fmt.Errorf("larger than %d MiB, the limit for YAML; give only the resources of this cluster, or several files",
			limits.ConfigYAMLBytes>>20)
	}
	w := yamlReader{file: f, steps: 8*len(text) + 1_000_000, loose: f.newBrokerFile(facts.FormProperties)}
	documents, partial := withoutPrompts(text)
	syntax := w.readAll(documents)
	for i := range f.Sections {
		if s := &f.Sections[i]; s.Complete && partial != "" {
			s.Complete, s.Unread = false, partial
		}
	}
	switch {
	case w.steps < 0:
		return errors.New("the YAML's aliases refer to themselves, or expand to many times the file's size")
	case w.err != nil:
		return w.err
	case syntax != nil && (kind != fragment || f.recognised()):
		return fmt.Errorf("not valid YAML: %s", strings.TrimPrefix(syntax.Error(), "yaml: "))
	case kind == strimzi && !f.recognised():
		return fmt.Errorf("%w: the YAML has no resource of kind Kafka or KafkaTopic", ErrUnrecognised)
	}
	return nil
}

// yamlKind is the surest mark of YAML that a text has.
type yamlKind uint8

const (
	notYAML  yamlKind = iota
	fragment          // a list of variables, which can be read by the line if it is no document
	compose
	strimzi
)

func detectYAML(text string) (kind yamlKind, err error) {
	for number, line := range plaintext.Lines(text) {
		if !slices.ContainsFunc([]string{"ind", "nv", "services", "containers", "etention", "apiVersion"},
			func(s string) bool { return strings.Contains(line, s) }) {
			continue
		}
		if described().MatchString(line) {
			return kind, fmt.Errorf("line %d: this is the output of kubectl describe; give that of kubectl get -o yaml", number)
		}
		switch m := structured().FindStringSubmatch(line); {
		case m == nil:
		case m[1]+m[2] == "":
			return strimzi, nil
		case m[1] == "services":
			kind = compose
		default:
			kind = max(kind, fragment)
		}
	}
	return kind, nil
}

// withoutPrompts ends the document at each line that a shell or a code fence put around it. If such a
// line shows that a document is not all there, partial says why.
func withoutPrompts(text string) (documents, partial string) {
	var out strings.Builder
	margin := len(text) // of a document that was indented as a whole
	foreign := 0        // the last line, if it was no YAML
	for number, line := range plaintext.Lines(text) {
		content := strings.TrimLeft(line, " ")
		switch indent := len(line) - len(content); {
		case content == "":
		case content == "---" && indent <= margin:
			line, foreign = "---", 0
		case !yamlLine().MatchString(line):
			partial, line, foreign = cmp.Or(partial, whyFiltered(number, line)), "---", number
		default:
			if foreign > 0 && indent > margin {
				partial = cmp.Or(partial, fmt.Sprintf("line %d is no YAML, and breaks a definition in two", foreign))
			}
			margin, foreign = min(margin, indent), 0
		}
		out.WriteString(line)
		out.WriteByte('\n')
	}
	return out.String(), partial
}
