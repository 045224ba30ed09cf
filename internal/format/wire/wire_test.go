package wire_test

import (
	"encoding/json"
	"math"
	"testing"
	"unicode/utf8"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/kseg/kseg/internal/format/wire"
	wt "github.com/kseg/kseg/internal/testutil/wiretest"
)

func TestReaderKeepsNullApartFromEmpty(t *testing.T) {
	for flexible, m := range map[bool]wt.Message{false: wt.Classic(), true: wt.Flexible()} {
		r := wire.NewReader(m.NullText().Text("").Len(-1).Bytes(nil).Len(-1).Int32s().Texts("a", "b").End())
		r.Flexible = flexible
		assert.Nil(t, r.NullableText())
		assert.Equal(t, []byte{}, r.NullableText())
		assert.Nil(t, r.NullableBytes())
		assert.Equal(t, []byte{}, r.NullableBytes())
		assert.Nil(t, r.Int32s())
		assert.Equal(t, []int32{}, r.Int32s())
		assert.Equal(t, []string{"a", "b"}, r.Texts())
		r.SkipTags()
		assert.NoError(t, r.Finish())
	}
}

func TestReaderNamesCauseAndByte(t *testing.T) {
	readTag := func(r *wire.Reader) { r.Tags(func(int) { r.Int32() }) }
	for want, c := range map[string]struct {
		data wt.Message
		read func(*wire.Reader)
	}{
		"a field is cut short at byte 0":              {wt.Flexible().Int32(1), func(r *wire.Reader) { r.Int64() }},
		"a length passes the end at byte 5":           {wt.Flexible().Len(1 << 30), func(r *wire.Reader) { r.Int32s() }},
		"a length passes the end at byte 1":           {wt.Flexible().Len(2).Int32(1), func(r *wire.Reader) { r.Int32s() }},
		"a required field is null at byte 1":          {wt.Flexible().NullText(), func(r *wire.Reader) { r.Text() }},
		"a varint is cut short or too long at byte 0": {wt.Flexible().Raw(0xFF, 0xFF, 0xFF, 0xFF, 0x0F), func(r *wire.Reader) { r.Uvarint() }},
		"bytes are left over at byte 1":               {wt.Flexible().Int16(1), func(r *wire.Reader) { r.Int8() }},
		"a field is cut short at byte 3":              {wt.Flexible().Tags(wt.Flexible().Int8(1).AsTag(0)).Int64(0), readTag},
	} {
		r := wire.NewReader(c.data.Data())
		r.Flexible = true
		c.read(&r)
		require.ErrorIs(t, r.Finish(), wire.ErrMalformed)
		assert.EqualError(t, r.Finish(), "malformed record: "+want)
	}
}

var sample = wire.Flexible(1,
	wire.Int32("first").Tag(2, "-1"), wire.Text("name").Nullable(), wire.Int8("middle").Tag(1, "0"),
	wire.Int16("next").List().Tag(0, "[]"), wire.Struct("items", wire.Uint16("port"), wire.Bytes("key").Secret()).List(),
	wire.Enum("state", "Off", "On").Since(1))

func render(t *testing.T, m wire.Message, version int16, data []byte) string {
	t.Helper()
	r := wire.NewReader(data)
	out, err := m.AppendJSON(nil, &r, version)
	require.NoError(t, err)
	require.NoError(t, r.Finish())
	return string(out)
}

func sampleWith(tags ...wt.Tag) []byte {
	return wt.Flexible().Text("n").Len(1).Int16(-1).Bytes([]byte("pw")).Tags().Int8(1).Tags(tags...).Data()
}

func TestJSONPutsTaggedFieldsInSchemaOrder(t *testing.T) {
	data := sampleWith(wt.Flexible().Len(1).Int16(7).AsTag(0), wt.Flexible().Int8(3).AsTag(1), wt.Flexible().Int32(9).AsTag(2),
		wt.Flexible().Text("unknown").AsTag(77))
	assert.Equal(t, `{"first":9,"name":"n","middle":3,"next":[7],"items":[{"port":65535,"key":"(hidden)"}],"state":"On"}`,
		render(t, sample, 1, data))
}

func TestJSONLeavesOutDefaultsAndLaterFields(t *testing.T) {
	data := wt.Flexible().NullText().Len(0).Tags(wt.Flexible().Int32(-1).AsTag(2)).Data()
	assert.Equal(t, `{"name":null,"items":[]}`, render(t, sample, 0, data))
	assert.Equal(t, `{}`, render(t, wire.Flexible(0), 0, wt.Flexible().End()))
}

func TestJSONFailureAppendsNothing(t *testing.T) {
	twice := wt.Flexible().Int8(3).AsTag(1)
	r := wire.NewReader(sampleWith(twice, twice))
	out, err := sample.AppendJSON([]byte("kept"), &r, 1)
	require.ErrorContains(t, err, "a tag is repeated")
	assert.Equal(t, "kept", string(out))

	_, err = sample.AppendJSON(nil, &r, 2)
	assert.ErrorIs(t, err, wire.ErrUnknownVersion)
}

func TestJSONWritesDoublesAndEscapesAsJavaDoes(t *testing.T) {
	for want, v := range map[string]float64{
		"0.0": 0, "1024.0": 1024, "0.001": 0.001, "9999999.5": 9999999.5, "1.0E7": 1e7, "1.048576E8": 104857600,
		"-2.5E-4": -0.00025, "1.0E100": 1e100, `"NaN"`: math.NaN(), `"-Infinity"`: math.Inf(-1),
	} {
		data := wt.Classic().Int64(int64(math.Float64bits(v))).Data()
		assert.Equal(t, `{"v":`+want+`}`, render(t, wire.Fixed(wire.Float64("v")), 0, data))
	}
	assert.Equal(t, `{"s":"\"\\\n\u001B</é`+"\x7f\uFFFD"+`"}`,
		render(t, wire.Fixed(wire.Text("s")), 0, wt.Classic().Text("\"\\\n\x1b</é\x7f\xff").Data()))
}

func TestTextIsReplacedByJavasRule(t *testing.T) {
	for in, want := range map[string]string{
		"a🙂": "a🙂", "\xf0\x9f\x99": "�", "\xf0\x9f\x99a": "�a", "\xed\xa0\x80": "�", "\xc0\x80": "��",
		"\xe0\x80\x80": "���", "\xf4\x90\x80\x80": "����", "\xe2\x82": "�", "\x80é\xff": "�é�",
		"\xff2345678": "�2345678", "12345678\xff": "12345678�", "12345678\xff12345678": "12345678�12345678",
	} {
		assert.Equal(t, want, string(wire.AppendText(nil, []byte(in))), "%q", in)
	}
}

func FuzzJSON(f *testing.F) {
	f.Add(sampleWith(wt.Flexible().Len(1).Int16(7).AsTag(0), wt.Flexible().Int32(9).AsTag(2)))
	f.Fuzz(func(t *testing.T, data []byte) {
		r := wire.NewReader(data)
		if out, err := sample.AppendJSON(nil, &r, 1); err == nil {
			require.True(t, json.Valid(out) && utf8.Valid(out), "%q", out)
		}
		require.True(t, utf8.Valid(wire.AppendText(nil, data)))
	})
}
