package forms

import (
	"fmt"
	"iter"
	"strconv"
	"strings"

	"github.com/kseg/kseg/internal/config/keys"
	"github.com/kseg/kseg/internal/finding"
	"github.com/kseg/kseg/internal/pasted"
	"github.com/kseg/kseg/segment/facts"
)

// landmarks are keys outside the catalogue that only a broker's file has.
var landmarks = []string{
	"listeners", "advertised.listeners", "process.roles", "zookeeper.connect", "controller.quorum.voters",
	"controller.listener.names", "inter.broker.listener.name", "inter.broker.protocol.version",
	"num.io.threads", "num.network.threads", "num.replica.fetchers", "num.recovery.threads.per.data.dir", "broker.rack",
}

// readProperties reads a server.properties. Any text is a properties file to Java, so it is
// recognised by holding a broker's key, or nothing but comments.
func (f *file) readProperties(text string) error {
	if strings.Contains(strings.TrimRight(text, "\x00"), "\x00") {
		return nil
	}
	b, empty, malformed := f.newBrokerFile(facts.FormProperties), true, 0
	for p := range Properties(text) {
		empty = false
		b.add(p.Line, p.Key, p.Value)
		if prompt := p.Key == "PS" || len(p.Key) == 1; p.Malformed && !prompt { // as in C:\users>
			malformed = p.Line
		}
		if p.Line == 1 && f.marked && keys.Broker(p.Key) != nil {
			f.note(finding.ConfigByteOrderMark, facts.Warning, p.Line,
				"a broker takes the byte order mark as part of "+p.Key+", and so ignores the line; its value is used here",
				"If this is the broker's own file, save it without the mark.")
		}
	}
	switch {
	case empty:
		f.note(finding.ConfigEmpty, facts.Info, 0, "the file holds only comments, so it is read as a server.properties that sets nothing", "")
	case !b.recognised:
		return nil
	case malformed > 0:
		return fmt.Errorf(`line %d: \u is not followed by four hex digits, so a broker cannot read this file; write \\ or / in a path`, malformed)
	}
	b.finish()
	return nil
}

// Property is one key and value of a properties file.
type Property struct {
	Key, Value string
	// Line is where it starts.
	Line int
	// Malformed is set if it has an escape on which Java gives up.
	Malformed bool
}

const blanks = " \t\f"

// Properties yields the keys and values of text by the rules of java.util.Properties.load.
//
// It stands in for github.com/magiconair/properties, which gives no line numbers or duplicates,
// and departs from Java on a continued line that ends in CRLF, a continued key and an empty key.
func Properties(text string) iter.Seq[Property] {
	return func(yield func(Property) bool) {
		var joined strings.Builder
		first := 0
		for number, line := range pasted.Lines(text) {
			line = strings.TrimLeft(line, blanks)
			if joined.Len() == 0 {
				if first = number; line == "" || line[0] == '#' || line[0] == '!' {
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
	for ; end < len(line) && strings.IndexByte("=:"+blanks, line[end]) < 0; end++ {
		if line[end] == '\\' {
			end++
		}
	}
	end = min(end, len(line))
	value = strings.TrimLeft(line[end:], blanks)
	if value != "" && (value[0] == '=' || value[0] == ':') {
		value = strings.TrimLeft(value[1:], blanks)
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
