//go:build !amd64 || purego

package record

const hasCRCShort = false

func crcShort(b []byte) uint32 { return crc32c(b) }
