// Package finding is the catalogue of findings. Each code is declared once, in the file of its area,
// with its severity, what it means and what to do. kseg explain and docs/findings.md print that.
package finding

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/kseg/kseg/segment/facts"
)

// Area is a heading of the catalogue. Areas are listed by their Order.
type Area struct {
	Order int
	Title string
}

// Entry explains one code.
type Entry struct {
	Code facts.Code `json:"code"`
	// Severity is the usual one. A finding may be milder where a running broker or an assumption explains it.
	Severity    facts.Severity `json:"severity"`
	Area        string         `json:"area"`
	Explanation string         `json:"explanation"`
	// Advice is the remedy of a finding that has none of its own.
	Advice string `json:"advice"`
	order  int
}

// Listing is the catalogue as a document.
type Listing struct {
	Codes []Entry `json:"codes"`
}

var catalogue = map[facts.Code]Entry{}

func (a Area) declare(code facts.Code, severity facts.Severity, explanation, advice string) facts.Code {
	if _, taken := catalogue[code]; taken {
		panic("finding: " + code + " is declared twice")
	}
	catalogue[code] = Entry{code, severity, a.Title, explanation, advice, a.Order}
	return code
}

// Lookup returns the entry of a code.
func Lookup(code facts.Code) (Entry, bool) {
	entry, ok := catalogue[code]
	return entry, ok
}

// Explain returns the entry of a code as someone typed it, perhaps with the brackets of a report.
func Explain(typed string) (Entry, error) {
	word := strings.ReplaceAll(strings.ToLower(strings.Trim(typed, "[]. ")), "_", "-")
	if entry, ok := Lookup(facts.Code(word)); ok {
		return entry, nil
	}
	var similar []string
	for _, entry := range Catalogue() {
		if word != "" && strings.Contains(string(entry.Code), word) {
			similar = append(similar, string(entry.Code))
		}
	}
	if len(similar) > 0 {
		return Entry{}, fmt.Errorf("no finding has the code %q. These codes contain it: %s", typed, strings.Join(similar, ", "))
	}
	return Entry{}, fmt.Errorf("no finding has the code %q. kseg explain without a code lists them all", typed)
}

// Catalogue returns every entry, by area and then by code.
func Catalogue() []Entry {
	return slices.SortedFunc(maps.Values(catalogue), func(a, b Entry) int {
		return cmp.Or(cmp.Compare(a.order, b.order), cmp.Compare(a.Area, b.Area), cmp.Compare(a.Code, b.Code))
	})
}

// New returns a finding about path, which may be empty, with the severity and the advice of its code.
func New(code facts.Code, path, message string) facts.Finding {
	entry := catalogue[code]
	return facts.Finding{Code: code, Severity: entry.Severity, Path: path, Message: message, Remedy: entry.Advice}
}

// Distinct keeps, in place, the first of the findings that have the same key.
func Distinct[K comparable](findings []facts.Finding, key func(facts.Finding) K) []facts.Finding {
	seen := make(map[K]bool, len(findings))
	return slices.DeleteFunc(findings, func(f facts.Finding) bool {
		k := key(f)
		repeat := seen[k]
		seen[k] = true
		return repeat
	})
}

// Without returns the findings whose key none of the known ones has.
func Without[K comparable](findings, known []facts.Finding, key func(facts.Finding) K) []facts.Finding {
	seen := make(map[K]bool, len(known))
	for _, f := range known {
		seen[key(f)] = true
	}
	return slices.DeleteFunc(slices.Clone(findings), func(f facts.Finding) bool { return seen[key(f)] })
}

// Identical is the key by which only findings that are equal in every field are repeats.
func Identical(f facts.Finding) facts.Finding { return f }
