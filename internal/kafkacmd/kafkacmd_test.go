package kafkacmd_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/kseg/kseg/internal/kafkacmd"
)

func TestNamesStayText(t *testing.T) {
	assert.Equal(t,
		`kafka-configs.sh --bootstrap-server "$BOOTSTRAP" --alter --topic=--from-beginning --add-config 'cleanup.policy=[compact,delete]'`,
		kafkacmd.SetConfig("--from-beginning", "cleanup.policy", "compact,delete"))
	assert.Contains(t, kafkacmd.DeleteTopic("a.b"), `--topic 'a\.b'`)
	assert.Contains(t, kafkacmd.DeleteRecords(kafkacmd.Cut{Topic: "it's", Offset: 5}), `"it'"'"'s"`)
}

func TestParseCutsNamesTheCause(t *testing.T) {
	entry := `{"topic":"t","partition":0,"offset":1}`
	for document, cause := range map[string]string{
		"{\n,":                             "line 2: not JSON",
		`{"version":2,"partitions":[]}`:    "version 2",
		`{}`:                               `no "partitions"`,
		`{"partitions":[{"topic":"t"}]}`:   "entry 1 needs",
		`{"partitions":[{"offset":"12"}]}`: "line 1: a JSON string",
		`{"partitions":[` + entry + "," + entry + `]}`: "a second time",
	} {
		_, err := kafkacmd.ParseCuts([]byte(document))
		assert.ErrorContains(t, err, cause)
	}
}

func FuzzParseCuts(f *testing.F) {
	f.Add([]byte(`{"version":1,"partitions":[{"topic":"t","partition":7,"offset":-1}]}`))
	f.Fuzz(func(t *testing.T, data []byte) {
		cuts, err := kafkacmd.ParseCuts(data)
		if err != nil {
			return
		}
		again, err := kafkacmd.ParseCuts([]byte(kafkacmd.CutsJSON(cuts)))
		require.NoError(t, err)
		require.Equal(t, cuts, again)
	})
}
