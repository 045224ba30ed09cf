// The limit that kseg is measured against: a plain loop over a mapping, in C, on the fastest libraries.
// It knows only what the workloads hold, and checks nothing but the CRC.
//
// For each line "WORK PATH" of its input it reads that log, and prints the wall time and the CPU
// time in nanoseconds, and the digest. WORK is headers, crcs or records, as in the package peer.
#include <endian.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

#include <isa-l/crc.h>
#include <libdeflate.h>
#include <lz4.h>
#include <snappy-c.h>
#include <zstd.h>

enum { NONE, GZIP, SNAPPY, LZ4, ZSTD };

static char buffer[4 << 20];
static struct libdeflate_decompressor *gzip;
static ZSTD_DCtx *zstd;

static void require(int holds, const char *failure) {
	if (!holds) {
		fprintf(stderr, "reader.c: %s\n", failure);
		exit(1);
	}
}

static uint32_t word(const char *p) {
	uint32_t v;
	memcpy(&v, p, sizeof v);
	return v;
}

static uint32_t be32(const char *p) { return be32toh(word(p)); }

static uint64_t be64(const char *p) {
	uint64_t v;
	memcpy(&v, p, sizeof v);
	return be64toh(v);
}

static inline int64_t varint(const char **p) {
	uint64_t u = 0;
	for (int shift = 0;; shift += 7) {
		uint8_t c = *(*p)++;
		u |= (uint64_t)(c & 0x7f) << shift;
		if (c < 0x80) return (int64_t)(u >> 1 ^ -(u & 1));
	}
}

static uint64_t sum_records(const char *p, const char *end, uint64_t base) {
	uint64_t digest = 0;
	while (p < end) {
		int64_t length = varint(&p);
		const char *field = p + 1;
		int64_t timestamp = varint(&field);
		int64_t offset = varint(&field);
		int64_t key = varint(&field);
		field += key;
		digest += base + timestamp + offset + key + varint(&field);
		p += length;
	}
	return digest;
}

// decompress fills the buffer, and returns how far.
static size_t decompress(int codec, const char *p, const char *end) {
	size_t n = 0;
	switch (codec) {
	case GZIP:
		require(!libdeflate_gzip_decompress(gzip, p, end - p, buffer, sizeof buffer, &n), "bad gzip");
		return n;
	case SNAPPY:
		for (p += 16; p < end; p += 4 + be32(p)) {
			size_t room = sizeof buffer - n;
			require(!snappy_uncompress(p + 4, be32(p), buffer + n, &room), "bad snappy");
			n += room;
		}
		return n;
	case LZ4:
		for (p += 7; end - p > 4;) {
			uint32_t head = le32toh(word(p));
			int size = head & 0x7fffffff, read = size;
			if (head >> 31) memcpy(buffer + n, p + 4, size);
			else read = LZ4_decompress_safe(p + 4, buffer + n, size, sizeof buffer - n);
			require(read >= 0, "bad lz4");
			n += read, p += 4 + size;
		}
		return n;
	default:
		n = ZSTD_decompressDCtx(zstd, buffer, sizeof buffer, p, end - p);
		require(!ZSTD_isError(n), "bad zstd");
		return n;
	}
}

static uint64_t read_batches(const char *batch, const char *log_end, int crcs, int records) {
	uint64_t digest = 0;
	for (const char *end; batch < log_end; batch = end) {
		end = batch + 12 + be32(batch + 8);
		if (crcs) require(~crc32_iscsi((unsigned char *)batch + 21, end - batch - 21, ~0u) == be32(batch + 17), "bad CRC");
		int codec = batch[22] & 7;
		if (!records) digest += be64(batch) + be32(batch + 23) + be64(batch + 35);
		else if (codec == NONE) digest += sum_records(batch + 61, end, be64(batch) + be64(batch + 27));
		else digest += sum_records(buffer, buffer + decompress(codec, batch + 61, end), be64(batch) + be64(batch + 27));
	}
	return digest;
}

static uint64_t read_log(const char *work, const char *path) {
	struct stat info;
	int file = open(path, O_RDONLY);
	require(file >= 0 && !fstat(file, &info), "cannot open the log");
	char *log = mmap(NULL, info.st_size, PROT_READ, MAP_SHARED, file, 0);
	require(log != MAP_FAILED, "cannot map the log");
	uint64_t digest = read_batches(log, log + info.st_size, strcmp(work, "headers"), !strcmp(work, "records"));
	require(!munmap(log, info.st_size) && !close(file), "cannot close the log");
	return digest;
}

static int64_t now(clockid_t clock) {
	struct timespec t;
	clock_gettime(clock, &t);
	return t.tv_sec * 1000000000LL + t.tv_nsec;
}

int main(void) {
	gzip = libdeflate_alloc_decompressor();
	zstd = ZSTD_createDCtx();
	require(gzip && zstd, "out of memory");
	for (char work[16], path[4096]; scanf("%15s %4095[^\n]", work, path) == 2; fflush(stdout)) {
		int64_t wall = now(CLOCK_MONOTONIC), cpu = now(CLOCK_PROCESS_CPUTIME_ID);
		uint64_t digest = read_log(work, path);
		printf("%" PRId64 " %" PRId64 " %" PRIu64 "\n", now(CLOCK_MONOTONIC) - wall, now(CLOCK_PROCESS_CPUTIME_ID) - cpu, digest);
	}
}
