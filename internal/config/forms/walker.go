package forms

import (
	"errors"
	"io"
	"iter"
	"strings"

	"go.yaml.in/yaml/v3"
)

// walker searches a document for settings, wherever they are nested.
type walker struct {
	*file
	// steps is the work that is left. Aliases can make a small file stand for an endless one.
	steps int
	// err is the last resource that could not be read.
	err error
}

const deepest = 100

func (w *walker) step(depth int) bool {
	if w.steps--; depth > deepest {
		w.steps = -1
	}
	return w.steps >= 0
}

// walkAll walks each document, up to the first that is not valid.
func (w *walker) walkAll(text string) error {
	decoder := yaml.NewDecoder(strings.NewReader(text))
	for w.steps >= 0 {
		var document yaml.Node
		if err := decoder.Decode(&document); errors.Is(err, io.EOF) {
			break
		} else if err != nil {
			return err
		}
		w.walk(&document, 0)
	}
	return nil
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
		w.steps -= len(key.Value) / 16
		switch {
		case key.Value == "<<" && value.Kind == yaml.SequenceNode:
			bases = value.Content
		case key.Value == "<<":
			bases = []*yaml.Node{value}
		case !seen[key.Value] || depth == 0:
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
