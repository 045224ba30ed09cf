package schema

import (
	"encoding/json"
	"math"

	"github.com/twmb/avro"
)

// parseAvro is as lenient as the writers whose schemas a registry holds. Those may have names with
// hyphens, defaults of the wrong type and decimals without a precision, none of which changes a byte.
func parseAvro(cache *avro.SchemaCache, text string) (*avro.Schema, error) {
	return cache.Parse(string(forReading(json.RawMessage(text), deepestSchema)), avro.WithLaxNames(nil))
}

// deepestSchema bounds the work of forReading, which parses each level again.
const deepestSchema = 100

// forReading drops the defaults and the invalid decimal annotations from a type, a field, or a list of either.
func forReading(node json.RawMessage, depth int) json.RawMessage {
	var list []json.RawMessage
	var object map[string]json.RawMessage
	var changed []byte
	var err error
	switch {
	case depth == 0:
		return node
	case json.Unmarshal(node, &list) == nil:
		for i := range list {
			list[i] = forReading(list[i], depth-1)
		}
		changed, err = json.Marshal(list)
	case json.Unmarshal(node, &object) == nil:
		delete(object, "default")
		if !isDecimal(node) {
			delete(object, "precision")
			delete(object, "scale")
			if string(object["logicalType"]) == `"decimal"` {
				delete(object, "logicalType")
			}
		}
		for _, name := range []string{"type", "fields", "items", "values"} {
			if inner, ok := object[name]; ok {
				object[name] = forReading(inner, depth-1)
			}
		}
		changed, err = json.Marshal(object)
	}
	if changed == nil || err != nil {
		return node
	}
	return changed
}

// isDecimal reports whether a type has the precision and scale of a valid decimal.
func isDecimal(node json.RawMessage) bool {
	var d struct{ Precision, Scale, Size int }
	if json.Unmarshal(node, &d) != nil || d.Size > 0 && float64(d.Precision) > float64(8*d.Size-1)*math.Log10(2) {
		return false
	}
	return d.Precision > 0 && d.Scale >= 0 && d.Scale <= d.Precision
}
