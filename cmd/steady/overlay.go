package main

import (
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"steady.local/steady/internal/overlay"
)

func overlayCommand(engine, title string) *cobra.Command {
	return &cobra.Command{
		Use:   engine + " [ARGUMENT...]",
		Short: "Run " + title + " on an unedited configuration, with Steady serving its types",
		Long: "Runs " + engine + " from PATH with those arguments. Steady serves Cloud Run and bucket resources, and\n" +
			"the hashicorp/google or google-beta that init installed serves the rest. The configuration, the lock\n" +
			"file and the provider's address in state stay as they are: to leave, type " + engine + " again.",
		Example:               fmt.Sprintf("  steady %[1]s plan -out=saved\n  steady %[1]s apply saved\n  steady %[1]s -help", engine),
		DisableFlagParsing:    true,
		DisableFlagsInUseLine: true,
		ValidArgsFunction:     completeByEngine(engine),
		RunE: func(command *cobra.Command, arguments []string) error {
			if slices.Equal(arguments, []string{"--help"}) {
				return command.Help()
			}
			return passedOn(overlay.Invocation{
				Engine: engine, Arguments: arguments, Stdin: os.Stdin, Stdout: os.Stdout, Stderr: os.Stderr, Say: say,
			}.Run())
		},
	}
}

// completeByEngine asks the engine, which prints its completions when it finds COMP_LINE set.
func completeByEngine(engine string) cobra.CompletionFunc {
	return func(_ *cobra.Command, arguments []string, partial string) ([]cobra.Completion, cobra.ShellCompDirective) {
		ask := exec.Command(engine)
		ask.Env = append(os.Environ(), "COMP_LINE="+strings.Join(slices.Concat([]string{engine}, arguments, []string{partial}), " "))
		answer, _ := ask.Output() // With no answer the shell offers files.
		return strings.Fields(string(answer)), cobra.ShellCompDirectiveDefault
	}
}
