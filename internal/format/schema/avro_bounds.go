package schema

import (
	"slices"

	"github.com/twmb/avro"
)

// swells reports whether a few bytes can stand for a huge value. Package avro bounds each array whose
// items take no bytes, but not their number, so one must not lie within anything that repeats.
func (t avroTypes) swells(n *avro.SchemaNode, repeats bool, seen map[string]bool) bool {
	if n == nil {
		return false
	}
	if named := t[n.Type]; named != nil { // a type within itself
		first := !seen[n.Type]
		seen[n.Type] = true
		return first && t.swells(named, true, seen)
	}
	return n.Items != nil && repeats && takesNoBytes(n.Items) || t.swells(n.Items, true, seen) || t.swells(n.Values, true, seen) ||
		slices.ContainsFunc(n.Fields, func(f avro.SchemaField) bool { return t.swells(&f.Type, repeats, seen) }) ||
		slices.ContainsFunc(n.Branches, func(b avro.SchemaNode) bool { return t.swells(&b, repeats, seen) })
}

func takesNoBytes(n *avro.SchemaNode) bool {
	switch n.Type {
	case "record", "error":
		return !slices.ContainsFunc(n.Fields, func(f avro.SchemaField) bool { return !takesNoBytes(&f.Type) })
	case "fixed":
		return n.Size == 0
	}
	return n.Type == "null"
}
