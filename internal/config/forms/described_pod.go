package forms

import (
	"strings"

	"github.com/kseg/kseg/internal/text/plaintext"

	"github.com/kseg/kseg/internal/text"
)

// containersHeading matches the line under which kubectl describe lists a pod's containers.
var containersHeading = text.Pattern(`(?m)^[ \t]*Containers:[ \t]*\r?$|\r[ \t]*Containers:\r`)

// podDescription reads the output of kubectl describe for pods and for what makes them, in which
// the depth of a line says what it belongs to.
type podDescription struct {
	// margin is the indentation of "Containers:", or -1 outside that list.
	margin int
	// nameIndent and fieldIndent are those of a container's name and of its fields.
	nameIndent, fieldIndent int
	field                   string
	group                   []*container
	prepared, sawMounts     bool
}

func (f *file) readDescribedPods(text string) error {
	if !strings.Contains(text, "Containers:") || !containersHeading().MatchString(text) {
		return nil
	}
	d := podDescription{margin: -1}
	for number, line := range plaintext.Lines(text) {
		content := strings.TrimSpace(line)
		indent := len(line) - len(strings.TrimLeft(line, " \t"))
		if content == "" {
			continue
		}
		if d.margin >= 0 && indent > d.margin {
			d.take(number, indent, content)
			continue
		}
		if d.margin >= 0 {
			d.finish(f)
		}
		if d.prepared = d.prepared || content == "Init Containers:"; content == "Containers:" {
			d.margin = indent
		}
	}
	d.finish(f)
	return nil
}

func (d *podDescription) take(number, indent int, content string) {
	name, value, _ := strings.Cut(content, ":")
	value = strings.TrimSpace(value)
	if d.group == nil || indent <= d.nameIndent {
		d.closeContainer()
		d.group, d.nameIndent, d.fieldIndent = append(d.group, &container{name: name}), indent, 0
		return
	}
	c := d.group[len(d.group)-1]
	if d.fieldIndent == 0 || indent <= d.fieldIndent {
		d.field, d.fieldIndent, d.sawMounts = name, indent, d.sawMounts || name == "Mounts"
		switch name {
		case "Image":
			c.image = value
		case "Environment Variables from":
			c.unread = append(c.unread, "what its envFrom refers to was not read")
		}
		return
	}
	switch d.field {
	case "Command", "Args":
		c.command = append(c.command, content)
	case "Environment":
		if strings.HasPrefix(value, "<set to") || strings.HasSuffix(value, ")") && strings.Contains(value, "(v1:") {
			value = placeholder
		}
		c.set(number, name, value)
	case "Mounts":
		target, _, _ := strings.Cut(content, " from ")
		c.mounts = append(c.mounts, mount{target: target, storage: !d.prepared})
	}
}

// closeContainer notes a description that broke off before Mounts, which kubectl always prints last.
func (d *podDescription) closeContainer() {
	if d.group != nil && !d.sawMounts {
		c := d.group[len(d.group)-1]
		c.unread = append(c.unread, "the description ends before the container's Mounts")
	}
	d.sawMounts = false
}

func (d *podDescription) finish(f *file) {
	d.closeContainer()
	f.addBrokers(d.group, surelyBroker)
	*d = podDescription{margin: -1}
}
