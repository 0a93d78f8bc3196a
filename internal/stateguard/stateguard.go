// Package stateguard decides whether a command can be pointed at an emulator without harming real state.
// An engine with real state would find every resource gone, and write that down.
package stateguard

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// Command is a program that is about to be run.
type Command struct {
	Words     []string
	Directory string
	Getenv    func(string) string
	// Held reports whether the emulator ever had a resource. See emulator.Emulator.Held.
	Held func(identity string) bool
}

// Check returns the reason not to run the command, or nil. What it cannot read counts as real.
//
// A script, a shell or make may start an engine, so every program is taken for one but those that have no state.
func (c Command) Check() error {
	if slices.Contains([]string{"gcloud", "gsutil", "curl"}, program(c.Words[0])) {
		return nil
	}
	if c.mentions("terragrunt") || exists(filepath.Join(c.Directory, "terragrunt.hcl")) {
		return errors.New("terragrunt chooses its state as it runs, so the state cannot be checked")
	}
	for _, directory := range c.directories() {
		if err := c.checkTerraform(directory); err != nil {
			return err
		}
	}
	if c.mentions("pulumi") || exists(filepath.Join(c.Directory, "Pulumi.yaml")) || exists(filepath.Join(c.Directory, "Pulumi.yml")) {
		return c.checkPulumi()
	}
	return nil
}

func program(word string) string {
	name := filepath.Base(word)
	return strings.TrimSuffix(name, filepath.Ext(name))
}

// isEngine reports whether the command is Terraform or OpenTofu itself, whose arguments then say all that it will do.
func (c Command) isEngine() bool {
	return slices.Contains([]string{"terraform", "tofu"}, program(c.Words[0]))
}

// tokens returns the command's words, with a shell's script and the engine's TF_CLI_ARGS split into theirs.
func (c Command) tokens() []string {
	split := func(text string) []string {
		return strings.FieldsFunc(text, func(r rune) bool { return strings.ContainsRune(" \t\n;&|()'\"", r) })
	}
	var tokens []string
	for _, word := range c.Words {
		if c.isEngine() || strings.HasPrefix(word, "-") {
			tokens = append(tokens, word)
		} else {
			tokens = append(tokens, split(word)...)
		}
	}
	for _, suffix := range []string{"", "_init", "_plan", "_apply", "_destroy", "_refresh", "_import"} {
		tokens = append(tokens, split(c.Getenv("TF_CLI_ARGS"+suffix))...)
	}
	return tokens
}

func (c Command) mentions(name string) bool {
	return slices.ContainsFunc(c.tokens(), func(token string) bool { return filepath.Base(token) == name || filepath.Base(token) == name+".exe" })
}

// values returns what the command gives an option, as -name=VALUE or -name VALUE, with one dash or two.
func (c Command) values(option string) []string {
	var found []string
	tokens := c.tokens()
	for i, token := range tokens {
		name, value, joined := strings.Cut(token, "=")
		switch {
		case name != option && name != "-"+option:
		case joined:
			found = append(found, value)
		case i+1 < len(tokens):
			found = append(found, tokens[i+1])
		}
	}
	return found
}

// directories returns where the command may run an engine.
func (c Command) directories() []string {
	named := c.values("-chdir")
	if !c.isEngine() {
		named = slices.Concat([]string{"."}, named, c.values("cd"), c.values("-C"))
	} else if len(named) == 0 {
		named = []string{"."}
	}
	for i, directory := range named {
		named[i] = within(c.Directory, directory)
	}
	return named
}

func within(directory, path string) string {
	if filepath.IsAbs(path) {
		return path
	}
	return filepath.Join(directory, path)
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}

// readIfAny returns nothing for a file that is not there.
func readIfAny(path string) ([]byte, error) {
	text, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	return text, err
}

// entries returns the paths in a folder, and nothing for a folder that is not there.
func entries(folder string) ([]string, error) {
	found, err := os.ReadDir(folder)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	paths := make([]string, len(found))
	for i, entry := range found {
		paths[i] = filepath.Join(folder, entry.Name())
	}
	return paths, err
}

func neverHeld(file, resource string) error {
	return fmt.Errorf("%s holds %s, which this emulator never had", file, resource)
}
