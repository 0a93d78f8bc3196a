package main

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"slices"
	"syscall"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"steady.local/steady/internal/command/compare"
	"steady.local/steady/internal/engine"
)

func compareCommand() *cobra.Command {
	options, asJSON := compare.Options{Say: say}, false
	command := &cobra.Command{
		Use:   "compare [DIR] [-- PLAN_ARGUMENT...]",
		Short: "Plan with hashicorp/google and with Steady, and show how they differ",
		Long: "Plans an initialised root module twice, and prints for each resource what only hashicorp/google would do\n" +
			"(noise), what only Steady would do (reset), what both would, and what Steady leaves alone with a warning.\n" +
			"It also lists needless ignore_changes entries. It writes to neither the cloud nor the state.",
		Example: "  steady compare\n  steady compare --engine tofu --json infra/prod -- -var-file=prod.tfvars",
		Args: func(command *cobra.Command, arguments []string) error {
			if dash := command.ArgsLenAtDash(); dash >= 0 {
				arguments, options.PlanArguments = arguments[:dash], arguments[dash:]
			}
			if len(arguments) > 1 {
				return errors.New("compare takes one directory; put the plan's arguments after --")
			}
			options.Dir = append(slices.Clip(arguments), ".")[0]
			return nil
		},
		ValidArgsFunction: completeFolder,
		RunE: func(command *cobra.Command, _ []string) error {
			// An interrupt ends the engine, and then this, once its saved plans are deleted.
			ctx, stop := signal.NotifyContext(command.Context(), os.Interrupt, syscall.SIGTERM)
			defer stop()
			options.Engine = cmp.Or(options.Engine, engine.Default())
			if term.IsTerminal(int(os.Stderr.Fd())) {
				options.Planning = func(provider string) { say("planning with " + provider) }
			}
			report, err := compare.Run(ctx, options)
			if err != nil {
				return err
			}
			if !asJSON {
				_, err = fmt.Fprint(command.OutOrStdout(), report.Table())
				return err
			}
			encoder := json.NewEncoder(command.OutOrStdout())
			encoder.SetIndent("", "  ")
			return encoder.Encode(report)
		},
	}
	command.Flags().StringVar(&options.Engine, "engine", "", "terraform or tofu, or a path to one (default: the first of them on PATH)")
	command.Flags().BoolVar(&asJSON, "json", false, "print JSON instead of a table")
	_ = command.RegisterFlagCompletionFunc("engine", cobra.FixedCompletions([]string{"terraform", "tofu"}, cobra.ShellCompDirectiveDefault)) // The flag exists.
	return command
}
