package statefile

import (
	"encoding/json"
	"errors"
	"fmt"
	"strings"

	"github.com/kseg/kseg/segment/facts"
)

// Meta is the content of meta.properties.
type Meta struct {
	// Version is 0 under ZooKeeper and 1 under KRaft.
	Version int
	// NodeID is node.id or broker.id. Only version 0 may lack it, or ClusterID.
	NodeID                 *int32
	ClusterID, DirectoryID string
}

// ParseMeta parses meta.properties.
func ParseMeta(data []byte) (Meta, error) {
	values := map[string]string{}
	for p := range Properties(strings.ToValidUTF8(string(data), "\uFFFD")) {
		if p.Malformed {
			return Meta{}, fmt.Errorf(`line %d: \u is not followed by four hex digits`, p.Line)
		}
		values[p.Key] = p.Value
	}
	var meta Meta
	var err error
	if meta.Version, err = metaVersion(values); err != nil {
		return Meta{}, err
	}
	idKey := [...]string{"broker.id", "node.id"}[meta.Version]
	for _, key := range []string{idKey, "cluster.id"} {
		if _, ok := values[key]; !ok && meta.Version == 1 {
			return Meta{}, errors.New(key + " is missing")
		}
	}
	if text, ok := values[idKey]; ok {
		id, err := parseInt(idKey, text, 32)
		if err != nil {
			return Meta{}, err
		}
		meta.NodeID = new(int32(id))
	}
	if text, ok := values["directory.id"]; ok {
		if meta.DirectoryID, err = parseUUID(text); err != nil {
			return Meta{}, fmt.Errorf("directory.id %w", err)
		}
	}
	meta.ClusterID = values["cluster.id"]
	return meta, nil
}

func metaVersion(values map[string]string) (int, error) {
	text, ok := values["version"]
	if !ok {
		return 0, nil
	}
	version, err := parseInt("version", strings.TrimFunc(text, func(r rune) bool { return r <= ' ' }), 32)
	if version != 0 && version != 1 {
		return 0, fmt.Errorf("version %d is unknown", version)
	}
	return int(version), err
}

// ParseTopicID parses partition.metadata and returns the topic's id.
func ParseTopicID(data []byte) (string, error) {
	in := lines{rest: string(data)}
	id, err := parseTopicID(&in)
	if err != nil {
		return "", in.wrap(err)
	}
	return id, nil
}

func parseTopicID(in *lines) (string, error) {
	text, err := labelled(in, "version")
	if err != nil {
		return "", err
	}
	version, err := parseInt("version", text, 32)
	if err != nil {
		return "", err
	}
	if version < 0 {
		return "", fmt.Errorf("version %d is unknown", version)
	}
	if text, err = labelled(in, "topic_id"); err != nil {
		return "", err
	}
	id, err := parseUUID(text)
	if id == "AAAAAAAAAAAAAAAAAAAAAA" {
		return "", errors.New("the topic id is zero")
	}
	return id, err
}

// labelled returns the value of a line such as "version: 0". Kafka does not look at the label.
func labelled(in *lines, label string) (string, error) {
	line, ok := in.next()
	if !ok {
		return "", fmt.Errorf("the file ends before %s", label)
	}
	_, rest, _ := cutLabel(line)
	value, rest, more := cutLabel(rest)
	for more { // Java drops empty fields at the end
		var extra string
		if extra, rest, more = cutLabel(rest); extra != "" {
			value = ""
		}
	}
	if value == "" {
		return "", fmt.Errorf("%s is not \"%s: VALUE\"%s", quote(line), label, hint(line))
	}
	return value, nil
}

// cutLabel cuts text around the first colon that has blanks after it.
func cutLabel(text string) (before, after string, found bool) {
	for i := 0; i+1 < len(text); i++ {
		if text[i] == ':' && strings.IndexByte(blanks, text[i+1]) >= 0 {
			return text[:i], strings.TrimLeft(text[i+1:], blanks), true
		}
	}
	return text, "", false
}

// ParseMarker tells the form of a clean shutdown marker. Any content means a clean stop; only
// Kafka 3.7 and later write JSON.
func ParseMarker(data []byte) facts.Marker {
	if json.Valid(data) {
		return facts.MarkerJSON
	}
	return facts.MarkerEmpty
}
