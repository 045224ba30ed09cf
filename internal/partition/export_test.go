package partition

import "testing"

// ShrinkSteps makes small logs take the paths of large ones.
func ShrinkSteps(t *testing.T) {
	t.Helper()
	lead, window := leadBytes, windowTransactions
	leadBytes, windowTransactions = 300, 3
	t.Cleanup(func() { leadBytes, windowTransactions = lead, window })
}

var ErrIdle = errIdle
