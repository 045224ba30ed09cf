package forms

import (
	"fmt"
	"strings"

	"github.com/kseg/kseg/internal/config/keys"
	"github.com/kseg/kseg/internal/finding"
	"github.com/kseg/kseg/internal/text/plaintext"
	"github.com/kseg/kseg/segment/facts"

	"github.com/kseg/kseg/internal/text"
)

// placeholder stands for a value that is filled in from elsewhere.
const placeholder = "${...}"

const looseVariables = "it has environment variables, but does not show which container image turns them " +
	"into settings, or which other settings that image adds"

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

// unexpanded returns the placeholder for a value that a shell or a container would fill in.
func unexpanded(value string) string {
	if strings.Contains(value, "$") {
		return placeholder
	}
	return value
}

// assignment matches the start of a variable as env, a shell script, a .env file, docker run,
// a Dockerfile or a systemd unit has it. The groups are a quote that opens before the name, and the name.
var assignment = text.Pattern(`(?:^|[\s=])(["']?)(KAFKA_\w+)(?:["']?\s*[=:][ \t]*|[ \t]+)`)

// readVariables reads KAFKA_* variables from text that defines no container.
func (f *file) readVariables(text string) error {
	if !strings.Contains(text, variablePrefix) {
		return nil
	}
	c := container{}
	variables, written := f.newBrokerFile(facts.FormEnvironment), f.newBrokerFile(facts.FormProperties)
	for number, line := range plaintext.Lines(strings.ReplaceAll(text, "\x00", "\n")) { // NULs are in /proc/PID/environ
		if line = strings.TrimSpace(line); line == "" || line[0] == '#' || line[0] == '!' {
			continue
		}
		if key, _, _ := strings.Cut(line, "="); keys.Broker(strings.TrimSpace(key)) != nil {
			written.addBeside(number, line)
		} else if strings.Contains(line, variablePrefix) {
			c.readLine(variables, number, line)
		}
	}
	variables.doubt(looseVariables)
	if variables.addVariables(c.variables, unknownImage); !variables.recognised {
		return nil
	}
	if written.recognised {
		written.doubt("it mixes settings with variables, as a script does")
		written.finish()
	}
	variables.finish()
	return nil
}

// readLine takes the variables that a line assigns, and notes its mistakes in b.
func (c *container) readLine(b *brokerFile, number int, line string) {
	alone := strings.HasPrefix(line, variablePrefix)
	for !strings.HasPrefix(strings.TrimSpace(line), "#") {
		m := assignment().FindStringSubmatchIndex(line)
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
			b.note(finding.ConfigTrailingComment, facts.Info, number, fmt.Sprintf("a shell and docker compose drop the comment "+
				"after %s, as is done here, but docker run --env-file passes it to the broker", name),
				"Move the comment to a line of its own.")
		}
		c.set(number, name, value)
	}
}

// cutValue returns the value at the start of text, and what follows it. Without quotes, the value
// ends at a blank or a semicolon, unless the variable has the line to itself.
func cutValue(text, quote string, alone bool) (value, rest string) {
	if quote == "" && text != "" && (text[0] == '"' || text[0] == '\'') {
		quote, text = text[:1], text[1:]
	}
	if quote != "" {
		value, rest, _ = strings.Cut(text, quote)
		return value, rest
	}
	for i := range len(text) {
		if text[i] != ' ' && text[i] != '\t' && text[i] != ';' {
			continue
		}
		if rest = text[i+1:]; !alone || strings.HasPrefix(rest, "#") || strings.HasPrefix(rest, variablePrefix) || rest == `\` {
			return text[:i], rest
		}
	}
	return text, ""
}
