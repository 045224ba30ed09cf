package forms

import "strings"

// clip shortens text that is no valid value. It may have swallowed the next line, so nothing
// after an equals sign is kept.
func clip(value string) string {
	const most = 40
	end := min(len(value), most)
	if i := strings.IndexByte(value[:end], '='); i > 0 {
		end = i
	}
	if end < len(value) {
		value = value[:end] + "..."
	}
	return own(value)
}

// own returns valid UTF-8 that does not keep the file's text alive.
func own(s string) string { return strings.Clone(strings.ToValidUTF8(s, "\uFFFD")) }
