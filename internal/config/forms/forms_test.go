package forms_test

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/txtar"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/text/encoding/unicode"

	"github.com/kseg/kseg/internal/config/forms"
	"github.com/kseg/kseg/internal/config/keys"
	"github.com/kseg/kseg/internal/limits"
	"github.com/kseg/kseg/internal/testutil/fixture"
	"github.com/kseg/kseg/segment/facts"
)

// sample is a text and what it should be read as.
type sample struct{ name, text, want string }

// samples reads testdata/*.txtar, in which each text is followed by a file named "want".
func samples(tb testing.TB) []sample {
	tb.Helper()
	paths, err := filepath.Glob("testdata/*.txtar")
	require.NoError(tb, err)
	var all []sample
	for _, path := range paths {
		archive, err := txtar.ParseFile(path)
		require.NoError(tb, err)
		for i := 0; i < len(archive.Files); i += 2 {
			text, want := archive.Files[i], archive.Files[i+1]
			require.Equal(tb, "want", want.Name)
			all = append(all, sample{filepath.Base(path) + "/" + text.Name, string(text.Data), strings.TrimSpace(string(want.Data))})
		}
	}
	require.NotEmpty(tb, all)
	return all
}

// read returns a line for each section, topic and finding of text, or its error.
func read(text string) string {
	c, err := forms.Parse("f", []byte(text))
	if err != nil {
		return "error " + err.Error()
	}
	var out []string
	for _, s := range c.Sections {
		out = append(out, describe(s))
	}
	for _, t := range c.Topics {
		out = append(out, fmt.Sprint(t))
	}
	if c.FullListing {
		out = append(out, "full listing")
	}
	for _, f := range c.Findings {
		out = append(out, string(f.Severity)+" "+string(f.Code))
	}
	return strings.Join(out, "\n")
}

func describe(s facts.ConfigSection) string {
	line := strings.TrimSpace(fmt.Sprint(s.Form, " ", s.Layer, " ", s.Topic))
	if s.Broker != nil {
		line += fmt.Sprint(" ", *s.Broker)
	}
	if !s.Complete {
		line += " (part)"
	}
	line += ":"
	for _, e := range s.Entries {
		if line += " " + e.Key + "=" + e.Value; e.From != "" {
			line += "<" + string(e.From)
		}
	}
	return line
}

func TestSamples(t *testing.T) {
	for _, s := range samples(t) {
		t.Run(s.name, func(t *testing.T) {
			if cause, ok := strings.CutPrefix(s.want, "error: "); ok {
				_, err := forms.Parse("f", []byte(s.text))
				assert.ErrorContains(t, err, cause)
			} else {
				assert.Equal(t, s.want, read(s.text))
			}
		})
	}
}

func TestPastedTextReadsTheSame(t *testing.T) {
	replace := func(old, with string) func(string) string {
		return func(s string) string { return strings.ReplaceAll(s, old, with) }
	}
	utf16 := func(order unicode.Endianness) func(string) string {
		return func(s string) string {
			encoded, err := unicode.UTF16(order, unicode.UseBOM).NewEncoder().String(replace("\n", "\r\n")(s))
			require.NoError(t, err)
			return encoded
		}
	}
	for name, paste := range map[string]func(string) string{
		"CRLF":              replace("\n", "\r\n"),
		"CR":                replace("\n", "\r"),
		"UTF-16LE":          utf16(unicode.LittleEndian),
		"UTF-16BE":          utf16(unicode.BigEndian),
		"BOM":               func(s string) string { return "\uFEFF\n" + s },
		"tabs as spaces":    replace("\t", "    "),
		"tabs as one space": replace("\t", " "),
		"no-break spaces":   replace(" ", "\u00A0"),
		"no last newline":   func(s string) string { return strings.TrimSuffix(s, "\n") },
		"indented":          func(s string) string { return "    " + replace("\n", "\n    ")(s) },
		"coloured":          replace("retention", "\x1b[01;31m\x1b[Kretention\x1b[m\x1b[K"),
		"prompts":           func(s string) string { return "ops@kafka-1:~$ cat settings\n" + s + "ops@kafka-1:~$ " },
		"PowerShell":        func(s string) string { return `PS C:\users\ops> type .\settings` + "\n" + s },
		"code fence":        func(s string) string { return "```\n" + s + "```\n" },
	} {
		for _, s := range samples(t) {
			if !strings.HasPrefix(s.want, "error: ") {
				assert.Equal(t, s.want, read(paste(s.text)), "%s, %s", s.name, name)
			}
		}
	}
}

