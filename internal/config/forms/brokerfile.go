package forms

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/kseg/kseg/internal/config/keys"
	"github.com/kseg/kseg/internal/finding"
	"github.com/kseg/kseg/segment/facts"
	"github.com/kseg/kseg/segment/retention"

	"github.com/kseg/kseg/internal/text"
)

// brokerFile gathers the static settings that someone wrote for one broker, and their mistakes.
type brokerFile struct {
	*file
	section facts.ConfigSection
	// recognised is set once a key shows that the text is meant for a broker.
	recognised bool
	// unread are the reasons why the broker may have further settings.
	unread []string
}

func (f *file) newBrokerFile(form facts.ConfigForm) *brokerFile {
	return &brokerFile{file: f, section: facts.ConfigSection{Form: form, Layer: facts.LayerStatic}}
}

// doubt notes a reason, unless it is empty, why the text may not be all of the broker's settings.
func (b *brokerFile) doubt(reason string) {
	const most = 4
	if reason != "" && len(b.unread) < most && !slices.Contains(b.unread, reason) {
		b.unread = append(b.unread, reason)
	}
}

func (b *brokerFile) has(name string) bool {
	return slices.ContainsFunc(keys.Find(name).Synonyms, func(s keys.Synonym) bool { return find(b.section.Entries, s.Name) != nil })
}

// namesKind reports whether the settings have one of the two keys without which no broker starts.
func (b *brokerFile) namesKind() bool {
	return b.has(keys.ProcessRoles) || b.has(keys.ZooKeeperConnect)
}

func (b *brokerFile) setsRetentionTime() bool { return b.has(keys.RetentionMs) }

var clusterID = text.Pattern(`^[\w-]{22}$`)

func (b *brokerFile) setClusterID(id string) {
	if id = keys.Trim(id); clusterID().MatchString(id) {
		b.section.ClusterID = own(id)
	}
}

// add takes one setting. As in Java, the last of a key wins.
func (b *brokerFile) add(line int, key, value string) {
	if keys.Broker(key) == nil {
		b.addUnknown(line, key)
		return
	}
	b.recognised = b.recognised || !strings.HasPrefix(key, "compression.") // which a producer's file has too
	entry := facts.ConfigEntry{Key: key, Value: keys.Trim(value), Line: line}
	if old := find(b.section.Entries, key); old != nil && old.Value != entry.Value {
		b.note(finding.ConfigDuplicateKey, facts.Info, line,
			fmt.Sprintf("%s is set again, so the value on line %d has no effect", key, old.Line), "Remove one of the two.")
		if key == keys.NodeID || key == keys.BrokerID {
			b.doubt("it names several brokers")
		}
	}
	put(&b.section, entry)
}

func (b *brokerFile) addUnknown(line int, key string) {
	if k := keys.Topic(key); k != nil {
		remedy := "Set it on the topic, with kafka-configs."
		if k.Synonyms != nil {
			remedy = "The broker's key is " + k.Synonyms[0].Name + "."
		}
		b.note(finding.ConfigWrongLevel, facts.Warning, line, key+" is a topic's key, which a broker ignores", remedy)
	} else if meant := keys.MeantBrokerKey(key); meant != "" {
		b.note(finding.ConfigUnknownKey, facts.Warning, line,
			fmt.Sprintf("Kafka has no key %q, so a broker ignores it", key), "Did you mean "+meant+"?")
	} else if !slices.Contains(landmarks, key) {
		return
	}
	b.recognised = true
}

// finish checks the values that won, and adds the section to the file.
func (b *brokerFile) finish() {
	for i := range b.section.Entries {
		b.check(&b.section.Entries[i])
	}
	for _, e := range b.section.Entries {
		b.checkSynonyms(e)
	}
	b.checkCleaner()
	b.section.Broker = nodeID(b.section.Entries)
	b.section.Complete, b.section.Unread = len(b.unread) == 0, strings.Join(b.unread, "; ")
	b.Sections = append(b.Sections, b.section)
}

