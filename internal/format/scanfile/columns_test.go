package scanfile

import (
	"bytes"
	"encoding/json"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/kseg/kseg/segment/facts"
)

func FuzzUsualColumnsAgainstJSON(f *testing.F) {
	for _, scan := range []*facts.Scan{nil, {NextOffset: 9}} {
		line, err := json.Marshal(columnsOf([]facts.Segment{{Bytes: 70, ModTime: 1e12}, {BaseOffset: 5, Scan: scan}}))
		require.NoError(f, err)
		line = append(line, "\nrest"...)
		_, ok := new(columns).decodeUsual(line)
		require.True(f, ok, "%s", line)
		f.Add(line)
		for _, odd := range []string{"070", "-", "7.0", "9223372036854775808", " 70", ""} {
			f.Add(bytes.Replace(line, []byte("70"), []byte(odd), 1))
		}
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		var got, want columns
		rest, ok := got.decodeUsual(data)
		if ok {
			require.NoError(t, json.Unmarshal(data[:len(data)-len(rest)], &want))
			require.Equal(t, want, got)
		}
	})
}
