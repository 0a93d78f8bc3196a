package engine

import (
	"slices"
	"strings"

	"github.com/mattn/go-shellwords"

	"steady.local/steady/internal/engine/tfmodule"
)

// CommandLine is an engine's arguments, as the engine understands them.
type CommandLine struct {
	// Dir is the root module's folder.
	Dir string
	// Command is empty for a request for help or for the version.
	Command string
	// Arguments are the command's own, after those that TF_CLI_ARGS and its kin add.
	Arguments []string
}

// ReadArguments reads the arguments that follow the engine's name.
func ReadArguments(arguments []string, getenv func(string) string) CommandLine {
	line := CommandLine{Dir: "."}
	for i, argument := range arguments {
		chosen, isChdir := strings.CutPrefix(argument, "-chdir=")
		switch {
		case slices.Contains([]string{"-h", "-help", "--help", "-v", "-version", "--version"}, argument):
			return CommandLine{Dir: line.Dir}
		case line.Command != "":
		case isChdir:
			line.Dir = chosen
		case !strings.HasPrefix(argument, "-"):
			// The engine uses the same library, and reports what it cannot split.
			added, _ := shellwords.Parse(getenv("TF_CLI_ARGS_"+argument) + " " + getenv("TF_CLI_ARGS"))
			line.Command, line.Arguments = argument, slices.Concat(added, arguments[i+1:])
		}
	}
	return line
}

// PlanToWrite returns the file that -out names, or "".
func (l CommandLine) PlanToWrite() string {
	if name := l.ValueOf("out"); l.Command == "plan" && name != "" {
		return tfmodule.Within(l.Dir, name)
	}
	return ""
}

// PlanToRead returns the last argument of apply or show, which may name a saved plan, or "".
// Engines take the flags about the look of their output even after that.
func (l CommandLine) PlanToRead() string {
	for _, argument := range slices.Backward(l.Arguments) {
		if (l.Command == "apply" || l.Command == "show") && !slices.Contains([]string{"-no-color", "-compact-warnings", "-concise"}, argument) {
			return argument
		}
	}
	return ""
}

// flagName returns the name of the flag that an argument is, or "".
func flagName(argument string) string {
	if !strings.HasPrefix(argument, "-") {
		return ""
	}
	name, _, _ := strings.Cut(strings.TrimLeft(argument, "-"), "=")
	return name
}

// FirstOf returns the first of the command's flags that has one of those names, or "".
func (l CommandLine) FirstOf(names ...string) string {
	for _, argument := range l.Arguments {
		if slices.Contains(names, flagName(argument)) {
			return flagName(argument)
		}
	}
	return ""
}

// ValueOf returns the last value that a flag is given, or "".
func (l CommandLine) ValueOf(name string) (last string) {
	for i, argument := range l.Arguments {
		switch _, given, joined := strings.Cut(argument, "="); {
		case flagName(argument) != name:
		case joined:
			last = given
		case i+1 < len(l.Arguments):
			last = l.Arguments[i+1]
		}
	}
	return last
}
