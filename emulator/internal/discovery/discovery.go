// Package discovery checks request bodies against the messages of Google's APIs, and puts their values in the form
// that the servers return.
package discovery

import (
	_ "embed"
	"regexp"
	"strings"
	"sync"
)

// table has a line for each message: its name, then FIELD:TYPE, with ! before an output-only field. A type is a
// scalar, a message, A|B for an enumeration, [TYPE] for a list or {TYPE} for a map. A test derives it from the
// discovery documents in google.golang.org/api, which are too large to parse at every start.
//
//go:generate go test -run TestTable -update
//go:embed messages.txt
var table string

type field struct {
	kind       string
	outputOnly bool
}

var messages = sync.OnceValue(func() map[string]map[string]field {
	all := map[string]map[string]field{}
	for line := range strings.Lines(table) {
		words := strings.Fields(line)
		fields := map[string]field{}
		for _, word := range words[1:] {
			word, outputOnly := strings.CutPrefix(word, "!")
			name, kind, _ := strings.Cut(word, ":")
			fields[name] = field{kind, outputOnly}
		}
		all[words[0]] = fields
	}
	return all
})

// Resolve splits a path of an update mask into member names. It fails on a path that the message lacks, or that
// enters a list.
func Resolve(message, path string) (steps []string, ok bool) {
	for kind := message; path != ""; {
		if strings.HasPrefix(kind, "{") {
			return append(steps, strings.Trim(path, "`")), true
		}
		var step string
		step, path, _ = strings.Cut(path, ".")
		step = JSONName(step)
		found, known := messages()[kind][step]
		if !known {
			return nil, false
		}
		steps, kind = append(steps, step), found.kind
	}
	return steps, len(steps) > 0
}

// JSONName gives the JSON name of a protobuf field, whose own name is accepted too
// (protobuf.dev/programming-guides/json).
func JSONName(name string) string {
	if !strings.Contains(name, "_") {
		return name
	}
	return wordStart.ReplaceAllStringFunc(name, func(start string) string { return strings.ToUpper(start[1:]) })
}

var wordStart = regexp.MustCompile(`_[a-z]`)
