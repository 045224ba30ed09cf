package kafkacmd_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/kseg/kseg/internal/kafkacmd"
	"github.com/kseg/kseg/segment/retention"
)

func TestNamesStayText(t *testing.T) {
	var tools kafkacmd.Tools
	assert.Equal(t,
		`kafka-configs.sh --bootstrap-server "$BOOTSTRAP" --alter --topic=--from-beginning --add-config 'cleanup.policy=[compact,delete]'`,
		tools.Alter("--from-beginning", kafkacmd.Set("cleanup.policy", "compact,delete")))
	assert.Contains(t, tools.DeleteTopic("a.b"), `--topic 'a\.b'`)
	assert.Contains(t, tools.DeleteRecords(kafkacmd.Cut{Topic: "it's", Offset: 5}), `"it'"'"'s"`)
}

// The forms are those that the options of each release's tools take.
func TestCommandsFitTheRelease(t *testing.T) {
	const (
		broker    = ` --bootstrap-server "$BOOTSTRAP" --command-config 'my client.properties' `
		zookeeper = ` --zookeeper "$ZOOKEEPER" `
		document  = `echo '{"version":1,"partitions":[{"topic":"a.b","partition":0,"offset":5}]}'`
	)
	alter := func(k kafkacmd.Tools) string {
		return k.Alter("a.b", kafkacmd.Set("retention.ms", "-1"), kafkacmd.Unset("segment.ms"), kafkacmd.SetInt("flush.ms", 7))
	}
	describe := func(k kafkacmd.Tools) string { return k.DescribeConfig("a.b") }
	remove := func(k kafkacmd.Tools) string { return k.DeleteTopic("a.b") }
	cut := func(k kafkacmd.Tools) string { return k.DeleteRecords(kafkacmd.Cut{Topic: "a.b", Offset: 5}) }
	abort := func(k kafkacmd.Tools) string { return k.AbortTransaction("a.b", 1, 5) }
	find := func(k kafkacmd.Tools) string { return k.FindHanging(nil, "a.b") }
	for _, c := range []struct {
		release string
		command func(kafkacmd.Tools) string
		want    string
	}{
		{"2.5.0", alter, "kafka-configs" + broker + "--alter --topic a.b --add-config retention.ms=-1,flush.ms=7 --delete-config segment.ms"},
		{"2.4", alter, "kafka-configs" + zookeeper +
			"--alter --entity-type topics --entity-name a.b --add-config retention.ms=-1,flush.ms=7 --delete-config segment.ms"},
		{"0.8.2.2", alter, "kafka-topics" + zookeeper +
			`--alter --topic 'a\.b' --config retention.ms=9223372036854775807 --config flush.ms=7 --delete-config segment.ms`},
		{"2.5.0", describe, "kafka-configs" + broker + "--describe --all --topic a.b"},
		{"2.4", describe, "kafka-configs" + zookeeper + "--describe --entity-type topics --entity-name a.b"},
		{"0.8.2.2", describe, "kafka-topics" + zookeeper + `--describe --topic 'a\.b'`},
		{"2.2.0", remove, "kafka-topics" + broker + `--delete --topic 'a\.b'`},
		{"2.1", remove, "kafka-topics" + zookeeper + `--delete --topic 'a\.b'`},
		{"2.5.0", cut, document + " | kafka-delete-records" + broker + "--offset-json-file /dev/stdin"},
		{"0.11.0.0", cut, `json=$(mktemp) && ` + document + ` > "$json" && kafka-delete-records` + broker + `--offset-json-file "$json" && rm "$json"`},
		{"0.10.2.2", cut, ""},
		{"3.0.0", abort, "kafka-transactions" + broker + "abort --topic a.b --partition 1 --start-offset 5"},
		{"3.0.0", find, "kafka-transactions" + broker + "find-hanging --topic a.b"},
		{"2.8", abort, ""},
		{"2.8", find, ""},
	} {
		release, err := retention.ParseVersion(c.release)
		require.NoError(t, err)
		assert.Equal(t, c.want, c.command(kafkacmd.Tools{Release: release, CommandConfig: "my client.properties", NoSuffix: true}), c.release)
	}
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
