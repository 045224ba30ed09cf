package forms

import (
	"fmt"
	"strings"

	"github.com/kseg/kseg/internal/text"
)

var (
	// shellPrompt matches a line that someone typed.
	shellPrompt = text.Pattern(`^(?:\[?[\w.-]+@\S.*?[$#%]|PS .*?>|[$%>]) `)
	// filter matches a command that may leave lines out.
	filter = text.Pattern(`(?i)(?:^|[\s|])(?:[efz]?grep|rg|head|tail|sed|g?awk|cut|findstr|select-string|sls)(?:\s|$)`)
	// commentFilter matches a grep that leaves out only comments and empty lines.
	commentFilter = text.Pattern(`\be?grep(?: +-[EP])? +-[EP]?v[EP]? +["']?(?:\^(?:\\s\*| \*)?(?:#|\$|\(#\|\$\))(?:\\?\|)?)+["']?(?:\s|$)`)
)

// leavesLinesOut reports whether a command may show only a part of its input.
func leavesLinesOut(command string) bool {
	return filter().MatchString(commentFilter().ReplaceAllString(command, " "))
}

// whyFiltered says so if a pasted line shows that the text below it is only a part, or returns "".
func whyFiltered(number int, line string) string {
	if shellPrompt().MatchString(strings.TrimSpace(line)) && leavesLinesOut(line) {
		return fmt.Sprintf("the command on line %d leaves lines out", number)
	}
	return ""
}
