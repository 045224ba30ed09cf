package main

import (
	"fmt"
	"strings"
	"testing"

	"github.com/kseg/kseg/internal/finding"
)

const findingsIntro = `# Findings

<!-- Generated from internal/finding by: go test ./cmd/kseg -update -->

Codes are stable, so scripts may match on them, and ` + "`kseg explain CODE`" + ` says what to do. An error is damage, a
broker that will not start, or growth without bound. A warning is waste or a coming loss. A note, shown as info, is normal
or may be deliberate. A finding is milder than shown here if a running broker or an assumption may explain it, and doctor
raises the severity of one that explains a full disk.
`

func TestDocsFindingsAreCurrent(t *testing.T) {
	var out strings.Builder
	out.WriteString(findingsIntro)
	var area string
	for _, entry := range finding.Catalogue() {
		if entry.Area != area {
			area = entry.Area
			fmt.Fprintf(&out, "\n## %s\n\n", area)
		}
		fmt.Fprintf(&out, "- `%s` (%s): %s\n", entry.Code, entry.Severity, markdownText.Replace(entry.Explanation))
	}
	requireCurrent(t, readPage(t, "docs/findings.md"), out.String())
}
