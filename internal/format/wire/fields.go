package wire

// Read goes through one message of a known version, and calls visit with the name of each field that
// is there, with r at its value. A value that visit does not read is skipped.
func (m *Message) Read(r *Reader, version int16, visit func(name string)) {
	r.Flexible = version >= m.FlexibleFrom
	var skipped [64]byte
	for i := range m.Fields {
		if f, before := &m.Fields[i], r.pos; !f.tagged && f.in(version) {
			if visit(f.name); r.pos == before {
				appendField(skipped[:0], r, f, version)
			}
		}
	}
	r.Tags(func(tag int) {
		for i := range m.Fields {
			if f := &m.Fields[i]; f.tagged && f.tag == tag && f.in(version) {
				visit(f.name)
			}
		}
	})
}
