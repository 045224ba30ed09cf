package peer

import (
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"
)

// fetchBytes is franz-go's default for the data of one partition in a fetch.
const fetchBytes = 1 << 20

var decompressor = kgo.DefaultDecompressor()

// FranzFetch passes batches to franz-go as the data of one fetch, and returns their records.
func FranzFetch(batches []byte) ([]*kgo.Record, error) {
	response := kmsg.FetchResponseTopicPartition{RecordBatches: batches}
	fetched, _ := kgo.ProcessFetchPartition(kgo.ProcessFetchPartitionOpts{KeepControlRecords: true}, &response, decompressor, nil)
	return fetched.Records, fetched.Err
}

// Franz does the work of Records with franz-go, a fetch at a time.
func Franz(log []byte) (digest uint64, err error) {
	for len(log) > 0 {
		n := 0
		for n < min(fetchBytes, len(log)) {
			n += 12 + int(be.Uint32(log[n+8:]))
		}
		records, err := FranzFetch(log[:n])
		if err != nil {
			return 0, err
		}
		for _, r := range records {
			digest += uint64(r.Offset + r.Timestamp.UnixMilli() + int64(len(r.Key)+len(r.Value)))
		}
		log = log[n:]
	}
	return digest, nil
}
