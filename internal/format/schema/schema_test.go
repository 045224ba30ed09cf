package schema_test

import (
	"encoding/json"
	"fmt"
	"os"
	"runtime"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/kseg/kseg/internal/format/schema"
	"github.com/kseg/kseg/internal/testutil/fixture"
)

func registryOf(tb testing.TB, files ...string) *schema.Registry {
	tb.Helper()
	var r schema.Registry
	for _, name := range files {
		text, err := os.ReadFile(fixture.Path("schemas", name))
		require.NoError(tb, err)
		require.NoError(tb, r.AddFile("schemas/"+name, string(text)))
	}
	require.NoError(tb, r.Check())
	return &r
}

func decode(r *schema.Registry, s fixture.Serialized) (string, error) {
	out, err := r.Decode(nil, schema.Subject{Topic: s.Topic, IsKey: s.IsKey}, schema.Unwrap(s.Data, s.Header))
	return string(out), err
}

func TestConfluentsSerializersAreRead(t *testing.T) {
	r := registryOf(t, "registry.json")
	for _, s := range fixture.SerializedRecords(t) {
		got, err := decode(r, s)
		require.NoError(t, err, s.Name)
		assert.JSONEq(t, string(s.Want), got, s.Name)
	}
	first, _ := decode(r, fixture.SerializedRecords(t)[0])
	assert.Regexp(t, `^{"id":.*"note":"Zürich <\\"&\\">".*9007199254740993`, first, "order, plain text and every digit")
}

func TestFilesWithoutIdsAreTried(t *testing.T) {
	r := registryOf(t, "order.avsc", "address.avsc", "payment.proto", "party.proto")
	for _, s := range fixture.SerializedRecords(t) {
		got, err := decode(r, s)
		if s.Topic == "payments" || s.Topic == "orders" && !s.IsKey {
			require.NoError(t, err, s.Name)
			assert.JSONEq(t, string(s.Want), got, s.Name)
		} else {
			assert.ErrorContains(t, err, "was not found", s.Name)
		}
	}
}

func register(r *schema.Registry, subject, text string) {
	quoted, _ := json.Marshal(text)
	key := fmt.Appendf(nil, `{"keytype":"SCHEMA","subject":%q,"version":1,"magic":1}`, subject)
	r.AddRecord(key, fmt.Appendf(nil, `{"subject":%q,"version":1,"id":1,"schema":%s,"deleted":true}`, subject, quoted))
	r.AddRecord(key, nil)
}

func TestAnIdInTwoContextsGoesBySubject(t *testing.T) {
	var r schema.Registry
	register(&r, "a-value", `"int"`)
	register(&r, ":.other:b-value", `{"type":"enum","name":"E","symbols":["X","Y"]}`)
	data := []byte{0, 0, 0, 0, 1, 2}
	for topic, want := range map[string]string{"a": `1`, "b": `"Y"`} {
		got, err := decode(&r, fixture.Serialized{Topic: topic, Data: data})
		require.NoError(t, err)
		assert.Equal(t, want, got)
	}
	_, err := decode(&r, fixture.Serialized{Topic: "c", Data: data})
	assert.ErrorContains(t, err, "several schemas fit")
}

func TestAvroThatLenientWritersRegisterIsRead(t *testing.T) {
	record := func(name, field string) string {
		return `{"type":"record","name":"` + name + `","fields":[` + field + `]}`
	}
	for _, c := range []struct{ schema, payload, want string }{
		{record("R", `{"name":"s","type":"string","default":null}`), "\x04hi", `{"s":"hi"}`},
		{`{"type":"array","items":["null",` + record("R", `{"name":"n","type":"int","default":"0"}`) + `]}`, "\x02\x02\x02\x00", `[{"n":1}]`},
		{record("db-server.shop.Value", `{"name":"my-name","type":"string"}`), "\x04hi", `{"my-name":"hi"}`},
		{`{"type":"map","values":{"type":"bytes","logicalType":"decimal","scale":2}}`, "\x02\x02k\x02\x01\x00", `{"k":"AQ=="}`},
		{record("R", `{"name":"d","type":{"type":"bytes","logicalType":"decimal","precision":"4"}}`), "\x02\x01", `{"d":"AQ=="}`},
		{`{"type":"fixed","name":"F","size":1,"logicalType":"decimal","precision":9}`, "\x01", `"AQ=="`},
		{`{"type":"int","logicalType":"time-millis"}`, "\x80\xaa\xea\x55", `"25h0m0s"`},
	} {
		var r schema.Registry
		register(&r, "t-value", c.schema)
		got, err := decode(&r, fixture.Serialized{Data: []byte("\x00\x00\x00\x00\x01" + c.payload)})
		assert.NoError(t, err, c.schema)
		assert.Equal(t, c.want, got, c.schema)
	}
}

func TestADamagedCountAllocatesLittle(t *testing.T) {
	var r schema.Registry
	register(&r, "t-value", `{"type":"array","items":"long"}`)
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	_, err := decode(&r, fixture.Serialized{Data: []byte{0, 0, 0, 0, 1, 0xfe, 0xff, 0xff, 0xff, 0x07}})
	runtime.ReadMemStats(&after)
	assert.ErrorContains(t, err, "does not fit schema 1")
	assert.Less(t, after.TotalAlloc-before.TotalAlloc, uint64(1<<20))
}

func TestSchemasUnderWhichAValueCouldSwellAreRefused(t *testing.T) {
	const empty = `{"type":"record","name":"E","fields":[{"name":"n","type":"null"}]}`
	array := func(items string) string { return `{"type":"array","items":` + items + `}` }
	record := func(a, b string) string {
		return `{"type":"record","name":"R","fields":[{"name":"a","type":` + a + `},{"name":"b","type":` + b + `}]}`
	}
	for definition, refused := range map[string]bool{
		array(array(empty)): true,
		`{"type":"map","values":` + array(`"null"`) + `}`: true,
		record(empty, array(array(`"E"`))):                true,
		record(array(`"null"`), `["null","R"]`):           true,
		array(empty):                                      false,
		array(array(`["null","long"]`)):                   false,
		record(empty, array(`"R"`)):                       false,
	} {
		var r schema.Registry
		register(&r, "t-value", definition)
		_, err := decode(&r, fixture.Serialized{Data: []byte{0, 0, 0, 0, 1, 0}})
		if refused {
			assert.ErrorContains(t, err, "take no bytes", definition)
		} else {
			assert.NoError(t, err, definition)
		}
	}
}

func TestBadFilesNameThePlace(t *testing.T) {
	var r schema.Registry
	assert.ErrorContains(t, r.AddFile("all.json", "[\n{\"schema\": 1,,"), "line 2")
	require.NoError(t, r.AddFile("a.proto", "syntax = \"proto3\";\nmessage {"))
	assert.ErrorContains(t, r.Check(), "a.proto: line 2")
}

func FuzzDecode(f *testing.F) {
	r := registryOf(f, "registry.json", "order.avsc", "address.avsc", "party.proto")
	for _, s := range fixture.SerializedRecords(f) {
		f.Add(s.Data, s.Header)
	}
	f.Fuzz(func(t *testing.T, data, header []byte) {
		if got, err := decode(r, fixture.Serialized{Data: data, Header: header}); err == nil {
			require.True(t, json.Valid([]byte(got)), got)
		}
	})
}
