package start

import (
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"slices"
	"strings"

	"github.com/kseg/kseg/internal/config/keys"
	"github.com/kseg/kseg/internal/finding"
	"github.com/kseg/kseg/internal/format/statefile"
	"github.com/kseg/kseg/internal/identity"
	"github.com/kseg/kseg/internal/text"
	"github.com/kseg/kseg/internal/vfs"
	"github.com/kseg/kseg/segment/facts"
	"github.com/kseg/kseg/segment/verify"
)

// placement is how the directories that were read answer to those in a node's settings.
type placement struct {
	// disks are those that the node uses, and unused its others: backups, and those no longer named.
	disks, unused []identity.Disk
	// layout is nil if the settings name no directory.
	layout *verify.Layout
	// inPlace is set if the disks lie at the very paths in the settings. Copies are matched by guess.
	inPlace bool
	// lacksDisk is set if the node has a directory that was not read.
	lacksDisk bool
}

// dirs returns log.dirs, and then a metadata.log.dir that is not among them.
func (s settings) dirs() (names []string) {
	for _, name := range s.list(logDirsKey) {
		if !slices.Contains(names, name) {
			names = append(names, name)
		}
	}
	if names != nil && !slices.Contains(names, s.metadataDir()) {
		return append(names, s.metadataDir())
	}
	return names
}

// metadataDir returns where the metadata log belongs, as log.dirs spells it if that has it too.
func (s settings) metadataDir() string {
	own := s.get(metadataDirKey).Value
	for _, name := range s.list(logDirsKey) {
		if own == "" || filepath.Clean(name) == filepath.Clean(own) {
			return name
		}
	}
	return own
}

// place takes the directories that were found at the paths in the settings, and the node's others.
func (n *Node) place(found map[string]identity.Disk, others []identity.Disk) {
	names := n.settings.dirs()
	if len(names) == 0 || len(found) == 0 && !slices.ContainsFunc(others, isLogDir) {
		n.placeUnnamed(others)
		return
	}
	n.inPlace = len(found) > 0
	byName := map[string]identity.Disk{}
	open := slices.DeleteFunc(slices.Clone(names), func(name string) bool {
		if d, ok := found[name]; ok {
			byName[name] = d
			n.use(d, name)
			return true
		}
		return n.inPlace && n.isUnformatted(name)
	})
	others = n.withoutCopies(others, false)
	for _, name := range slices.Clone(open) {
		if i := n.likeliest(name, open, others); i >= 0 {
			byName[name], n.disks, n.inPlace = others[i], append(n.disks, others[i]), false
			others, open = slices.Delete(others, i, i+1), slices.DeleteFunc(open, func(other string) bool { return other == name })
		}
	}
	n.placeRest(open, n.withoutCopies(others, false))
	n.layOut(byName)
}

// use adds a directory that was found under a name, unless another name has led to it.
func (n *Node) use(d identity.Disk, name string) {
	if !slices.Contains(n.disks, d) {
		n.disks = append(n.disks, d)
	} else if slices.Contains(n.settings.list(logDirsKey), name) {
		n.stop(n.settings.known(logDirsKey), n.settings.get(logDirsKey).Path, "log.dirs names "+d.Path+" twice", "Name it once.")
	}
}

// placeUnnamed takes all directories as the node's, apart from plain backups.
func (n *Node) placeUnnamed(disks []identity.Disk) {
	for _, d := range disks {
		i := slices.IndexFunc(n.disks, func(other identity.Disk) bool {
			return d.ID() != "" && d.CopyOf(other) && (d.SamePartitions(other) || metadataLog(d) != nil && metadataLog(other) != nil)
		})
		if i < 0 {
			n.disks = append(n.disks, d)
			continue
		}
		n.unused = append(n.unused, d)
		n.stop(false, d.Path, "this directory has the same directory.id as "+n.disks[i].Path,
			"If one is a backup that log.dirs does not name, all is well. Give the broker's settings with --config.")
	}
	if r := n.model.Registration(n.owner); r != nil && len(r.LogDirs) > len(n.disks) && !n.partial() {
		f := finding.New(finding.StartDirNotGiven, n.disks[0].Path, fmt.Sprintf(
			"By the metadata log, the broker last ran on %d log directories, but kseg was given %d.", len(r.LogDirs), len(n.disks)))
		f.Severity, n.lacksDisk = facts.Info, true
		n.doubt(f)
	}
	n.checkEmptyPaths()
}

