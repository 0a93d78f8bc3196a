package main

import (
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"strings"
	"syscall"

	"github.com/spf13/cobra"

	"steady.local/steady/emulator"
)

func init() { subcommands = append(subcommands, emulatorCommand()) }

func emulatorCommand() *cobra.Command {
	var options emulator.Options
	command := &cobra.Command{
		Use:     "emulator",
		Short:   "Emulate Cloud Run and Cloud Storage on this machine",
		Example: "  steady emulator --listen 127.0.0.1:8085",
		RunE: func(command *cobra.Command, _ []string) error {
			cloud, err := emulator.Start(options)
			if err != nil {
				return err
			}
			return errors.Join(serveEmulator(command, cloud), cloud.Close())
		},
	}
	command.Flags().StringVar(&options.Listen, "listen", "127.0.0.1:0", "`address` to serve on; port 0 picks a free one")
	command.Flags().StringVar(&options.DataDir, "data", "", "`folder` that keeps the cloud across restarts")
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