func TestNoSecretIsKept(t *testing.T) {
	for _, s := range samples(t) {
		c, err := forms.Parse("f", []byte(s.text))
		saved, _ := json.Marshal(c)
		assert.NotContains(t, fmt.Sprint(string(saved), err), "hunter2", s.name)
	}
}

func TestByteOrderMarkHidesTheFirstKeyFromABroker(t *testing.T) {
	assert.Equal(t, "properties static (part): log.retention.ms=5\nwarning config-byte-order-mark", read("\uFEFFlog.retention.ms=5"))
}

func TestListingCutOffInANumber(t *testing.T) {
	const header = "Topic: a PartitionCount: 1 ReplicationFactor: 1 Configs: retention.ms=864"
	assert.Contains(t, read(header+"\n Topic: a Partition: 0 Leader: 1 Replicas: 1 Isr: 1\n"+strings.Replace(header, " a ", " b ", 1)), "ends within")
	assert.Contains(t, read(header), "retention.ms=864")
}

// The entry that is lost could be the one that keeps the topic's data.
func TestDescribeOutputCutOffInALine(t *testing.T) {
	const start = "Dynamic configs for topic a are:\n  segment.ms=5 sensitive=false synonyms={DYNAMIC_TOPIC_CONFIG:segment.ms=5}\n"
	const bare = "  retention.ms=-1 sensitive=false"
	const entry = bare + " synonyms={DYNAMIC_TOPIC_CONFIG:retention.ms=-1}"
	for end := len("  r"); end <= len(entry); end++ {
		if got := read(start + entry[:end]); strings.TrimRight(entry[:end], " ") == bare || end == len(entry) {
			assert.Contains(t, got, "retention.ms=-1")
		} else {
			assert.Contains(t, got, "save the output of kafka-configs to a file", entry[:end])
		}
	}
}

func TestProcessEnvironment(t *testing.T) {
	assert.Equal(t, "environment static (part): log.retention.ms=5", read("PATH=/bin\x00KAFKA_LOG_RETENTION_MS=5\x00HOME=/\x00"))
}

func TestTextInNoFormIsAnError(t *testing.T) {
	for text, cause := range map[string]string{
		"":                   "empty",
		" \n\t\n":            "empty",
		"hello, world\n":     "give a server.properties",
		"\x1f\x8b\x08\x00":   "compressed",
		"l\x00o\x00g\x00":    "UTF-16",
		"a\x00\nnode.id=1\n": "binary",
		"bootstrap.servers=localhost:9092\nacks=all\n":              "give a server.properties",
		"KAFKA_HEAP_OPTS=-Xmx1G\nKAFKA_VERSION=3\nKAFKA_DIR=/opt\n": "give a server.properties",
		"[2026-01-01 00:00:00,000] INFO Rolled new log segment\n":   "not the part in which the broker starts",
		"Error while executing config command with args\n":          "tool that failed",
		"Dynamic configs for user-principal 'a' are:\n":             "give a server.properties",
	} {
		_, err := forms.Parse("f", []byte(text))
		require.ErrorIs(t, err, forms.ErrUnrecognised, "%q", text)
		assert.ErrorContains(t, err, cause)
	}
}

