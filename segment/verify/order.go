package verify

import (
	"errors"
	"fmt"
	"io/fs"
	"math"
	"slices"

	"github.com/kseg/kseg/internal/vfs"
)

// jump is a batch before which offsets were skipped. Either the cleaner removed them, or the
// batch's base offset, which no CRC covers, is too high. Only what follows can tell.
type jump struct {
	entry
	position int64
	from     int64 // the offset that was due
}

// fits returns the offset that would follow the batch had it started where it was due.
func (j *jump) fits() int64 { return j.from + j.last - j.first + 1 }

// judgeOffsets takes a batch that does not simply follow a sound one, and reports whether
// it counts as sound. If not, it is passed over as damage.
func (s *scan) judgeOffsets(e *entry) bool {
	if j := s.jump; j != nil && e.first < s.next && j.fits() <= e.first {
		s.retract(fmt.Sprintf("the next batch starts at %d", e.first))
	}
	s.jump = nil
	if e.first < s.next || e.last < e.first || e.last == math.MaxInt64 {
		detail := fmt.Sprintf("the batch has offsets %d-%d, where %d or more was expected", e.first, e.last, s.next)
		kind := CodeOffset
		if e.first < s.base {
			kind = CodeOutside
		}
		s.addDamage(Damage{Kind: kind, Bytes: e.size, detail: detail, claimed: max(0, e.last-e.first+1)})
		return false
	}
	if s.isForeign() {
		detail := fmt.Sprintf("the batch has offsets %d-%d, which do not fit here, as if it came from another log", e.first, e.last)
		s.addDamage(Damage{Kind: CodeOffset, Bytes: e.size, detail: detail, blocks: true})
		return false
	}
	if d := s.trailingDamage(); d != nil {
		d.Offsets = span(s.next, e.first)
	} else if e.first > s.next {
		s.jump = &jump{*e, s.position, s.next}
		s.thinned++
	}
	return true
}

// retract turns the batch of s.jump into damage.
func (s *scan) retract(evidence string) {
	j := s.jump
	s.jump, s.position, s.next = nil, j.position, j.from
	s.thinned--
	s.totals.Batches--
	s.totals.Records -= j.count
	if run := &s.epochs[len(s.epochs)-1]; run.position == j.position {
		s.epochs = s.epochs[:len(s.epochs)-1]
	} else {
		run.last = j.from - 1
	}
	s.addDamage(Damage{
		Kind: CodeOffset, Bytes: j.size, claimed: j.last - j.first + 1, blocks: true,
		detail: fmt.Sprintf("the batch has offsets %d-%d, but %d was expected and %s", j.first, j.last, j.from, evidence),
	})
}

// finishOrder judges the end of the segment, by what other files say.
func (s *scan) finishOrder() {
	if j := s.jump; j != nil && !s.merged() {
		switch {
		case s.next > s.limit && j.fits() <= s.limit:
			s.retract(fmt.Sprintf("the next segment starts at %d", s.limit))
		case slices.Contains(s.logEnds, j.fits()) && !slices.Contains(s.logEnds, s.next):
			s.retract(fmt.Sprintf("the broker recorded %d as the log's end", j.fits()))
		case s.last() && s.overflows() && j.fits()-1-s.base <= math.MaxInt32:
			s.retract("no segment spans so many offsets")
		}
	}
	if d := s.trailingDamage(); d != nil {
		d.Offsets = span(s.next, s.endOfDamage(d))
	}
}

// merged reports whether a running broker's cleaner has put the following segment into this one.
// It removes that file before it gives the merged one its name.
func (s *scan) merged() bool {
	if s.following == "" || s.next <= s.limit {
		return false
	}
	_, err := vfs.Lstat(s.fsys, s.following)
	return errors.Is(err, fs.ErrNotExist)
}

// endOfDamage returns the offset that follows damage at the end of the segment.
func (s *scan) endOfDamage(d *Damage) int64 {
	switch {
	case s.unfinished(d), d.Kind == CodeOffset, d.Kind == CodeOutside:
		return min(s.next+d.claimed, s.limit)
	case !s.last():
		return s.limit
	}
	if recorded := slices.Max(append(s.logEnds, 0)); recorded > s.next {
		return recorded
	}
	return s.next + d.claimed
}

// trailingDamage returns the damage that no sound batch has followed yet, or nil.
func (s *scan) trailingDamage() *Damage {
	if n := len(s.damage); n > 0 && s.damage[n-1].Position+s.damage[n-1].Bytes == s.position {
		return &s.damage[n-1]
	}
	return nil
}
