//go:build !purego

package dump

import "golang.org/x/sys/cpu"

var hasEscapeWords = cpu.X86.HasSSSE3 && cpu.X86.HasPOPCNT

// shuffles has, for each choice among eight bytes, the order that puts a backslash before the chosen
// ones. The backslash is byte 8.
var shuffles = func() (shuffles [256][16]byte) {
	for chosen := range shuffles {
		order := shuffles[chosen][:0]
		for i := range byte(8) {
			if chosen>>i&1 == 1 {
				order = append(order, 8)
			}
			order = append(order, i)
		}
	}
	return shuffles
}()

// escapeWords escapes a block eight bytes at a time, as long as all eight are printable ASCII.
//
//go:noescape
func escapeWords(room *escapeRoom, block []byte, shuffles *[256][16]byte) (read, written int)

// fillWords does what it can of fill.
func (room *escapeRoom) fillWords(block []byte) (read, written int) {
	if !hasEscapeWords {
		return 0, 0
	}
	return escapeWords(room, block, &shuffles)
}
