package statefile

import (
	"iter"
	"strconv"
	"strings"
)

// Property is one key and value of a properties file.
type Property struct {
	Key, Value string
	// Line is where it starts.
	Line int
	// Malformed is set if it has an escape on which Java gives up.
	Malformed bool
}

const propertyBlanks = " \t\f"

// Properties yields the keys and values of text by the rules of java.util.Properties.load.
//
// It stands in for github.com/magiconair/properties, which gives no line numbers or duplicates,
// and departs from Java on a continued line that ends in CRLF, a continued key and an empty key.
func Properties(text string) iter.Seq[Property] {
	return func(yield func(Property) bool) {
		var joined strings.Builder
		first, in := 0, lines{rest: text}
		for line, ok := in.next(); ok; line, ok = in.next() {
			line = strings.TrimLeft(line, propertyBlanks)
			if joined.Len() == 0 {
				if first = in.number; line == "" || line[0] == '#' || line[0] == '!' {
					continue
				}
			}
			if backslashes := len(line) - len(strings.TrimRight(line, `\`)); backslashes%2 == 1 {
				joined.WriteString(line[:len(line)-1])
				continue
			}
			if !yield(parseProperty(first, joined.String()+line)) {
				return
			}
			joined.Reset()
		}
		if joined.Len() > 0 {
			yield(parseProperty(first, joined.String()))
		}
	}
}

func parseProperty(number int, line string) Property {
	key, value := splitProperty(line)
	key, keyOK := unescape(key)
	value, valueOK := unescape(value)
	return Property{Key: key, Value: value, Line: number, Malformed: !keyOK || !valueOK}
}

// splitProperty cuts a line at the first separator or blank that is not escaped.
func splitProperty(line string) (key, value string) {
	end := 0
	for ; end < len(line) && strings.IndexByte("=:"+propertyBlanks, line[end]) < 0; end++ {
		if line[end] == '\\' {
			end++
		}
	}
	end = min(end, len(line))
	value = strings.TrimLeft(line[end:], propertyBlanks)
	if value != "" && (value[0] == '=' || value[0] == ':') {
		value = strings.TrimLeft(value[1:], propertyBlanks)
	}
	return line[:end], value
}

func unescape(s string) (string, bool) {
	if !strings.Contains(s, `\`) {
		return s, true
	}
	var out strings.Builder
	for {
		plain, rest, _ := strings.Cut(s, `\`)
		out.WriteString(plain)
		if rest == "" {
			return out.String(), true
		}
		s = rest[1:]
		switch i := strings.IndexByte("tnrf", rest[0]); {
		case i >= 0:
			out.WriteByte("\t\n\r\f"[i])
		case rest[0] == 'u':
			code, err := strconv.ParseUint(s[:min(4, len(s))], 16, 16)
			if err != nil || len(s) < 4 {
				return out.String(), false
			}
			out.WriteRune(rune(code))
			s = s[4:]
		default:
			out.WriteByte(rest[0])
		}
	}
}
