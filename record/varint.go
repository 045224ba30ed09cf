package record

// The functions here take a position in b and return the one after what they read. On bad input
// they return the position bad, and given bad they fail again, so one check serves a run of calls.
const bad = -1

// varint reads a zigzag integer of at most 5 bytes.
func varint(b []byte, at int) (int32, int) {
	var u uint32
	for shift := uint(0); shift < 32 && uint(at) < uint(len(b)); shift += 7 {
		c := b[at]
		at++
		u |= uint32(c&0x7f) << shift
		if c < 0x80 {
			return int32(u>>1 ^ -(u & 1)), at
		}
	}
	return 0, bad
}

// varlong reads a zigzag integer of at most 10 bytes.
func varlong(b []byte, at int) (int64, int) {
	var u uint64
	for shift := uint(0); shift < 64 && uint(at) < uint(len(b)); shift += 7 {
		c := b[at]
		at++
		u |= uint64(c&0x7f) << shift
		if c < 0x80 {
			return int64(u>>1 ^ -(u & 1)), at
		}
	}
	return 0, bad
}

// span takes n bytes. As in Kafka, any negative n means null.
func span(b []byte, at int, n int32) ([]byte, int) {
	if n < 0 {
		return nil, at
	}
	end := at + int(n)
	if uint(end) > uint(len(b)) || uint(at) > uint(end) {
		return nil, bad
	}
	return b[at:end:end], end
}

// field reads a varint length and that many bytes.
func field(b []byte, at int) ([]byte, int) {
	n, at := varint(b, at)
	return span(b, at, n)
}

// legacyField reads a four-byte length and that many bytes.
func legacyField(b []byte, at int) ([]byte, int) {
	if at < 0 || len(b)-at < 4 {
		return nil, bad
	}
	return span(b, at+4, i32(b, at))
}
