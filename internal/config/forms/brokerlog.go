package forms

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/kseg/kseg/internal/config/keys"
	"github.com/kseg/kseg/internal/finding"
	"github.com/kseg/kseg/internal/text"
	"github.com/kseg/kseg/segment/facts"
)

const logHeader = "KafkaConfig values:"

// logReader reads the KafkaConfig blocks of a broker's log, and keeps each broker's last.
type logReader struct {
	*file
	// open are the blocks being read, by container: docker compose mixes the lines of several.
	open map[string]*logBlock
	// last are the finished blocks by node id, -1 for none.
	last map[int32]*logBlock
	// loose are the lines that are in no block, as grep leaves them. They count if one of
	// them is written as only the log writes it, and there is no block.
	loose       logBlock
	looseLogged bool
	// clusterID is the last that the log names.
	clusterID string
}

type logBlock struct {
	entries facts.ConfigSection
	line    int
	// at is when the block was logged, if its first line says so.
	at string
}

var loggedAt = text.Pattern(`\d{4}-\d\d-\d\d[ T]\d\d:\d\d:\d\d`)

// follows reports whether b was logged after old. cat server.log* puts the newest file first.
func (b *logBlock) follows(old *logBlock) bool {
	if b.at != "" && old.at != "" && b.at != old.at {
		return b.at > old.at
	}
	return b.line > old.line
}

func (r *logReader) take(number int, line string) bool {
	if _, id, ok := strings.Cut(line, "Cluster ID = "); ok && len(id) >= 22 && clusterID().MatchString(id[:22]) {
		r.clusterID = own(id[:22])
	}
	container := containerOf(line)
	if _, rest, ok := strings.Cut(line, logHeader); ok && !partOfName(line) {
		r.close(container)
		if r.open == nil {
			r.open, r.last = map[string]*logBlock{}, map[int32]*logBlock{}
		}
		b := &logBlock{line: number, at: strings.Replace(loggedAt().FindString(line), "T", " ", 1)}
		r.open[container] = b
		for piece := range strings.SplitSeq(rest, `\n`) { // a JSON layout has the block in one string
			b.add(number, strings.TrimPrefix(piece, `\t`))
		}
		return true
	}
	if b := r.open[container]; b != nil {
		if b.add(number, line) {
			return true
		}
		r.close(container)
	} else if r.open == nil && r.loose.add(number, line) {
		r.looseLogged = r.looseLogged || strings.HasSuffix(strings.TrimSpace(line), "log.retention.ms = null") ||
			strings.HasSuffix(strings.TrimSpace(line), "log.retention.minutes = null") || strings.Contains(line, "log.cleanup.policy = [")
	}
	return false
}

// partOfName reports whether the header's class is another whose name ends in KafkaConfig.
func partOfName(line string) bool {
	i := strings.Index(line, logHeader)
	return i > 0 && line[i-1] >= 'a' && line[i-1] <= 'z'
}

// containerOf returns the name before the bar that docker compose puts on each line, or "".
func containerOf(line string) string {
	name, _, ok := strings.Cut(line[:min(len(line), 100)], " |")
	if name = strings.TrimSpace(name); !ok || !isKey(name) {
		return ""
	}
	return name
}

// add takes a line of the form "key = value", after whatever a log collector put before it.
func (b *logBlock) add(number int, line string) bool {
	before, value, ok := strings.Cut(line, " =")
	if !ok || value != "" && value[0] != ' ' {
		return false
	}
	key := strings.TrimPrefix(before[strings.LastIndexAny(before, " \t")+1:], "#011") // syslog's tab
	if !isKey(key) {
		return false
	}
	if keys.Broker(key) != nil {
		value = strings.TrimSpace(value)
		if strings.HasPrefix(value, "[") && strings.HasSuffix(value, "]") {
			value = value[1 : len(value)-1]
		}
		put(&b.entries, facts.ConfigEntry{Key: key, Value: value, Null: value == "null", Line: number})
	}
	return true
}

func (r *logReader) close(container string) {
	b := r.open[container]
	if b == nil {
		return
	}
	delete(r.open, container)
	id := int32(-1)
	if named := nodeID(b.entries.Entries); named != nil {
		id = *named
	}
	if old := r.last[id]; old == nil || b.entries.Entries != nil && b.follows(old) {
		r.last[id] = b
	}
}

func (r *logReader) finish() error {
	for _, container := range slices.Sorted(maps.Keys(r.open)) {
		r.close(container)
	}
	if r.open == nil && r.looseLogged {
		r.last = map[int32]*logBlock{-1: &r.loose}
	}
	for _, id := range slices.Sorted(maps.Keys(r.last)) {
		b := r.last[id]
		if b.entries.Entries != nil {
			r.addSection(b)
		} else if len(r.last) == 1 {
			return fmt.Errorf(`line %d: no lines such as "log.retention.hours = 168" follow %q; give the log as the broker wrote it`,
				b.line, logHeader)
		}
	}
	return nil
}

func (r *logReader) addSection(b *logBlock) {
	s := facts.ConfigSection{Form: facts.FormBrokerLog, Layer: facts.LayerRunning, Broker: nodeID(b.entries.Entries)}
	if len(r.last) == 1 {
		s.ClusterID = r.clusterID
	}
	for _, e := range b.entries.Entries {
		r.putReported(&s, e)
	}
	if find(s.Entries, "log.cleanup.policy") == nil || find(s.Entries, "log.segment.bytes") == nil {
		r.note(finding.ConfigPartial, facts.Info, b.line,
			"only a part of the broker's KafkaConfig values is here, so the others are assumed",
			"Give the complete log.")
	}
	r.Sections = append(r.Sections, s)
}
