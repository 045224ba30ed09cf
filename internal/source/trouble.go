package source

import (
	"fmt"
	"io/fs"
	"iter"
	"maps"
	"path"
	"path/filepath"
	"slices"

	"github.com/kseg/kseg/internal/errkind"
	"github.com/kseg/kseg/internal/finding"
	"github.com/kseg/kseg/internal/format/statefile"
	"github.com/kseg/kseg/internal/limits"
	"github.com/kseg/kseg/internal/vfs"
	"github.com/kseg/kseg/segment/facts"
)

// archives yields those that [Open] has opened, by path.
func archives(fsys fs.FS) iter.Seq2[string, *mounted] {
	return func(yield func(string, *mounted) bool) {
		m, ok := fsys.(*vfs.Mounts)
		if !ok {
			return
		}
		for _, root := range slices.Sorted(maps.Keys(m.Trees)) {
			if a, ok := m.Trees[root].(*mounted); ok && !yield(root, a) {
				return
			}
		}
	}
}

// Findings returns what could not be read of the archives in a source.
func Findings(fsys fs.FS) (findings []facts.Finding) {
	for root, a := range archives(fsys) {
		if err := a.Damage(); err != nil {
			findings = append(findings, facts.Finding{
				Code: finding.ArchiveDamaged, Severity: facts.Error, Path: root,
				Message: fmt.Sprintf("the archive is incomplete: %v. Any partition in it may lack files, "+
					"so kseg draws no conclusion from a missing file", err),
				Remedy: "Copy it again, and check that tar ends without an error and that the destination has room.",
			})
		}
		for _, link := range a.Links {
			f := facts.Finding{
				Code: finding.ArchiveLink, Severity: facts.Warning, Path: filepath.Join(root, link),
				Message: "this is a link, which kseg does not follow in an archive, so what it leads to was not read",
				Remedy:  "If it is a part of Kafka's data, make the archive with tar --dereference --hard-dereference.",
			}
			name := path.Base(link)
			if _, partition := statefile.ParseDirName(name); partition || MarksPartition(name) || MarksLogDir(name) {
				f.Severity = facts.Error
			}
			findings = append(findings, f)
		}
	}
	return findings
}

// NeedRecords fails if some of the sources' records came by in a stream, and were too many to hold.
func NeedRecords(sources ...fs.FS) error {
	for _, fsys := range sources {
		for root, a := range archives(fsys) {
			if a.lacksRecords {
				return errkind.Newf(errkind.ErrNoRecords,
					"%s: %w. Only up to %d MiB of the selected partitions are held in memory. %s",
					root, vfs.ErrOnePass, limits.StreamBytes>>20, vfs.SaveTheStream)
			}
		}
	}
	return nil
}

// Missed reports whether an answer has gone without bytes that a stream no longer had.
func Missed(sources ...fs.FS) bool {
	for _, fsys := range sources {
		for _, a := range archives(fsys) {
			if a.Missed() {
				return true
			}
		}
	}
	return false
}

// OfSnapshot returns the sources of a snapshot's directories that are not on the disk.
func OfSnapshot(snap *facts.Snapshot) (sources []fs.FS) {
	for b := range snap.Brokers {
		for d := range snap.Brokers[b].Dirs {
			if fsys := snap.Brokers[b].Dirs[d].FS; fsys != nil {
				sources = append(sources, fsys)
			}
		}
	}
	return sources
}
