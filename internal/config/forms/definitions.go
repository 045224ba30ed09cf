package forms

import (
	"cmp"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/kseg/kseg/internal/text"
)

// readCompose reads a document if it is a compose file, and reports whether it is.
func (y *yamlReader) readCompose(n *yaml.Node) bool {
	services := y.get(n, "services")
	if services == nil || services.Kind != yaml.MappingNode {
		return false
	}
	var group []*container
	for name, service := range y.fields(services) {
		c := y.composeService(name.Value, service)
		y.noteUnread(c, "include", y.get(n, "include"))
		group = append(group, c)
	}
	y.addBrokers(group, likelyBroker)
	return true
}

func (y *yamlReader) composeService(name string, service *yaml.Node) *container {
	c := &container{name: name}
	for key, value := range y.fields(service) {
		switch key.Value {
		case "image":
			c.image = y.text(value)
		case "environment":
			y.readEnvironment(c, value)
		case "entrypoint", "command":
			c.command = append(c.command, y.words(value)...)
		case "volumes", "configs", "secrets":
			for _, item := range y.items(value) {
				c.mounts = append(c.mounts, y.composeMount(key.Value, item))
			}
		case "env_file", "extends", "volumes_from", "pre_start", "post_start", "provider", "develop":
			y.noteUnread(c, key.Value, value)
		}
	}
	if y.get(service, "build") != nil {
		c.image = "that is built for " + name
	}
	return c
}

var (
	// shortVolume matches [SOURCE:]TARGET[:MODE]. A source may have a colon of its own, on Windows or in a variable.
	shortVolume = text.Pattern(`^(?:(.*):)?(/[^:]*)(?::[\w,]+)?$`)
	volumeName  = text.Pattern(`^(?:\w[\w.-]*)?$`)
)

func (y *yamlReader) composeMount(kind string, n *yaml.Node) mount {
	target := y.text(n, "target")
	if kind != "volumes" {
		if target = cmp.Or(target, y.text(n, "source"), n.Value); !strings.HasPrefix(target, "/") {
			target = "/run/" + kind + "/" + target
		}
		return mount{target: target}
	}
	if m := shortVolume().FindStringSubmatch(n.Value); m != nil {
		return mount{target: m[2], storage: volumeName().MatchString(m[1])}
	}
	return mount{target: cmp.Or(target, n.Value), storage: y.text(n, "type") == "volume"}
}

// noteUnread notes a part of a definition that takes settings from elsewhere, unless it is empty.
func (y *yamlReader) noteUnread(c *container, name string, value *yaml.Node) {
	if len(y.items(value)) > 0 {
		c.unread = append(c.unread, "what its "+name+" refers to was not read")
	}
}

var workloads = []string{"Pod", "StatefulSet", "Deployment", "DaemonSet", "ReplicaSet", "ReplicationController"}

// readWorkload reads n if it is a pod or makes pods, and reports whether it is. Init containers run
// no broker, and reach its settings only through a mount.
func (y *yamlReader) readWorkload(n *yaml.Node) bool {
	kind := y.text(n, "kind")
	if kind == "Job" || kind == "CronJob" {
		return true
	}
	if !slices.Contains(workloads, kind) {
		return false
	}
	spec := cmp.Or(y.get(n, "spec", "template", "spec"), y.get(n, "spec"))
	prepared, filled := len(y.items(y.get(spec, "initContainers"))) > 0, map[string]bool{}
	for _, volume := range y.items(y.get(spec, "volumes")) {
		filled[y.text(volume, "name")] = y.get(volume, "persistentVolumeClaim") == nil && y.get(volume, "emptyDir") == nil
	}
	var group []*container
	for _, item := range y.items(y.get(spec, "containers")) {
		c := &container{name: y.text(item, "name"), image: y.text(item, "image")}
		c.command = slices.Concat(y.words(item, "command"), y.words(item, "args"))
		y.readEnvironment(c, y.get(item, "env"))
		y.noteUnread(c, "envFrom", y.get(item, "envFrom"))
		y.noteUnread(c, "postStart hook", y.get(item, "lifecycle", "postStart"))
		for _, m := range y.items(y.get(item, "volumeMounts")) {
			c.mounts = append(c.mounts, mount{target: y.text(m, "mountPath"), storage: !prepared && !filled[y.text(m, "name")]})
		}
		group = append(group, c)
	}
	y.addBrokers(group, surelyBroker)
	return true
}

// anonymousVolume matches the name of a volume that Docker made because the image declares it.
var anonymousVolume = text.Pattern(`^[0-9a-f]{64}$`)

// readInspected reads n if it is what docker inspect prints of a container, and reports whether it is.
func (y *yamlReader) readInspected(n *yaml.Node) bool {
	config := y.get(n, "Config")
	if y.get(config, "Env") == nil {
		return false
	}
	c := &container{image: y.text(config, "Image"), command: slices.Concat(y.words(config, "Entrypoint"), y.words(config, "Cmd"))}
	y.readEnvironment(c, y.get(config, "Env"))
	mounts := y.get(n, "Mounts")
	if mounts == nil || c.image == "" {
		c.unread = append(c.unread, "it lacks the Mounts or the Image that docker inspect prints of a container")
	}
	for _, m := range y.items(mounts) {
		if !anonymousVolume().MatchString(y.text(m, "Name")) {
			c.mounts = append(c.mounts, mount{target: y.text(m, "Destination"), storage: y.text(m, "Type") == "volume"})
		}
	}
	y.inspected = append(y.inspected, c)
	return true
}

// readEnvironment reads one container's variables: a mapping, a list of NAME=VALUE, or a list of
// names and values. A name without a value takes it from elsewhere.
func (y *yamlReader) readEnvironment(c *container, n *yaml.Node) {
	set := func(line int, name string, value *yaml.Node) {
		if isNull(value) {
			c.set(line, name, placeholder)
		} else {
			c.set(line, name, y.text(value))
		}
	}
	if n != nil && n.Kind == yaml.MappingNode {
		for key, value := range y.fields(n) {
			set(key.Line, y.text(key), value)
		}
		return
	}
	for _, item := range y.items(n) {
		if item.Kind == yaml.MappingNode {
			set(item.Line, y.text(item, "name"), y.get(item, "value"))
		} else if name, value, ok := strings.Cut(y.text(item), "="); ok {
			c.set(item.Line, name, value)
		} else {
			set(item.Line, name, nil)
		}
	}
}
