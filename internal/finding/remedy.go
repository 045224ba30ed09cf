package finding

import (
	"slices"
	"strings"

	"github.com/kseg/kseg/segment/facts"
)

// Step is something to do: advice, a command to paste, or a command with the advice that leads to it.
type Step struct {
	Text    string `json:"text,omitempty"`
	Command string `json:"command,omitempty"`
}

// Advise returns f with a remedy of advice and then commands, in place of the one that it had.
func Advise(f facts.Finding, advice string, commands ...string) facts.Finding {
	f.Remedy, f.Commands = "", ""
	return AdviseMore(f, advice, commands...)
}

// AdviseMore returns f with advice and then commands added to its remedy. Any of them may be empty.
func AdviseMore(f facts.Finding, advice string, commands ...string) facts.Finding {
	f.Remedy = lines(append([]string{f.Remedy, advice}, commands...))
	f.Commands = lines(append([]string{f.Commands}, commands...))
	return f
}

func lines(parts []string) string {
	return strings.Join(slices.DeleteFunc(parts, func(part string) bool { return part == "" }), "\n")
}

// Steps returns the lines of a finding's remedy, each as advice or as a command.
func Steps(f facts.Finding) []Step {
	if f.Remedy == "" {
		return nil
	}
	var steps []Step
	commands := strings.Split(f.Commands, "\n")
	for line := range strings.SplitSeq(f.Remedy, "\n") {
		if len(commands) > 0 && line == commands[0] {
			steps, commands = append(steps, Step{Command: line}), commands[1:]
		} else {
			steps = append(steps, Step{Text: line})
		}
	}
	return steps
}
