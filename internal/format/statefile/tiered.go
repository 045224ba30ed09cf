package statefile

import (
	"strings"

	"github.com/kseg/kseg/segment/facts"
)

// idLength is that of a topic's or a segment's id in URL-safe base64. An id may have a dash in it.
const idLength = 22

// ParseTieredName reads the name that tiered storage gives to a copy of a segment's log or index,
// OFFSET-SEGMENTID.log. It returns the segment's id, and what the name on the broker would say.
func ParseTieredName(name string) (f FileName, id string, ok bool) {
	const end = offsetDigits + 1 + idLength
	if len(name) <= end || name[offsetDigits] != '-' || name[end] != '.' || !isID(name[offsetDigits+1:end]) {
		return f, "", false
	}
	f = ParseFileName(name[:offsetDigits] + name[end:])
	if !f.Canonical || f.Suffix != NoSuffix || f.Kind > TxnIndex {
		return FileName{}, "", false
	}
	return f, name[offsetDigits+1 : end], true
}

// ParseTieredDirName reads TOPIC-N-TOPICID, the name of a folder of such copies.
func ParseTieredDirName(name string) (DirName, bool) {
	dash := len(name) - idLength - 1
	if dash < 0 || name[dash] != '-' || !isID(name[dash+1:]) {
		return DirName{}, false
	}
	parsed, ok := ParseDirName(name[:dash])
	parsed.State = facts.Tiered
	return parsed, ok
}

func isID(s string) bool {
	return strings.Trim(s, "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789-_") == ""
}
