package kafkacmd

import "github.com/kseg/kseg/internal/text"

// DeleteNode removes a node below the cluster's chroot from ZooKeeper. The command goes through a
// pipe, since the shell of ZooKeeper 3.4.6 ignores one in its arguments.
func (t Tools) DeleteNode(path string) string {
	return "echo " + text.Quote("delete "+path) + " | " + t.command("zookeeper-shell", `"$ZOOKEEPER"`)
}
