package schema

import (
	"encoding/base64"
	"errors"
	"fmt"
	"maps"
	"math/big"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/twmb/avro"

	"github.com/kseg/kseg/internal/format/wire"
)

func (r *Registry) compileAvro(d *definition) (decoder, error) {
	var cache avro.SchemaCache
	err := r.withReferences(d, map[reference]bool{}, func(_ string, other *definition) error {
		_, err := parseAvro(&cache, other.Schema)
		return err
	})
	if err != nil {
		return nil, err
	}
	compiled, err := parseAvro(&cache, d.Schema)
	// A file does not say where the types that it uses are defined, so take in the others until it parses.
	others := slices.DeleteFunc(slices.Clone(r.files), func(other *definition) bool { return other == d || d.file == "" })
	for err != nil {
		i := slices.IndexFunc(others, func(other *definition) bool {
			_, err := parseAvro(&cache, other.Schema)
			return err == nil
		})
		if i < 0 {
			return nil, err
		}
		others = slices.Delete(others, i, i+1)
		compiled, err = parseAvro(&cache, d.Schema)
	}
	root, types := compiled.Root().ExpandReferences(), avroTypes{}
	types.learn(root)
	if types.swells(root, false, map[string]bool{}) {
		return nil, errors.New("it repeats an array whose items take no bytes, so a damaged value could fill the memory")
	}
	return func(dst []byte, e Encoded, _ bool) ([]byte, error) {
		if root.Type == "bytes" && root.LogicalType == "" { // the serializer leaves out its length
			return appendBase64(dst, e.payload), nil
		}
		var value any
		rest, err := compiled.Decode(e.payload, &value, avro.TaggedUnions(), avro.AliasInput())
		if err != nil {
			return dst, err
		} else if len(rest) > 0 {
			return dst, errors.New("bytes are left over")
		}
		return types.append(dst, root, value), nil
	}, nil
}

// avroTypes has the named types of a schema, by full name. It writes values for people: fields keep
// their order, a union is its branch's value, and logical types are written out.
type avroTypes map[string]*avro.SchemaNode

func fullName(n *avro.SchemaNode) string {
	switch {
	case !slices.Contains([]string{"record", "error", "enum", "fixed"}, n.Type):
		return n.Type
	case n.Namespace == "" || strings.Contains(n.Name, "."):
		return n.Name
	}
	return n.Namespace + "." + n.Name
}

func (t avroTypes) learn(n *avro.SchemaNode) {
	if n == nil {
		return
	}
	if name := fullName(n); name != n.Type {
		t[name] = n
		if t[n.Name] == nil {
			t[n.Name] = n // a recursive type may name itself without its namespace
		}
	}
	for i := range n.Fields {
		t.learn(&n.Fields[i].Type)
	}
	for i := range n.Branches {
		t.learn(&n.Branches[i])
	}
	t.learn(n.Items)
	t.learn(n.Values)
}

func (t avroTypes) resolve(n *avro.SchemaNode) *avro.SchemaNode {
	if n == nil {
		return new(avro.SchemaNode)
	} else if named := t[n.Type]; named != nil {
		return named
	}
	return n
}

// append takes the Go types that package avro documents for a value of unknown shape.
func (t avroTypes) append(dst []byte, n *avro.SchemaNode, value any) []byte {
	n = t.resolve(n)
	switch v := value.(type) {
	case map[string]any:
		return t.appendObject(dst, n, v)
	case []any:
		dst = append(dst, '[')
		for _, item := range v {
			dst = append(t.append(dst, n.Items, item), ',')
		}
		return closeWith(dst, ']')
	case string:
		return wire.AppendQuoted(dst, []byte(v))
	case []byte:
		return appendBase64(dst, v)
	case float32:
		return appendFloat(dst, float64(v), 32)
	case float64:
		return appendFloat(dst, v, 64)
	case *big.Rat:
		digits, _ := v.FloatPrec()
		return strconv.AppendQuote(dst, v.FloatString(max(n.Scale, digits)))
	case time.Time:
		return append(v.AppendFormat(append(dst, '"'), timeLayout(n.LogicalType)), '"')
	case time.Duration:
		if v < 0 || v >= 24*time.Hour { // no time of day, as in MySQL's TIME
			return strconv.AppendQuote(dst, v.String())
		}
		return append(time.Time{}.Add(v).AppendFormat(append(dst, '"'), "15:04:05.999999"), '"')
	case [16]byte:
		return strconv.AppendQuote(dst, ID{guid: v}.String())
	case avro.Duration:
		return strconv.AppendQuote(dst, v.String())
	case nil:
		return append(dst, "null"...)
	}
	return fmt.Append(dst, value) // an integer or a boolean
}

// appendObject writes a record, a map, or a union's branch, which comes under its type's name.
func (t avroTypes) appendObject(dst []byte, n *avro.SchemaNode, object map[string]any) []byte {
	for i := range n.Branches {
		if value, taken := object[fullName(t.resolve(&n.Branches[i]))]; taken {
			return t.append(dst, &n.Branches[i], value)
		}
	}
	dst = append(dst, '{')
	member := func(name string, of *avro.SchemaNode) {
		dst = append(t.append(append(wire.AppendQuoted(dst, []byte(name)), ':'), of, object[name]), ',')
	}
	for i := range n.Fields {
		member(n.Fields[i].Name, &n.Fields[i].Type)
	}
	if n.Fields == nil {
		for _, name := range slices.Sorted(maps.Keys(object)) {
			member(name, n.Values)
		}
	}
	return closeWith(dst, '}')
}

func closeWith(dst []byte, bracket byte) []byte {
	if dst[len(dst)-1] == ',' {
		dst = dst[:len(dst)-1]
	}
	return append(dst, bracket)
}

func timeLayout(logicalType string) string {
	switch {
	case logicalType == "date":
		return time.DateOnly
	case strings.HasPrefix(logicalType, "local-"):
		return "2006-01-02T15:04:05.999999999"
	}
	return time.RFC3339Nano
}

func appendBase64(dst, b []byte) []byte {
	return append(base64.StdEncoding.AppendEncode(append(dst, '"'), b), '"')
}

// appendFloat quotes what JSON has no number for.
func appendFloat(dst []byte, f float64, bits int) []byte {
	if f-f != 0 {
		return strconv.AppendQuote(dst, strings.NewReplacer("+", "", "Inf", "Infinity").Replace(fmt.Sprint(f)))
	}
	if size := max(f, -f); size != 0 && (size < 1e-6 || size >= 1e21) {
		return strconv.AppendFloat(dst, f, 'e', -1, bits)
	}
	return strconv.AppendFloat(dst, f, 'f', -1, bits)
}
