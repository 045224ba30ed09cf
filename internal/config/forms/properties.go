package forms

import (
	"fmt"
	"strings"

	"github.com/kseg/kseg/internal/config/keys"
	"github.com/kseg/kseg/internal/finding"
	"github.com/kseg/kseg/internal/format/statefile"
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
	for p := range statefile.Properties(text) {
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
