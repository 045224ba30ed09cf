package forms

import (
	"encoding/json"
	"errors"
	"io"
	"iter"
	"strings"

	"go.yaml.in/yaml/v3"
)

// yamlReader searches YAML or JSON documents for settings, wherever they are nested.
type yamlReader struct {
	*file
	// steps is the work that is left. Aliases can make a small file stand for an endless one.
	steps int
	// err is the last resource that could not be read.
	err error
	// loose and looseVariables gather what belongs to no definition that kseg knows.
	loose          *brokerFile
	looseVariables container
	// inspected are the containers that docker inspect printed.
	inspected []*container
}

const deepest = 100

func (y *yamlReader) step(depth int) bool {
	if y.steps--; depth > deepest {
		y.steps = -1
	}
	return y.steps >= 0
}

// jsonOnlyEscapes defuses the escapes that YAML lacks: a slash, and the halves of an emoji, which no setting has.
var jsonOnlyEscapes = strings.NewReplacer(`\\`, `\\`, `\/`, `/`, `\ud`, `\uf`, `\uD`, `\uf`)

// readAll reads each document, up to the first that is not valid.
func (y *yamlReader) readAll(text string) error {
	defer func() { y.addBrokers(y.inspected, likelyBroker); y.finishLoose() }()
	if json.Valid([]byte(text)) {
		text = jsonOnlyEscapes.Replace(text)
	}
	decoder := yaml.NewDecoder(strings.NewReader(text))
	for y.steps >= 0 {
		var document yaml.Node
		if err := decoder.Decode(&document); errors.Is(err, io.EOF) {
			break
		} else if err != nil {
			return err
		}
		if len(document.Content) != 1 || !y.readCompose(document.Content[0]) {
			y.search(&document, 0)
		}
	}
	return nil
}

func (y *yamlReader) search(n *yaml.Node, depth int) {
	switch n = target(n); {
	case !y.step(depth):
	case n.Kind == yaml.ScalarNode:
		y.readLooseText(n)
	case n.Kind != yaml.MappingNode:
		for _, child := range n.Content {
			y.search(child, depth+1)
		}
	case y.readResource(n), y.readWorkload(n), y.readInspected(n):
	default:
		for key, value := range y.fields(n) {
			if !y.readLooseField(n, key, value) {
				y.search(value, depth+1)
			}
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
func (y *yamlReader) fields(n *yaml.Node) iter.Seq2[*yaml.Node, *yaml.Node] {
	return func(yield func(key, value *yaml.Node) bool) {
		if n != nil && n.Kind == yaml.MappingNode {
			y.merged(n, map[string]bool{}, 0, yield)
		}
	}
}

// merged yields the fields of n that no mapping nearer the top has. seen has the keys so far.
func (y *yamlReader) merged(n *yaml.Node, seen map[string]bool, depth int, yield func(key, value *yaml.Node) bool) bool {
	var bases []*yaml.Node
	for i := 0; i+1 < len(n.Content) && y.step(depth); i += 2 {
		key, value := n.Content[i], target(n.Content[i+1])
		y.steps -= len(key.Value) / 16
		switch {
		case key.Value == "<<" && value.Kind == yaml.SequenceNode:
			bases = append(bases, value.Content...)
		case key.Value == "<<":
			bases = append(bases, value)
		case !seen[key.Value] || depth == 0:
			if seen[key.Value] = true; !yield(key, value) {
				return false
			}
		}
	}
	for _, base := range bases {
		if !y.step(depth) || !y.merged(target(base), seen, depth+1, yield) {
			return false
		}
	}
	return true
}

// items returns the members of a list. Any other value but null is a list of one.
func (y *yamlReader) items(n *yaml.Node) (items []*yaml.Node) {
	if isNull(n) {
		return nil
	}
	if n.Kind != yaml.SequenceNode {
		return []*yaml.Node{n}
	}
	for i := 0; i < len(n.Content) && y.step(0); i++ {
		items = append(items, target(n.Content[i]))
	}
	return items
}

func isNull(n *yaml.Node) bool { return n == nil || n.ShortTag() == "!!null" }

// get returns the node at a path of keys below n, or nil.
func (y *yamlReader) get(n *yaml.Node, path ...string) *yaml.Node {
	if len(path) == 0 {
		return n
	}
	for key, value := range y.fields(n) {
		if key.Value == path[0] {
			return y.get(value, path[1:]...)
		}
	}
	return nil
}

// words returns the scalars of a list, or a scalar alone, at a path of keys below n.
func (y *yamlReader) words(n *yaml.Node, path ...string) (words []string) {
	for _, item := range y.items(y.get(n, path...)) {
		if y.steps -= len(item.Value); y.steps >= 0 {
			words = append(words, item.Value)
		}
	}
	return words
}

// text returns those words with commas between.
func (y *yamlReader) text(n *yaml.Node, path ...string) string {
	return strings.Join(y.words(n, path...), ",")
}
