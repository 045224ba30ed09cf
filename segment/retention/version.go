package retention

import (
	"fmt"
	"strconv"
	"strings"
)

// Version is a Kafka release, such as {3, 9, 1} or {0, 11, 0, 1}. The zero Version stands for
// the newest release.
type Version [4]int

// anyPatch fills the parts that a version leaves out, so that 3.9 is the last release of its line.
const anyPatch = 99

// newest is the newest release whose rules are known.
var newest = Version{4, 4, anyPatch, anyPatch}

// ParseVersion reads a release number such as 3.9, 3.9.1 or 0.11.0.1. A number without its last
// parts means the last release of that line.
func ParseVersion(text string) (Version, error) {
	v := Version{anyPatch, anyPatch, anyPatch, anyPatch}
	parts := strings.Split(strings.TrimPrefix(strings.TrimSpace(text), "v"), ".")
	ok := len(parts) >= 2 && len(parts) <= len(v)
	for i := 0; ok && i < len(parts); i++ {
		n, err := strconv.Atoi(parts[i])
		v[i], ok = n, err == nil && n >= 0 && n < anyPatch
	}
	switch {
	case !ok:
		return Version{}, fmt.Errorf("%q is not a Kafka version such as 3.9 or 3.9.1", text)
	case !v.AtLeast(0, 8):
		return Version{}, fmt.Errorf("version %s is older than Kafka 0.8, the first with this log format", text)
	case v[0] > newest[0]:
		return Version{}, fmt.Errorf("version %s is newer than Kafka %s; "+
			"for a vendor's build, give the Apache Kafka version that it is based on", text, newest)
	}
	return v, nil
}

// AtLeast reports whether v is the release with the given parts, or a later one.
func (v Version) AtLeast(parts ...int) bool {
	if v == (Version{}) {
		v = newest
	}
	for i := range min(len(parts), len(v)) {
		if v[i] != parts[i] {
			return v[i] > parts[i]
		}
	}
	return true
}

// String returns the release number without the parts that were left out.
func (v Version) String() string {
	var parts []string
	for _, n := range v.orNewest() {
		if n == anyPatch || len(parts) == 3 && v[0] > 0 {
			break
		}
		parts = append(parts, strconv.Itoa(n))
	}
	return strings.Join(parts, ".")
}

func (v Version) orNewest() Version {
	if v == (Version{}) {
		return newest
	}
	return v
}
