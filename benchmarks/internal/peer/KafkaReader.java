import java.io.BufferedReader;
import java.io.File;
import java.io.InputStreamReader;
import java.lang.management.ManagementFactory;
import java.nio.channels.FileChannel;
import java.nio.file.Path;
import org.apache.kafka.common.record.internal.FileRecords;
import org.apache.kafka.common.record.internal.MemoryRecords;
import org.apache.kafka.common.record.internal.RecordBatch;
import org.apache.kafka.common.utils.internals.BufferSupplier;
import org.apache.kafka.common.utils.internals.ByteBufferUnmapper;

/** Reads logs with Kafka's own classes: answers each line "WAY WORK PATH" with "WALL CPU DIGEST", in nanoseconds. */
public class KafkaReader {
    private static final BufferSupplier BUFFERS = BufferSupplier.create();

    public static void main(String[] args) throws Exception {
        var requests = new BufferedReader(new InputStreamReader(System.in));
        var threads = ManagementFactory.getThreadMXBean();
        for (String line; (line = requests.readLine()) != null; ) {
            String[] words = line.split(" ", 3);
            long start = System.nanoTime();
            long cpu = threads.getCurrentThreadCpuTime();
            long digest = words[0].equals("mapped") ? mapped(words[2], words[1]) : file(words[2], words[1]);
            long elapsed = System.nanoTime() - start;
            cpu = threads.getCurrentThreadCpuTime() - cpu;
            System.out.println(elapsed + " " + cpu + " " + Long.toUnsignedString(digest));
        }
    }

    private static long mapped(String path, String work) throws Exception {
        try (var channel = FileChannel.open(Path.of(path))) {
            var bytes = channel.map(FileChannel.MapMode.READ_ONLY, 0, channel.size());
            long digest = read(MemoryRecords.readableRecords(bytes).batches(), work);
            ByteBufferUnmapper.unmap(path, bytes);
            return digest;
        }
    }

    private static long file(String path, String work) throws Exception {
        var records = FileRecords.open(new File(path), false);
        try {
            return read(records.batches(), work);
        } finally {
            records.channel().close();
        }
    }

    private static long read(Iterable<? extends RecordBatch> batches, String work) {
        boolean crcs = !work.equals("headers");
        boolean records = work.equals("records");
        long digest = 0;
        for (RecordBatch batch : batches) {
            if (crcs) {
                batch.ensureValid();
            }
            digest += records ? sumRecords(batch) : batch.lastOffset() + batch.maxTimestamp();
        }
        return digest;
    }

    private static long sumRecords(RecordBatch batch) {
        long digest = 0;
        try (var records = batch.streamingIterator(BUFFERS)) {
            while (records.hasNext()) {
                var record = records.next();
                digest += record.offset() + record.timestamp() + record.keySize() + record.valueSize();
            }
        }
        return digest;
    }
}
