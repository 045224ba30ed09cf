package limits

// ScanBytes bounds a scan file once it is unpacked: over 100,000 partitions, or millions of segments.
const ScanBytes = 256 << 20
