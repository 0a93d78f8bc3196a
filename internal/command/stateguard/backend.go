package stateguard

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/gohcl"

	"steady.local/steady/internal/engine/tfmodule"
)

// backend is where a root module keeps its state.
type backend struct {
	Type   string
	Config struct {
		Path         string   `hcl:"path,optional"`
		WorkspaceDir string   `hcl:"workspace_dir,optional" json:"workspace_dir"`
		Rest         hcl.Body `hcl:",remain" json:"-"`
	}
}

func (c Command) checkTerraform(directory string) error {
	data := tfmodule.DataDir(directory, c.Getenv)
	configured, err := configuredBackend(directory)
	if err != nil {
		return err
	}
	initialised, err := initialisedBackend(data)
	if err != nil {
		return err
	}
	files := c.values("-state")
	for _, b := range []backend{configured, initialised} {
		if b.Type != "" && b.Type != "local" {
			return fmt.Errorf("%s keeps its state in the remote backend %q", directory, b.Type)
		}
	}
	// The two differ until the next init, and -backend-config shows only in the second.
	if initialised.Type == "" {
		initialised = configured
	}
	for _, b := range []backend{configured, initialised} {
		found, err := c.stateFiles(directory, data, b)
		if err != nil {
			return err
		}
		files = append(files, found...)
	}
	for _, file := range slices.Concat(files, c.values("-state-out")) {
		if err := c.checkState(tfmodule.Within(directory, file)); err != nil {
			return err
		}
	}
	return nil
}

// stateFiles returns the selected workspace's file for the engine itself, and every workspace's for a script.
func (c Command) stateFiles(directory, data string, b backend) ([]string, error) {
	const file = "terraform.tfstate"
	first, others := cmp.Or(b.Config.Path, file), tfmodule.Within(directory, cmp.Or(b.Config.WorkspaceDir, file+".d"))
	if !c.isEngine() {
		workspaces, err := os.ReadDir(others)
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			return nil, err
		}
		var files []string
		for _, workspace := range workspaces {
			if workspace.Type().IsRegular() {
				continue // Such as the .DS_Store that macOS leaves.
			}
			files = append(files, filepath.Join(others, workspace.Name(), file))
		}
		return append(files, first), nil
	}
	selected, err := readIfAny(filepath.Join(data, "environment"))
	if workspace := cmp.Or(c.Getenv("TF_WORKSPACE"), strings.TrimSpace(string(selected)), "default"); workspace != "default" {
		return []string{filepath.Join(others, workspace, file)}, err
	}
	return []string{first}, err
}

func initialisedBackend(data string) (backend, error) {
	path := filepath.Join(data, "terraform.tfstate")
	text, err := readIfAny(path)
	if len(text) == 0 {
		return backend{}, err
	}
	var saved struct {
		Backend backend
		Store   backend `json:"state_store"`
	}
	if err := json.Unmarshal(text, &saved); err != nil {
		return backend{}, fmt.Errorf("%s cannot be read: %w", path, err)
	}
	saved.Backend.Type = cmp.Or(saved.Store.Type, saved.Backend.Type)
	return saved.Backend, nil
}

// configuredBackend reads the module as an engine does: an override file has the last word.
func configuredBackend(directory string) (backend, error) {
	files, err := tfmodule.Read(directory)
	if err != nil {
		return backend{}, err
	}
	var primary, override backend
	for _, file := range files {
		found, problems := backendIn(file.Body)
		switch {
		case problems.HasErrors():
			return backend{}, fmt.Errorf("the backend cannot be read: %w", problems)
		case found.Type == "":
		case file.IsOverride():
			override = found
		case primary.Type == "" || found.Type != "local": // a .tf file and its .tofu twin may differ
			primary = found
		}
	}
	if override.Type != "" {
		return override, nil
	}
	return primary, nil
}

func backendIn(body hcl.Body) (found backend, problems hcl.Diagnostics) {
	for _, settings := range tfmodule.Blocks(body, "terraform") {
		for _, block := range slices.Concat(
			tfmodule.Blocks(settings.Body, "backend", "type"),
			tfmodule.Blocks(settings.Body, "state_store", "type"),
			tfmodule.Blocks(settings.Body, "cloud"),
		) {
			if found.Type = block.Type; len(block.Labels) > 0 {
				found.Type = block.Labels[0]
			}
			if found.Type == "local" {
				problems = problems.Extend(gohcl.DecodeBody(block.Body, nil, &found.Config))
			}
		}
	}
	return found, problems
}
