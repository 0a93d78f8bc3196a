// Package scratch makes the copy of a configuration that a rehearsal runs. The copy has no backend, credentials or
// provisioners, writes no file outside itself, and has stand-ins for the resources of providers that may not run.
// Edits keep each line's number, so the engine's errors hold for the original.
package scratch

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"

	"steady.local/steady/internal/engine/tfmodule"
)

// Options say what to copy. The paths are absolute and free of links.
type Options struct {
	// Dir is the root module, and Folder the scratch folder. A copy replaces the one that is there.
	Dir, Folder string
	// Commit, if set, is what Export returned. The copy is then of Dir as it is there.
	Commit string
	// Tofu says that the engine reads .tofu files.
	Tofu bool
	// Locate returns the folder of a module that is not local.
	Locate func(Call) (string, error)
	// Unserved holds further blocks to stand in for, by address.
	Unserved map[string]bool
}

// Copy is a configuration that is safe to run.
type Copy struct {
	// Dir is the copy of the root module.
	Dir string
	// Blocks has the resources and data sources, by their address without instance keys.
	Blocks map[string]Block
	// Variables are the root module's, by name.
	Variables map[string]Variable
	// SetsZone says that a provider block has a zone, from which the provider derives its region.
	SetsZone bool
}

// Block is a resource or a data source of the original.
type Block struct {
	// File is relative to the root module.
	File string
	Line int
	// StandIn is the address of what takes the block's place, if anything does.
	StandIn string
	// Provisioned says that the block has a provisioner, and Imported that an import block names it.
	Provisioned, Imported bool
	// Reads has the addresses of the data sources and stand-ins that the block refers to.
	Reads []string
}

// Variable is an input of the root module.
type Variable struct {
	Sensitive bool
	// Default is nil if the variable has none.
	Default hcl.Expression
}

// StateFile returns where the copies in a scratch folder keep a workspace's state.
func StateFile(folder, workspace string) string {
	return filepath.Join(folder, "state", workspace, "terraform.tfstate")
}

// Make copies a configuration.
func Make(ctx context.Context, options Options) (*Copy, error) {
	l := loader{Options: options, modules: map[string]*module{}, calls: map[string]*module{}}
	root, err := l.load("", Rebase(options.Commit, options.Dir), nil)
	if err != nil {
		return nil, err
	}
	t, err := newTree(options)
	if err != nil {
		return nil, err
	}
	defer func() { _ = t.root.Close() }()
	if err := t.fill(ctx, slices.Sorted(maps.Keys(l.modules))); err != nil {
		return nil, fmt.Errorf("cannot copy the configuration: %w", err)
	}
	result := &Copy{Dir: t.path(root.dir), Blocks: map[string]Block{}}
	for prefix, m := range l.calls {
		if err := m.chooseStandIns(prefix, options.Unserved); err != nil {
			return nil, err
		}
	}
	for _, m := range l.modules {
		if err := m.disarm(t, m == root); err != nil {
			return nil, err
		}
		result.SetsZone = result.SetsZone || m.setsZone
	}
	for prefix, m := range l.calls {
		m.describe(prefix, result.Blocks)
	}
	for _, address := range root.imported {
		block := result.Blocks[address]
		block.Imported = true
		result.Blocks[address] = block
	}
	var defaults string
	result.Variables, defaults = root.variables()
	backend := fmt.Sprintf("terraform {\n  backend \"local\" {\n    path = %s\n    workspace_dir = %s\n  }\n}\n",
		Quote(StateFile(options.Folder, "default")), Quote(filepath.Join(options.Folder, "state")))
	for _, m := range l.modules {
		err = cmp.Or(err, t.writeSources(m))
	}
	// The name sorts last, since a later override file wins.
	return result, cmp.Or(err, t.write(filepath.Join(root.dir, "zzz_steady_override.tf"), []byte(backend+defaults)))
}

// IsEmpty reports whether a folder is missing or has no source file.
func IsEmpty(commit, dir string) bool {
	entries, _ := os.ReadDir(Rebase(commit, dir))
	return !slices.ContainsFunc(entries, func(entry os.DirEntry) bool { return tfmodule.IsSource(entry.Name()) })
}

var instanceKey = regexp.MustCompile(`\[(?:"(?:[^"\\]|\\.)*"|[^\]])*\]`)

// BlockOf returns the address of an instance's block.
func BlockOf(address string) string { return instanceKey.ReplaceAllString(address, "") }

// Rebase returns an absolute path as it is below another folder.
func Rebase(folder, path string) string {
	if folder == "" {
		return path
	}
	return filepath.Join(folder, strings.TrimPrefix(path, filepath.VolumeName(path)))
}
