package forms

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/kseg/kseg/internal/config/keys"
	"github.com/kseg/kseg/internal/finding"
	"github.com/kseg/kseg/segment/facts"

	"github.com/kseg/kseg/internal/text"
)

// container is one container's definition, from whichever kind of file. Variables that belong to
// no known definition are a container too, with the reason in unread.
type container struct {
	name, image string
	variables   []variable
	// command are the words of its entry point, command and arguments.
	command []string
	mounts  []mount
	// unread names the other parts of the definition that can hold settings.
	unread []string
}

type variable struct {
	line        int
	name, value string
}

func (c *container) set(line int, name, value string) {
	c.variables = append(c.variables, variable{line, name, value})
}

// ownCommand reports whether the container starts otherwise than its image does.
func (c *container) ownCommand() bool {
	start := imageNamed(c.image).start
	return slices.ContainsFunc(c.command, func(word string) bool { return !slices.Contains(start, word) })
}

// How sure it is that a container runs a broker. Clients and exporters have KAFKA_* variables too.
const (
	maybeBroker = iota
	likelyBroker
	surelyBroker
)

var startsBroker = text.Pattern(`kafka-server-start|/docker/(?:run|launch)|/kafka/(?:kafka_)?run\.sh|kafka\.Kafka\b`)

// kafkaImage matches the images that others build or mirror under Kafka's name.
var kafkaImage = text.Pattern(`(?:^|/)(?:cp-)?kafka(?:[:@][^/]*)?$`)

func (c *container) likelihood() int {
	serves := func(v variable) bool {
		return slices.Contains([]string{keys.ProcessRoles, "listeners", "advertised.listeners"}, variableKey(v.name))
	}
	switch {
	case imageNamed(c.image) != unknownImage && !c.ownCommand():
		return surelyBroker
	case c.image == "", len(c.command) == 0 && kafkaImage().MatchString(c.image),
		slices.ContainsFunc(c.variables, serves), slices.ContainsFunc(c.command, startsBroker().MatchString):
		return likelyBroker
	}
	return maybeBroker
}

// addBrokers adds those of a group of containers that run a broker: the ones that are at least as
// likely to as enough says, or else the likeliest.
func (f *file) addBrokers(group []*container, enough int) {
	best := maybeBroker
	for _, c := range group {
		best = max(best, c.likelihood())
	}
	for _, c := range group {
		if c.likelihood() >= min(best, enough) {
			f.addContainer(c)
		}
	}
}

func (f *file) addContainer(c *container) {
	b, image := f.newBrokerFile(facts.FormEnvironment), imageNamed(c.image)
	b.section.Container, b.unread = own(c.name), c.unread
	if c.ownCommand() {
		b.doubt("the container's command can set or change them")
		for _, word := range c.command {
			for line := range strings.Lines(word) {
				c.readLine(b, 0, strings.TrimSpace(line))
			}
		}
	}
	b.addVariables(c.variables, image)
	switch {
	case image != unknownImage:
		for _, m := range c.mounts {
			if image.mayHoldSettings(m) {
				b.doubt("what is mounted at " + own(m.target) + " was not read")
			}
		}
		if !b.namesKind() && !b.setsRetentionTime() {
			b.doubt("it sets neither process.roles nor zookeeper.connect, so it is only a part of a broker's definition")
		}
		if image.logDir != "" && !b.has("log.dirs") {
			b.add(0, "log.dirs", image.logDir)
		}
	case c.image != "":
		b.doubt("kseg does not know what the image " + own(c.image) + " makes of its variables")
	case c.name != "":
		b.doubt("it names no image, so it is only a part of a container's definition")
	}
	if c.likelihood() >= likelyBroker {
		b.noteIfOpen(cmp.Or(c.name, c.image))
	}
	// A service without an image adds to the one of that name in another file.
	if b.recognised || image != unknownImage || c.image == "" && c.name != "" && (len(b.unread) > 1 || len(c.mounts) > 0) {
		b.finish()
	}
}

// addVariables takes the variables that an image turns into settings.
func (b *brokerFile) addVariables(variables []variable, image *image) {
	strongest := map[string]int{}
	for _, v := range variables {
		key := image.keyOf(v.name)
		strongest[key] = max(strongest[key], image.rank(v.name))
	}
	for _, v := range variables {
		switch key, rank := image.keyOf(v.name), image.rank(v.name); {
		case strings.HasSuffix(v.name, "CLUSTER_ID") && slices.Contains(clusterIDVariables, v.name):
			b.setClusterID(v.value)
		case v.name == "KAFKA_CREATE_TOPICS" && image == unknownImage:
			b.doubt("KAFKA_CREATE_TOPICS, which can give topics a cleanup.policy, was not read")
		case redirects(v.name):
			b.doubt(fmt.Sprintf("the variable on line %d can bring in others", v.line))
		case key == "":
		case rank == 0 && keys.Broker(key) != nil:
			b.note(finding.ConfigUnknownKey, facts.Warning, v.line, "this image ignores the variable "+v.name,
				"Bitnami's image reads KAFKA_CFG_*; Apache's and Confluent's read KAFKA_* without CFG_.")
		case rank > 0 && rank == strongest[key]:
			b.addVariable(v, key)
		}
	}
}

var (
	clusterIDVariables = []string{"CLUSTER_ID", "KAFKA_CLUSTER_ID", "KAFKA_KRAFT_CLUSTER_ID"}
	// redirectingVariables make a start script read a file of someone's choice, or pass on arguments.
	redirectingVariables = []string{"KAFKA_MOUNTED_CONF_DIR", "KAFKA_CONF_DIR", "KAFKA_CONF_FILE",
		"KAFKA_EXTRA_FLAGS", "BASH_ENV", "COMPONENT"}
	// defaultID matches an id that a variable gives unless it is set elsewhere.
	defaultID = text.Pattern(`^\$\{\w+:?-(\d+)\}$`)
)

// redirects reports whether a variable may stand for settings that are not in the definition.
func redirects(name string) bool {
	setting, inFile := strings.CutSuffix(name, "_FILE")
	return name == "" || strings.ContainsAny(name, "${") || slices.Contains(redirectingVariables, name) ||
		inFile && keys.Broker(variableKey(setting)) != nil
}

func (b *brokerFile) addVariable(v variable, key string) {
	value := unexpanded(v.value)
	if value == placeholder && keys.Broker(key) != nil && key != keys.QuorumVoters && key != keys.ZooKeeperConnect {
		b.doubt(v.name + " takes its value from elsewhere")
	}
	if m := defaultID().FindStringSubmatch(v.value); m != nil && (key == keys.NodeID || key == keys.BrokerID) {
		value = m[1]
	}
	b.add(v.line, key, value)
}

// keyOf returns the broker key that a variable names, whether or not the image reads it.
func (i *image) keyOf(variable string) string {
	if i.rank(bitnamiPrefix) == 0 {
		return variableKey(variable)
	}
	if variable == "KAFKA_LOG_DIR" { // in Bitnami's image, where the broker's own log goes
		return ""
	}
	return cmp.Or(bitnamiRenames[variable], variableKey(variable))
}
