package inspect

import (
	"path/filepath"

	"github.com/kseg/kseg/internal/finding"
	"github.com/kseg/kseg/internal/text"
	"github.com/kseg/kseg/internal/vfs"
	"github.com/kseg/kseg/segment/facts"
)

// configsNearby suggests the server.properties files that lie beside the data. They are not read
// unasked: a distribution's stock file often lies there while the broker runs on another.
func configsNearby(snap *facts.Snapshot) []facts.Finding {
	var findings []facts.Finding
	seen := map[string]bool{}
	for b := range snap.Brokers {
		for d := range snap.Brokers[b].Dirs {
			for _, near := range []string{".", "..", filepath.Join("..", "config")} {
				path := filepath.Join(snap.Brokers[b].Dirs[d].Path, near, "server.properties")
				if vfs.IsRegular(snap.Brokers[b].Dirs[d].FS, path) && !seen[path] {
					seen[path] = true
					findings = append(findings, facts.Finding{
						Code: finding.ConfigNearby, Severity: facts.Info, Path: path, Message: "this file lies beside " +
							"the data, but kseg reads it only if you ask",
						Remedy: "If the broker runs on it, add --config " + text.Path(path),
					})
				}
			}
		}
	}
	return findings
}