// checkEmptyPaths doubts the start of a sole KRaft node that was given together with an empty folder.
func (n *Node) checkEmptyPaths() {
	snap := n.model.Snapshot
	for _, f := range snap.Findings {
		given := f.Code == finding.NotRead && slices.ContainsFunc(snap.Paths, func(path string) bool {
			return filepath.Clean(path) == f.Path
		})
		if given && len(snap.Brokers) == 1 && !snap.Saved && n.kraft() && vfs.IsDir(nil, f.Path) {
			n.stop(false, f.Path, "this directory has no meta.properties", formatRemedy)
		}
	}
}

const formatRemedy = "If the directory is new, format it: kafka-storage.sh format --ignore-formatted, with this cluster's id. " +
	"If it had data, check that its disk is mounted, or restore the file."

// isUnformatted reports whether a directory that was not read is there, without a meta.properties.
// A broker under ZooKeeper writes that file itself.
func (n *Node) isUnformatted(name string) bool {
	if n.model.Snapshot.Saved || !filepath.IsAbs(name) || !vfs.IsDir(nil, name) {
		return false
	}
	file := filepath.Join(name, statefile.MetaFile)
	if _, err := vfs.Stat(nil, file); !errors.Is(err, fs.ErrNotExist) {
		return false
	}
	if n.kraft() {
		n.stop(n.settings.known(logDirsKey), file, "a directory in its settings has no meta.properties", formatRemedy)
		return true
	}
	entries, err := vfs.ReadDir(nil, name)
	return err == nil && len(entries) == 0
}

// withoutCopies sets aside the backups of directories that are in use and, if asked, of each other.
func (n *Node) withoutCopies(disks []identity.Disk, ofEachOther bool) (rest []identity.Disk) {
	for _, d := range disks {
		if slices.ContainsFunc(n.disks, d.CopyOf) || ofEachOther && slices.ContainsFunc(rest, d.CopyOf) {
			n.unused = append(n.unused, d)
		} else {
			rest = append(rest, d)
		}
	}
	return rest
}

// likeliest returns the copy whose path ends most like a name, if no other copy or name is as alike, or -1.
func (n *Node) likeliest(name string, names []string, disks []identity.Disk) int {
	best, most := -1, 0
	for i, d := range disks {
		if alike := commonEnd(name, vfs.Abs(d.FS, d.Path)); alike > most {
			best, most = i, alike
		} else if alike == most {
			best = -1
		}
	}
	if best >= 0 && slices.ContainsFunc(names, func(other string) bool {
		return other != name && commonEnd(other, vfs.Abs(disks[best].FS, disks[best].Path)) >= most
	}) {
		return -1
	}
	return best
}

// commonEnd counts the folders in which two paths end alike.
func commonEnd(a, b string) (count int) {
	isSeparator := func(r rune) bool { return r == '/' || r == '\\' }
	x, y := strings.FieldsFunc(a, isSeparator), strings.FieldsFunc(b, isSeparator)
	for count < min(len(x), len(y)) && x[len(x)-1-count] == y[len(y)-1-count] {
		count++
	}
	return count
}