func TestLimits(t *testing.T) {
	_, err := forms.Parse("f", make([]byte, limits.ConfigBytes+1))
	require.ErrorContains(t, err, "limit")

	c, err := forms.Parse("f", []byte(strings.Repeat("retention.ms=1\n", 1000)+"log.retention.ms=x"))
	require.NoError(t, err)
	require.Len(t, c.Findings, limits.ConfigFindings+1)
	assert.Equal(t, facts.Error, c.Findings[limits.ConfigFindings].Severity, "warnings do not crowd out an error")

	laughs := "containers:\n  a0: &a0 [x, x]\n"
	for i := range 60 {
		laughs += fmt.Sprintf("  a%d: &a%d [*a%d, *a%d]\n", i+1, i+1, i, i)
	}
	assert.Contains(t, read(laughs), "aliases")
	assert.Contains(t, read("services: &a\n  <<: *a\n"), "aliases")
}

// Every key that a real broker has must pass without a word, or a typo check is only noise.
func TestRealKeysAreNotMisspelt(t *testing.T) {
	for _, version := range []string{"3.9.1", "4.4.0"} {
		data, err := os.ReadFile(fixture.Shared(t, "kafka", "outputs", version+"-broker-log.txt"))
		require.NoError(t, err)
		for line := range strings.Lines(string(data)) {
			if key, _, ok := strings.Cut(strings.TrimSpace(line), " = "); ok && keys.Broker(key) == nil {
				assert.Equal(t, "properties static (part):", read("listeners=x\n"+key+"=1"), key)
			}
		}
	}
}

func FuzzParse(f *testing.F) {
	for _, s := range samples(f) {
		f.Add([]byte(s.text))
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		c, err := forms.Parse("f", data)
		if err != nil {
			return
		}
		require.NotZero(t, len(c.Sections)+len(c.Topics), "silently empty")
		for _, s := range c.Sections {
			for _, e := range s.Entries {
				require.NotNil(t, keys.Find(e.Key), "a key outside the catalogue was kept")
			}
		}
		saved, err := json.Marshal(c)
		require.NoError(t, err)
		var loaded facts.Config
		require.NoError(t, json.Unmarshal(saved, &loaded))
		require.Equal(t, c, loaded)
	})
}

// BenchmarkParse reads each form at two sizes. Their speeds and their bytes allocated for each
// byte read should be alike.
func BenchmarkParse(b *testing.B) {
	for name, c := range map[string]struct{ head, piece string }{
		"properties":    {"node.id=1\n", "some.key%d=value\n"},
		"continued":     {"node.id=1\na=", "%d\\\n"},
		"variables":     {"KAFKA_NODE_ID=1\n", "KAFKA_SOME_KEY%d=value\n"},
		"one-line":      {"docker run -e KAFKA_NODE_ID=1", " -e KAFKA_K%d=v"},
		"log":           {"KafkaConfig values: \n\tnode.id = 1\n", "[2026-01-01 00:00:00,000] INFO [LocalLog partition=orders-%d] Rolled new log segment (kafka.log.LocalLog)\n"},
		"kafka-configs": {"", "Dynamic configs for topic t%d are:\n  retention.ms=1 sensitive=false synonyms={DYNAMIC_TOPIC_CONFIG:retention.ms=1}\n"},
		"kafka-topics":  {"", "\tTopic: t\tPartition: %d\tLeader: 1\tReplicas: 1,2,3\tIsr: 1,2,3\n"},
		"strimzi":       {"", "---\nkind: KafkaTopic\nmetadata:\n  name: t%d\nspec:\n  config:\n    retention.ms: 1\n"},
		"wide-yaml":     {"services:\n  k:\n    environment: {KAFKA_NODE_ID: 1}\n", "  s%d: {}\n"},
	} {
		for _, size := range []int{1 << 20, 16 << 20} {
			b.Run(fmt.Sprintf("%s/%dMiB", name, size>>20), func(b *testing.B) {
				data := []byte(c.head)
				for i := 0; len(data) < size; i++ {
					data = fmt.Appendf(data, c.piece, i)
				}
				b.SetBytes(int64(len(data)))
				b.ReportAllocs()
				for b.Loop() {
					_, err := forms.Parse("f", data)
					require.NoError(b, err)
				}
			})
		}
	}
}
