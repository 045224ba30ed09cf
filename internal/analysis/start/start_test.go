package start_test

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/kseg/kseg/internal/doctor"
	"github.com/kseg/kseg/internal/finding"
	"github.com/kseg/kseg/internal/testutil/logtest/spoil"
	"github.com/kseg/kseg/segment/facts"
	"github.com/kseg/kseg/segment/inspect"
	"github.com/kseg/kseg/segment/retention"
)

// node is a sound node that Kafka wrote, whose metadata log is on disk1.
type node struct {
	*testing.T
	root string
}

func soundNode(t *testing.T, layout string) node {
	t.Helper()
	return node{t, spoil.Sound(t, layout).Root}
}

func (n node) path(name string) string { return filepath.Join(n.root, name) }

func (n node) remove(name string) { require.NoError(n, os.RemoveAll(n.path(name))) }

func (n node) rename(from, to string) { require.NoError(n, os.Rename(n.path(from), n.path(to))) }

func (n node) copy(from, to string) {
	require.NoError(n, os.CopyFS(n.path(to), os.DirFS(n.path(from))))
}

func (n node) write(name, content string) {
	require.NoError(n, os.MkdirAll(filepath.Dir(n.path(name)), 0o755))
	require.NoError(n, os.WriteFile(n.path(name), []byte(content), 0o644))
}

func (n node) replace(name, old, replacement string) {
	data, err := os.ReadFile(n.path(name))
	require.NoError(n, err)
	require.Contains(n, string(data), old)
	n.write(name, strings.ReplaceAll(string(data), old, replacement))
}

// elsewhere makes the directories copies: the settings name other paths.
func (n node) elsewhere() { n.replace("server.properties", filepath.ToSlash(n.root), "/var/lib/kafka") }

// load reads the named directories, and server.properties if that is among the names.
func (n node) load(names string) *facts.Snapshot {
	var paths []string
	options := inspect.LoadOptions{Detail: facts.DetailSurvey}
	for name := range strings.FieldsSeq(names) {
		if name == "server.properties" {
			options.ConfigFiles = []string{n.path(name)}
		} else {
			paths = append(paths, n.path(name))
		}
	}
	snap, err := inspect.Load(n.Context(), paths, options)
	require.NoError(n, err)
	return snap
}

// judge returns verify's prediction and its alarms, once doctor is seen to raise the same.
func judge(t *testing.T, snap *facts.Snapshot, options inspect.Options) (starts *bool, alarms []facts.Code) {
	t.Helper()
	codes := func(findings []facts.Finding) (found []facts.Code) {
		for _, f := range findings {
			if spoil.IsAlarm(f) || f.Code == finding.ForeignDirectory {
				found = append(found, f.Code)
			}
		}
		return slices.Compact(slices.Sorted(slices.Values(found)))
	}
	verified, err := inspect.Verify(t.Context(), snap, inspect.VerifyOptions{Options: options})
	require.NoError(t, err)
	diagnosis, err := doctor.Diagnose(t.Context(), snap, doctor.Options{Options: options})
	require.NoError(t, err)
	assert.Equal(t, codes(verified.Findings), codes(diagnosis.Findings()))
	return verified.BrokerStarts, codes(verified.Findings)
}

func TestWhichDirectoriesAStartUses(t *testing.T) {
	const both, all = "disk1 disk2", "disk1 disk2 server.properties"
	yes, no := new(true), new(false)
	for name, c := range map[string]struct {
		change func(node)
		given  string
		starts *bool
		alarm  facts.Code
	}{
		"copies":               {node.elsewhere, all, yes, ""},
		"copies under a name":  {func(n node) { n.elsewhere(); n.rename("disk1", "z"); n.rename("disk2", "a") }, "a z server.properties", yes, ""},
		"a backup beside them": {func(n node) { n.copy("disk1", "disk1.bak") }, all + " disk1.bak", yes, ""},
		"a backup among copies": {
			func(n node) { n.elsewhere(); n.copy("disk1", "a.bak") }, all + " a.bak", yes, "",
		},
		"a backup, no settings":   {func(n node) { n.copy("disk1", "disk1.bak") }, both + " disk1.bak", nil, finding.StartInDoubt},
		"one not given":           {func(node) {}, "disk1 server.properties", nil, finding.StartDirNotGiven},
		"the first not given":     {func(node) {}, "disk2 server.properties", nil, finding.StartDirNotGiven},
		"a copy not given":        {node.elsewhere, "disk1 server.properties", nil, finding.StartDirNotGiven},
		"one not mounted here":    {func(n node) { n.remove("disk2") }, "disk1 server.properties", nil, finding.StartDirNotGiven},
		"one of two, no settings": {func(node) {}, "disk1", nil, ""},
		"a copy no longer named": {
			func(n node) { n.elsewhere(); n.replace("server.properties", ",/var/lib/kafka/disk2", "") }, all, yes, finding.StartDirNotNamed,
		},
		"another node's settings": {
			func(n node) { n.elsewhere(); n.replace("server.properties", "node.id=1", "node.id=2") }, all, nil, finding.StartInDoubt,
		},
		"a copy without its metadata log": {
			func(n node) { n.elsewhere(); n.remove("disk1/__cluster_metadata-0") }, all, yes, finding.StartForgetsTopics,
		},
		"no settings, no identity":  {func(n node) { n.remove("disk2/meta.properties") }, both, no, finding.StartRefused},
		"no settings, bad identity": {func(n node) { n.replace("disk2/meta.properties", "node.id=1", "node.id=x") }, both, yes, finding.StartOffline},
		"no settings, a new disk":   {func(n node) { require.NoError(n, os.Mkdir(n.path("new"), 0o755)) }, both + " new", nil, finding.StartInDoubt},
		"no settings, the log twice": {
			func(n node) { n.copy("disk1/__cluster_metadata-0", "disk2/__cluster_metadata-0") }, both, no, finding.StartRefused,
		},
		"no settings, a folder gone": {func(n node) { n.remove("disk2/audit-0") }, both, yes, finding.StartServesEmpty},
		"data of ZooKeeper": {func(n node) {
			n.remove("disk1/__cluster_metadata-0")
			for _, file := range []string{"disk1/meta.properties", "disk2/meta.properties"} {
				n.replace(file, "version=1", "version=0")
				n.replace(file, "node.id", "broker.id")
			}
		}, all, yes, finding.StartForgetsTopics},
	} {
		t.Run(name, func(t *testing.T) {
			n := soundNode(t, "two")
			c.change(n)
			starts, alarms := judge(t, n.load(c.given), inspect.Options{})
			assert.Equal(t, c.starts, starts)
			assert.Equal(t, slices.DeleteFunc([]facts.Code{c.alarm}, func(code facts.Code) bool { return code == "" }), append([]facts.Code{}, alarms...))
		})
	}
}

