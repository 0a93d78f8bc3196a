package tfmodule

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

	"github.com/hashicorp/go-version"
	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/gohcl"
	tfaddr "github.com/hashicorp/terraform-registry-address"
)

// LockFile is where init notes, in a root module's folder, the providers that it chose.
const LockFile = ".terraform.lock.hcl"

// Locked is a provider's entry in a lock file.
type Locked struct {
	Address tfaddr.Provider
	Version *version.Version
	Hashes  []string
}

// Source is the address without its host.
func (l Locked) Source() string { return l.Address.Namespace + "/" + l.Address.Type }

// Major is the version's first number.
func (l Locked) Major() int { return l.Version.Segments()[0] }

// LockedGoogle returns the entries of hashicorp/google and google-beta in a root module's lock file.
// With no lock file, the error is fs.ErrNotExist.
func LockedGoogle(dir string) ([]Locked, error) {
	file, err := readFile(Within(dir, LockFile))
	if err != nil {
		return nil, err
	}
	var found []Locked
	for _, block := range Blocks(file.Body, "provider", "address") {
		address, _ := tfaddr.ParseProviderSource(block.Labels[0]) // The engine reports a malformed one.
		if !slices.Contains([]string{"hashicorp", "opentofu"}, address.Namespace) || strings.TrimSuffix(address.Type, "-beta") != "google" {
			continue
		}
		var entry struct {
			Version string   `hcl:"version"`
			Hashes  []string `hcl:"hashes,optional"`
			Rest    hcl.Body `hcl:",remain"`
		}
		if err := oneLine(file.Name, gohcl.DecodeBody(block.Body, nil, &entry)); err != nil {
			return nil, err
		}
		release, err := version.NewVersion(entry.Version)
		if err != nil {
			return nil, fmt.Errorf("%s: %q is not a version", file.Name, entry.Version)
		}
		found = append(found, Locked{address, release, entry.Hashes})
	}
	return found, nil
}

// InstalledModules returns the folder of the root module and of each that init installed, by its
// path of module calls, as in "web.service". The root's is "".
func InstalledModules(dir string, getenv func(string) string) (map[string]string, error) {
	modules, err := Manifest(dir, DataDir(dir, getenv))
	if err != nil {
		return nil, err
	}
	folders := map[string]string{"": Within(dir, ".")}
	for key, module := range modules {
		folders[key] = module.Dir
	}
	return folders, nil
}

// Installed is a module that init installed. Only one from a registry has a Version.
type Installed struct{ Key, Source, Version, Dir string }

// Manifest returns the modules that a root module's data folder lists, by their path of module calls.
func Manifest(dir, dataDir string) (map[string]Installed, error) {
	var manifest struct{ Modules []Installed }
	file := filepath.Join(dataDir, "modules", "modules.json")
	text, err := os.ReadFile(file)
	if err = cmp.Or(err, json.Unmarshal(text, &manifest)); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, fmt.Errorf("cannot read %s (%w): delete it, and run init again", file, err)
	}
	modules := map[string]Installed{}
	for _, module := range manifest.Modules {
		module.Dir = Within(dir, module.Dir)
		modules[module.Key] = module
	}
	return modules, nil
}

// Workspace returns the name of a root module's selected workspace.
func Workspace(dir string, getenv func(string) string) string {
	selected, _ := os.ReadFile(filepath.Join(DataDir(dir, getenv), "environment")) // There is none for the default one.
	return cmp.Or(getenv("TF_WORKSPACE"), strings.TrimSpace(string(selected)), "default")
}

// DataDir returns the folder in which init keeps a root module's providers, modules and backend.
func DataDir(dir string, getenv func(string) string) string {
	return Within(dir, cmp.Or(getenv("TF_DATA_DIR"), ".terraform"))
}

// Within returns the path that an engine running in a folder would mean. It follows the folder's
// links first, because ".." leads to the parent of a link's target.
func Within(dir, path string) string {
	if filepath.IsAbs(path) {
		return path
	}
	if target, err := filepath.EvalSymlinks(dir); err == nil {
		dir = target
	}
	return filepath.Join(dir, path)
}

// Resolve returns the absolute path, free of links, of something that exists. filepath.Abs would
// take ".." from the shell's name for the working folder, which may lead through a link.
func Resolve(name string) (string, error) {
	name, err := filepath.EvalSymlinks(name)
	if err != nil {
		return "", err
	}
	working, err := os.Getwd()
	return Within(working, name), err
}
