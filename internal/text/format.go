// Package text turns numbers into words and words into numbers, and keeps names from a disk
// harmless in a terminal or a shell.
package text

import (
	"fmt"
	"math"
	"strconv"
	"strings"
	"time"

	"github.com/dustin/go-humanize"
)

// Lengths of time in milliseconds.
const (
	Second int64 = 1000
	Minute       = 60 * Second
	Hour         = 60 * Minute
	Day          = 24 * Hour
	Year         = 365 * Day
)

// Bytes returns a size in binary units, such as "9.3 GiB".
func Bytes(n int64) string {
	if n < 0 {
		return "-" + humanize.IBytes(-uint64(n))
	}
	return humanize.IBytes(uint64(n))
}

// Number returns n with its thousands set apart, such as "12,415".
func Number(n int64) string { return humanize.Comma(n) }

// Count returns n with a regular noun, such as "1 segment" or "1,200 segments".
func Count[N ~int | ~int32 | ~int64](n N, noun string) string {
	switch {
	case n == 1:
	case strings.HasSuffix(noun, "ch"), strings.HasSuffix(noun, "x"), strings.HasSuffix(noun, "s"):
		noun += "es"
	case strings.HasSuffix(noun, "y") && !strings.HasSuffix(noun, "ay") && !strings.HasSuffix(noun, "ey"):
		noun = strings.TrimSuffix(noun, "y") + "ies"
	default:
		noun += "s"
	}
	return Number(int64(n)) + " " + noun
}

// Duration returns milliseconds in the one unit that reads best, such as "5 d", "36 h" or
// "7 min". A length that is not a whole number of that unit is rounded.
func Duration(ms int64) string {
	if ms < 0 {
		return "-" + Duration(-max(ms, -math.MaxInt64))
	}
	for _, unit := range []struct {
		name string
		ms   int64
	}{{"y", Year}, {"d", Day}, {"h", Hour}, {"min", Minute}, {"s", Second}} {
		if ms >= 3*unit.ms || ms >= unit.ms && ms%unit.ms == 0 {
			return Number(int64(math.Round(float64(ms)/float64(unit.ms)))) + " " + unit.name
		}
	}
	return Number(ms) + " ms"
}

// Time returns epoch milliseconds to the minute, such as "2027-03-04 03:12 UTC".
func Time(ms int64) string { return time.UnixMilli(ms).UTC().Format("2006-01-02 15:04 UTC") }

// Instant returns epoch milliseconds in full, in RFC 3339.
func Instant(ms int64) string { return time.UnixMilli(ms).UTC().Format("2006-01-02T15:04:05.000Z") }

// Date returns the UTC date of epoch milliseconds.
func Date(ms int64) string { return time.UnixMilli(ms).UTC().Format(time.DateOnly) }

// Percent returns part as a whole percentage of total. It shows neither 0% nor 100% by rounding.
func Percent(part, total int64) string {
	if total <= 0 || part == 0 {
		return "0%"
	}
	percent := int64(math.Round(100 * float64(part) / float64(total)))
	switch {
	case percent == 0:
		return "<1%"
	case percent == 100 && part < total:
		return ">99%"
	}
	return strconv.FormatInt(percent, 10) + "%"
}

// List joins items as in a sentence, naming at most the first few: "a, b and 3 more".
func List(items []string, most int) string {
	switch n := len(items); {
	case n > most:
		return fmt.Sprintf("%s and %d more", strings.Join(items[:most], ", "), n-most)
	case n > 1:
		return strings.Join(items[:n-1], ", ") + " and " + items[n-1]
	}
	return strings.Join(items, "")
}

// Setting returns a setting's value with its unit.
func Setting(key, value string) string {
	n, err := strconv.ParseInt(value, 10, 64)
	switch {
	case err == nil && n == -1 && strings.Contains(key, "retention."):
		return "no limit"
	case err == nil && n >= 0 && strings.HasSuffix(key, ".ms"):
		return Duration(n)
	case err == nil && n >= 0 && strings.HasSuffix(key, ".bytes"):
		return Bytes(n)
	}
	return value
}
