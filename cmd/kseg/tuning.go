package main

import (
	"runtime"
	"runtime/debug"
	"sync"

	"github.com/kseg/kseg/segment/facts"
	"github.com/kseg/kseg/segment/inspect"
)

// This file suits Go's runtime to the work, which a library may not do for its importer.

// planGCPercent keeps the heap small while a plan for every segment is held, on a machine in trouble.
const planGCPercent = 50

// The facts of a fleet, or all committed offsets, stay in memory to the end, so the heap must not
// double before it is collected.
const fleetSize, fleetGCPercent = 16, 20

// tuneForListing suits the runtime to listing directories, until the last is listed or restore is
// called. That work leaves much garbage beside few facts. It also spends its time in system calls,
// from which the scheduler keeps taking the processors away unless it has more of them than there
// are cores.
func tuneForListing(read *inspect.ReadOptions) (restore func()) {
	gcPercent, processors := debug.SetGCPercent(300), runtime.GOMAXPROCS(2*runtime.GOMAXPROCS(0))
	restore, show := sync.OnceFunc(func() {
		debug.SetGCPercent(gcPercent)
		runtime.GOMAXPROCS(processors)
	}), read.OnProgress
	read.OnProgress = func(p inspect.Progress) {
		if p.TotalPartitions > 0 && p.Partitions == p.TotalPartitions {
			restore()
		}
		if show != nil {
			show(p)
		}
	}
	return restore
}

// tuneForLongLogs keeps the heap small if a partition has so many segments that its listing fills it.
func tuneForLongLogs(snap *facts.Snapshot) {
	const manySegments = 50_000
	for i := range snap.Brokers {
		for _, p := range snap.Brokers[i].Partitions() {
			if len(p.Segments) > manySegments {
				debug.SetGCPercent(fleetGCPercent)
			}
		}
	}
}
