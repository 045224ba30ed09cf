//go:build !linux && !darwin

package repair

import "os"

func readOnly(string) bool { return false }

func nextData(_ *os.File, from, size int64) (start, end int64) { return from, size }
