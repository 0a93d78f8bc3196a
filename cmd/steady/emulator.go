package main

import (
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"os/signal"
	"regexp"
	"slices"
	"strings"
	"syscall"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"steady.local/steady/emulator"
	"steady.local/steady/internal/stateguard"
)

func emulatorCommand() *cobra.Command {
	var (
		options emulator.Options
		force   bool
	)
	command := &cobra.Command{
		Use:   "emulator [flags] [-- COMMAND...]",
		Short: "Emulate Cloud Run and Cloud Storage on this machine",
		Long: `Emulate Cloud Run and Cloud Storage on this machine, over plain HTTP and with no credentials.

With a command, run it against the emulator and exit with its status. Without one, print the
variables that point a shell at the emulator, then "# ready", and serve until interrupted.`,
		Example: `  steady emulator --data .cloud -- terraform apply
  steady emulator --data .cloud -- gcloud run services list
  steady emulator --listen 127.0.0.1:8085 --latency 100ms --faults 503,lost-reply --behavior sticky`,
		Args: func(command *cobra.Command, words []string) error {
			if len(words) > 0 && command.ArgsLenAtDash() != 0 {
				return fmt.Errorf("put -- before the command %q", words[0])
			}
			return nil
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
			return errors.Join(err, cloud.Close())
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

// realCredentials matches the variables that would have a client sign in to Google.
var realCredentials = regexp.MustCompile(`^(GOOGLE_(APPLICATION_|BACKEND_)?CREDENTIALS|(GOOGLE_CLOUD|GCLOUD)_KEYFILE_JSON|GOOGLE_IMPERSONATE_\w+|CLOUDSDK_AUTH_\w+)=`)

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
	child := exec.Command(words[0], words[1:]...)
	child.Stdin, child.Stdout, child.Stderr = os.Stdin, os.Stdout, os.Stderr
	child.Env = append(slices.DeleteFunc(os.Environ(), realCredentials.MatchString), cloud.Environment()...)
	return outlive(child)
}

// outlive runs a child to its end, whatever signals come: an interrupted engine still needs its cloud.
func outlive(child *exec.Cmd) error {
	signals, ended := make(chan os.Signal, 2), make(chan error, 1)
	signal.Notify(signals, os.Interrupt, syscall.SIGTERM)
	defer signal.Stop(signals)
	onTerminal := term.IsTerminal(int(os.Stdin.Fd())) || term.IsTerminal(int(os.Stderr.Fd()))
	if err := child.Start(); err != nil {
		return err
	}
	go func() { ended <- child.Wait() }()
	for {
		select {
		case received := <-signals:
			// A terminal has interrupted the child already, and an engine takes a second interrupt as an order to quit.
			if received != os.Interrupt || !onTerminal {
				_ = child.Process.Signal(received) // it may just have ended
			}
		case err := <-ended:
			failed, ok := errors.AsType[*exec.ExitError](err)
			if !ok {
				return err
			}
			if status, ok := failed.Sys().(syscall.WaitStatus); ok && status.Signaled() {
				return exitStatus(128 + int(status.Signal()))
			}
			return exitStatus(failed.ExitCode())
		}
	}
}
