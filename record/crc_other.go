//go:build !amd64 || purego

package record

const hasCRCAssembly = false

func crcShort(b []byte) uint32  { return crcInSteps(b) }
func crcBlocks(b []byte) uint32 { return crcInSteps(b) }