func TestOlderReleaseCannotReadTheMetadata(t *testing.T) {
	snap := soundNode(t, "one").load("disk1 server.properties")
	for version, want := range map[retention.Version]bool{{3, 9, 1}: false, {4, 4}: true} {
		starts, _ := judge(t, snap, inspect.Options{KafkaVersion: version})
		assert.Equal(t, &want, starts, version)
	}
}

func TestDiskWithAFewKiBFree(t *testing.T) {
	for disk, want := range []facts.Code{finding.StartRefused, finding.StartOffline} {
		snap := soundNode(t, "two").load("disk1 disk2 server.properties")
		snap.Brokers[0].Dirs[disk].FileSystem = &facts.FileSystem{TotalBytes: 32 << 20, UsedBytes: 32<<20 - 20<<10, AvailableBytes: 20 << 10}
		starts, alarms := judge(t, snap, inspect.Options{})
		assert.Equal(t, new(want == finding.StartOffline), starts)
		assert.Equal(t, []facts.Code{want}, alarms)
	}
}

// Kafka 4.4.0 died in the recovery of such a directory, although its other one had room.
func TestFullDataDiskAfterACrash(t *testing.T) {
	snap := soundNode(t, "two").load("disk1 disk2 server.properties")
	full := &snap.Brokers[0].Dirs[1]
	full.Marker, full.FileSystem = facts.MarkerAbsent, &facts.FileSystem{TotalBytes: 32 << 20, UsedBytes: 32 << 20}
	starts, alarms := judge(t, snap, inspect.Options{})
	assert.Nil(t, starts)
	assert.Equal(t, []facts.Code{finding.StartOffline}, alarms)
}

func TestControllerThatLostItsLog(t *testing.T) {
	const log = "/__cluster_metadata-0"
	for name, c := range map[string]struct {
		voters string
		change func(*facts.Broker)
		lost   bool
	}{
		"sound":            {`{"voterId":9}`, func(*facts.Broker) {}, false},
		"formatted again":  {`{"voterId":9}`, func(b *facts.Broker) { b.Metadata, b.Dirs[0].Partitions = nil, nil }, true},
		"a dynamic quorum": {``, func(b *facts.Broker) { b.Metadata, b.Dirs[0].Partitions = nil, nil }, true},
		"has run alone":    {`{"voterId":9}`, func(b *facts.Broker) { b.Metadata = &facts.Metadata{EndOffset: 5000} }, true},
		"an older copy":    {`{"voterId":9}`, func(b *facts.Broker) { b.Metadata.Topics, b.Metadata.EndOffset = b.Metadata.Topics[:1], 40 }, true},
		"one of three": {
			`{"voterId":7},{"voterId":8},{"voterId":9}`, func(b *facts.Broker) { b.Metadata, b.Dirs[0].Partitions = nil, nil }, false,
		},
	} {
		t.Run(name, func(t *testing.T) {
			n := soundNode(t, "one")
			n.replace("disk1"+log+"/quorum-state", `{"voterId":1}`, c.voters)
			n.replace("disk1"+log+"/quorum-state", `"leaderId":1`, `"leaderId":9`)
			n.copy("disk1"+log, "controller"+log)
			n.write("controller/meta.properties", "version=1\nnode.id=9\ncluster.id="+n.load("disk1").Brokers[0].ClusterID)
			snap := n.load("disk1 controller")
			c.change(&snap.Brokers[1])
			diagnosis, err := doctor.Diagnose(t.Context(), snap, doctor.Options{})
			require.NoError(t, err)
			findings := diagnosis.Findings()
			i := slices.IndexFunc(findings, func(f facts.Finding) bool { return f.Code == finding.StartForgetsTopics })
			if assert.Equal(t, c.lost, i >= 0, "%v", findings) && c.lost {
				assert.Equal(t, facts.Error, findings[i].Severity)
				assert.Contains(t, findings[i].Commands, "kseg repair --metadata ")
			}
		})
	}
}
