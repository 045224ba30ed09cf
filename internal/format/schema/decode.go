package schema

import (
	"bytes"
	"errors"
	"fmt"
	"slices"
)

// ErrPlain is for a payload that names no schema, and for which there is none.
var ErrPlain = errors.New("it is not written with a schema")

// Subject says whose payload is decoded.
type Subject struct {
	Topic string
	IsKey bool
}

func (s Subject) names(d *definition) bool {
	suffix := "-value"
	if s.IsKey {
		suffix = "-key"
	}
	_, name := splitContext(d.Subject)
	return len(name) == len(s.Topic)+len(suffix) && name[:len(s.Topic)] == s.Topic && name[len(s.Topic):] == suffix
}

// HasFiles reports whether any schema came without an id, and so may fit a payload that names none.
func (r *Registry) HasFiles() bool { return len(r.files) > 0 }

// Decode appends a payload as compact JSON. Where several schemas could be its writer's, all that it
// fits must read it alike.
func (r *Registry) Decode(dst []byte, s Subject, e Encoded) ([]byte, error) {
	candidates, guess := r.candidates(s, e)
	var failure error
	start, end := len(dst), -1
	for i, d := range candidates {
		if i > 0 && d.same(candidates[i-1]) {
			continue
		}
		decode, err := d.decoder()
		if err != nil {
			failure = fmt.Errorf("schema %s cannot be used: %w", e.ID, err)
			continue
		}
		out, err := decode(dst, e, guess)
		switch {
		case err != nil && !guess:
			failure = fmt.Errorf("one does not fit schema %s: %w", e.ID, err)
		case err != nil:
		case end < 0:
			dst, end = out, len(out)
		case !bytes.Equal(out[start:end], out[end:]):
			return dst[:start], fmt.Errorf("several schemas fit, and read it differently; name the right file %s", s.fileName(e))
		}
	}
	switch {
	case end >= 0:
		return dst, nil
	case !e.Named():
		return dst, ErrPlain
	case failure != nil:
		return dst, failure
	}
	return dst, fmt.Errorf("schema %s was not found", e.ID)
}

func (s Subject) fileName(e Encoded) string {
	switch {
	case e.ID.number > 0:
		return fmt.Sprintf("after the schema's id, such as %s.avsc", e.ID)
	case s.IsKey:
		return "after the subject, such as " + s.Topic + "-key.avsc"
	}
	return "after the subject, such as " + s.Topic + "-value.avsc"
}

// candidates returns the schemas that the payload may have been written with. An id is unique only
// within one context of one registry, so the topic's own subject comes first.
func (r *Registry) candidates(s Subject, e Encoded) (found []*definition, guess bool) {
	if e.Named() {
		found = r.byID[e.ID]
	}
	if len(found) == 1 {
		return found, false
	}
	if guess = len(found) == 0; guess {
		found = slices.DeleteFunc(slices.Clone(r.files), func(d *definition) bool { return d.ID != 0 && e.Named() })
	}
	if slices.ContainsFunc(found, s.names) {
		return slices.DeleteFunc(slices.Clone(found), func(d *definition) bool { return !s.names(d) }), guess
	}
	if !e.Named() && s.IsKey {
		return nil, true // too many short texts are also valid Avro or Protobuf
	}
	return found, guess
}