// placeRest goes by number, for the names and the directories that nothing else has matched.
func (n *Node) placeRest(names []string, disks []identity.Disk) {
	if len(names) == 0 {
		for _, d := range disks {
			n.abandon(d)
		}
		return
	}
	if len(disks) > len(names) {
		disks = n.withoutCopies(disks, true)
	}
	n.disks, n.inPlace = append(n.disks, disks...), n.inPlace && len(disks) == 0
	source := n.settings.get(logDirsKey).Path
	switch n.lacksDisk = len(disks) < len(names); {
	case len(disks) > len(names):
		n.doubt(finding.New(finding.StartDirNotNamed, source, fmt.Sprintf(
			"The settings name only %s, but %d directories have this broker's id. It will not use all of them.",
			text.List(n.settings.dirs(), 3), len(n.disks))))
	case !n.lacksDisk:
	case n.partial():
		n.unsure = true
	case len(disks) > 0:
		n.doubt(finding.New(finding.StartDirNotGiven, source, fmt.Sprintf(
			"The settings name %s, but kseg was given only %d of them.", text.List(names, 4), len(disks))))
	default:
		for _, name := range names {
			n.doubt(finding.New(finding.StartDirNotGiven, name, n.notGiven(name)))
		}
	}
}

func (n *Node) notGiven(name string) string {
	message := "The broker's settings name this directory, but kseg was not given it, so the start cannot be predicted."
	if n.inPlace && n.kraft() && !n.model.Snapshot.Saved && !vfs.IsDir(nil, name) {
		message += " It does not exist here; if the broker cannot see it either, it will not start."
	}
	return message
}

// abandon notes a directory of the node that its settings do not name.
func (n *Node) abandon(d identity.Disk) {
	n.unused = append(n.unused, d)
	f := finding.New(finding.StartDirNotNamed, d.Path, "")
	for i := range d.Partitions {
		f.Bytes += d.Partitions[i].Bytes()
	}
	f.Message = fmt.Sprintf("The settings do not name this directory, so the broker neither serves nor deletes its %s.",
		text.Count(len(d.Partitions), "partition"))
	if f.Bytes == 0 {
		f.Severity = facts.Info
	}
	n.remarks = append(n.remarks, f)
}

// layOut says what each directory is for. Of copies, the metadata log's is the one that holds it.
func (n *Node) layOut(byName map[string]identity.Disk) {
	n.layout = &verify.Layout{}
	home, known := byName[n.settings.metadataDir()]
	if i := slices.IndexFunc(n.disks, func(d identity.Disk) bool { return metadataLog(d) != nil }); !known && i >= 0 && !n.inPlace {
		home, known = n.disks[i], true
	} else if !known && !n.lacksDisk && !n.inPlace {
		home, known = n.disks[0], true
	}
	if known && n.kraft() {
		n.layout.MetadataDir = home.Path
	}
	if n.settings.get(keys.ProcessRoles).Value == "controller" {
		return
	}
	logDirs := n.settings.list(logDirsKey)
	separate := !slices.Contains(logDirs, n.settings.metadataDir()) &&
		!slices.ContainsFunc(logDirs, func(name string) bool { return byName[name] == home && known })
	for _, d := range n.disks {
		if d != home || !separate || !n.inPlace && holdsTopics(d) {
			n.layout.LogDirs = append(n.layout.LogDirs, d.Path)
		}
	}
}

// partial reports whether only some partitions were asked for.
func (n *Node) partial() bool {
	return slices.ContainsFunc(n.disks, func(d identity.Disk) bool { return d.Partial })
}

// kraft goes by the settings, or else by the disks.
func (n *Node) kraft() bool {
	if kind := n.settings.owner().Kind; kind != "" {
		return kind == identity.KRaft
	}
	return identity.OfDisks(n.owner).Kind == identity.KRaft
}

func holdsTopics(d identity.Disk) bool { return identity.HoldsTopics(*d.Dir) }

// metadataLog returns a directory's metadata log, or nil.
func metadataLog(d identity.Disk) *facts.Partition {
	for _, list := range [][]facts.Partition{d.Partitions, d.Related} {
		for i := range list {
			if list[i].Topic == facts.MetadataTopic && list[i].State == facts.Live {
				return &list[i]
			}
		}
	}
	return nil
}
