// Package overlay runs Terraform or OpenTofu on an unedited configuration, with Steady in
// hashicorp/google's place.
//
// Run starts the engine with a dev_overrides entry that points at this very program. Started by the
// engine under the provider's name, the program is a plugin (ServePlugin): it starts the incumbent,
// which is the provider that init installed, serves Steady's types, and forwards every other call.
package overlay

import (
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strconv"
	"strings"

	"steady.local/steady/internal/core/value"
	"steady.local/steady/internal/engine/child"
	"steady.local/steady/internal/engine/cliconfig"
	"steady.local/steady/internal/engine/tfmodule"
	"steady.local/steady/internal/provider/lifecycle"
)

// Invocation is one run of an engine.
type Invocation struct {
	// Engine is terraform or tofu, or a path to one.
	Engine    string
	Arguments []string
	Stdin     io.Reader
	Stdout    io.Writer
	Stderr    io.Writer
	// Say gets, once each, the reasons why the incumbent serves something that Steady knows.
	Say func(note string)
}

// overlaid are the commands that validate, read or plan resources. The rest need at most the installedSchema,
// which is the incumbent's anyway, and init would not install an overridden provider.
var overlaid = []string{"apply", "console", "destroy", "graph", "import", "plan", "query", "refresh", "test", "validate"}

// Run runs the engine through the overlay, and returns its exit status.
func (i Invocation) Run() (int, error) {
	command, err := i.command()
	if err != nil {
		return 0, err
	}
	line := readArguments(i.Arguments, os.Getenv)
	saved := line.planToRead()
	if line.command == "apply" && saved.unsealed != nil && !saved.sealed {
		i.Say("this plan was saved without the overlay, so it is applied without it")
		return child.Run(command)
	}
	if !slices.Contains(overlaid, line.command) && (!saved.sealed || !isEncrypted(saved.unsealed)) {
		return child.Run(command)
	}
	if err := checkVariables(); err != nil {
		return 0, err
	}
	home, _ := os.UserHomeDir() // With no home there are no files in it.
	settings, err := cliconfig.Load(cliconfig.User{Home: home, OS: runtime.GOOS, Getenv: os.Getenv}.Files(i.Engine)...)
	if err != nil {
		return 0, err
	}
	incumbents, err := i.incumbents(line.dir, settings)
	if err != nil {
		return 0, err
	}
	if len(incumbents) == 0 {
		return child.Run(command)
	}
	folder, err := os.MkdirTemp("", "steady-")
	if err != nil {
		return 0, fmt.Errorf("cannot make a temporary folder: %w", err)
	}
	defer func() { _ = os.RemoveAll(folder) }()
	file, err := prepare(folder, incumbents, settings)
	if err != nil {
		return 0, fmt.Errorf("cannot set up the overlay: %w", err)
	}
	command.Env = append(os.Environ(), "TF_CLI_CONFIG_FILE="+file)
	if last := len(command.Args) - 1; saved.sealed && command.Args[last] == line.arguments[len(line.arguments)-1] {
		command.Args[last] = filepath.Join(filepath.Dir(file), "plan")
		if err := os.WriteFile(command.Args[last], saved.unsealed, 0o600); err != nil {
			return 0, fmt.Errorf("cannot copy the saved plan: %w", err)
		}
	}
	defer relayNotes(folder, i.Say)()
	sealPlan := sealIfWritten(line.planToWrite())
	status, err := child.Run(command)
	return status, errors.Join(err, sealPlan())
}

// RunPlain runs the engine as it is, and returns its exit status.
func (i Invocation) RunPlain() (int, error) {
	command, err := i.command()
	if err != nil {
		return 0, err
	}
	return child.Run(command)
}

func (i Invocation) command() (*exec.Cmd, error) {
	program, err := exec.LookPath(i.Engine)
	if err != nil {
		return nil, fmt.Errorf("cannot find %s: install it, or add its folder to PATH", i.Engine)
	}
	command := exec.Command(program, i.Arguments...)
	command.Stdin, command.Stdout, command.Stderr = i.Stdin, i.Stdout, i.Stderr
	return command, nil
}

// checkVariables refuses a mistake in Steady's own variables, which would else pass for a setting
// that only the incumbent understands.
func checkVariables() error {
	_, diagnostics := lifecycle.Configure(value.Null, lifecycle.Host{Getenv: func(name string) string {
		if strings.HasPrefix(name, "STEADY_") {
			return os.Getenv(name)
		}
		return ""
	}})
	if diagnostics.Failed() {
		return fmt.Errorf("%s: %s", diagnostics[0].Summary, diagnostics[0].Detail)
	}
	return nil
}

// incumbents returns the installed providers that Steady can stand in for.
func (i Invocation) incumbents(dir string, settings *cliconfig.Config) ([]Incumbent, error) {
	installed, err := Installed(i.Engine, dir)
	if err != nil {
		return nil, err
	}
	if len(installed) == 0 {
		i.Say("this directory uses neither hashicorp/google nor hashicorp/google-beta, so the overlay has no effect")
	}
	var incumbents []Incumbent
	for _, incumbent := range installed {
		switch {
		case incumbent.Major() < oldestMajor || incumbent.Major() > modelled.Segments()[0]:
			i.Say(incumbent.serves("every resource", fmt.Sprintf("Steady stands in for %d.x to %d.x only", oldestMajor, modelled.Segments()[0])))
		case settings.Overrides(incumbent.Source()):
			i.Say("the CLI configuration has its own dev_overrides entry for " + incumbent.Source() + ", which serves every resource")
		default:
			if err := incumbent.verify(); err != nil {
				return nil, fmt.Errorf("%w: run `%s init` again", err, filepath.Base(i.Engine))
			}
			incumbents = append(incumbents, incumbent)
		}
	}
	return incumbents, nil
}

// prepare gives each incumbent a folder with this program under the provider's name, and returns
// the CLI configuration that points at them.
func prepare(folder string, incumbents []Incumbent, settings *cliconfig.Config) (string, error) {
	self, err := os.Executable()
	if err != nil {
		return "", err
	}
	// TMPDIR may be relative, and the engine may change its directory.
	if folder, err = tfmodule.Resolve(folder); err != nil {
		return "", err
	}
	for n, incumbent := range incumbents {
		home := filepath.Join(folder, strconv.Itoa(n))
		if err := os.Mkdir(home, 0o700); err != nil {
			return "", err
		}
		if err := errors.Join(placeProgram(self, filepath.Join(home, incumbent.programName())), store(home, incumbentFile, incumbent)); err != nil {
			return "", err
		}
		settings.Override(incumbent.Address, home)
	}
	text, err := settings.Text()
	if err != nil {
		return "", err
	}
	file := filepath.Join(folder, "cli.tfrc")
	return file, os.WriteFile(file, text, 0o600)
}
