package main

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
)

var (
	heading     = regexp.MustCompile(`^#+ +(.*)`)
	notInAnchor = regexp.MustCompile(`[^\pL\pN _-]`)
	codeSpan    = regexp.MustCompile("`[^`]*`")
	link        = regexp.MustCompile(`\]\(([^):]+)\)`) // without a colon, so no URL
)

func (p page) anchors() (all []string) {
	for _, line := range p.prose() {
		if m := heading.FindStringSubmatch(line); m != nil {
			all = append(all, strings.ReplaceAll(notInAnchor.ReplaceAllString(strings.ToLower(m[1]), ""), " ", "-"))
		}
	}
	return all
}

func TestDocsLinksResolve(t *testing.T) {
	for _, p := range pages(t) {
		for i, line := range p.prose() {
			for _, m := range link.FindAllStringSubmatch(codeSpan.ReplaceAllString(line, ""), -1) {
				file, anchor, _ := strings.Cut(m[1], "#")
				target := p.name
				if file != "" {
					target = filepath.Join(filepath.Dir(p.name), file)
				}
				_, err := os.Stat(page{name: target}.path())
				if assert.NoError(t, err, "%s:%d", p.name, i+1) && anchor != "" {
					assert.Contains(t, readPage(t, target).anchors(), anchor, "%s:%d", p.name, i+1)
				}
			}
		}
	}
}
