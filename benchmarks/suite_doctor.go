package main

import "github.com/kseg/kseg/benchmarks/internal/measure"

// doctorRows diagnoses a large broker, which may take twice as long as judging its retention.
func doctorRows(e *env) []measure.Row {
	if e.gate {
		return nil
	}
	dir := e.tree(100_000)
	retention := e.kseg("retention", "--now", halfExpired, dir)
	retention.Name = "`kseg retention`"
	return []measure.Row{{
		Name:  "`kseg doctor`, 100,000 segments",
		Kseg:  e.kseg("doctor", "--now", halfExpired, dir),
		Peers: []measure.Peer{{Contender: retention, Target: 0.5}},
	}}
}
