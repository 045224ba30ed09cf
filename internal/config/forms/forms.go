// Package forms reads Kafka settings from the kinds of text that operators have: server.properties,
// the output of kafka-configs and kafka-topics, a broker's log, containers' definitions, and
// operators' resources. It keeps only the keys of the catalogue, and notes the mistakes that it meets.
//
// What someone wrote is Complete only if it is shown to be all of a broker's or a topic's settings.
// Otherwise the section says in Unread what else may hold some.
package forms

import (
	"bytes"
	"errors"
	"fmt"
	"strings"

	"github.com/kseg/kseg/internal/limits"
	"github.com/kseg/kseg/internal/text/plaintext"
	"github.com/kseg/kseg/segment/facts"
)

// ErrUnrecognised is the error for text in none of the forms.
var ErrUnrecognised = errors.New("no Kafka settings recognised")

const accepted = "give a server.properties, the output of kafka-configs --describe or kafka-topics --describe, " +
	"a broker log with its KafkaConfig values, a compose file, a pod, the output of docker inspect, or Strimzi YAML"

// Parse detects the form of data and reads it. The path only labels the result.
func Parse(path string, data []byte) (facts.Config, error) {
	f := file{Config: facts.Config{Path: path}}
	if err := f.read(data); err != nil {
		return facts.Config{}, fmt.Errorf("%s: %w", path, err)
	}
	return f.Config, nil
}

// file is a Config being filled.
type file struct {
	facts.Config
	// marked is set if the text began with a byte order mark.
	marked bool
	// open are the brokers that the text defines only in part.
	open []openBroker
}

func (f *file) read(data []byte) error {
	if len(data) > limits.ConfigBytes {
		return fmt.Errorf("larger than %d MiB, the limit for a settings file", limits.ConfigBytes>>20)
	}
	text, err := plaintext.Decode(data)
	if err != nil {
		return err
	}
	f.marked = bytes.HasPrefix(data, []byte("\uFEFF"))
	if strings.TrimSpace(text) == "" {
		return fmt.Errorf("%w: the file is empty; %s", ErrUnrecognised, accepted)
	}
	for _, read := range []func(string) error{f.readOutput, f.readDescribedPods, f.readYAML, f.readVariables, f.readProperties} {
		if err := read(text); err != nil {
			return err
		}
		if f.recognised() {
			break
		}
		f.Findings, f.open = nil, nil
	}
	f.doubtNamesakes()
	if f.readArguments(text); !f.recognised() {
		return fmt.Errorf("%w: %s%s", ErrUnrecognised, looksLike(text), accepted)
	}
	return nil
}

// looksLike names what unrecognised text seems to be instead, if it can.
func looksLike(text string) string {
	switch {
	case strings.HasPrefix(text, "\x1f\x8b"):
		return "the file is compressed, so unpack it first; "
	case strings.Contains(text, "\x00"):
		return "the file is binary, or UTF-16 without a byte order mark; "
	case strings.Contains(text, "Error while executing"):
		return "it holds the error message of a Kafka tool that failed; "
	case strings.Contains(text, "] INFO "):
		return "it looks like a log, but not the part in which the broker starts; "
	}
	return ""
}

func (f *file) recognised() bool { return len(f.Sections)+len(f.Topics) > 0 }

// note records a mistake on a line, or in the whole file if line is 0.
func (f *file) note(code facts.Code, severity facts.Severity, line int, message, remedy string) {
	if len(f.Findings) >= limits.ConfigFindings && severity != facts.Error || len(f.Findings) >= 2*limits.ConfigFindings {
		return
	}
	if line > 0 {
		message = fmt.Sprintf("line %d: %s", line, message)
	}
	f.Findings = append(f.Findings, facts.Finding{Code: code, Severity: severity, Path: f.Path, Message: message, Remedy: remedy})
}
