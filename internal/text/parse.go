package text

import (
	"fmt"
	"math/big"
	"regexp"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/dustin/go-humanize"
)

var durationUnits = map[string]int64{
	"ms": 1, "s": Second, "sec": Second, "m": Minute, "min": Minute, "h": Hour, "hour": Hour, "hours": Hour,
	"d": Day, "day": Day, "days": Day, "w": 7 * Day, "week": 7 * Day, "weeks": 7 * Day, "y": Year,
}

var durationPart = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`^(\d{1,19}(?:\.\d{1,9})?) ?([a-zA-Z]+) ?`)
})

// ParseDuration reads a length of time such as 3d, 1.5h or 1h30m into milliseconds. A bare
// integer is milliseconds, and may be negative, as Kafka's -1 is.
func ParseDuration(s string) (int64, error) {
	rest := strings.TrimSpace(s)
	if ms, err := strconv.ParseInt(rest, 10, 64); err == nil {
		return ms, nil
	}
	total := new(big.Rat)
	for first := true; first || rest != ""; first = false {
		part := durationPart().FindStringSubmatch(rest)
		// A capital M is refused, since it could mean months or minutes.
		if part == nil || part[2] == "M" || durationUnits[strings.ToLower(part[2])] == 0 {
			return 0, fmt.Errorf("%q is not a length of time such as 3d, 12h, 30min or a number of milliseconds", s)
		}
		n, _ := new(big.Rat).SetString(part[1])
		total.Add(total, n.Mul(n, big.NewRat(durationUnits[strings.ToLower(part[2])], 1)))
		rest = rest[len(part[0]):]
	}
	if !total.IsInt() || !total.Num().IsInt64() {
		return 0, fmt.Errorf("%q is not a whole number of milliseconds that fits 64 bits", s)
	}
	return total.Num().Int64(), nil
}

// ParseSize reads a size such as 50GiB, 500GB or 1.5T into bytes. Units without an i are decimal.
// A bare integer is bytes, and may be negative, as Kafka's -1 is.
func ParseSize(s string) (int64, error) {
	trimmed := strings.TrimSpace(s)
	if n, err := strconv.ParseInt(trimmed, 10, 64); err == nil {
		return n, nil
	}
	if strings.Contains(trimmed, ",") {
		return 0, fmt.Errorf("%q has a comma, which could mean thousands or a fraction; write 1500MiB or 1.5GiB", s)
	}
	// A long number would take quadratic time, and could not fit anyway.
	if len(trimmed) <= 40 {
		if n, err := humanize.ParseBigBytes(trimmed); err == nil && n.IsInt64() {
			return n.Int64(), nil
		}
	}
	return 0, fmt.Errorf("%q is not a size such as 50GiB, 500GB or a number of bytes", s)
}

// Clock holds the instants that a time may be given relative to, in epoch milliseconds.
type Clock struct {
	Now int64
	// LastWrite is the newest sign on the disk of the broker at work, or 0 if there is none.
	LastWrite int64
}

// maxSpan keeps a time within reach of any other, so that their difference cannot overflow.
const maxSpan = 1 << 61

// ParseTime reads a time into epoch milliseconds: RFC 3339, a date (UTC midnight), @ and epoch
// milliseconds, +3d or -2h from now, "now" or "last-write".
func ParseTime(s string, clock Clock) (int64, error) {
	s = strings.TrimSpace(s)
	switch {
	case s == "now":
		return clock.Now, nil
	case s == "last-write" && clock.LastWrite == 0:
		return 0, fmt.Errorf("%s: the disk shows no time of a last write; give a date", s)
	case s == "last-write":
		return clock.LastWrite, nil
	case strings.HasPrefix(s, "@"):
		if ms, err := strconv.ParseInt(s[1:], 10, 64); err == nil && ms >= 0 && ms < maxSpan {
			return ms, nil
		}
	case strings.HasPrefix(s, "+"), strings.HasPrefix(s, "-"):
		_, bare := strconv.Atoi(s[1:])
		if ms, err := ParseDuration(s[1:]); err == nil && bare != nil && ms < maxSpan {
			if s[0] == '-' {
				ms = -ms
			}
			return clock.Now + ms, nil
		}
	}
	for _, layout := range timeLayouts {
		if t, err := time.Parse(layout, s); err == nil {
			return t.UnixMilli(), nil
		}
	}
	for _, layout := range zonelessLayouts {
		if _, err := time.Parse(layout, s); err == nil {
			return 0, fmt.Errorf("%q names no time zone; end it with Z for UTC, or with an offset such as +01:00", s)
		}
	}
	return 0, fmt.Errorf("%q is not a time such as 2027-03-04T03:12:00Z, 2027-03-04, @1804129920000, +3d, -2h or last-write", s)
}

var (
	timeLayouts = []string{
		time.RFC3339, time.DateOnly, "2006-01-02T15:04Z07:00", "2006-01-02 15:04:05Z07:00", "2006-01-02 15:04Z07:00",
		"2006-01-02 15:04 UTC", "2006-01-02 15:04:05 UTC",
	}
	zonelessLayouts = []string{"2006-01-02T15:04:05", "2006-01-02T15:04", time.DateTime, "2006-01-02 15:04"}
)
