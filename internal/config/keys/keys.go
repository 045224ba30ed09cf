// Package keys is the catalogue of the Kafka settings that bear on storage: their names at the
// topic and broker levels, their types and ranges, and their defaults in each release.
//
// It is also the list of what may be kept from a settings file, so no key here holds a secret.
package keys

import (
	"regexp"
	"slices"
	"strings"

	"github.com/kseg/kseg/segment/retention"
)

// Key is one setting.
type Key struct {
	// Name is the topic key, or the broker key of a setting that topics do not have.
	Name string
	// Synonyms are the broker keys that give the setting, strongest first.
	Synonyms []Synonym
	// Topic is set if a topic can override the setting.
	Topic bool
	// Dynamic is set if the first synonym can be changed on a running broker.
	Dynamic bool
	Type    Type

	def string
	// oldDef was the default before the release changed.
	oldDef  string
	changed []int
	// since is the first release with the key, and until the first without it.
	since, until []int
}

// Synonym is a broker key that gives a setting.
type Synonym struct {
	Name string
	// Scale is the milliseconds in the key's unit, or 0 if it has the setting's own unit.
	Scale int64
}

// Default returns the value that release v uses when nothing sets the key.
func (k *Key) Default(v retention.Version) string {
	if k.changed != nil && !v.AtLeast(k.changed...) {
		return k.oldDef
	}
	return k.def
}

// In reports whether release v has the key.
func (k *Key) In(v retention.Version) bool {
	return v.AtLeast(k.since...) && (k.until == nil || !v.AtLeast(k.until...))
}

// Kept returns as much of a value as may travel in reports and scan files: no host's name. Of
// zookeeper.connect, that is the chroot.
func (k *Key) Kept(value string) string {
	switch {
	case k.Name == ZooKeeperConnect && strings.ContainsAny(value, "${"):
		return "set" // whatever fills it in may add a chroot
	case k.Name == ZooKeeperConnect && value != "":
		_, chroot, _ := strings.Cut(value, "/")
		return "/" + strings.Trim(chroot, "/ \t")
	case k.Name == QuorumVoters:
		return voterAddress.ReplaceAllLiteralString(value, "")
	}
	return value
}

var voterAddress = regexp.MustCompile(`@[^,]*`)

var byName, bySynonym = index()

func index() (names, synonyms map[string]*Key) {
	names, synonyms = map[string]*Key{}, map[string]*Key{}
	for _, k := range slices.Concat(TopicKeys, BrokerKeys, clusterKeys) {
		names[k.Name] = k
		for _, s := range k.Synonyms {
			synonyms[s.Name] = k
		}
	}
	return names, synonyms
}

// Topic returns the setting with the given topic key, or nil.
func Topic(name string) *Key {
	if k := byName[name]; k != nil && k.Topic {
		return k
	}
	return nil
}

// Broker returns the setting that the given broker key belongs to, or nil.
func Broker(name string) *Key { return bySynonym[name] }

// Find returns the setting with the given topic key or broker key, or nil.
func Find(name string) *Key {
	if k := byName[name]; k != nil {
		return k
	}
	return bySynonym[name]
}

// LegalTopic reports whether Kafka allows name for a topic.
func LegalTopic(name string) bool { return len(name) <= 249 && topicName.MatchString(name) }

var topicName = regexp.MustCompile(`^[A-Za-z0-9._-]+$`)
