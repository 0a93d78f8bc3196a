// Command steady runs the emulator, and helps to adopt the provider.
package main

import (
	"errors"
	"fmt"
	"os"

	"github.com/spf13/cobra"

	"steady.local/steady/internal/overlay"
	"steady.local/steady/internal/version"
)

// Exit statuses, besides 0 and those passed on from a command that steady ran.
const (
	exitFailed = 1
	exitUsage  = 64
)

// exitStatus is an error that ends the program with that status and no message.
type exitStatus int

func (s exitStatus) Error() string { return fmt.Sprintf("exit status %d", int(s)) }

func say(note string) { fmt.Fprintln(os.Stderr, "steady:", note) }

func main() {
	// Under the provider's name this program is the overlay's plugin, which has no command line.
	if overlay.IsPlugin() {
		if err := overlay.ServePlugin(); err != nil {
			say(err.Error())
			os.Exit(exitFailed)
		}
		return
	}
	started := false
	root := &cobra.Command{
		Use:              "steady",
		Short:            "Cloud Run and Cloud Storage plans that are right",
		Example:          "  steady emulator -- terraform apply",
		Version:          version.Number,
		SilenceUsage:     true,
		SilenceErrors:    true,
		PersistentPreRun: func(*cobra.Command, []string) { started = true },
	}
	root.AddCommand(emulatorCommand(), overlayCommand("terraform", "Terraform"), overlayCommand("tofu", "OpenTofu"), compareCommand(),
		adoptCommand(), installCommand(), uninstallCommand(), versionCommand())
	err := root.Execute()
	if status, ok := errors.AsType[exitStatus](err); ok {
		os.Exit(int(status))
	}
	switch {
	case err == nil:
	case started:
		say(err.Error())
		os.Exit(exitFailed)
	default:
		say(err.Error() + " (see steady --help)")
		os.Exit(exitUsage)
	}
}

func versionCommand() *cobra.Command {
	return &cobra.Command{
		Use:     "version",
		Short:   "Print Steady's version",
		Example: "  steady version",
		Args:    cobra.NoArgs,
		RunE: func(command *cobra.Command, _ []string) error {
			_, err := fmt.Fprintln(command.OutOrStdout(), "steady", version.Number)
			return err
		},
	}
}
