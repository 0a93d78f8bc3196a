package overlay

import (
	"slices"
	"strings"

	"github.com/mattn/go-shellwords"

	"steady.local/steady/internal/engine/tfmodule"
)

// commandLine is what the overlay needs to know of an engine's arguments.
type commandLine struct {
	// dir is the root module's folder.
	dir string
	// command is empty for a request for help or for the version.
	command string
	// arguments are the command's own, after those that TF_CLI_ARGS and its kin add.
	arguments []string
}

func readArguments(arguments []string, getenv func(string) string) commandLine {
	line := commandLine{dir: "."}
	for i, argument := range arguments {
		chosen, isChdir := strings.CutPrefix(argument, "-chdir=")
		switch {
		case slices.Contains([]string{"-h", "-help", "--help", "-v", "-version", "--version"}, argument):
			return commandLine{dir: line.dir}
		case line.command != "":
		case isChdir:
			line.dir = chosen
		case !strings.HasPrefix(argument, "-"):
			// The engine uses the same library, and reports what it cannot split.
			added, _ := shellwords.Parse(getenv("TF_CLI_ARGS_"+argument) + " " + getenv("TF_CLI_ARGS"))
			line.command, line.arguments = argument, append(added, arguments[i+1:]...)
		}
	}
	return line
}

// planToWrite returns the file that -out names, or "".
func (l commandLine) planToWrite() (file string) {
	for i, argument := range l.arguments {
		switch flag, name, joined := strings.Cut(argument, "="); {
		case l.command != "plan" || flag != "-out" && flag != "--out":
		case joined:
			file = tfmodule.Within(l.dir, name)
		case i+1 < len(l.arguments):
			file = tfmodule.Within(l.dir, l.arguments[i+1])
		}
	}
	return file
}

// planToRead returns the saved plan that the last argument of apply or show names, if it does.
func (l commandLine) planToRead() savedPlan {
	if len(l.arguments) == 0 || l.command != "apply" && l.command != "show" {
		return savedPlan{}
	}
	return readSavedPlan(tfmodule.Within(l.dir, l.arguments[len(l.arguments)-1]))
}
