package keys

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/kseg/kseg/internal/limits"
)

// Unit is what a number counts.
type Unit uint8

// The units.
const (
	Plain Unit = iota
	Millis
	Bytes
)

type kind uint8

const (
	kindText kind = iota
	kindList
	kindBool
	kindInt
	kindLong
	kindDouble
)

// Type is the values that a key takes.
type Type struct {
	Unit Unit

	kind    kind
	least   int64    // for an integer
	ratio   bool     // for a double: from 0 to 1
	choices []string // for text or a list; nil allows anything
}

const unbounded = math.MinInt64

var (
	boolean  = Type{kind: kindBool}
	double   = Type{kind: kindDouble}
	ratio    = Type{kind: kindDouble, ratio: true}
	freeText = Type{kind: kindText}
)

func integer(least int64) Type      { return Type{kind: kindInt, least: least} }
func long(least int64) Type         { return Type{kind: kindLong, least: least} }
func oneOf(choices ...string) Type  { return Type{kind: kindText, choices: choices} }
func listOf(choices ...string) Type { return Type{kind: kindList, choices: choices} }

func (t Type) in(u Unit) Type { t.Unit = u; return t }

// Free reports whether any text is a value of the type.
func (t Type) Free() bool { return t.kind <= kindList && t.choices == nil }

// ErrProvider is the error for a value that the broker fills in as it starts.
var ErrProvider = errors.New("a config provider fills it in when the broker starts")

// Check parses a value given to the topic key, and returns it as Kafka prints it.
func (k *Key) Check(raw string) (string, error) { return k.Type.parse(raw) }

// Stored is Check for a value that a cluster already holds. Lower bounds are not applied, since
// older releases took values that newer ones refuse.
func (k *Key) Stored(raw string) (string, error) {
	t := k.Type
	t.least = unbounded
	return t.parse(raw)
}

// FromBroker parses a value given to one of the key's synonyms, and returns the setting's value
// as Kafka prints it: in milliseconds for a key in hours, and -1 for any negative retention time.
func (k *Key) FromBroker(synonym, raw string) (string, error) {
	t, scale := k.Type, int64(1)
	for _, s := range k.Synonyms {
		if s.Name == synonym && s.Scale != 0 {
			t.kind, scale = kindInt, s.Scale
		}
	}
	if k.Name == RetentionMs {
		t.least = unbounded
	}
	value, err := t.parse(raw)
	if err != nil || scale == 1 && k.Name != RetentionMs {
		return value, err
	}
	n, err := strconv.ParseInt(value, 10, 64)
	return strconv.FormatInt(max(n*scale, -1), 10), err
}

// Trim drops what Java's String.trim drops.
func Trim(s string) string {
	return strings.TrimFunc(s, func(r rune) bool { return r <= ' ' })
}

func (t Type) parse(raw string) (string, error) {
	if len(raw) > limits.ConfigValueBytes {
		return "", fmt.Errorf("it is longer than %d MiB, the limit for a value", limits.ConfigValueBytes>>20)
	}
	raw = Trim(raw)
	if _, rest, ok := strings.Cut(raw, "${"); ok && strings.Contains(rest, "}") {
		return "", ErrProvider
	}
	switch t.kind {
	case kindInt:
		return t.parseInteger(raw, 32)
	case kindLong:
		return t.parseInteger(raw, 64)
	case kindDouble:
		return t.parseDouble(raw)
	case kindList:
		return t.parseList(raw)
	case kindBool:
		return oneOf("true", "false").parse(strings.ToLower(raw))
	default:
		if t.choices != nil && !slices.Contains(t.choices, raw) {
			return "", fmt.Errorf("it must be one of %s", strings.Join(t.choices, ", "))
		}
		return raw, nil
	}
}

func (t Type) parseInteger(raw string, bits int) (string, error) {
	n, err := strconv.ParseInt(raw, 10, bits)
	switch {
	case errors.Is(err, strconv.ErrRange):
		return "", fmt.Errorf("it must fit in %d bits, so be at most %d", bits, int64(math.MaxInt64)>>(64-bits))
	case err != nil:
		return "", errors.New("it must be a whole number")
	case n < t.least:
		return "", fmt.Errorf("it must be at least %d", t.least)
	}
	return strconv.FormatInt(n, 10), nil
}

func (t Type) parseDouble(raw string) (string, error) {
	if n := len(raw); n > 1 && strings.ContainsRune("dDfF", rune(raw[n-1])) {
		raw = raw[:n-1] // Java's type suffix
	}
	f, err := strconv.ParseFloat(raw, 64)
	switch {
	case err != nil || math.IsNaN(f) || math.IsInf(f, 0) || strings.Contains(raw, "_"):
		return "", errors.New("it must be a number such as 0.5")
	case t.ratio && (f < 0 || f > 1):
		return "", errors.New("it must be from 0 to 1")
	}
	return javaDouble(f), nil
}

// javaDouble prints f as Double.toString does.
func javaDouble(f float64) string {
	format := byte('f')
	if abs := math.Abs(f); abs != 0 && (abs < 1e-3 || abs >= 1e7) {
		format = 'E'
	}
	digits, exponent, scientific := strings.Cut(strconv.FormatFloat(f, format, -1, 64), "E")
	if !strings.Contains(digits, ".") {
		digits += ".0"
	}
	if !scientific {
		return digits
	}
	n, _ := strconv.Atoi(exponent) // FormatFloat wrote it
	return digits + "E" + strconv.Itoa(n)
}

func (t Type) parseList(raw string) (string, error) {
	if raw == "" {
		return "", nil
	}
	var items []string
	for item := range strings.SplitSeq(raw, ",") {
		item = Trim(item)
		switch {
		case t.choices == nil:
		case !slices.Contains(t.choices, item):
			return "", fmt.Errorf("it must be %s or both with a comma between, in lower case", strings.Join(t.choices, ", "))
		case slices.Contains(items, item):
			continue
		}
		items = append(items, item)
	}
	return strings.Join(items, ","), nil
}
