package repair

import (
	"crypto/sha256"
	"encoding/binary"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/kseg/kseg/segment/facts"
)

// Pin ties a run that applies to the dry run that was shown. It describes what is to remain, so it
// also fits a directory in which that work was begun.
type Pin struct {
	// remains is a digest of each partition's first segment to keep.
	remains int64
	// bytes is the most that may go.
	bytes int64
	reach rank
}

// The fields of a Pin are written in base 36, with an offset that keeps an age from being negative.
const pinBase = 36

func (p Pin) fields() []int64 {
	return []int64{p.remains, p.bytes, p.reach.age - noReach.age, int64(p.reach.tie)}
}

// String returns the value of --plan.
func (p Pin) String() string {
	var words []string
	for _, field := range p.fields() {
		words = append(words, strconv.FormatInt(field, pinBase))
	}
	return strings.TrimSuffix(strings.Join(words, "-"), "-0-0")
}

// ParsePin reads what [Pin.String] wrote.
func ParsePin(given string) (*Pin, error) {
	malformed := errors.New("it is not an id that a dry run printed")
	words := strings.Split(given, "-")
	if len(words) != 2 && len(words) != 4 {
		return nil, malformed
	}
	var fields [4]int64
	for i, word := range words {
		var err error
		if fields[i], err = strconv.ParseInt(word, pinBase, 64); err != nil {
			return nil, malformed
		}
	}
	pin := &Pin{fields[0], fields[1], rank{fields[2] + noReach.age, uint32(fields[3])}}
	if pin.String() != given {
		return nil, malformed
	}
	return pin, nil
}

// covers reports whether all that other removes was shown by p's dry run.
func (p Pin) covers(other Pin) bool { return other.remains == p.remains && other.bytes <= p.bytes }

func (p *planner) pin() Pin {
	pin := Pin{reach: p.reach}
	var lines []string
	for _, c := range p.candidates {
		if pin.bytes += c.bytes(); c.whole || c.State == facts.Delete {
			continue
		}
		var kept, lastWrite int64
		if len(c.Segments) > 0 {
			kept = c.Segments[c.count].BaseOffset
		}
		if p.Stray || p.Reassigned {
			lastWrite = c.Dir.LastWrite // a broker that ran since may have made other strays, or got other replicas
		}
		lines = append(lines, fmt.Sprintln(c.Name(), c.State, c.TopicID, kept, lastWrite))
	}
	slices.Sort(lines)
	sum := sha256.Sum256([]byte(strings.Join(lines, "")))
	pin.remains = int64(binary.BigEndian.Uint64(sum[:]) >> 18) // at most nine digits
	return pin
}
