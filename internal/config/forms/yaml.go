package forms

import (
	"errors"
	"fmt"
	"io"
	"iter"
	"regexp"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/kseg/kseg/internal/limits"
	"github.com/kseg/kseg/internal/pasted"
)

var (
	// structured matches a line that only a compose file, a Kubernetes resource or docker inspect has.
	structured = regexp.MustCompile(`(?:^[\s-]*|["{,\s]")(?:(kind)"?\s*:\s*["']?Kafka(?:Topic)?\b|(services|environment|env|Env|extraEnvVars)"?\s*:(?:\s*$|\s*[\[{#&*]))`)
	// described matches the output of kubectl describe, which changes the keys' spelling.
	described = regexp.MustCompile(`^Kind:\s+Kafka(Topic)?\s*$`)
	// yamlLine matches a line that can stand in a document's first column.
	yamlLine = regexp.MustCompile(`^(?:[\s\[\]{}#]|-(?:--|\s|$)|["']?[\w./<-]+["']?\s*:(?:\s|$))`)
)

// readYAML reads Strimzi's resources, and the variables of compose files and pods, in YAML or JSON.
func (f *file) readYAML(text string) error {
	found, certain, err := detectYAML(text)
	if !found || err != nil {
		return err
	}
	if len(text) > limits.ConfigYAMLBytes {
		return fmt.Errorf("larger than %d MiB, the limit for YAML; give only the resources of this cluster, or several files", limits.ConfigYAMLBytes>>20)
	}
	w := walker{file: f, steps: 4*len(text) + 10_000}
	decoder := yaml.NewDecoder(strings.NewReader(withoutPrompts(text)))
	for {
		var document yaml.Node
		if err := decoder.Decode(&document); errors.Is(err, io.EOF) {
			return nil
		} else if err != nil && (certain || f.recognised()) {
			return fmt.Errorf("not valid YAML: %s", strings.TrimPrefix(err.Error(), "yaml: "))
		} else if err != nil {
			return nil // a fragment, which may still be read by the line
		}
		if w.walk(&document, 0); w.steps < 0 {
			return errors.New("the YAML's aliases refer to themselves, or expand to many times the file's size")
		}
	}
}

// detectYAML reports whether text has the marks of a document, and whether it can be nothing else.
func detectYAML(text string) (found, certain bool, err error) {
	for number, line := range pasted.Lines(text) {
		if !strings.Contains(line, "ind") && !strings.Contains(line, "nv") && !strings.Contains(line, "services") {
			continue
		}
		if described.MatchString(line) {
			return false, false, fmt.Errorf("line %d: this is the output of kubectl describe; give that of kubectl get -o yaml", number)
		}
		if m := structured.FindStringSubmatch(line); m != nil {
			if found = true; m[1] != "" || m[2] == "services" {
				return true, true, nil
			}
		}
	}
	return found, false, nil
}

// withoutPrompts ends the document at each line that a shell or a code fence put around it.
func withoutPrompts(text string) string {
	var out strings.Builder
	margin := len(text) // of a document that was indented as a whole
	for _, line := range pasted.Lines(text) {
		content := strings.TrimLeft(line, " ")
		switch indent := len(line) - len(content); {
		case content == "":
		case !yamlLine.MatchString(line) || content == "---" && indent <= margin:
			line = "---"
		default:
			margin = min(margin, indent)
		}
		out.WriteString(line)
		out.WriteByte('\n')
	}
	return out.String()
}

// walker searches a document for settings, wherever they are nested.
type walker struct {
	*file
	// steps is the work that is left. Aliases can make a small file stand for an endless one.
	steps int
}

const deepest = 100

func (w *walker) step(depth int) bool {
	if w.steps--; depth > deepest {
		w.steps = -1
	}
	return w.steps >= 0
}

