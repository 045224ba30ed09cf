//go:build !linux

package vfs

func uncachedSpans(*File) []span { return nil }

func dropCached(*File, span) {}
