package codec

import "encoding/binary"

// symbolRoom is what one round of decodeSymbols may write: the longest match, and the rest of its
// last wide copy.
const symbolRoom = 258 + 32

// decodeSymbols decodes until the block ends or the room runs short, and can be called again then.
// It is one function without calls, so that its state stays in registers.
//
// A refill leaves 64 true bits, of which a round takes at most 48. So the next entry can be looked
// up before the next refill, and need not wait for it.
//
//nolint:gocognit // See above.
func (f *inflater) decodeSymbols(t *tables) outcome {
	const mask = 1<<lengthBits - 1
	if !f.in.refill() {
		return refused
	}
	src, at, bits, held := f.in.src, uint(f.in.at), f.in.bits, f.in.held
	out, to := f.out[:len(f.out):len(f.out)], uint(f.written)
	result := full
	entry := t.lengths[bits&mask]
	for to+symbolRoom <= uint(len(out)) {
		if end := at + 8; at < end && end <= uint(len(src)) {
			bits |= binary.LittleEndian.Uint64(src[at:end:end]) << (held & 63)
			at += uint(^held >> 3 & 7)
			held |= 56
		} else if int8(held) < 0 {
			return refused
		}
		if entry&entryLiteral != 0 {
			bits, held, out[to], to = bits>>(entry&63), held-entry, byte(entry>>16), to+1
			if entry = t.lengths[bits&mask]; entry&entryLiteral == 0 {
				continue
			}
			bits, held, out[to], to = bits>>(entry&63), held-entry, byte(entry>>16), to+1
			if entry = t.lengths[bits&mask]; entry&entryLiteral == 0 {
				continue
			}
			bits, held, out[to], to = bits>>(entry&63), held-entry, byte(entry>>16), to+1
			entry = t.lengths[bits&mask]
			continue
		}
		if entry&entryUnusual != 0 {
			if entry&entrySubtable != 0 {
				bits, held = bits>>lengthBits, held-lengthBits
				entry = t.lengths[subtableIndex(entry, bits)]
			}
			if entry&entryLiteral != 0 {
				bits, held, out[to], to = bits>>(entry&63), held-entry, byte(entry>>16), to+1
				entry = t.lengths[bits&mask]
				continue
			}
			if entry&entryUnusual != 0 {
				if entry&entryEnd == 0 {
					return refused
				}
				bits, held, result = bits>>(entry&63), held-entry, done
				break
			}
		}
		end := to + value(entry, bits)
		bits, held = bits>>(entry&63), held-entry

		if entry = t.distances[bits%(1<<distanceBits)]; entry&entryUnusual != 0 {
			if entry&entrySubtable == 0 {
				return refused
			}
			bits, held = bits>>distanceBits, held-distanceBits
			if entry = t.distances[subtableIndex(entry, bits)]; entry&entryUnusual != 0 {
				return refused
			}
		}
		distance := value(entry, bits)
		bits, held = bits>>(entry&63), held-entry
		entry = t.lengths[bits&mask]

		if distance > to {
			return refused
		}
		from := to - distance
		if distance >= 16 {
			for {
				source, target := (*[32]byte)(out[from:from+32:from+32]), (*[32]byte)(out[to:to+32:to+32])
				*(*[16]byte)(target[:16]) = *(*[16]byte)(source[:16])
				*(*[16]byte)(target[16:]) = *(*[16]byte)(source[16:])
				if from, to = from+32, to+32; to >= end {
					break
				}
			}
		} else {
			// The bytes repeat. Each copy gets as many right as lie between its source and its target.
			for to < end {
				*(*[16]byte)(out[to : to+16]) = [16]byte(out[from : from+16])
				if to += distance; distance <= 8 {
					distance *= 2
				} else {
					from += distance
				}
			}
		}
		to = end
	}
	f.in.at, f.in.bits, f.in.held, f.written = int(at), bits, held, int(to)
	return result
}

// value adds the extra bits, which follow the code at the low end of bits, to the base in entry.
func value(entry uint32, bits uint64) uint {
	return uint(entry>>16) + uint(bits&(1<<(entry&63)-1)>>(entry>>8&63))
}

func subtableIndex(entry uint32, bits uint64) uint32 {
	return (entry>>16 + uint32(bits)&(1<<(entry>>8&15)-1)) % tableSize
}
