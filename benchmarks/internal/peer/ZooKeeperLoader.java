import java.io.BufferedReader;
import java.io.File;
import java.io.InputStreamReader;
import java.lang.management.ManagementFactory;
import java.util.HashMap;
import org.apache.zookeeper.server.DataTree;
import org.apache.zookeeper.server.persistence.FileTxnSnapLog;

/** Loads a tree as a starting ZooKeeper does: answers each line "DATADIR" with "WALL CPU DIGEST", in nanoseconds. */
public class ZooKeeperLoader {
    public static void main(String[] args) throws Exception {
        var requests = new BufferedReader(new InputStreamReader(System.in));
        var threads = ManagementFactory.getThreadMXBean();
        for (String line; (line = requests.readLine()) != null; ) {
            System.gc();
            long start = System.nanoTime();
            long cpu = threads.getCurrentThreadCpuTime();
            var files = new FileTxnSnapLog(new File(line), new File(line));
            var tree = new DataTree();
            long zxid = files.restore(tree, new HashMap<>(), (header, txn, digest) -> {});
            long elapsed = System.nanoTime() - start;
            cpu = threads.getCurrentThreadCpuTime() - cpu;
            files.close();
            long partitions = 0;
            for (String topic : tree.getNode("/brokers/topics").getChildren()) {
                partitions += tree.getNode("/brokers/topics/" + topic + "/partitions").getChildren().size();
            }
            System.out.println(elapsed + " " + cpu + " " + (zxid + partitions));
        }
    }
}
