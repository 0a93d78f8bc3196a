// Package sandbox runs a real Terraform or OpenTofu in a scratch folder, with local providers and
// none of the user's settings. The demo, the benchmark and the end-to-end tests stand on it.
package sandbox

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"strings"

	"steady.local/steady/internal/version"
)

// Provider is a provider's binary, and the source that configurations name it by.
type Provider struct{ Source, Version, Binary string }

// Steady is terraform-provider-steady at that path.
func Steady(binary string) Provider {
	return Provider{"terraform.local/steady/steady", version.Number, binary}
}

// Google is hashicorp/google at that path.
func Google(version, binary string) Provider { return Provider{"hashicorp/google", version, binary} }

// Workspace is a root module.
type Workspace struct {
	Dir string
	// Engine is the program, and any arguments that come before the command.
	Engine []string
	Env    []string
}

var usersSetting = regexp.MustCompile(`(?i)^(GOOGLE_|GCLOUD_|CLOUDSDK_|TF_|STEADY_|USER_PROJECT_OVERRIDE|\w*_PROXY=)`)

// New makes a workspace in an existing folder. The environment is an emulator's.
func New(dir, engine string, environment []string) (*Workspace, error) {
	w := &Workspace{Dir: dir, Engine: []string{engine}}
	w.Env = slices.Concat(slices.DeleteFunc(os.Environ(), usersSetting.MatchString), environment,
		[]string{"TF_CLI_CONFIG_FILE=" + filepath.Join(dir, "cli.tfrc"), "CHECKPOINT_DISABLE=1", "TF_IN_AUTOMATION=1", "TF_INPUT=0"})
	return w, w.Write("cli.tfrc", fmt.Sprintf("provider_installation {\n  filesystem_mirror { path = %q }\n}\n", filepath.Join(dir, ".mirror")))
}

// Write writes a file below the workspace.
func (w *Workspace) Write(name, text string) error {
	file := filepath.Join(w.Dir, name)
	return errors.Join(os.MkdirAll(filepath.Dir(file), 0o755), os.WriteFile(file, []byte(text), 0o644))
}

// Offer puts a provider where init finds it.
func (w *Workspace) Offer(p Provider) error {
	addresses := []string{p.Source}
	if strings.Count(p.Source, "/") == 1 {
		addresses = []string{"registry.terraform.io/" + p.Source, "registry.opentofu.org/" + p.Source}
	}
	for _, address := range addresses {
		folder := filepath.Join(w.Dir, ".mirror", address, p.Version, runtime.GOOS+"_"+runtime.GOARCH)
		if err := os.MkdirAll(folder, 0o755); err != nil {
			return err
		}
		if err := linkOrCopy(p.Binary, filepath.Join(folder, "terraform-provider-"+path.Base(p.Source)+"_v"+p.Version)); err != nil {
			return err
		}
	}
	return nil
}

// linkOrCopy copies only across file systems: a provider can be over 100 MB.
func linkOrCopy(from, to string) error {
	if err := os.Link(from, to); err == nil || errors.Is(err, os.ErrExist) {
		return nil
	}
	content, err := os.ReadFile(from)
	if err != nil {
		return err
	}
	return os.WriteFile(to, content, 0o755)
}

// Use makes a provider the one called google in versions.tf, keeping any state.
func (w *Workspace) Use(p Provider) error {
	versions := fmt.Sprintf("terraform {\n  required_providers {\n    google = { source = %q, version = %q }\n  }\n}\n", p.Source, p.Version)
	if err := errors.Join(w.Offer(p), w.Write("versions.tf", versions)); err != nil {
		return err
	}
	_, err := w.Run("init", "-upgrade", "-no-color")
	return err
}

// Command returns the engine's command, not yet started.
func (w *Workspace) Command(arguments ...string) *exec.Cmd {
	command := exec.Command(w.Engine[0], slices.Concat(w.Engine[1:], arguments)...)
	command.Dir, command.Env = w.Dir, w.Env
	return command
}

// Run returns the engine's standard output. Its error holds the standard error.
func (w *Workspace) Run(arguments ...string) (string, error) {
	var stderr bytes.Buffer
	command := w.Command(arguments...)
	command.Stderr = &stderr
	stdout, err := command.Output()
	if err != nil {
		err = fmt.Errorf("%s: %w\n%s", strings.Join(arguments, " "), err, &stderr)
	}
	return string(stdout), err
}

// Outcome is what a plan or an apply reported.
type Outcome struct {
	// Actions has create, update, replace or delete under the address of each resource that changes.
	Actions          map[string]string
	Warnings, Errors string
}

// Report runs plan or apply with -json, and reads what it says.
func (w *Workspace) Report(command string, arguments ...string) Outcome {
	stdout, err := w.Run(append([]string{command, "-json"}, arguments...)...)
	outcome := Outcome{Actions: map[string]string{}}
	for line := range strings.Lines(stdout) {
		var event struct {
			Type   string
			Change struct {
				Action   string
				Resource struct{ Addr string }
			}
			Diagnostic struct{ Severity, Summary, Detail string }
		}
		if json.Unmarshal([]byte(line), &event) != nil {
			continue
		}
		said := event.Diagnostic.Summary + ": " + event.Diagnostic.Detail + "\n"
		switch {
		case event.Type == "planned_change" && slices.Contains([]string{"create", "update", "replace", "delete"}, event.Change.Action):
			outcome.Actions[event.Change.Resource.Addr] = event.Change.Action
		case event.Diagnostic.Severity == "warning":
			outcome.Warnings += said
		case event.Diagnostic.Severity == "error":
			outcome.Errors += said
		}
	}
	if err != nil && outcome.Errors == "" {
		outcome.Errors = err.Error()
	}
	return outcome
}
