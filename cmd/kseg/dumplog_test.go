package main

import (
	"bufio"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// Each sample is a line of arguments and what kafka-dump-log printed for them. The Kafka suite
// checks the samples, and writes them anew with: go test -C fixtures/kafka ./dumplog -run Samples -update
func TestDumpLogPrintsWhatKafkaPrinted(t *testing.T) {
	const root = "../../"
	samples, err := filepath.Glob("testdata/dump-log/*.txt")
	require.NoError(t, err)
	require.NotEmpty(t, samples)
	for _, sample := range samples {
		content, err := os.ReadFile(sample)
		require.NoError(t, err)
		args, want, _ := strings.Cut(strings.ReplaceAll(string(content), "fixtures/", root+"fixtures/"), "\n")

		var stdout, stderr strings.Builder
		code := run(t.Context(), strings.Fields("kafka-dump-log.sh "+args), &app{stdout: bufio.NewWriter(&stdout), stderr: &stderr})
		assert.Zero(t, code, sample)
		assert.Equal(t, want, filepath.ToSlash(stdout.String()), sample)
		assert.Empty(t, stderr.String(), sample)
	}
}
