package main

import (
	"fmt"
	"io"
	"os"
	"os/exec"
	"os/signal"
	"strings"
	"syscall"

	"github.com/spf13/cobra"

	"steady.local/steady/emulator"
	"steady.local/steady/internal/command/stateguard"
	"steady.local/steady/internal/engine"
	"steady.local/steady/internal/engine/child"
)

func emulatorCommand() *cobra.Command {
	var (
		options emulator.Options
		force   bool
	)
	command := &cobra.Command{
		Use:   "emulator [flags] [-- COMMAND...]",
		Short: "Emulate a Google Cloud project on this machine",
		Long: `Emulate a Google Cloud project on this machine, over plain HTTP and with no credentials:
Cloud Run, Cloud Storage and the APIs around them in detail, and most others in outline.

With a command, run it against the emulator and exit with its status. Without one, print the
variables that point a shell at the emulator, then "# ready", and serve until interrupted.`,
		Example: `  steady emulator --data .cloud -- terraform apply
  steady emulator --data .cloud -- gcloud run services list
  steady emulator --listen 127.0.0.1:8085 --latency 100ms --faults 503,lost-reply --behavior sticky`,
		Args: func(command *cobra.Command, words []string) error {
			if len(words) > 0 && command.ArgsLenAtDash() != 0 {
				return fmt.Errorf("put -- before the command %q", words[0])
			}
			return options.Validate()
		},
		RunE: func(command *cobra.Command, words []string) error {
			cloud, err := emulator.Start(options)
			if err != nil {
				return err
			}
			if len(words) == 0 {
				err = serveEmulator(command, cloud)
			} else {
				err = runOnEmulator(cloud, words, force)
			}
			if unsaved := cloud.Close(); unsaved != nil {
				return unsaved // It outranks the command's status, whose cause the command has printed.
			}
			return err
		},
	}
	flags := command.Flags()
	flags.SortFlags = false
	flags.StringVar(&options.Listen, "listen", "127.0.0.1:0", "`address` to serve on; port 0 picks a free one")
	flags.StringVar(&options.DataDir, "data", "", "`folder` that keeps the cloud across restarts")
	flags.BoolVar(&force, "force", false, "run the command even if its state may be real")
	addCloudFlags(command, &options)
	return command
}

// serveEmulator prints the environment for a shell, and waits to be stopped.
func serveEmulator(command *cobra.Command, cloud *emulator.Emulator) error {
	stopped, release := signal.NotifyContext(command.Context(), os.Interrupt, syscall.SIGTERM)
	defer release()
	var script strings.Builder
	for _, variable := range cloud.Environment() {
		name, value, _ := strings.Cut(variable, "=")
		fmt.Fprintf(&script, "export %s='%s'\n", name, value)
	}
	if _, err := io.WriteString(command.OutOrStdout(), script.String()+"# ready\n"); err != nil {
		return err
	}
	<-stopped.Done()
	return nil
}

func runOnEmulator(cloud *emulator.Emulator, words []string, force bool) error {
	directory, err := os.Getwd()
	if err != nil {
		return err
	}
	if !force {
		if err := (stateguard.Command{Words: words, Directory: directory, Getenv: os.Getenv, Held: cloud.Held}).Check(); err != nil {
			return fmt.Errorf("%s was not run: %w.\nOn the emulator, real resources look deleted and their state is overwritten. "+
				"Work in a copy with no state and no backend, keep the emulated cloud between runs with --data, or pass --force", words[0], err)
		}
	}
	command := exec.Command(words[0], words[1:]...)
	command.Stdin, command.Stdout, command.Stderr = os.Stdin, os.Stdout, os.Stderr
	command.Env = engine.Environment(engine.Credentials, cloud.Environment()...)
	// An interrupted engine still needs its cloud, so this waits for its end.
	return passedOn(child.Run(command))
}
