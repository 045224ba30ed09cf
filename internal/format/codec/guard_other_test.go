//go:build !unix

package codec

import "testing"

func guarded(_ testing.TB, n int) []byte { return make([]byte, n) }
