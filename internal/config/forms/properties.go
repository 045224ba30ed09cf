package forms

import (
	"fmt"
	"strings"

	"github.com/kseg/kseg/internal/config/keys"
	"github.com/kseg/kseg/internal/finding"
	"github.com/kseg/kseg/internal/format/statefile"
	"github.com/kseg/kseg/segment/facts"

	"github.com/kseg/kseg/internal/text"
)

// landmarks are keys outside the catalogue that a broker's file is likely to have.
var landmarks = []string{
	"listeners", "advertised.listeners", "controller.listener.names", "inter.broker.listener.name", "inter.broker.protocol.version",
	"num.io.threads", "num.network.threads", "num.replica.fetchers", "num.recovery.threads.per.data.dir", "broker.rack",
}

var (
	// settingKey matches the key of a broker or a plugin.
	settingKey = text.Pattern(`^(?:[\w-]+(?:\.[\w*-]+)+|listeners|port|\x00*)$`)
	// prompt matches the first word of what a terminal or a chat puts around a pasted file.
	prompt = text.Pattern("^(?:\\[?[\\w.-]+@.*|PS|[$%>]|```\\w*)$")
)

// doubtUnlessStartable notes settings with which no broker starts, so that they cannot be all of its.
// A consumer's or a proxy's file may have zookeeper.connect too.
func (b *brokerFile) doubtUnlessStartable() {
	underZooKeeper := b.namesKind() && (b.has(keys.BrokerID) || b.has("log.dirs"))
	if !b.has(keys.ProcessRoles) && !underZooKeeper {
		b.doubt("a broker's server.properties has process.roles, or zookeeper.connect beside broker.id or log.dirs")
	}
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
		isPrompt := prompt().MatchString(p.Key)
		if p.Malformed && !isPrompt && len(p.Key) != 1 { // as in C:\users>
			malformed = p.Line
		}
		switch {
		case p.Key == "cluster.id":
			b.setClusterID(p.Value)
		case isPrompt && leavesLinesOut(p.Value):
			b.doubt(fmt.Sprintf("the command on line %d leaves lines out", p.Line))
		case !isPrompt && !settingKey().MatchString(p.Key) && len(b.unread) == 0:
			b.doubt(fmt.Sprintf("line %d is no broker's setting, so this is not a server.properties", p.Line))
		}
		if p.Line == 1 && f.marked && keys.Broker(p.Key) != nil {
			f.note(finding.ConfigByteOrderMark, facts.Warning, p.Line,
				"a broker takes the byte order mark as part of "+p.Key+
					", and so ignores the line. kseg uses its value all the same",
				"If this is the broker's own file, save it without the mark.")
		}
	}
	switch {
	case empty:
		f.note(finding.ConfigEmpty, facts.Info, 0, "the file holds only comments, so it sets nothing", "")
	case !b.recognised:
		return nil
	case malformed > 0:
		return fmt.Errorf(`line %d: \u is not followed by four hex digits, so a broker cannot read this file; `+
			`write \\ or / in a path`, malformed)
	}
	b.doubtUnlessStartable()
	b.finish()
	return nil
}
