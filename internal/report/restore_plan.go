package report

import (
	"strings"

	"github.com/kseg/kseg/internal/text"
	"github.com/kseg/kseg/segment/inspect"
)

// RestorePlan writes a plan as a file for bash that defines a function for each step, and runs none.
func (p *Printer) RestorePlan(r *inspect.RestorePlan) {
	p.Line("# Restores an export into a new cluster of Kafka 3.6 or later, whose address is in $BOOTSTRAP.")
	for _, t := range r.Topics {
		p.Line("# %s has %s in %s.", t.Topic, text.Count(t.Records, "record"), text.Count(t.Partitions, "partition"))
	}
	for _, f := range r.Findings {
		p.write("# ")
		(&Printer{Out: p.Out}).FindingLine(f)
	}
	p.shellFunction("create_topics", r.Create,
		"Run this first. It also suspends the settings that would refuse, date anew or delete old records.")
	p.shellFunction("move_groups", r.MoveGroups,
		"Run this once all records are produced, before any consumer starts. It writes a scratch file into this folder.")
	p.shellFunction("finish_topics", r.Finish,
		"Run this last. It ends the suspension, and retention then deletes the records that are too old.")
}

func (p *Printer) shellFunction(name string, commands []string, comment string) {
	p.Blank()
	p.Line("# %s", comment)
	p.Line("%s() {", name)
	if len(commands) == 0 {
		commands = []string{": # there is nothing to do"}
	}
	for line := range strings.SplitSeq(strings.Join(commands, " &&\n"), "\n") {
		p.Line("  %s", line)
	}
	p.Line("}")
}
