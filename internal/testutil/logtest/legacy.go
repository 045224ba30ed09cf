package logtest

// appendLegacy appends the records as plain messages, or as one wrapper around them.
func (b Batch) appendLegacy(dst []byte) []byte {
	if b.Codec == None {
		for _, m := range b.entries() {
			r := m.Records[0]
			dst = b.appendMessage(dst, m.Offset, m.MaxTimestamp(), b.attributes(), r.Key, r.Value)
		}
		return dst
	}
	var inner []byte
	var last int64
	for _, m := range b.messages() {
		r, offset := m.Records[0], m.Offset
		if b.Format == Magic1 {
			offset -= b.Offset
		}
		inner = b.appendMessage(inner, offset, b.Timestamp+r.TimeDelta, 0, r.Key, r.Value)
		last = m.Offset
	}
	return b.appendMessage(dst, last, b.MaxTimestamp(), b.attributes(), nil, b.Codec.compress(nil, inner, b.Format))
}

// entries divides the batch into what a reader of the file meets one at a time.
func (b Batch) entries() []Batch {
	if b.Format == Magic2 || b.Codec != None {
		return []Batch{b}
	}
	return b.messages()
}

// messages returns a batch for each record.
func (b Batch) messages() []Batch {
	out := make([]Batch, len(b.Records))
	next := b.Offset
	for i, r := range b.Records {
		out[i] = b
		out[i].Offset = next + int64(r.Gap)
		r.Gap = 0
		out[i].Records, out[i].TrailingGap = []Record{r}, 0
		next = out[i].Offset + 1
	}
	return out
}

func (b Batch) appendMessage(dst []byte, offset, timestamp int64, attributes byte, key, value []byte) []byte {
	start := len(dst)
	dst = be.AppendUint64(dst, uint64(offset))
	dst = be.AppendUint64(dst, 0) // length and CRC
	if b.Format == Magic0 {
		dst = append(dst, 0, attributes&0x07)
	} else {
		dst = be.AppendUint64(append(dst, 1, attributes&0x0f), uint64(timestamp))
	}
	for _, field := range [][]byte{key, value} {
		dst = append(be.AppendUint32(dst, uint32(nullableLen(field))), field...)
	}
	Seal(dst[start:])
	return dst
}
