package statefile

import (
	"fmt"

	"github.com/kseg/kseg/segment/facts"
)

// RaftSnapshotName returns the name of a snapshot's file in the metadata log.
func RaftSnapshotName(s facts.RaftSnapshot) string {
	return fmt.Sprintf("%020d-%010d.checkpoint", s.EndOffset, s.Epoch)
}
