package main

import (
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
)

// layers is the import order, which docs/architecture.md explains. A package imports only from
// the lines above its own. The prefix internal/ is left out.
const layers = `
	limits text errkind segment/facts testutil/logtest
	timestamp finding vfs text/plaintext
	vfs/archive

	format/codec format/wire format/statefile
	record index format/scanfile
	format/kraft format/coordinator format/schema
	format/zookeeper record/consumeroffsets

	segment/retention segment
	partition
	source
	segment/logdir outfile

	config/keys identity
	config/forms segment/segmenttest
	config
	kafkacmd
	model

	segment/verify analysis/groups analysis/replica analysis/forecast
	analysis/audit analysis/compaction analysis/whatif
	analysis/balance analysis/traffic analysis/dump analysis/dumplog
	analysis/start analysis/restore

	segment/inspect
	repair
	doctor
	segment/doctor

	report
	cmd/kseg
`

func TestPackagesImportOnlyFromTheLayersAbove(t *testing.T) {
	lines := strings.Split(layers, "\n")
	layerOf := func(path string) int {
		name := strings.TrimPrefix(strings.TrimPrefix(path, modulePath+"/"), "internal/")
		return slices.IndexFunc(lines, func(line string) bool { return slices.Contains(strings.Fields(line), name) })
	}
	m := module(t)
	for path, p := range m.Packages {
		if !m.Owns(path) || strings.Contains(path, "/testutil/") {
			continue
		}
		assert.GreaterOrEqual(t, layerOf(path), 0, "%s has no layer", path)
		for _, dep := range p.Deps {
			if m.Owns(dep) {
				assert.True(t, layerOf(dep) >= 0 && layerOf(dep) < layerOf(path), "%s may not import %s", path, dep)
			}
		}
	}
}
