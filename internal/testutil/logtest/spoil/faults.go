package spoil

import (
	"encoding/base64"
	"encoding/binary"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
)

const (
	metadataLog = "__cluster_metadata-0"
	metaFile    = "meta.properties"
	topicIDFile = "partition.metadata"
	clusterID   = "a3NlZy1rYWZrYS1zdWl0ZQ"
)

// faults are what can be done to a node. Some are harmless.
var faults = map[string]func(*State){
	"nothing": func(*State) {},

	"meta missing":               func(s *State) { s.remove(s.disk(), metaFile) },
	"meta empty":                 func(s *State) { s.write("", s.disk(), metaFile) },
	"meta zeros":                 func(s *State) { s.write(zeros, s.disk(), metaFile) },
	"meta with CRLF":             func(s *State) { s.edit(`\n`, "\r\n", s.disk(), metaFile) },
	"meta of unknown version":    func(s *State) { s.setMeta(s.disk(), "version", "7") },
	"meta of version 0":          func(s *State) { s.asZooKeeper(s.disk()) },
	"meta without version":       func(s *State) { s.setMeta(s.disk(), "version", "") },
	"meta without node id":       func(s *State) { s.setMeta(s.disk(), "node.id", "") },
	"meta without cluster id":    func(s *State) { s.setMeta(s.disk(), "cluster.id", "") },
	"meta without directory id":  func(s *State) { s.setMeta(s.disk(), "directory.id", "") },
	"meta with bad node id":      func(s *State) { s.setMeta(s.disk(), "node.id", pick(s, "one", "1 ")) },
	"meta with bad directory id": func(s *State) { s.setMeta(s.disk(), "directory.id", "short") },
	"other cluster id":           func(s *State) { s.setMeta(s.disk(), "cluster.id", s.uuid()) },
	"other node id":              func(s *State) { s.setMeta(s.disk(), "node.id", "2") },
	"other directory id":         func(s *State) { s.setMeta(s.disk(), "directory.id", s.uuid()) },
	"reserved directory id":      func(s *State) { s.setMeta(s.disk(), "directory.id", "AAAAAAAAAAAAAAAAAAAAAQ") },
	"same directory id":          func(s *State) { s.write(s.read("disk1", metaFile), s.otherThan("disk1"), metaFile) },
	"node renumbered": func(s *State) {
		for _, disk := range s.disks {
			s.setMeta(disk, "node.id", "2")
		}
		s.renumber()
		s.remove(s.metadata, metadataLog, "quorum-state")
	},

	"new empty disk":       func(s *State) { s.mkdir("new"); s.settings["log.dirs"] += "," + s.path("new") },
	"new formatted disk":   func(s *State) { s.format("new"); s.settings["log.dirs"] += "," + s.path("new") },
	"disk formatted again": func(s *State) { disk := s.disk(); s.remove(disk); s.format(disk) },
	"only the first disk":  func(s *State) { s.setLogDirs("disk1") },
	"only the last disk":   func(s *State) { s.setLogDirs(s.dataDisks()[len(s.dataDisks())-1]) },
	"disks in reverse":     func(s *State) { disks := s.dataDisks(); slices.Reverse(disks); s.setLogDirs(disks...) },
	"disks loosely typed":  func(s *State) { s.settings["log.dirs"] = strings.ReplaceAll(s.settings["log.dirs"], ",", "/ , ") + "/" },
	"disk named twice":     func(s *State) { s.settings["log.dirs"] += "," + s.path("disk1") + pick(s, "", "/.") },
	"lost+found":           func(s *State) { s.mkdir(s.disk(), "lost+found") },
	"lost+found by log":    func(s *State) { s.mkdir(s.metadata, "lost+found") },
	"harmless files":       func(s *State) { s.write("", s.disk(), pick(s, ".lock", "notes.txt", "meta.properties.tmp")) },
	"checkpoint malformed": func(s *State) { s.write(pick(s, zeros, "0\n3\norders 0 1\n"), s.disk(), s.checkpoint()) },
	"checkpoint empty":     func(s *State) { s.write("", s.disk(), s.checkpoint()) },
	"checkpoints missing":  func(s *State) { s.remove(s.disk(), "*-checkpoint") },
	"marker malformed":     func(s *State) { s.write(pick(s, "", zeros, "{"), s.disk(), ".kafka_cleanshutdown") },
	"bootstrap malformed":  func(s *State) { s.write(pick(s, "", zeros), s.metadata, "bootstrap.checkpoint") },

	"metadata log removed":      func(s *State) { s.remove(s.metadata, metadataLog) },
	"metadata log emptied":      func(s *State) { s.remove(s.metadata, metadataLog, "*") },
	"metadata segments removed": func(s *State) { s.remove(s.metadata, metadataLog, "*.log") },
	"metadata log twice":        func(s *State) { s.copy(s.path(s.metadata, metadataLog), s.path(s.otherThan(s.metadata), metadataLog)) },
	"metadata log elsewhere":    func(s *State) { s.move(s.path(s.metadata, metadataLog), s.path(s.otherThan(s.metadata), metadataLog)) },
	"new metadata.log.dir":      func(s *State) { s.format("fresh"); s.settings["metadata.log.dir"] = s.path("fresh") },
	"metadata id differs":       func(s *State) { s.write(s.topicID(), s.metadata, metadataLog, topicIDFile) },
	"metadata id missing":       func(s *State) { s.remove(s.metadata, metadataLog, topicIDFile) },
	"metadata id malformed":     func(s *State) { s.write(pick(s, "", zeros), s.metadata, metadataLog, topicIDFile) },
	"metadata epochs malformed": func(s *State) { s.write(zeros, s.metadata, metadataLog, "leader-epoch-checkpoint") },
	"metadata epochs missing":   func(s *State) { s.remove(s.metadata, metadataLog, "leader-epoch-checkpoint") },
	"first snapshot missing":    func(s *State) { s.remove(s.metadata, metadataLog, "*.checkpoint") },
	"quorum-state missing":      func(s *State) { s.remove(s.metadata, metadataLog, "quorum-state") },
	"quorum-state blank":        func(s *State) { s.write(pick(s, "", "\n", zeros), s.metadata, metadataLog, "quorum-state") },
	"quorum-state cut":          func(s *State) { s.editQuorum(`"votedId.*`, "") },
	"quorum-state lacks a key": func(s *State) {
		s.editQuorum(`"`+pick(s, "leaderId", "votedId", "data_version", "clusterId")+`"`, `"other"`)
	},
	"quorum-state too new":   func(s *State) { s.editQuorum(`"data_version":0`, `"data_version":9`) },
	"quorum-state on lines":  func(s *State) { s.editQuorum(`,"leaderEpoch`, ",\n\"leaderEpoch") },
	"quorum-state behind":    func(s *State) { s.editQuorum(`"leaderEpoch":\d+`, `"leaderEpoch":0`) },
	"quorum-state of others": func(s *State) { s.editQuorum(`"voterId":1`, `"voterId":3`) },

	"partition removed":      func(s *State) { s.remove(s.partition()) },
	"partitions removed":     func(s *State) { s.remove("disk*", "orders-*"); s.remove("disk*", "audit-0") },
	"partition twice":        func(s *State) { p := s.partition(); s.copy(s.path(p), s.path(s.across(p))) },
	"partition moved":        func(s *State) { p := s.partition(); s.move(s.path(p), s.path(s.across(p))) },
	"partition not assigned": func(s *State) { s.copy(s.path(s.partition()), s.path(s.disk(), "orders-9")) },
	"topic id differs":       func(s *State) { s.write(s.topicID(), s.partition(), topicIDFile) },
	"topic id missing":       func(s *State) { s.remove(s.partition(), topicIDFile) },
	"topic id malformed":     func(s *State) { s.write(pick(s, "", zeros), s.partition(), topicIDFile) },
	"deleted topic's folder": func(s *State) {
		if p := s.partition(); s.copy(s.path(p), s.path(s.across(p))) {
			s.write(s.read(DeletedIDFile), s.across(p), topicIDFile)
		}
	},
	"topic id of another topic": func(s *State) {
		for _, disk := range s.disks {
			if id := s.read(disk, "orders-0", topicIDFile); id != "" {
				s.write(id, "disk1", "audit-0", topicIDFile)
				s.write(id, "disk2", "audit-0", topicIDFile)
			}
		}
	},

	"node.id differs":     (*State).renumber,
	"node.id missing":     func(s *State) { delete(s.settings, "node.id") },
	"node.id is no voter": func(s *State) { s.settings["controller.quorum.voters"] = "3@127.0.0.1:9093" },
	"broker.id differs":   func(s *State) { s.settings["broker.id"] = "5" },
	"roles missing":       func(s *State) { delete(s.settings, "process.roles") },
	"broker that votes": func(s *State) {
		s.settings["process.roles"] = "broker"
		s.settings["listeners"] = "PLAINTEXT://127.0.0.1:9092"
	},
	"invalid value":     func(s *State) { s.settings["log.segment.bytes"] = pick(s, "1GB", "1048576 # small") },
	"zookeeper.connect": func(s *State) { s.settings["zookeeper.connect"] = "127.0.0.1:9093" },
	"settings of ZooKeeper": func(s *State) {
		s.settings = map[string]string{"broker.id": "1", "zookeeper.connect": "127.0.0.1:9093", "log.dirs": s.settings["log.dirs"]}
	},
}

