package report

import (
	"fmt"

	"github.com/kseg/kseg/internal/text"
	"github.com/kseg/kseg/segment/facts"
	"github.com/kseg/kseg/segment/inspect"
)

// zooKeeperAlone is the summary of ZooKeeper's data without any broker's.
func zooKeeperAlone(dirs []inspect.ZooKeeperUsage) string {
	var all, old int64
	for _, d := range dirs {
		all += d.Snapshots.Allocated + d.Logs.Allocated
		old += d.OldSnapshots.Allocated + d.OldLogs.Allocated
	}
	headline := "ZooKeeper's snapshots and transaction logs take " + text.Bytes(all)
	if old > 0 {
		headline += ", of which it no longer needs " + text.Bytes(old)
	}
	return headline + ". No broker's log directory was given."
}

func (p *Printer) zooKeeperUsage(dirs []inspect.ZooKeeperUsage) {
	table := text.NewTable(">SNAPSHOTS", ">TRANSACTION LOGS", ">OF THEM OLD", "ZOOKEEPER'S DIRECTORY")
	cell := func(f facts.Files) string {
		if f.Count == 0 {
			return "-"
		}
		return fmt.Sprintf("%s in %s", text.Bytes(f.Allocated), text.Count(f.Count, "file"))
	}
	for _, d := range dirs {
		old := facts.Files{Count: d.OldSnapshots.Count + d.OldLogs.Count, Size: d.OldSnapshots.Add(d.OldLogs.Size)}
		table.Row(cell(d.Snapshots), cell(d.Logs), cell(old), d.Path)
	}
	p.Table(table)
}
