package forms

import (
	"strings"

	"github.com/kseg/kseg/internal/text/plaintext"
	"github.com/kseg/kseg/segment/facts"

	"github.com/kseg/kseg/internal/text"
)

var overrideArgument = text.Pattern(`--override[ =]+["']?([\w.]+)=["']?([^\s"';]*)`)

// readArguments reads the --override arguments of kafka-server-start, in a script, a pod or the
// output of ps. They go on top of a file, so they are never all of a broker's settings.
func (f *file) readArguments(text string) {
	if !strings.Contains(text, "--override") {
		return
	}
	b := f.newBrokerFile(facts.FormProperties)
	b.doubt("--override arguments go on top of a file")
	for number, line := range plaintext.Lines(text) {
		if strings.HasPrefix(strings.TrimSpace(line), "#") {
			continue
		}
		for m := overrideArgument().FindStringSubmatchIndex(line); m != nil; m = overrideArgument().FindStringSubmatchIndex(line) {
			b.add(number, line[m[2]:m[3]], unexpanded(line[m[4]:m[5]]))
			line = line[m[1]:]
		}
	}
	if !b.recognised {
		return
	}
	b.finish()
	if len(f.Sections) == 2 && f.Sections[1].Broker == nil {
		f.Sections[1].Broker = f.Sections[0].Broker
	}
}
