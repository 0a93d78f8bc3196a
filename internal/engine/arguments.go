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
func (l CommandLine) PlanToWrite() (file string) {
	for i, argument := range l.Arguments {
		switch flag, name, joined := strings.Cut(argument, "="); {
		case l.Command != "plan" || flag != "-out" && flag != "--out":
		case joined:
			file = tfmodule.Within(l.Dir, name)
		case i+1 < len(l.Arguments):
			file = tfmodule.Within(l.Dir, l.Arguments[i+1])
		}
	}
	return file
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
