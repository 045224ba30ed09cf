package codec

import (
	"encoding/binary"
	"io"

	"github.com/golang/snappy"
)

const (
	xerialMagic      = "\x82SNAPPY\x00"
	xerialHeaderSize = 16
	// snappyMaxRatio bounds what a block can hold: at best, three bytes copy 64.
	snappyMaxRatio = 22
)

// Snappy decodes one raw block, or the chunks of the xerial framing that Java clients write.
func (d *Decoder) Snappy(src []byte, limit int) ([]byte, error) {
	out := d.buf
	var err error
	if !isXerial(src) {
		if out, err = d.snappyBlock(out, src, limit); err != nil {
			return nil, err
		}
		return d.finish(out, limit)
	}
	// Like Java, accept a repeated header, and ignore a rest that is too short for a length.
	for src = src[xerialHeaderSize:]; len(src) >= 4; {
		if isXerial(src) {
			src = src[xerialHeaderSize:]
			continue
		}
		n := binary.BigEndian.Uint32(src)
		if src = src[4:]; uint64(n) > uint64(len(src)) {
			return nil, io.ErrUnexpectedEOF
		}
		if out, err = d.snappyBlock(out, src[:n], limit); err != nil {
			return nil, err
		}
		src = src[n:]
	}
	return d.finish(out, limit)
}

func isXerial(src []byte) bool {
	return len(src) >= xerialHeaderSize && string(src[:len(xerialMagic)]) == xerialMagic
}

func (d *Decoder) snappyBlock(out, block []byte, limit int) ([]byte, error) {
	claimed, _ := binary.Uvarint(block) // Decode refuses a bad one.
	switch {
	case claimed > snappyMaxRatio*uint64(len(block)):
		return nil, snappy.ErrCorrupt
	case claimed > uint64(limit-len(out)):
		return nil, ErrLimit
	}
	n := int(claimed)
	out = d.reserve(out, n, limit)
	if _, err := snappy.Decode(out[len(out):len(out)+n], block); err != nil {
		return nil, err
	}
	return out[:len(out)+n], nil
}
