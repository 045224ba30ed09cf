package traffic

import "testing"

func set(t *testing.T, variable *int64, value int64) {
	old := *variable
	*variable = value
	t.Cleanup(func() { *variable = old })
}

func SetPieceBytes(t *testing.T, bytes int64) { set(t, &pieceBytes, bytes) }
func SetSmallRun(t *testing.T, bytes int64)   { set(t, &smallRun, bytes) }
