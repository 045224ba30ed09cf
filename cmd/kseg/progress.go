package main

import (
	"fmt"
	"io"
	"time"

	"github.com/kseg/kseg/internal/text"
	"github.com/kseg/kseg/segment/inspect"
)

const (
	progressDelay    = 500 * time.Millisecond // a short run shows none
	progressInterval = 100 * time.Millisecond
	eraseLine        = "\r\x1b[K"
)

// progress keeps one line on a terminal up to date.
type progress struct {
	out     io.Writer // nil unless standard error is a terminal
	quiet   bool
	next    time.Time
	visible bool
}

func (p *progress) show(at inspect.Progress) {
	now := time.Now()
	if now.Before(p.next) {
		return
	}
	p.next, p.visible = now.Add(progressInterval), true
	if at.Partitions < at.TotalPartitions {
		fmt.Fprintf(p.out, "%sReading: %d of %d partitions", eraseLine, at.Partitions, at.TotalPartitions)
	} else {
		fmt.Fprintf(p.out, "%sReading: %s", eraseLine, text.Bytes(at.Bytes))
	}
}

func (p *progress) clear() {
	if p.visible {
		p.visible = false
		fmt.Fprint(p.out, eraseLine)
	}
}
