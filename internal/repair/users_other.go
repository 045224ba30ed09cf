//go:build !linux

package repair

func openForWriting(string) bool { return false }

func lockedDirs() []string { return nil }
