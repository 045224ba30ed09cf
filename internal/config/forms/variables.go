package forms

import (
	"fmt"
	"regexp"
	"strings"

	"github.com/kseg/kseg/internal/config/keys"
	"github.com/kseg/kseg/internal/finding"
	"github.com/kseg/kseg/internal/text/plaintext"
	"github.com/kseg/kseg/segment/facts"
)

const (
	variablePrefix = "KAFKA_"
	bitnamiPrefix  = "KAFKA_CFG_"
	// placeholder stands for a value that is filled in from elsewhere.
	placeholder = "${...}"
)

var underscores = strings.NewReplacer("___", "-", "__", "_", "_", ".")

// variableKey returns the broker key that Kafka's images make of a variable's name, or "".
func variableKey(name string) string {
	rest, ok := strings.CutPrefix(name, bitnamiPrefix)
	if !ok {
		rest, ok = strings.CutPrefix(name, variablePrefix)
	}
	if !ok {
		return ""
	}
	return underscores.Replace(strings.ToLower(rest))
}

// environment gathers the variables of one broker.
type environment struct {
	*brokerFile
	// bitnami are the keys given as KAFKA_CFG_*, which outrank the same as KAFKA_*.
	bitnami map[string]bool
}

func (f *file) newEnvironment() environment {
	return environment{f.newBrokerFile(facts.FormEnvironment), map[string]bool{}}
}

func (e environment) set(line int, name, value string) {
	key := variableKey(name)
	switch {
	case key == "" || name == "KAFKA_LOG_DIR": // in Bitnami's image, where the broker's own log goes
		return
	case !strings.HasPrefix(name, bitnamiPrefix) && e.bitnami[key]:
		return
	case strings.HasPrefix(name, bitnamiPrefix) && keys.Broker(key) != nil:
		e.bitnami[key] = true
	}
	e.add(line, key, unexpanded(value))
}

// unexpanded returns the placeholder for a value that a shell or a container would fill in.
func unexpanded(value string) string {
	if strings.Contains(value, "$") {
		return placeholder
	}
	return value
}

// assignment matches the start of a variable as env, a shell script, a .env file, docker run,
// a Dockerfile, a systemd unit or kubectl describe has it. The groups are a quote that opens
// before the name, and the name.
var assignment = regexp.MustCompile(`(?:^|[\s=])(["']?)(KAFKA_\w+)(?:["']?\s*[=:][ \t]*|[ \t]+)`)

// readVariables reads KAFKA_* variables from text that is not YAML.
func (f *file) readVariables(text string) error {
	if !strings.Contains(text, variablePrefix) {
		return nil
	}
	e, written := f.newEnvironment(), f.newBrokerFile(facts.FormProperties)
	for number, line := range plaintext.Lines(strings.ReplaceAll(text, "\x00", "\n")) { // NULs are in /proc/PID/environ
		if line = strings.TrimSpace(line); line == "" || line[0] == '#' || line[0] == '!' {
			continue
		}
		if key, _, _ := strings.Cut(line, "="); keys.Broker(strings.TrimSpace(key)) != nil {
			written.addBeside(number, line)
		} else if strings.Contains(line, variablePrefix) {
			e.readLine(number, line)
		}
	}
	if !e.recognised {
		return nil
	}
	if written.recognised {
		written.finish()
	}
	e.finish()
	return nil
}

func (e environment) readLine(number int, line string) {
	alone := strings.HasPrefix(line, variablePrefix)
	for {
		m := assignment.FindStringSubmatchIndex(line)
		if m == nil {
			return
		}
		quote, name, separator := line[m[2]:m[3]], line[m[4]:m[5]], line[m[5]:m[1]]
		if strings.TrimSpace(separator) == "" && !strings.HasSuffix(line[:m[4]], "ENV ") {
			line = line[m[1]:] // the name is only mentioned
			continue
		}
		if quote != "" && strings.HasPrefix(separator, quote) {
			quote = "" // it closed after the name
		}
		var value string
		value, line = cutValue(line[m[1]:], quote, alone)
		if alone && strings.HasPrefix(line, "#") && strings.Contains(separator, "=") && keys.Broker(variableKey(name)) != nil {
			e.note(finding.ConfigTrailingComment, facts.Info, number,
				fmt.Sprintf("a shell and docker compose drop the comment after %s, as is done here, but docker run --env-file passes it to the broker", name),
				"Move the comment to a line of its own.")
		}
		e.set(number, name, value)
		if strings.HasPrefix(strings.TrimSpace(line), "#") {
			return
		}
	}
}

// cutValue returns the value at the start of text, and what follows it. Without quotes, the value
// ends at a blank, unless the variable has the line to itself.
func cutValue(text, quote string, alone bool) (value, rest string) {
	if quote == "" && text != "" && (text[0] == '"' || text[0] == '\'') {
		quote, text = text[:1], text[1:]
	}
	if quote != "" {
		value, rest, _ = strings.Cut(text, quote)
		return value, rest
	}
	for i := range len(text) {
		if text[i] != ' ' && text[i] != '\t' {
			continue
		}
		if rest = text[i+1:]; !alone || strings.HasPrefix(rest, "#") || strings.HasPrefix(rest, variablePrefix) || rest == `\` {
			return text[:i], rest
		}
	}
	return text, ""
}
