package forms

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/kseg/kseg/internal/config/keys"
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
	b, empty := f.newBrokerFile(facts.FormProperties), true
	err := ScanProperties(text, func(line int, key, value string) {
		empty = false
		b.add(line, key, value)
		if line == 1 && f.marked && keys.Broker(key) != nil {
			f.note(CodeByteOrderMark, facts.Warning, line,
				"a broker takes the byte order mark as part of "+key+", and so ignores the line; its value is used here",
				"If this is the broker's own file, save it without the mark.")
		}
	})
	switch {
	case empty && err == nil:
		f.note(CodeEmpty, facts.Info, 0, "the file holds only comments, so it is read as a server.properties that sets nothing", "")
	case !b.recognised:
		return nil
	case err != nil:
		return err
	}
	b.finish()
	return nil
}

const blanks = " \t\f"

// ScanProperties passes each key and value of text to visit, by the rules of
// java.util.Properties.load. A malformed escape is an error, but does not end the scan.
//
// It stands in for github.com/magiconair/properties, which gives no line numbers or duplicates,
// and departs from Java on a continued line that ends in CRLF, a continued key and an empty key.
func ScanProperties(text string, visit func(line int, key, value string)) (err error) {
	emit := func(number int, line string) {
		key, value := splitProperty(line)
		key, keyOK := unescape(key)
		value, valueOK := unescape(value)
		if err == nil && (!keyOK || !valueOK) {
			err = fmt.Errorf(`line %d: \u is not followed by four hex digits, so a broker cannot read this file; write \\ or / in a path`, number)
		}
		visit(number, key, value)
	}
	var joined strings.Builder
	first := 0
	for number, line := range lines(text) {
		line = strings.TrimLeft(line, blanks)
		continued := (len(line)-len(strings.TrimRight(line, `\`)))%2 == 1
		if joined.Len() == 0 {
			first = number
		}
		switch {
		case joined.Len() == 0 && (line == "" || line[0] == '#' || line[0] == '!'):
		case continued:
			joined.WriteString(line[:len(line)-1])
		default:
			emit(first, joined.String()+line)
			joined.Reset()
		}
	}
	if joined.Len() > 0 {
		emit(first, joined.String())
	}
	return err
}

// splitProperty cuts a line at the first separator or blank that is not escaped.
func splitProperty(line string) (key, value string) {
	end := 0
	for ; end < len(line) && !slices.Contains([]byte("=:"+blanks), line[end]); end++ {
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
