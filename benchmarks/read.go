package main

import (
	"context"
	"errors"
	"testing"

	"github.com/kseg/kseg/benchmarks/internal/peer"
	"github.com/kseg/kseg/segment"
)

// readLog does the work with kseg's public API, as an importer would, and returns the peers' digest.
func readLog(ctx context.Context, path string, work peer.Work, jobs int) (digest uint64, err error) {
	f, err := segment.Open(path, segment.Options{Jobs: jobs})
	if err != nil {
		return 0, err
	}
	read := map[peer.Work]func(*segment.Cursor) (uint64, error){
		peer.Headers: readHeaders, peer.CRCs: readCRCs, peer.Records: readRecords,
	}[work]
	if jobs == 1 {
		err = f.View(ctx, func(c *segment.Cursor) (err error) {
			digest, err = read(c)
			return err
		})
	} else {
		err = segment.Walk(ctx, f, 0, read, func(part uint64) error {
			digest += part
			return nil
		})
	}
	return digest, errors.Join(err, f.Close())
}

func readHeaders(c *segment.Cursor) (digest uint64, err error) {
	for c.Next() {
		digest += uint64(c.Batch().LastOffset() + c.Batch().MaxTimestamp())
	}
	return digest, c.Err()
}

func readCRCs(c *segment.Cursor) (digest uint64, err error) {
	for c.Next() {
		b := c.Batch()
		if !b.ValidCRC() {
			return 0, peer.ErrCRC
		}
		digest += uint64(b.LastOffset() + b.MaxTimestamp())
	}
	return digest, nil
}

func readRecords(c *segment.Cursor) (digest uint64, err error) {
	for c.Next() {
		if !c.Batch().ValidCRC() {
			return 0, peer.ErrCRC
		}
		records := c.Records()
		for records.Next() {
			r := records.Record()
			digest += uint64(r.Offset + r.Timestamp + int64(len(r.Key)+len(r.Value)))
		}
		if err := records.Err(); err != nil {
			return 0, c.Locate(err)
		}
	}
	return digest, nil
}

// steadyAllocations counts the allocations of a second pass over every record of a log.
func steadyAllocations(ctx context.Context, path string) (allocations float64, err error) {
	f, err := segment.Open(path, segment.Options{})
	if err != nil {
		return 0, err
	}
	err = f.View(ctx, func(c *segment.Cursor) (err error) {
		// The mean is rounded down, so a stray allocation of the runtime's own does not count.
		allocations = testing.AllocsPerRun(2, func() {
			c.SeekPosition(0)
			_, err = readRecords(c)
		})
		return err
	})
	return allocations, errors.Join(err, f.Close())
}
