package verify

import (
	"encoding/binary"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"math"

	"github.com/kseg/kseg/record"
	"github.com/kseg/kseg/segment/facts"
)

// Damage is a stretch of a log that holds no sound batch.
type Damage struct {
	// Kind is what is wrong at the start of the stretch, such as [CodeChecksum].
	Kind            facts.Code
	Position, Bytes int64
	// Offsets lie between the sound batches around it. They are nil if there are none, or if the
	// damage ends the log and nothing tells what it held.
	Offsets *facts.OffsetRange

	detail string
	// claimed is the number of offsets that the damaged header states, or 0.
	claimed int64
	// blocks is set if a broker that looks for a later offset does not get past it.
	blocks bool
}

// sealed reports whether the damage starts with a batch whose CRC holds.
func (d *Damage) sealed() bool {
	return d.Kind == CodeOffset || d.Kind == CodeOutside || d.Kind == CodeRecords
}

// The framing that all formats share, and where the CRC of magic 2 lies.
const (
	atLength     = 8
	framingBytes = 12
	atMagic      = 16
	atCRC        = 17
	minBatch     = 26
)

// header is the first bytes of what should be a batch, with zeros past the end of the file.
type header [record.HeaderSize]byte

func (h *header) size() int64 {
	return int64(int32(binary.BigEndian.Uint32(h[atLength:]))) + framingBytes
}

func (h *header) magic() int8 { return int8(h[atMagic]) }

// parse reads the header as a broker does, for which any later magic is 2 and any earlier 0.
func (h *header) parse() (record.BatchHeader, error) {
	lenient := *h
	lenient[atMagic] = byte(min(max(h.magic(), 0), 2))
	return record.ParseBatchHeader(lenient[:], math.MaxInt32)
}

func (s *scan) headerAt(position int64) (*header, error) {
	f, err := s.rawFile()
	if err != nil {
		return nil, err
	}
	var h header
	if _, err := f.ReadAt(h[:], position); err != nil && !errors.Is(err, io.EOF) {
		return nil, err
	}
	return &h, nil
}

// sumHolds reports whether the CRC in h is right if the batch has the given size and format.
func (s *scan) sumHolds(h *header, position, size int64, legacy bool) (bool, error) {
	from, stored, table := int64(atCRC+4), h[atCRC:], crc32.MakeTable(crc32.Castagnoli)
	if legacy {
		from, stored, table = atMagic, h[framingBytes:], crc32.IEEETable
	}
	if size < minBatch || size > s.bytes-position {
		return false, nil
	}
	sum := crc32.New(table)
	_, err := io.CopyBuffer(sum, io.NewSectionReader(s.raw, position+from, size-from), make([]byte, min(size, 64<<10)))
	return sum.Sum32() == binary.BigEndian.Uint32(stored), err
}

func (s *scan) addFlaw(f flaw) error {
	s.jump = nil
	h, err := s.headerAt(s.position)
	if err != nil {
		return err
	}
	d := Damage{Kind: f.code, Bytes: f.end - s.position, detail: f.cause.Error()}
	if d.Kind == "" {
		if err := s.diagnose(&d, h); err != nil {
			return err
		}
	}
	claim := *h
	if d.Kind == CodeLength { // the rest of the header is right
		binary.BigEndian.PutUint32(claim[atLength:], record.HeaderSize)
	}
	if parsed, err := claim.parse(); err == nil && parsed.BaseOffset() >= s.next && parsed.BaseOffset()-s.next < math.MaxInt32 {
		d.claimed = max(0, parsed.LastOffset()+1-s.next)
	}
	if d.blocks, err = s.blocks(h, f.end); err != nil {
		return err
	}
	s.addDamage(d)
	return nil
}

// diagnose names the cause. A CRC that holds once the length or the magic is put right proves that
// only that field is damaged, and tells a wrong length from a torn write.
func (s *scan) diagnose(d *Damage, h *header) error {
	stated, left := h.size(), s.bytes-s.position
	for _, size := range s.likelySizes(d, stated) {
		if holds, err := s.sumHolds(h, s.position, size, h.magic() < 2); holds || err != nil {
			d.Kind = CodeLength
			d.detail = fmt.Sprintf("the batch states a length of %d, but its CRC holds for %d", stated-framingBytes, size-framingBytes)
			return err
		}
	}
	if h.magic() != 2 && stated <= d.Bytes {
		if holds, err := s.sumHolds(h, s.position, stated, false); holds || err != nil {
			d.Kind, d.detail = CodeMagic, fmt.Sprintf("the magic byte is %d, but the CRC holds for magic 2", h.magic())
			return err
		}
	}
	framed := stated >= minBatch && h[atMagic] <= 2
	switch {
	case d.Bytes == left && (left <= atMagic+1 || framed && stated > left):
		d.Kind = CodeTorn
	case framed && stated <= d.Bytes:
		d.Kind = CodeChecksum
	default:
		d.Kind, d.detail = CodeGarbage, fmt.Sprintf("%d bytes hold no batch (%s)", d.Bytes, d.detail)
	}
	return s.diagnosePreallocated(d, stated)
}

// likelySizes returns where a batch with a damaged length may end: at the next sound batch or, if
// there is none, one bit away from what it states.
func (s *scan) likelySizes(d *Damage, stated int64) []int64 {
	var sizes []int64
	if d.Bytes != stated {
		sizes = append(sizes, d.Bytes)
	}
	if s.position+d.Bytes == s.bytes {
		for bit := range 32 {
			sizes = append(sizes, int64(int32(stated-framingBytes)^1<<bit)+framingBytes)
		}
	}
	return sizes
}

// diagnosePreallocated finds a write that was torn within preallocated space. Such a batch does not
// pass the end of the file: it turns into zeros, which go on behind it.
func (s *scan) diagnosePreallocated(d *Damage, stated int64) error {
	const sign = 4 // zeros at the end of the batch; a sound one may well end with one or two
	from := s.position + max(stated, framingBytes) - sign
	if d.Kind == CodeTorn || s.position+d.Bytes != s.bytes || stated >= d.Bytes || stated < 0 {
		return nil
	}
	buf := make([]byte, 64<<10)
	for ; from < s.bytes; from += int64(len(buf)) {
		buf = buf[:min(int64(len(buf)), s.bytes-from)]
		if _, err := s.raw.ReadAt(buf, from); err != nil || !allZero(buf) {
			return err
		}
	}
	d.Kind, d.detail = CodeTorn, "the batch breaks off, and zeros follow to the end of the file"
	return nil
}

func allZero(b []byte) bool { return len(b) == 0 || b[0] == 0 && string(b[1:]) == string(b[:len(b)-1]) }

// blocks reports whether the stated lengths fail to lead from the current position to end.
func (s *scan) blocks(h *header, end int64) (_ bool, err error) {
	for position := s.position; h.size() >= minBatch; {
		if position += h.size(); position >= end {
			return position > end, nil
		}
		if h, err = s.headerAt(position); err != nil {
			return false, err
		}
	}
	return true, nil
}

// addDamage passes over d, which starts at the current position.
func (s *scan) addDamage(d Damage) {
	if before := s.trailingDamage(); before != nil {
		before.Bytes += d.Bytes
		before.claimed += d.claimed
		before.blocks = before.blocks || d.blocks
	} else {
		d.Position = s.position
		s.damage = append(s.damage, d)
	}
	s.position += d.Bytes
	s.txns.forget()
}
