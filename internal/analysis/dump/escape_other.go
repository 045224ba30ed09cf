//go:build !amd64 || purego

package dump

func (*escapeRoom) fillWords([]byte) (read, written int) { return 0, 0 }
