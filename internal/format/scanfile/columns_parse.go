package scanfile

import (
	"bytes"
	"encoding/json"
)

// decode reads the JSON value that starts data, and returns what follows it.
func decode[T any](data []byte, into *T) (rest []byte, err error) {
	// Write puts each value on a line of its own, which needs no copy.
	if line, rest, _ := bytes.Cut(data, []byte("\n")); len(line) > 0 && json.Unmarshal(line, into) == nil {
		return rest, nil
	}
	decoder := json.NewDecoder(bytes.NewReader(data))
	err = decoder.Decode(into)
	return data[decoder.InputOffset():], err
}

// decode reads the columns that start data, and returns what follows them.
func (c *columns) decode(data []byte) (rest []byte, err error) {
	if rest, ok := c.decodeUsual(data); ok {
		return rest, nil
	}
	c.reset()
	return decode(data, c)
}

// decodeUsual reads the very form that Write gives, ten times as fast as encoding/json. It refuses
// any other, sound or not.
func (c *columns) decodeUsual(data []byte) (rest []byte, ok bool) {
	c.reset()
	for _, column := range [...]struct {
		opening string
		numbers *[]int64
	}{
		{`{"BaseOffset":[`, &c.BaseOffset}, {`,"Bytes":[`, &c.Bytes}, {`,"ModTime":[`, &c.ModTime},
		{`,"IndexTimestamp":[`, &c.IndexTimestamp}, {`,"Flags":[`, &c.Flags},
	} {
		if data, ok = bytes.CutPrefix(data, []byte(column.opening)); !ok {
			return nil, false
		}
		if *column.numbers, data = appendNumbers(*column.numbers, data); data == nil {
			return nil, false
		}
	}
	if rest, ok = bytes.CutPrefix(data, []byte("}\n")); ok {
		return rest, true
	}
	line, rest, _ := bytes.Cut(data, []byte("\n"))
	scans, opens := bytes.CutPrefix(line, []byte(`,"Scans":`))
	scans, closes := bytes.CutSuffix(scans, []byte("}"))
	return rest, opens && closes && json.Unmarshal(scans, &c.Scans) == nil
}

// appendNumbers reads integers up to the end of their array. The rest is nil if there is anything else.
func appendNumbers(numbers []int64, data []byte) (all []int64, rest []byte) {
	const mostDigits = 18 // so that none overflows
	for at := 0; at < len(data); at++ {
		sign := int64(1)
		if data[at] == '-' {
			sign, at = -1, at+1
		}
		first, n := at, int64(0)
		for ; at < len(data) && data[at]-'0' <= 9; at++ {
			n = n*10 + int64(data[at]-'0')
		}
		if digits := at - first; at == len(data) || digits == 0 || digits > mostDigits || digits > 1 && data[first] == '0' {
			break
		}
		if numbers = append(numbers, sign*n); data[at] == ']' {
			return numbers, data[at+1:]
		} else if data[at] != ',' {
			break
		}
	}
	return numbers, nil
}
