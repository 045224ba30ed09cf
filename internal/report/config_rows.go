package report

import (
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/kseg/kseg/internal/config"
	"github.com/kseg/kseg/internal/config/keys"
	"github.com/kseg/kseg/internal/text"
	"github.com/kseg/kseg/segment/inspect"
)

// settingRows returns a row for each wanted setting, in the catalogue's order.
func (p *Printer) settingRows(settings map[string]inspect.Setting, wanted func(key string, s inspect.Setting) bool) []settingRow {
	var rows []settingRow
	for _, k := range slices.Concat(keys.TopicKeys, keys.BrokerKeys) {
		s, ok := settings[k.Name]
		if !ok || !p.All && !wanted(k.Name, s) {
			continue
		}
		row := settingRow{key: k.Name, value: settingValue(k, s), from: settingOrigin(k, s)}
		if p.All && s.Problem == "" && s.Value != "" && row.value != s.Value {
			row.value = s.Value + " (" + row.value + ")"
		}
		if s.Assumed {
			row.from += " ?"
		}
		var lower []string
		for _, o := range s.Outranked {
			// Kafka's default is below every value, so it is news only if it is the next, and another.
			if p.All || o.Source != string(config.SourceDefault) || len(lower) == 0 && o.Value != s.Value {
				lower = append(lower, settingValue(k, o)+" ("+o.Origin+")")
			}
		}
		row.outranks = strings.Join(lower, ", ")
		rows = append(rows, row)
	}
	return rows
}

// settingOrigin names the broker's key too, if that is one of several.
func settingOrigin(k *keys.Key, s inspect.Setting) string {
	if len(k.Synonyms) > 1 && s.Key != "" && (s.Source == string(config.SourceStatic) || s.Source == string(config.SourceBroker)) {
		return s.Origin + ": " + s.Key
	}
	return s.Origin
}

// settingValue returns a time or a size with its unit.
func settingValue(k *keys.Key, s inspect.Setting) string {
	n, err := strconv.ParseInt(s.Value, 10, 64)
	switch {
	case s.Problem != "":
		return strconv.Quote(s.Value) + " (unusable)"
	case s.Value == "":
		return "(empty)"
	case err != nil || k.Type.Unit == keys.Plain:
		return s.Value
	case n == -2 && strings.HasPrefix(k.Name, "local."):
		return "as " + strings.TrimPrefix(k.Name, "local.")
	case n == math.MaxInt64, n < 0 && strings.Contains(k.Name, "retention"):
		return "no limit"
	case n < 0:
		return s.Value
	case k.Type.Unit == keys.Millis:
		return text.Duration(n)
	}
	return text.Bytes(n)
}
