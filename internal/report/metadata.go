package report

import (
	"fmt"
	"strconv"
	"strings"

	"github.com/kseg/kseg/internal/analysis/replica"
	"github.com/kseg/kseg/internal/repair"
	"github.com/kseg/kseg/internal/text"
	"github.com/kseg/kseg/segment/inspect"
)

var metadataVerdicts = map[replica.Verdict]string{
	replica.InStep:   "all copies are the same",
	replica.Behind:   "the copies agree, but some end earlier than others",
	replica.Diverged: "the copies differ",
	replica.Unknown:  "the copies could not be compared in full",
}

// metadataLogs writes the copies of each metadata log that has several.
func (p *Printer) metadataLogs(logs []inspect.MetadataReplicas) {
	for _, log := range logs {
		if len(log.Replicas) < 2 {
			continue
		}
		p.Blank()
		p.Line("The metadata log: %s.", metadataVerdicts[replica.Verdict(log.Verdict)])
		table := text.NewTable("NODE", ">LOG START", ">LOG END", ">LAST EPOCH", "NOTE")
		for _, c := range log.Replicas {
			name := c.Path
			if c.NodeID != nil {
				name = strconv.Itoa(int(*c.NodeID))
			}
			table.Row(name, strconv.FormatInt(c.LogStartOffset, 10), strconv.FormatInt(c.LogEndOffset, 10),
				strconv.Itoa(int(c.LastEpoch)), metadataNote(c))
		}
		p.write(table.String())
	}
}

func metadataNote(c inspect.MetadataCopy) string {
	var notes []string
	if c.Controller {
		notes = append(notes, "controller")
	}
	if c.Reference {
		notes = append(notes, "the others are compared with this copy")
	}
	if c.FirstDifference != nil {
		notes = append(notes, fmt.Sprintf("differs from offset %d", *c.FirstDifference))
	}
	if c.Broken != "" {
		notes = append(notes, c.Broken)
	}
	return strings.Join(notes, "; ")
}

// Restore writes from which copy a controller's metadata log is restored, and how to apply that.
func (p *Printer) Restore(r *repair.RestoreReport) {
	p.Lead(r.Findings)
	what := fmt.Sprintf("the metadata log of controller %d from the copy on broker %d, which has %s and ends at offset %d.",
		r.ControllerID, r.SourceID, text.Count(r.Topics, "topic"), r.EndOffset)
	switch {
	case !r.Replaces && r.DirectoryID == "":
		p.Labelled("", fmt.Sprintf("Controller %d has all of the metadata log that these brokers have. "+
			"There is nothing to restore.", r.ControllerID))
	case !r.Replaces:
		p.Labelled("", fmt.Sprintf("Controller %d has all of the metadata log, but was formatted with another directory id.",
			r.ControllerID))
	case r.Applied:
		p.Labelled("", "Restored "+what)
	default:
		p.Labelled("", "This would restore "+what+" Nothing was changed.")
	}
	if r.Replaces {
		p.Blank()
		p.Line("From    %s", r.Source)
		p.Line("To      %s", r.Path)
		p.Line("Kept    The log that it replaces is kept in %s", r.Kept)
	}
	if r.DirectoryID != "" {
		p.Labelled("Also    ", "directory.id in meta.properties goes back to "+r.DirectoryID+", by which the quorum knows this controller.")
	}
	p.Findings(r.Findings)
	p.howToApply(r.Obstacle, r.Running, r.Command, "")
	if r.Obstacle == "" && r.Changes() {
		p.Labelled("Then    ", "Start the controller, and then the brokers.")
	}
}
