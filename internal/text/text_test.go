package text_test

import (
	"math"
	"os/exec"
	"strings"
	"testing"
	"unicode"
	"unicode/utf8"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/kseg/kseg/internal/text"
)

func TestFormats(t *testing.T) {
	for _, c := range [][2]string{
		{"9.3 GiB", text.Bytes(10e9)}, {"-1.0 KiB", text.Bytes(-1024)}, {"-8.0 EiB", text.Bytes(math.MinInt64)},
		{"5 d", text.Duration(5 * text.Day)}, {"36 h", text.Duration(36 * text.Hour)}, {"0 ms", text.Duration(0)},
		{"1 min", text.Duration(60000)}, {"90 s", text.Duration(90000)}, {"-292,471,209 y", text.Duration(math.MinInt64)},
		{"1 batch", text.Count(1, "batch")}, {"1,200 batches", text.Count(1200, "batch")},
		{"2 directories", text.Count(2, "directory")}, {"0 keys", text.Count(0, "key")},
		{"<1%", text.Percent(1, 1000)}, {">99%", text.Percent(999, 1000)}, {"0%", text.Percent(1, 0)},
		{"a, b and 2 more", text.List([]string{"a", "b", "c", "d"}, 2)}, {"a and b", text.List([]string{"a", "b"}, 2)},
		{"2001-09-09 01:46 UTC", text.Time(1e12)},
	} {
		assert.Equal(t, c[0], c[1])
	}
}

func TestParseDuration(t *testing.T) {
	for in, want := range map[string]int64{"3d": 259200000, "1.5h": 5400000, "1h30m": 5400000, "5 d": 432000000, "-1": -1, "250": 250} {
		got, err := text.ParseDuration(in)
		require.NoError(t, err)
		assert.Equal(t, want, got, in)
	}
	for _, in := range []string{"", "d", "3M", "1.5", "0.5ms", "-3d", "3dd", "9999999999999y", "1,5h"} {
		_, err := text.ParseDuration(in)
		assert.Error(t, err, in)
	}
}

func TestParseSize(t *testing.T) {
	for in, want := range map[string]int64{"50GiB": 50 << 30, "500GB": 500e9, "1.5 ki": 1536, "10Gi": 10 << 30, "-1": -1} {
		got, err := text.ParseSize(in)
		require.NoError(t, err)
		assert.Equal(t, want, got, in)
	}
	for _, in := range []string{"", "GiB", "1,5GiB", "-1GiB", "9EiB", "5 apples"} {
		_, err := text.ParseSize(in)
		assert.Error(t, err, in)
	}
}

func TestParseTime(t *testing.T) {
	clock := text.Clock{Now: 1e12, LastWrite: 7}
	for in, want := range map[string]int64{
		"2001-09-09T01:46:40Z": 1e12, "2001-09-09T03:46:40.5+02:00": 1e12 + 500, "1970-01-02": text.Day, "@42": 42,
		"+3d": 1e12 + 3*text.Day, "-2h": 1e12 - 2*text.Hour, "last-write": 7, "2001-09-09 01:46 UTC": 1e12 - 40000,
	} {
		got, err := text.ParseTime(in, clock)
		require.NoError(t, err)
		assert.Equal(t, want, got, in)
	}
	for in, cause := range map[string]string{"2001-09-09 01:46": "time zone", "-5": "not a time", "@x": "not a time", "last-write": "no time of a last write"} {
		_, err := text.ParseTime(in, text.Clock{})
		assert.ErrorContains(t, err, cause, in)
	}
}

func TestQuoteSurvivesAShell(t *testing.T) {
	bash, err := exec.LookPath("bash")
	if err != nil {
		t.Skip("no bash")
	}
	for _, word := range []string{"plain", "", "it's \"x\" $(id) `id` !1", "a\nb\x1b[2J'\\", "\xff\u202e", "消费组"} {
		quoted := text.Quote(word)
		assert.Equal(t, quoted, text.Safe(quoted))
		out, err := exec.CommandContext(t.Context(), bash, "-c", "printf %s "+quoted).Output()
		require.NoError(t, err)
		assert.Equal(t, word, string(out))
	}
	assert.Equal(t, "--topic=--from-beginning", text.Flag("--topic", "--from-beginning"))
	assert.Equal(t, "./-x", text.Path("-x"))
}

func TestTable(t *testing.T) {
	table := text.NewTable("NAME", ">SIZE", "NOTE")
	table.Row("消费组", "1")
	table.Row("a\tb", "12345", "x")
	assert.Equal(t, "NAME     SIZE  NOTE\n消费组      1\na\\tb    12345  x\n", table.String())
}

func FuzzText(f *testing.F) {
	for _, seed := range []string{"3d", "1.5GiB", "+1h30m", "@5", "2027-03-04", "\x1b]0;x\a\u202e\xff"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, s string) {
		safe := text.Safe(s)
		require.True(t, utf8.ValidString(safe))
		require.False(t, strings.ContainsFunc(safe, func(r rune) bool { return !unicode.IsGraphic(r) }))
		if ms, err := text.ParseDuration(s); err == nil && ms < 0 {
			require.Contains(t, s, "-")
		}
		if n, err := text.ParseSize(s); err == nil && n < 0 {
			require.Contains(t, s, "-")
		}
		if _, err := text.ParseTime(s, text.Clock{}); err != nil {
			require.NotEmpty(t, err.Error())
		}
	})
}