// check notes what is wrong with an entry, and leaves in it the value that was meant.
func (b *brokerFile) check(e *facts.ConfigEntry) {
	k := keys.Broker(e.Key)
	if meant, ok := beforeComment(k, e.Value); ok {
		e.Value = meant
		severity, effect := facts.Error, "refuses to start"
		if k.Type.Free() {
			severity, effect = facts.Warning, "uses both"
		}
		b.note(finding.ConfigTrailingComment, severity, e.Line,
			fmt.Sprintf("a broker takes the comment after %s as part of the value, and %s. kseg uses %q",
				e.Key, effect, clip(meant)),
			"Move the comment to a line of its own.")
	}
	if meant, ok := inQuotes(e.Value); ok && !k.Type.Free() {
		e.Value = meant
		b.note(finding.ConfigInvalidValue, facts.Error, e.Line,
			fmt.Sprintf("a broker takes the quotes as part of %s, and refuses to start. kseg uses what is between them", e.Key),
			"Remove the quotes.")
	}
	_, err := k.FromBroker(e.Key, e.Value)
	switch {
	case err == nil:
		e.Value = own(k.Kept(e.Value))
	case errors.Is(err, keys.ErrProvider):
		e.Value = "${...}"
		if !k.Type.Free() && e.Key != keys.NodeID && e.Key != keys.BrokerID {
			b.note(finding.ConfigPlaceholder, facts.Warning, e.Line, e.Key+" is a ${...} placeholder, whose value is not in the file",
				"Give the output of kafka-configs --describe --all, or the broker's log, as --config.")
		}
	default:
		e.Value = clip(e.Value)
		b.note(finding.ConfigInvalidValue, facts.Error, e.Line,
			fmt.Sprintf("a broker refuses to start with %s=%q: %v", e.Key, e.Value, err), "Correct the value. Kafka takes no units.")
	}
}

// beforeComment returns what stands before a trailing comment, if there is one.
func beforeComment(k *keys.Key, value string) (string, bool) {
	for i := range len(value) {
		if value[i] == '#' && (!k.Type.Free() || i > 0 && value[i-1] <= ' ') {
			return keys.Trim(value[:i]), true
		}
	}
	return "", false
}

func inQuotes(value string) (string, bool) {
	if n := len(value); n > 2 && value[0] == value[n-1] && (value[0] == '"' || value[0] == '\'') {
		return value[1 : n-1], true
	}
	return "", false
}

// checkSynonyms notes an entry that a stronger synonym outranks, or that wins with a retention time of 0.
func (b *brokerFile) checkSynonyms(e facts.ConfigEntry) {
	k := keys.Broker(e.Key)
	value, _ := k.FromBroker(e.Key, e.Value) // check has noted any error
	for _, s := range k.Synonyms {
		if s.Name == e.Key {
			break
		}
		if winner := find(b.section.Entries, s.Name); winner != nil {
			if won, _ := k.FromBroker(s.Name, winner.Value); won != value && k.Type.Unit == keys.Millis && k.Name != "flush.ms" {
				b.note(finding.ConfigOutranked, facts.Info, e.Line,
					fmt.Sprintf("%s=%s has no effect, since %s=%s on line %d takes precedence",
						e.Key, e.Value, s.Name, winner.Value, winner.Line),
					"Keep one of the two.")
			}
			return
		}
	}
	if k.Name == keys.RetentionMs && value == "0" {
		b.note(finding.ConfigInvalidValue, facts.Error, e.Line,
			fmt.Sprintf("a broker refuses to start with %s=0: it must be at least 1, or -1 for no limit", e.Key), "Correct the value.")
	}
}

// checkCleaner notes a buffer that is too small for the cleaner's threads.
func (b *brokerFile) checkCleaner() {
	line := 0
	number := func(key string) (int64, error) {
		value := keys.Broker(key).Default(retention.Version{})
		if e := find(b.section.Entries, key); e != nil {
			value, line = e.Value, e.Line
		}
		return strconv.ParseInt(value, 10, 64)
	}
	threads, threadsErr := number("log.cleaner.threads")
	buffer, bufferErr := number("log.cleaner.dedupe.buffer.size")
	if threadsErr == nil && bufferErr == nil && threads > 0 && buffer/threads < 1<<20 {
		b.note(finding.ConfigInvalidValue, facts.Error, line,
			"a broker refuses to start with less than 1 MiB of log.cleaner.dedupe.buffer.size for each of log.cleaner.threads",
			"Raise the buffer's size, or lower the number of threads.")
	}
}

// nodeID returns the id that entries give the broker, or nil.
func nodeID(entries []facts.ConfigEntry) *int32 {
	for _, key := range []string{keys.NodeID, keys.BrokerID} {
		if e := find(entries, key); e != nil {
			if id, ok := parseID(e.Value); ok {
				return &id
			}
		}
	}
	return nil
}

func parseID(s string) (int32, bool) {
	n, err := strconv.ParseInt(s, 10, 32)
	return int32(n), err == nil && n >= 0
}

// find returns the entry with the given key, or nil. The catalogue bounds the entries.
func find(entries []facts.ConfigEntry, key string) *facts.ConfigEntry {
	for i := range entries {
		if entries[i].Key == key {
			return &entries[i]
		}
	}
	return nil
}

// put adds an entry to a section, or replaces the one with its key.
func put(s *facts.ConfigSection, e facts.ConfigEntry) {
	if old := find(s.Entries, e.Key); old != nil {
		e.Key = old.Key
		*old = e
		return
	}
	e.Key = strings.Clone(e.Key)
	s.Entries = append(s.Entries, e)
}
