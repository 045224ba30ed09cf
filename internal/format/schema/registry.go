// Package schema decodes Avro, Protobuf and JSON Schema payloads in the wire format of Confluent's
// serializers, from the schemas that a registry stored. It needs no running registry.
package schema

import (
	"bytes"
	"cmp"
	"crypto/md5" //nolint:gosec // the registry names schemas by it
	"encoding/base64"
	"encoding/binary"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"path"
	"slices"
	"strconv"
	"strings"
	"sync"
)

// Registry holds schemas. Once they are added, it is safe for concurrent use. The zero value has none.
type Registry struct {
	byID map[ID][]*definition
	// bySubject has every version that was ever registered, since records outlive deleted ones.
	bySubject map[string][]*definition
	// files are the schemas that came without a registry's id.
	files []*definition
}

// stored is a schema as a registry keeps and serves it.
type stored struct {
	Subject, SchemaType, Schema, MD5, GUID string
	Version, ID                            int32
	References                             []reference
}

type reference struct {
	Name, Subject string
	Version       int32
}

type definition struct {
	stored
	// file is its path, if it is a schema's text alone.
	file    string
	decoder func() (decoder, error)
}

// decoder appends a payload as compact JSON. If it is only a guess, it fails on whatever it does not know.
type decoder func(dst []byte, e Encoded, guess bool) ([]byte, error)

// AddRecord takes a record of the registry's topic. Most kinds hold no schema, and a deletion takes none away.
func (r *Registry) AddRecord(key, value []byte) {
	var kind struct{ KeyType string }
	var s stored
	if json.Unmarshal(key, &kind) == nil && kind.KeyType == "SCHEMA" && json.Unmarshal(value, &s) == nil {
		r.add(s, "")
	}
}

// AddFile takes an .avsc or .proto file, or what a registry's API returns: a schema, a list of them,
// or one on each line. Files are added before any is [Registry.Check]ed, since they may refer to each other.
func (r *Registry) AddFile(name, text string) error {
	if kind, ok := map[string]string{".avsc": "AVRO", ".proto": "PROTOBUF"}[strings.ToLower(path.Ext(name))]; ok {
		r.add(stored{SchemaType: kind, Schema: text}, name)
		return nil
	}
	list := strings.HasPrefix(strings.TrimSpace(text), "[")
	for in, first := json.NewDecoder(strings.NewReader(text)), true; first || in.More(); first = false {
		schemas, start := make([]stored, 1), in.InputOffset()
		var err error
		if list {
			err = in.Decode(&schemas)
		} else {
			err = in.Decode(&schemas[0])
		}
		if syntax, ok := errors.AsType[*json.SyntaxError](err); ok {
			start = min(max(syntax.Offset, start), int64(len(text)))
		}
		if err == nil && slices.ContainsFunc(schemas, func(s stored) bool { return s.Schema == "" }) {
			err = errors.New(`an entry has no "schema"`)
		}
		if err != nil {
			return fmt.Errorf("line %d: it is not an .avsc or .proto file, nor the JSON of a registry's /schemas: %w",
				1+strings.Count(text[:start], "\n"), err)
		}
		for _, s := range schemas {
			r.add(s, name)
		}
	}
	return nil
}

// Check compiles the schemas that came as files of their own.
func (r *Registry) Check() error {
	for _, d := range r.files {
		if _, err := d.decoder(); err != nil {
			return fmt.Errorf("%s: %w", d.file, err)
		}
	}
	return nil
}

func (r *Registry) add(s stored, file string) {
	if r.byID == nil {
		r.byID, r.bySubject = map[ID][]*definition{}, map[string][]*definition{}
	}
	d := &definition{stored: s}
	d.decoder = sync.OnceValues(func() (decoder, error) { return r.compile(d) })
	if s.ID == 0 && file != "" { // its name may be an id or a subject
		stem := strings.TrimSuffix(path.Base(file), path.Ext(file))
		number, _ := strconv.ParseInt(stem, 10, 32)
		d.ID, d.Subject, d.file, r.files = int32(number), cmp.Or(s.Subject, stem), file, append(r.files, d)
	}
	isRepeat := func(other *definition) bool { return other.Version == d.Version && other.ID == d.ID && other.same(d) }
	if slices.ContainsFunc(r.bySubject[d.Subject], isRepeat) {
		return
	}
	r.bySubject[d.Subject] = append(r.bySubject[d.Subject], d)
	for _, id := range []ID{{number: d.ID}, {guid: d.guid()}} {
		r.byID[id] = append(r.byID[id], d)
	}
}

func (d *definition) same(other *definition) bool {
	return d.Schema == other.Schema && slices.Equal(d.References, other.References)
}

// guid is the registry's own, or else the checksum that it would be for a schema without rules.
func (d *definition) guid() [16]byte {
	if given, _ := hex.DecodeString(strings.ReplaceAll(d.GUID, "-", "")); len(given) == md5.Size {
		return [16]byte(given)
	}
	if given, _ := base64.StdEncoding.DecodeString(d.MD5); len(given) == md5.Size {
		return [16]byte(given)
	}
	text := []byte(d.Schema)
	for _, ref := range d.References {
		text = binary.BigEndian.AppendUint32(append(text, ref.Name+ref.Subject...), uint32(ref.Version)) //nolint:gosec // a Java int
	}
	return md5.Sum(text) //nolint:gosec // as above
}

// splitContext divides a subject such as :.staging:orders-value.
func splitContext(subject string) (context, name string) {
	if rest, ok := strings.CutPrefix(subject, ":."); ok {
		if context, name, ok := strings.Cut(rest, ":"); ok {
			return context, name
		}
	}
	return "", subject
}

// referenced returns the schema that one of d's references names. Version -1 is the latest.
func (r *Registry) referenced(d *definition, ref reference) (*definition, error) {
	subject := ref.Subject
	if context, _ := splitContext(d.Subject); context != "" && !strings.HasPrefix(subject, ":.") {
		subject = ":." + context + ":" + subject
	}
	var found *definition
	for _, other := range r.bySubject[subject] {
		if other.Version == ref.Version || ref.Version == -1 && (found == nil || other.Version > found.Version) {
			found = other
		}
	}
	if found == nil {
		return nil, fmt.Errorf("it refers to version %d of subject %s, which was not found", ref.Version, subject)
	}
	return found, nil
}

// withReferences calls visit for all that d refers to, each once and after what it refers to itself.
func (r *Registry) withReferences(d *definition, seen map[reference]bool, visit func(name string, d *definition) error) error {
	for _, ref := range d.References {
		if seen[ref] {
			continue
		}
		seen[ref] = true
		other, err := r.referenced(d, ref)
		if err == nil {
			err = r.withReferences(other, seen, visit)
		}
		if err == nil {
			err = visit(ref.Name, other)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (r *Registry) compile(d *definition) (decoder, error) {
	switch cmp.Or(d.SchemaType, "AVRO") {
	case "AVRO":
		return r.compileAvro(d)
	case "PROTOBUF":
		return r.compileProtobuf(d)
	case "JSON":
		return func(dst []byte, e Encoded, _ bool) ([]byte, error) { return appendCompact(dst, e.payload) }, nil
	}
	return nil, fmt.Errorf("its type, %s, is not one that kseg reads", d.SchemaType)
}

func appendCompact(dst, document []byte) ([]byte, error) {
	out := bytes.NewBuffer(dst)
	err := json.Compact(out, document)
	return out.Bytes(), err
}