func (w *walker) walk(n *yaml.Node, depth int) {
	if n = target(n); !w.step(depth) {
		return
	}
	if n.Kind != yaml.MappingNode {
		for _, child := range n.Content {
			w.walk(child, depth+1)
		}
		return
	}
	if w.readResource(n) {
		return
	}
	for key, value := range w.fields(n) {
		switch name := key.Value; {
		case name == "environment" || name == "env" || name == "Env" || name == "extraEnvVars":
			w.readEnvironment(value, w.get(n, "env_file") == nil && w.get(n, "envFrom") == nil)
		case !strings.HasPrefix(name, "x-"): // such a part of a compose file is only a template
			w.walk(value, depth+1)
		}
	}
}

func target(n *yaml.Node) *yaml.Node {
	if n.Kind == yaml.AliasNode && n.Alias != nil {
		return n.Alias
	}
	return n
}

// fields yields a mapping's keys and values: its own, then those that it merges in with <<.
func (w *walker) fields(n *yaml.Node) iter.Seq2[*yaml.Node, *yaml.Node] {
	return func(yield func(key, value *yaml.Node) bool) {
		if n != nil && n.Kind == yaml.MappingNode {
			w.merged(n, map[string]bool{}, 0, yield)
		}
	}
}

// merged yields the fields of n that no mapping nearer the top has. seen has the keys so far.
func (w *walker) merged(n *yaml.Node, seen map[string]bool, depth int, yield func(key, value *yaml.Node) bool) bool {
	var bases []*yaml.Node
	for i := 0; i+1 < len(n.Content) && w.step(depth); i += 2 {
		key, value := n.Content[i], target(n.Content[i+1])
		if key.Value == "<<" && value.Kind == yaml.SequenceNode {
			bases = value.Content
		} else if key.Value == "<<" {
			bases = []*yaml.Node{value}
		} else if !seen[key.Value] || depth == 0 {
			if seen[key.Value] = true; !yield(key, value) {
				return false
			}
		}
	}
	for _, base := range bases {
		if !w.step(depth) || !w.merged(target(base), seen, depth+1, yield) {
			return false
		}
	}
	return true
}

// get returns the node at a path of keys below n, or nil.
func (w *walker) get(n *yaml.Node, path ...string) *yaml.Node {
	if len(path) == 0 {
		return n
	}
	for key, value := range w.fields(n) {
		if key.Value == path[0] {
			return w.get(value, path[1:]...)
		}
	}
	return nil
}

// text returns a scalar, or a list of scalars with commas between. It is empty for nil and for null.
func (w *walker) text(n *yaml.Node) string {
	if n == nil || n.ShortTag() == "!!null" {
		return ""
	}
	w.steps -= len(n.Value)
	if n.Kind != yaml.SequenceNode {
		return n.Value
	}
	var items []string
	for _, item := range n.Content {
		value := target(item).Value
		if w.steps -= len(value); !w.step(0) {
			break
		}
		items = append(items, value)
	}
	return strings.Join(items, ",")
}

// readEnvironment reads one container's variables: a mapping, a list of NAME=VALUE, or a list of
// names and values. A name without a value takes it from elsewhere.
func (w *walker) readEnvironment(n *yaml.Node, complete bool) {
	e := w.newEnvironment()
	e.section.Complete = complete
	set := func(line int, name string, value *yaml.Node) {
		if value == nil || value.ShortTag() == "!!null" {
			e.set(line, name, placeholder)
		} else {
			e.set(line, name, w.text(value))
		}
	}
	for key, value := range w.fields(n) {
		set(key.Line, w.text(key), value)
	}
	for i := 0; n.Kind == yaml.SequenceNode && i < len(n.Content) && w.step(0); i++ {
		if item := target(n.Content[i]); item.Kind == yaml.MappingNode {
			set(item.Line, w.text(w.get(item, "name")), w.get(item, "value"))
		} else if name, value, ok := strings.Cut(w.text(item), "="); ok {
			e.set(item.Line, name, value)
		} else {
			set(item.Line, name, nil)
		}
	}
	if e.recognised {
		e.finish()
	}
}
