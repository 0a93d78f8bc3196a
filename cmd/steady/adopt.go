package main

import (
	"fmt"
	"os"
	"os/signal"
	"syscall"

	"github.com/spf13/cobra"

	"steady.local/steady/internal/command/adopt"
)

func adoptCommand() *cobra.Command {
	var undo, write bool
	command := &cobra.Command{
		Use:   "adopt [DIR]",
		Short: "Name Steady in a configuration's code, or take it out again",
		Long: "Adds Steady to required_providers, copies your Google provider blocks for it, and sets\n" +
			"provider = steady on each resource and data source that it serves, in a root module and its\n" +
			"local child modules. Everything else stays byte for byte, and --undo gives the old bytes back.\n\n" +
			"It prints a diff, and names what it cannot rewrite. It changes files only with --write.",
		Example:           "  steady adopt\n  steady adopt --write envs/prod\n  steady adopt --undo --write",
		Args:              cobra.MaximumNArgs(1),
		ValidArgsFunction: completeFolder,
		RunE: func(command *cobra.Command, arguments []string) error {
			return runAdopt(command, append(arguments, ".")[0], undo, write)
		},
	}
	command.Flags().BoolVar(&undo, "undo", false, "go back to hashicorp/google")
	command.Flags().BoolVar(&write, "write", false, "change the files")
	return command
}

func runAdopt(command *cobra.Command, dir string, undo, write bool) error {
	planRewrite, provider, next := adopt.Adopt, "Steady", "Run `steady install` if you have not, then init and plan."
	if undo {
		planRewrite, provider, next = adopt.Undo, "Google's provider", "Run init and apply. The state needs Steady installed until then."
	}
	rewrite, err := planRewrite(dir)
	// Writing comes first: a pager that is closed early would end the program in between.
	if err == nil && write {
		ctx, stop := signal.NotifyContext(command.Context(), os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)
		err = rewrite.Write(ctx)
		stop()
	}
	if err != nil {
		return err
	}
	for _, change := range rewrite.Changes {
		if _, err := fmt.Fprint(command.OutOrStdout(), change.Diff()); err != nil {
			return err
		}
	}
	if len(rewrite.Left) > 0 {
		command.PrintErrln("Not rewritten (`steady terraform` and `steady tofu` need no edit):")
	}
	for _, left := range rewrite.Left {
		command.PrintErrln("  " + left)
	}
	for _, warning := range rewrite.Warnings {
		command.PrintErrln("Warning:", warning)
	}
	summary := fmt.Sprintf("Files: %d. Resources and data sources moved to %s: %d.", len(rewrite.Changes), provider, rewrite.Moved)
	switch {
	case len(rewrite.Changes) == 0:
		command.PrintErrln("Nothing to change.")
	case write:
		command.PrintErrln("Written.", summary, next)
	default:
		command.PrintErrln("Preview.", summary, "Add --write to change the files.")
	}
	return nil
}
