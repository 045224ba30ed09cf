package main

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/kseg/kseg/benchmarks/internal/peer"
	"github.com/kseg/kseg/benchmarks/internal/workload"
)

// BenchmarkRead is the read suite without its peers, for profiles.
func BenchmarkRead(b *testing.B) {
	cache, err := os.UserCacheDir()
	require.NoError(b, err)
	store := workload.Store(filepath.Join(cache, "kseg-benchmarks"))
	for _, work := range []peer.Work{peer.Headers, peer.CRCs, peer.Records} {
		for _, codec := range codecs {
			for _, shape := range shapes {
				b.Run(fmt.Sprintf("%s/%s/%s", work, codec, shape.Name), func(b *testing.B) {
					l := readWorkload(shape, codec)
					path, err := store.Log(l)
					require.NoError(b, err)
					b.SetBytes(l.Bytes)
					b.ReportAllocs()
					for b.Loop() {
						_, err := readLog(b.Context(), path, work, 1)
						require.NoError(b, err)
					}
				})
			}
		}
	}
}
