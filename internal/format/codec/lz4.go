package codec

import (
	"encoding/binary"
	"errors"
	"io"

	"github.com/pierrec/lz4/v4"
)

const (
	lz4Magic = 0x184D2204
	// javaLZ4 is the header that Kafka's own classes write, which is known without its checksum.
	javaLZ4      = "\x04\x22\x4d\x18\x60\x40\x82"
	javaLZ4Block = 64 << 10

	lz4FixedBits       = 0xC3 // the version, and two bits that Kafka requires to be zero
	lz4Version         = 0x40
	lz4Independent     = 0x20
	lz4BlockChecksum   = 0x10
	lz4ContentSize     = 0x08
	lz4ContentChecksum = 0x04

	lz4Stored   = 1 << 31 // in a block's length: the block is not compressed
	lz4Window   = 64 << 10
	lz4MaxRatio = 255
)

var (
	errLZ4Header         = errors.New("bad frame header")
	errLZ4HeaderChecksum = errors.New("bad frame header checksum")
	errLZ4BlockSize      = errors.New("block is larger than the frame allows")
	errLZ4BlockChecksum  = errors.New("bad block checksum")
)

type lz4Frame struct {
	flags    byte
	maxBlock int
}

// LZ4 decodes the first frame of src. Like Kafka, it checks the checksums of blocks but not that
// of the content. Producers of magic 0 computed the header's checksum wrongly, so checkHeader is
// false for them.
func (d *Decoder) LZ4(src []byte, limit int, checkHeader bool) ([]byte, error) {
	// A small batch often does not shrink. It is then one stored block, which needs no copy.
	const head, endMark = len(javaLZ4) + 4, 4
	if n := len(src) - head - endMark; 0 < n && n <= min(javaLZ4Block, limit) && string(src[:len(javaLZ4)]) == javaLZ4 &&
		binary.LittleEndian.Uint32(src[len(javaLZ4):]) == lz4Stored|uint32(n) && binary.LittleEndian.Uint32(src[head+n:]) == 0 {
		return src[head : head+n : head+n], nil
	}
	return d.lz4Frame(src, limit, checkHeader)
}

func (d *Decoder) lz4Frame(src []byte, limit int, checkHeader bool) ([]byte, error) {
	var err error
	frame := lz4Frame{flags: lz4Version | lz4Independent, maxBlock: javaLZ4Block}
	if len(src) >= len(javaLZ4) && string(src[:len(javaLZ4)]) == javaLZ4 {
		src = src[len(javaLZ4):]
	} else if frame, src, err = parseLZ4Header(src, checkHeader); err != nil {
		return nil, err
	}
	out := d.buf
	for len(src) >= 4 {
		word := binary.LittleEndian.Uint32(src)
		n := int(word &^ lz4Stored)
		switch src = src[4:]; {
		case n > frame.maxBlock:
			return nil, errLZ4BlockSize
		case n > len(src), n == 0 && frame.flags&lz4ContentChecksum != 0 && len(src) < 4:
			return nil, io.ErrUnexpectedEOF
		case n == 0 || len(out) > limit:
			return d.finish(out, limit)
		}
		block := src[:n]
		if src = src[n:]; frame.flags&lz4BlockChecksum != 0 {
			if len(src) < 4 || binary.LittleEndian.Uint32(src) != xxh32(block) {
				return nil, errLZ4BlockChecksum
			}
			src = src[4:]
		}
		if word&lz4Stored != 0 {
			out = append(d.reserve(out, n, limit), block...)
		} else if out, err = d.lz4Block(out, block, frame, limit); err != nil {
			return nil, err
		}
	}
	return nil, io.ErrUnexpectedEOF
}

// LZ4Dependent reports whether the blocks of a frame refer to each other. LZ4 decodes such a
// frame, but Kafka refuses it.
func LZ4Dependent(src []byte) bool { return len(src) > 4 && src[4]&lz4Independent == 0 }

func parseLZ4Header(src []byte, check bool) (frame lz4Frame, rest []byte, err error) {
	if len(src) < 7 {
		return frame, nil, io.ErrUnexpectedEOF
	}
	flags, descriptor := src[4], src[5]
	if binary.LittleEndian.Uint32(src) != lz4Magic || flags&lz4FixedBits != lz4Version || descriptor&0xCF != 0x40 {
		return frame, nil, errLZ4Header
	}
	end := 6
	if flags&lz4ContentSize != 0 {
		end += 8
	}
	if len(src) <= end {
		return frame, nil, io.ErrUnexpectedEOF
	}
	if check && src[end] != byte(xxh32(src[4:end])>>8) {
		return frame, nil, errLZ4HeaderChecksum
	}
	return lz4Frame{flags: flags, maxBlock: 1 << (8 + 2*(descriptor>>4))}, src[end+1:], nil
}

func (d *Decoder) lz4Block(out, block []byte, frame lz4Frame, limit int) ([]byte, error) {
	// The library reports a short buffer as damage, so offer all that the block could need.
	room := min(frame.maxBlock, lz4MaxRatio*len(block))
	out = d.reserve(out, room, limit)
	var history []byte
	if frame.flags&lz4Independent == 0 {
		history = out[max(0, len(out)-lz4Window):]
	}
	n, err := lz4.UncompressBlockWithDict(block, out[len(out):len(out)+room], history)
	if err != nil {
		return nil, err
	}
	return out[:len(out)+n], nil
}
