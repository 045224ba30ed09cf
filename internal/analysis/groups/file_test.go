package groups_test

import (
	"fmt"
	"os"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/text/encoding/unicode"

	"github.com/kseg/kseg/internal/analysis/groups"
	"github.com/kseg/kseg/internal/limits"
	"github.com/kseg/kseg/internal/testutil/fixture"
	"github.com/kseg/kseg/segment/facts"
)

const heading = "GROUP           TOPIC           PARTITION  CURRENT-OFFSET  LOG-END-OFFSET  LAG             CONSUMER-ID\n"

func read(tb testing.TB, path string) string {
	data, err := os.ReadFile(path)
	require.NoError(tb, err)
	return string(data)
}

func parse(t *testing.T, text string) []facts.GroupRow {
	t.Helper()
	file, err := groups.ParseFile("f.txt", []byte(text))
	require.NoError(t, err, text)
	return file.Rows
}

func row(group string) string {
	return fmt.Sprintf("%-15s orders          0          4               11              7               -\n", group)
}

func billing(group string) []facts.GroupRow {
	return []facts.GroupRow{{Group: group, Topic: "orders", Offset: 4, LogEnd: new(int64(11))}}
}

func TestRealOutput(t *testing.T) {
	for _, name := range []string{"3.9.1-consumer-groups.txt", "4.4.0-consumer-groups.txt", "4.4.0-consumer-groups-verbose.txt"} {
		assert.Equal(t, billing("billing"), parse(t, read(t, fixture.Shared(t, "kafka", "outputs", name))), name)
	}
}

func TestForms(t *testing.T) {
	const old = "TOPIC  PARTITION  CURRENT-OFFSET  LOG-END-OFFSET  LAG  CONSUMER-ID\norders 0 4 11 7 -\n"
	for text, group := range map[string]string{
		"Group Topic Pid Offset logSize Lag Owner\nbilling orders 0 4 11 7 none\nbilling orders 1 -1 5 6 none": "billing",
		"GROUP TOPIC PARTITION LEADER-EPOCH CURRENT-OFFSET LOG-END-OFFSET LAG\nbilling orders 0 5 4 11 7":      "billing",
		"$ kafka-consumer-groups.sh --describe --group 'night job'\n" + old:                                    "night job",
		"Consumer group 'billing' has no active members.\n" + old:                                              "billing",
		old: "",
		heading + row("billing") + "billing orders 1 - 11 - c\nbilling - - - - - c\n":                    "billing",
		heading + row("billing") + "\nGROUP  CONSUMER-ID  HOST  #PARTITIONS\nbilling         c-1  /h  3": "billing",
		heading + "Warning: Consumer group 'x' is rebalancing.\n" + row("billing"):                       "billing",
		heading + row("a b 1 2 3 1"):  "a b 1 2 3 1",
		heading + row("two\nlines"):   "two\nlines",
		heading + row("a\n\nb"):       "a\n\nb",
		heading + row("ends\n"):       "ends\n",
		heading + row(`it's "x"  消费`): `it's "x"  消费`,
	} {
		assert.Equal(t, billing(group), parse(t, text), text)
	}
}

func TestPastedTextReadsTheSame(t *testing.T) {
	clean := read(t, fixture.AnswerPath(fixture.Groups, "consumer-groups.txt"))
	utf16, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(clean)
	require.NoError(t, err)
	blanks, starts := regexp.MustCompile("  +"), regexp.MustCompile("(?m)^")
	for name, text := range map[string]string{
		"crlf": strings.ReplaceAll(clean, "\n", "\r\n"), "bom": "\uFEFF" + clean, "utf-16": utf16,
		"tabs": blanks.ReplaceAllString(clean, "\t"), "squeezed": blanks.ReplaceAllString(clean, " "),
		"indented": starts.ReplaceAllString(clean, "    "), "quoted": starts.ReplaceAllString(clean, "> "),
		"fenced": "Here it is:\n```\n" + clean + "```\nthanks", "trimmed": strings.TrimSpace(clean),
		"double-spaced": strings.ReplaceAll(clean, "\n", "\n\n"),
	} {
		assert.Equal(t, parse(t, clean), parse(t, text), name)
	}
}

func TestBadTextIsAnError(t *testing.T) {
	for text, want := range map[string]string{
		"":                                            "no table of offsets",
		row("billing"):                                "with its heading line",
		"GROUP  COORDINATOR (ID)  STATE":              "without --members or --state",
		row("a") + heading + row("b"):                 "line 1: this row is cut",
		heading + row("a") + row("a")[:44]:            "line 3: this row is cut",
		heading + row("a")[:20]:                       "line 2: this row is cut",
		heading + "a orders 0 4 11 8 -\n":             "line 2: this row is cut",
		heading + "a orders 0 1,004 1,011 7 -\n":      "line 2: this row is cut",
		heading + "a orders 99999999999 4 11 7 -\n":   "line 2: this row is cut",
		strings.Repeat("x", limits.GroupsLineBytes+1): "line 1: longer than 256 KiB",
	} {
		_, err := groups.ParseFile("f.txt", []byte(text))
		assert.ErrorContains(t, err, "f.txt: ", text[:min(len(text), 300)])
		assert.ErrorContains(t, err, want)
	}
}

func FuzzParseFile(f *testing.F) {
	f.Add(read(f, fixture.AnswerPath(fixture.Demo, "consumer-groups.txt")))
	f.Add(heading + row("two\nlines"))
	f.Add("--group g\nTopic Pid Offset logSize Lag\nt 0 unknown 5 unknown")
	f.Fuzz(func(t *testing.T, text string) {
		file, _ := groups.ParseFile("f.txt", []byte(text))
		for _, r := range file.Rows {
			assert.True(t, r.Offset >= 0 && r.Partition >= 0 && r.Topic != "" && (r.LogEnd == nil || *r.LogEnd >= 0), r)
		}
	})
}
