package forms

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/kseg/kseg/internal/config/keys"
	"github.com/kseg/kseg/internal/finding"
	"github.com/kseg/kseg/internal/text/plaintext"
	"github.com/kseg/kseg/segment/facts"

	"github.com/kseg/kseg/internal/text"
)

// command is what a pasted shell prompt tells of the output below it.
type command struct {
	// filtered is set if lines may have been dropped on the way to the terminal.
	filtered bool
	// selective is set if only some topics were asked for.
	selective bool
	// piped is set once the output goes to another command, and continues if the next line belongs to this one.
	piped, continues bool
}

var selector = text.Pattern(`--(topic|exclude-internal|under-|unavailable-|at-min-isr)`)

// extend takes a line of the command.
func (c *command) extend(line string) {
	_, piped, _ := strings.Cut(line, "|")
	c.filtered = c.filtered || leavesLinesOut(piped) || c.piped && leavesLinesOut(line)
	c.piped = c.piped || strings.Contains(line, "|")
	c.selective = c.selective || selector().MatchString(line)
	c.continues = strings.ContainsAny(line[len(line)-1:], "\\`|")
}

// isCommand recognises a line on which someone ran kafka-configs or kafka-topics.
func isCommand(line string) bool {
	return (strings.Contains(line, "kafka-configs") || strings.Contains(line, "kafka-topics")) &&
		(strings.Contains(line, " --") || strings.HasSuffix(line, `\`))
}

// readOutput reads what Kafka printed: the answers of kafka-configs and kafka-topics, and a
// broker's log. One paste may hold several, with prompts and warnings between them.
func (f *file) readOutput(text string) error {
	var last command
	configs := configsReader{file: f, command: &last, trimmed: !strings.Contains(text, sensitive)}
	topics := topicsReader{file: f, command: &last}
	log := logReader{file: f}
	written := f.newBrokerFile(facts.FormProperties)
	for number, line := range plaintext.Lines(text) {
		trimmed := strings.TrimSpace(line)
		if trimmed == "" {
			continue
		}
		if !last.continues && isCommand(trimmed) {
			configs.close()
			last = command{continues: true}
		}
		if last.continues {
			last.extend(trimmed)
			continue
		}
		taken, err := configs.take(number, line)
		if !taken && err == nil {
			taken, err = topics.take(number, trimmed)
		}
		if err != nil {
			return fmt.Errorf("line %d: %w", number, err)
		}
		if !taken && !log.take(number, line) {
			written.addBeside(number, line)
		}
	}
	unended := text[strings.LastIndexAny(text, "\r\n")+1:]
	if configs.cutOff(unended) {
		return fmt.Errorf("the text ends within a line, so further settings may be missing; %s", saveConfigs)
	}
	configs.close()
	if topics.cutOff(unended) {
		return fmt.Errorf("the text ends within a topic's first line; %s", saveTopics)
	}
	topics.finish()
	if err := log.finish(); err != nil || !f.recognised() {
		return err
	}
	if written.recognised {
		written.doubtUnlessStartable()
		written.finish()
	}
	return nil
}

// addBeside takes a line that sets a broker's key among Kafka's output. A paste may include a
// server.properties, and some images print theirs, or their variables, as they start.
func (b *brokerFile) addBeside(number int, line string) {
	name, value, ok := strings.Cut(line, "=")
	if line[0] != ' ' && line[0] != '\t' { // else "key = value" is from a block in a log
		name = strings.TrimSpace(name)
	}
	name = strings.TrimLeft(name, " \t")
	if key := cmp.Or(variableKey(name), name); ok && keys.Broker(key) != nil {
		if b.add(number, key, value); key != name {
			b.doubt(looseVariables)
		}
	}
}

// splitPairs yields the settings of a list such as "a=1,b=x,y", in which a piece without an equals
// sign continues the value before it.
func splitPairs(list string, visit func(key, value string)) {
	key, start, at := "", 0, 0
	for piece := range strings.SplitSeq(list, ",") {
		if name, _, ok := strings.Cut(piece, "="); ok {
			if key != "" {
				visit(key, list[start:at-1])
			}
			key, start = strings.TrimSpace(name), at+len(name)+1
		}
		at += len(piece) + 1
	}
	if key != "" {
		visit(key, list[start:])
	}
}

// putReported adds a value that Kafka printed, if the key is in the catalogue for the section's level.
func (f *file) putReported(s *facts.ConfigSection, e facts.ConfigEntry) {
	k := keys.Broker(e.Key)
	if s.Topic != "" {
		k = keys.Topic(e.Key)
	}
	if k == nil {
		return
	}
	e.Value = keys.Trim(e.Value)
	if _, err := k.Stored(e.Value); err != nil && !e.Null {
		e.Value = clip(e.Value)
		f.note(finding.ConfigInvalidValue, facts.Warning, e.Line, fmt.Sprintf("%s=%q cannot be used: %v", e.Key, e.Value, err),
			"Save the text again as Kafka prints it.")
	}
	e.Value = own(k.Kept(e.Value))
	put(s, e)
}
