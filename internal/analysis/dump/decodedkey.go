package dump

import (
	"bytes"
	"encoding/base64"
	"encoding/json"
	"reflect"
	"slices"
)

// wantedKeys matches keys that a schema has decoded. One matches as a whole, however its JSON was
// typed, or by any one of its fields: whoever looks for a customer seldom knows the rest of the key.
type wantedKeys struct {
	// texts has the keys as they were given, and inBase64 as a field of bytes is decoded.
	texts, inBase64 map[string]bool
	documents       []any
}

func newWantedKeys(keys [][]byte) wantedKeys {
	w := wantedKeys{texts: map[string]bool{}, inBase64: map[string]bool{}}
	for _, key := range keys {
		w.inBase64[base64.StdEncoding.EncodeToString(key)] = true
		if w.texts[string(key)] = true; json.Valid(key) {
			w.documents = append(w.documents, parseDocument(key))
		}
	}
	return w
}

// parseDocument takes valid JSON, and keeps the digits of its numbers.
func parseDocument(data []byte) (document any) {
	decoder := json.NewDecoder(bytes.NewReader(data))
	decoder.UseNumber()
	_ = decoder.Decode(&document)
	return document
}

func (w wantedKeys) match(decoded []byte) bool {
	document := parseDocument(decoded)
	return w.inField(document) || slices.ContainsFunc(w.documents, func(d any) bool { return reflect.DeepEqual(d, document) })
}

func (w wantedKeys) inField(value any) bool {
	switch v := value.(type) {
	case string:
		return w.texts[v] || w.inBase64[v]
	case json.Number:
		return w.texts[v.String()]
	case []any:
		return slices.ContainsFunc(v, w.inField)
	case map[string]any:
		for _, member := range v {
			if w.inField(member) {
				return true
			}
		}
	}
	return false
}

// unquoted returns the text of a decoded string, so that a pattern may be anchored to it.
func unquoted(decoded []byte) []byte {
	var text string
	if decoded[0] != '"' || json.Unmarshal(decoded, &text) != nil {
		return decoded
	}
	return []byte(text)
}