// fatal matches the faults that stop any node, and so would hide a second one.
var fatal = regexp.MustCompile(`^(node|broker|roles|invalid|settings|bootstrap|reserved|new empty|` +
	`meta (missing|empty|zeros|without version)|metadata (id differs|id malformed|epochs malformed)|` +
	`quorum-state (blank|cut|lacks|too new|on lines))`)

var zeros = strings.Repeat("\x00", 64)

func (s *State) disk() string { return pick(s, s.disks...) }

func (s *State) dataDisks() []string {
	return slices.DeleteFunc(slices.Clone(s.disks), func(disk string) bool { return disk == "metadata" })
}

// otherThan returns another directory, or the same if there is only one.
func (s *State) otherThan(disk string) string {
	return s.disks[(slices.Index(s.disks, disk)+1)%len(s.disks)]
}

// partition returns a partition of orders with its disk, such as disk2/orders-1.
func (s *State) partition() string {
	name := pick(s, Partitions[1:]...)
	if exists(s.path("disk2", name)) {
		return "disk2/" + name
	}
	return "disk1/" + name
}

// across returns the place of a partition on another disk.
func (s *State) across(partition string) string {
	return s.otherThan(filepath.Dir(partition)) + "/" + filepath.Base(partition)
}

func (s *State) checkpoint() string {
	return pick(s, "recovery-point", "replication", "log-start", "cleaner") + "-offset-checkpoint"
}

