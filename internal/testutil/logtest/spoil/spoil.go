// Package spoil makes stopped KRaft nodes whose identities, settings and state files are spoiled.
// The sound nodes in testdata were written by Kafka 4.4.0, and testdata/answers.tsv has what it did
// when it was started on each state. The Kafka suite checks both, and writes them with -update.
package spoil

import (
	"embed"
	"fmt"
	"io/fs"
	"maps"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

//go:embed all:testdata
var testdata embed.FS

// Count is the number of states that have a recorded answer.
const Count = 240

// Partitions are those of a sound node. Each has records.
var Partitions = []string{"audit-0", "orders-0", "orders-1", "orders-2"}

// DeletedIDFile lies beside a sound node's disks. It is the partition.metadata of an earlier topic
// named orders, which was deleted.
const DeletedIDFile = "deleted.metadata"

// State is one spoiled node.
type State struct {
	// Name has its number, its disks and what was done to them.
	Name string
	// Root holds its directories and server.properties.
	Root string

	tb       testing.TB
	random   *rand.Rand
	settings map[string]string
	// disks are the directories that were formatted, and metadata the one with the metadata log.
	disks    []string
	metadata string
}

// New writes state number n. The first ones have each fault alone, on two disks and then on a
// layout drawn by lot; the others have two faults of which neither always stops the node.
func New(tb testing.TB, n int) *State {
	tb.Helper()
	s := newState(tb, n)
	names := slices.Sorted(maps.Keys(faults))
	layout, chosen := "two", []string{names[n%len(names)]}
	if n >= len(names) {
		layout = pick(s, "one", "two", "one+metadata", "two+metadata")
	}
	if n >= 2*len(names) {
		names = slices.DeleteFunc(names, fatal.MatchString)
		chosen = []string{pick(s, names...), pick(s, names...)}
	}
	s.lay(layout)
	if s.random.IntN(3) == 0 {
		layout += ", crashed"
		for _, disk := range s.disks {
			s.remove(disk, ".kafka_cleanshutdown")
		}
	}
	for _, name := range chosen {
		faults[name](s)
	}
	s.Name = fmt.Sprintf("%d (%s) %s", n, layout, strings.Join(chosen, " & "))
	s.writeSettings()
	return s
}

// Sound writes a node without a fault, on "one" disk or "two".
func Sound(tb testing.TB, layout string) *State {
	tb.Helper()
	s := newState(tb, 0)
	s.lay(layout)
	s.writeSettings()
	return s
}

func newState(tb testing.TB, seed int) *State {
	tb.Helper()
	return &State{Root: tb.TempDir(), tb: tb, random: rand.New(rand.NewPCG(uint64(seed), 0)), metadata: "disk1"} //nolint:gosec // seeded
}

func (s *State) writeSettings() {
	var lines []string
	for _, key := range slices.Sorted(maps.Keys(s.settings)) {
		lines = append(lines, key+"="+filepath.ToSlash(s.settings[key])+"\n")
	}
	s.write(strings.Join(lines, ""), "server.properties")
}

// lacksKind reports whether the settings name neither roles nor ZooKeeper, and so may be only a part.
func (s *State) lacksKind() bool {
	return s.settings["process.roles"]+s.settings["zookeeper.connect"] == ""
}

// ConfigFile returns the node's server.properties.
func (s *State) ConfigFile() string { return s.path("server.properties") }

// Dirs returns the node's directories, whether or not its settings name them.
func (s *State) Dirs() []string {
	return slices.DeleteFunc(s.glob("*"), func(path string) bool { return filepath.Ext(path) != "" })
}

func (s *State) lay(layout string) {
	base, separate := strings.CutSuffix(layout, "+metadata")
	sound, err := fs.Sub(testdata, "testdata/"+base)
	require.NoError(s.tb, err)
	require.NoError(s.tb, os.CopyFS(s.Root, sound))
	s.disks = map[string][]string{"one": {"disk1"}, "two": {"disk1", "disk2"}}[base]
	s.settings = map[string]string{
		"process.roles": "broker,controller", "node.id": "1", "log.retention.hours": "-1",
		"listeners":                 "PLAINTEXT://127.0.0.1:9092,CONTROLLER://127.0.0.1:9093",
		"controller.listener.names": "CONTROLLER", "controller.quorum.voters": "1@127.0.0.1:9093",
	}
	s.setLogDirs(s.disks...)
	if separate {
		s.format("metadata")
		s.move(s.path("disk1", metadataLog), s.path("metadata", metadataLog))
		s.disks, s.metadata, s.settings["metadata.log.dir"] = append(s.disks, "metadata"), "metadata", s.path("metadata")
	}
}

func pick[T any](s *State, choices ...T) T { return choices[s.random.IntN(len(choices))] }

func (s *State) path(elem ...string) string { return filepath.Join(s.Root, filepath.Join(elem...)) }

func (s *State) glob(elem ...string) []string {
	names, err := fs.Glob(os.DirFS(s.Root), strings.Join(elem, "/"))
	require.NoError(s.tb, err)
	for i, name := range names {
		names[i] = s.path(name)
	}
	return names
}

// The changes below do nothing to what an earlier fault has removed.

func (s *State) write(content string, elem ...string) {
	if path := s.path(elem...); exists(filepath.Dir(path)) {
		require.NoError(s.tb, os.WriteFile(path, []byte(content), 0o644))
	}
}

func (s *State) read(elem ...string) string {
	data, _ := os.ReadFile(s.path(elem...))
	return string(data)
}

func (s *State) remove(pattern ...string) {
	for _, path := range s.glob(pattern...) {
		require.NoError(s.tb, os.RemoveAll(path))
	}
}

func (s *State) mkdir(elem ...string) { require.NoError(s.tb, os.MkdirAll(s.path(elem...), 0o755)) }

func (s *State) copy(from, to string) (copied bool) {
	if copied = exists(from) && !exists(to); copied {
		require.NoError(s.tb, os.CopyFS(to, os.DirFS(from)))
	}
	return copied
}

func (s *State) move(from, to string) {
	if s.copy(from, to) {
		require.NoError(s.tb, os.RemoveAll(from))
	}
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}
