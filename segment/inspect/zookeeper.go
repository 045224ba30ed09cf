package inspect

import (
	"fmt"

	"github.com/kseg/kseg/segment/facts"
	"github.com/kseg/kseg/segment/logdir"
)

// NeedsBroker returns an error that wraps [logdir.ErrNoData] if a snapshot holds only ZooKeeper's
// data, in which a question about segments would find nothing to object to.
func NeedsBroker(snap *facts.Snapshot) error {
	if len(snap.Brokers) > 0 || len(snap.ZooKeepers) == 0 {
		return nil
	}
	return fmt.Errorf("%w: %s is ZooKeeper's, and holds no segments. Give a broker's log directory as well",
		logdir.ErrNoData, snap.ZooKeepers[0].Dirs[0].Path)
}
