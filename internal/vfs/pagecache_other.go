//go:build !linux

package vfs

// ReadAhead leaves reading ahead to the system.
func (Mapping) ReadAhead() {}

func uncachedSpans(*File) []span { return nil }

func dropCached(*File, span) {}
