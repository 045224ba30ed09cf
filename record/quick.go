package record

import (
	"encoding/binary"
	"unsafe"
)

// quickHead is the most that next reads before it knows a record's end: four varints and the attributes.
const quickHead = 9

// In the first two bytes of a varint:
const (
	null       = 1      // the first byte of -1
	notOneByte = 0x81   // it has more than one, or is negative
	notTwo     = 0x8001 // it has more than two, or is negative
)

// next reads the usual record, whose varints have one or two bytes, in far fewer instructions than
// its twin nextAny, to which it leaves any other, sound or not. Four comparisons keep all reads within
// the data: the head lies in it, the record's end too, and so do the key's and the value's in the record.
//
// The cases of each varint are spelled out, since a function for them costs a fifth of the speed.
func (r *Reader) next() bool {
	data, size, at := unchecked{unsafe.Pointer(unsafe.SliceData(r.data))}, uint(len(r.data)), uint(r.at)
	if at+quickHead > size || r.left == 0 {
		return r.nextAny()
	}
	n := data.pair(at)
	switch {
	case n&notOneByte == 0:
		n, at = n&0xff>>1, at+1
	case n&notTwo == 0:
		n, at = join(n)>>2, at+2
	default:
		return r.nextAny()
	}
	end := at + n
	if end > size {
		return r.nextAny()
	}

	switch n = data.pair(at + 1); { // behind the unused attributes
	case n&notOneByte == 0:
		n, at = n&0xff>>1, at+2
	case n&notTwo == 0:
		n, at = join(n)>>2, at+3
	case n&0x80 == 0:
		n, at = ^(n & 0xff >> 1), at+2
	case n&0x8000 == 0:
		n, at = ^(join(n) >> 2), at+3
	default:
		return r.nextAny()
	}
	r.record.Timestamp = r.baseTimestamp + int64(int(n))&r.deltaMask

	switch n = data.pair(at); {
	case n&notOneByte == 0:
		n, at = n&0xff>>1, at+1
	case n&notTwo == 0:
		n, at = join(n)>>2, at+2
	default:
		return r.nextAny()
	}
	r.record.Offset = r.baseOffset + int64(n)

	switch n = data.pair(at); {
	case n&notOneByte == 0 && at+n&0xff>>1+3 <= end:
		n = n & 0xff >> 1
		r.record.Key, at = data.slice(at+1, n), at+1+n
	case n&0xff == null && at+3 <= end:
		r.record.Key, at = nil, at+1
	case n&0x8081 == 0x80 && at+join(n)>>2+4 <= end:
		n = join(n) >> 2
		r.record.Key, at = data.slice(at+2, n), at+2+n
	default:
		return r.nextAny()
	}

	switch n = data.pair(at); {
	case n&notOneByte == 0:
		n, at = n&0xff>>1, at+1
	case n&notTwo == 0:
		n, at = join(n)>>2, at+2
	case n&0xff == null:
		r.record.Value = nil
		return r.finish(r.data[:end:end], int(at+1))
	default:
		return r.nextAny()
	}
	if at+n >= end {
		return r.nextAny()
	}
	r.record.Value, at = data.slice(at, n), at+n
	if at+1 != end || data.byte(at) != 0 {
		return r.finish(r.data[:end:end], int(at))
	}
	r.record.headers = r.record.headers[:0]
	r.at = int(end)
	r.left--
	return true
}

// SkipConsecutive moves past records that are sound and have the offsets from first on, one after the
// other, and returns how many. It is faster than Next, and may stop at any record, which Next then
// yields or refuses. Record is not valid afterwards.
func (r *Reader) SkipConsecutive(first int64) int {
	data, size, at := unchecked{unsafe.Pointer(unsafe.SliceData(r.data))}, uint(len(r.data)), uint(r.at)
	delta := uint(first - r.baseOffset)
	if r.legacy || first < r.baseOffset || first-r.baseOffset >= 1<<13 {
		return 0
	}
	start, stop := delta, delta+uint(r.left)
	for ; delta != stop && at+quickHead <= size; delta++ {
		length, field := data.length(at)
		end := field + length
		if end > size {
			break
		}
		timestamp := data.pair(field + 1) // behind the unused attributes
		offset, field := data.length(field + 2 + timestamp>>7&1)
		if offset != delta || timestamp&0x8080 == 0x8080 {
			break
		}
		key := uint(data.byte(field))
		if field += 1 + key>>1; key&notOneByte != 0 && key != null || field+2 > end {
			break
		}
		if value, field := data.length(field); field+value+1 != end || data.byte(end-1) != 0 {
			break
		}
		at = end
	}
	r.at, r.left = int(at), r.left-int32(delta-start)
	return int(delta - start)
}

// length reads a varint of one or two bytes. One that is longer, or negative, is more than any length.
func (u unchecked) length(at uint) (n, next uint) {
	if n = u.pair(at); n&notOneByte == 0 {
		return n & 0xff >> 1, at + 1
	} else if n&notTwo == 0 {
		return join(n) >> 2, at + 2
	}
	return 1 << 31, at
}

// join returns twice the zigzag form of a varint of two bytes: adding the first byte, as a negative
// number, doubles it and takes its high bit away.
func join(pair uint) uint { return uint(uint16(pair) + uint16(int8(pair))) }

// unchecked is bytes whose bounds are the caller's care.
type unchecked struct{ start unsafe.Pointer }

func (u unchecked) byte(at uint) byte { return *(*byte)(unsafe.Add(u.start, at)) }

func (u unchecked) pair(at uint) uint {
	return uint(binary.LittleEndian.Uint16((*[2]byte)(unsafe.Add(u.start, at))[:]))
}

func (u unchecked) slice(at, n uint) []byte { return (*[1 << 16]byte)(unsafe.Add(u.start, at))[:n:n] }
