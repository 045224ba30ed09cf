package forms

import (
	"errors"
	"fmt"
	"strings"

	"github.com/kseg/kseg/internal/config/keys"
	"github.com/kseg/kseg/internal/limits"
	"github.com/kseg/kseg/segment/facts"

	"github.com/kseg/kseg/internal/text"
)

const sensitive = " sensitive="

// configsHeader matches the line that opens a block in any release. Under ZooKeeper, the
// settings follow on the same line.
var configsHeader = text.Pattern(`^(Dynamic |All |Default )?[Cc]onfigs? for ([a-z-]+)[ :](.*?) are\b:?(.*)$`)

// configsReader reads the output of kafka-configs --describe.
type configsReader struct {
	*file
	command *command
	// trimmed is set if the text has only keys and values, without Kafka's other columns.
	trimmed bool

	block *configsBlock
	// strayed is set if the line before was no part of the block.
	strayed bool
	// pending is an entry whose synonyms may go on, on a line that the terminal wrapped.
	pending     strings.Builder
	pendingLine int
}

func (r *configsReader) take(number int, line string) (bool, error) {
	indented := line[0] == ' ' || line[0] == '\t'
	line = strings.TrimSpace(line)
	if strings.Contains(line[:min(len(line), 24)], "onfig") && len(line) <= limits.ConfigValueBytes {
		if m := configsHeader().FindStringSubmatch(strings.Join(strings.Fields(line), " ")); m != nil {
			return true, r.open(number, m[1] == "All ", m[2], strings.Trim(m[3], `'"`), m[4])
		}
	}
	key, _, isPair := strings.Cut(line, "=")
	full := isPair && isKey(key) && strings.Contains(line, sensitive)
	if !full && r.pending.Len() > 0 && wrappedSynonyms(line) {
		r.pending.WriteString(line)
		r.flushIfWhole()
		return true, nil
	}
	r.flush()
	bare := isPair && r.block != nil && !r.strayed && keys.Find(key) != nil && (indented || keys.Broker(key) == nil)
	switch r.strayed = !full && !bare; {
	case r.strayed:
		if r.block != nil && len(r.block.shown) == 0 && strings.Contains(line, "Error while executing") {
			r.block.own.Complete = false // the heading is printed before the broker is asked
		}
		return false, nil
	case r.block == nil:
		return true, errors.New(`this is output of kafka-configs without the line that says whose it is, ` +
			`such as "All configs for topic orders are:"; save the whole output`)
	case !full && !r.trimmed:
		return true, fmt.Errorf("the line of %s is cut short; %s", key, saveConfigs)
	case r.block.shown[key]:
		return true, fmt.Errorf(`%s comes twice under line %d, so a line such as "All configs for topic orders are:" is missing`,
			key, r.block.line)
	}
	r.pending.WriteString(line)
	r.pendingLine = number
	r.flushIfWhole()
	return true, nil
}

const saveConfigs = "save the output of kafka-configs to a file, with >"

// entryStart matches the start of an entry, and entryEnd the ends that a whole one can have.
var (
	entryStart = text.Pattern(`^\s+[a-z][a-z0-9.-]*(=|$)`)
	entryEnd   = text.Pattern(`(\}|sensitive=(true|false))\s*$`)
)

// cutOff reports whether what follows the last line end is a part of an entry of the open block.
func (r *configsReader) cutOff(unended string) bool {
	start := entryStart().FindString(unended)
	if r.block == nil || start == "" {
		return false
	}
	return !strings.HasSuffix(start, "=") || !r.trimmed && !entryEnd().MatchString(unended)
}

// wrappedSynonyms reports whether line can be the rest of a list of synonyms.
func wrappedSynonyms(line string) bool {
	return !strings.HasPrefix(line, "Topic:") && (strings.HasSuffix(line, "}") || strings.Contains(line, "_CONFIG:"))
}

func isKey(s string) bool {
	return s != "" && !strings.ContainsFunc(s, func(r rune) bool {
		return (r < 'a' || r > 'z') && (r < '0' || r > '9') && (r < 'A' || r > 'Z') && r != '.' && r != '_' && r != '-'
	})
}

func (r *configsReader) open(number int, all bool, entity, name, inline string) error {
	r.close()
	b := &configsBlock{all: all, line: number, shown: map[string]bool{}}
	b.own = facts.ConfigSection{Form: facts.FormKafkaConfigs, Complete: !r.command.filtered}
	switch entity = strings.TrimSuffix(entity, "s"); {
	case entity == "topic" && keys.LegalTopic(name):
		b.own.Layer, b.own.Topic = facts.LayerTopic, own(name)
		b.others[0] = facts.ConfigSection{Form: b.own.Form, Layer: facts.LayerInherited, Topic: b.own.Topic}
	case entity == "topic":
		return fmt.Errorf("%q is not a topic's name", clip(name))
	case entity == "broker" && (name == "in the cluster" || name == "<default>"):
		b.own.Layer, b.all = facts.LayerClusterDefault, false
	case entity == "broker":
		id, ok := parseID(name)
		if !ok {
			return fmt.Errorf("%q is not a broker's id", clip(name))
		}
		b.own.Layer, b.own.Broker = facts.LayerDynamicBroker, &id
		b.others[0] = facts.ConfigSection{Form: b.own.Form, Layer: facts.LayerClusterDefault}
		b.others[1] = facts.ConfigSection{Form: b.own.Form, Layer: facts.LayerStatic, Broker: &id}
	}
	r.block, r.strayed = b, false
	splitPairs(inline, func(key, value string) {
		r.putReported(&b.own, facts.ConfigEntry{Key: key, Value: value, Line: number})
	})
	return nil
}

func (r *configsReader) flushIfWhole() {
	if strings.HasSuffix(r.pending.String(), "}") {
		r.flush()
	}
}

// flush adds the pending entry to the block.
func (r *configsReader) flush() {
	if r.pending.Len() == 0 {
		return
	}
	key, rest, _ := strings.Cut(r.pending.String(), "=")
	r.pending.Reset()
	b := r.block
	if keys.Find(key) == nil || b.own.Layer == "" {
		return
	}
	b.shown[key] = true
	value, rest, _ := strings.Cut(rest, sensitive)
	e := facts.ConfigEntry{Key: key, Value: value, Null: value == "null", Line: r.pendingLine}
	synonyms, whole := parseSynonyms(rest, e.Line)
	switch {
	case b.own.Topic != "":
		r.addToTopic(e, synonyms, whole)
	case b.all:
		r.addToBroker(e, synonyms, whole)
	case !e.Null:
		r.putReported(&b.own, e)
	}
}