func (s *State) uuid() string {
	id := binary.BigEndian.AppendUint64(binary.BigEndian.AppendUint64(nil, s.random.Uint64()>>1), s.random.Uint64())
	return base64.RawURLEncoding.EncodeToString(id)
}

func (s *State) topicID() string { return "version: 0\ntopic_id: " + s.uuid() }

func (s *State) format(disk string) {
	s.mkdir(disk)
	s.write("version=1\nnode.id=1\ncluster.id="+clusterID+"\ndirectory.id="+s.uuid()+"\n", disk, metaFile)
}

func (s *State) edit(pattern, replacement string, elem ...string) {
	if old := s.read(elem...); old != "" {
		s.write(regexp.MustCompile(pattern).ReplaceAllString(old, replacement), elem...)
	}
}

func (s *State) editQuorum(pattern, replacement string) {
	s.edit(pattern, replacement, s.metadata, metadataLog, "quorum-state")
}

// setMeta changes a key of meta.properties, or removes it if the value is empty.
func (s *State) setMeta(disk, key, value string) {
	if value != "" {
		value = key + "=" + value
	}
	s.edit(`(?m)^`+regexp.QuoteMeta(key)+`=.*`, value, disk, metaFile)
}

func (s *State) asZooKeeper(disk string) {
	s.write("version=0\nbroker.id=1\ncluster.id="+clusterID+"\n", disk, metaFile)
}

func (s *State) renumber() {
	s.settings["node.id"], s.settings["controller.quorum.voters"] = "2", "2@127.0.0.1:9093"
}

func (s *State) setLogDirs(disks ...string) {
	var paths []string
	for _, disk := range disks {
		paths = append(paths, s.path(disk))
	}
	s.settings["log.dirs"] = strings.Join(paths, ",")
}
