// Package scratch makes the copy of a configuration that a rehearsal runs. The copy has no backend, credentials or
// provisioners, writes no file outside itself, and has stubs for the resources of providers that may not run.
// Edits keep each line's number, so the engine's errors hold for the original.
package scratch

import (
	"context"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"steady.local/steady/internal/command/rehearse/invent"
	"steady.local/steady/internal/engine"
	"steady.local/steady/internal/engine/addrs"
	"steady.local/steady/internal/engine/config"
)

// Options say what to copy. The paths are absolute and free of links.
type Options struct {
	// Dir is the root module, and Folder the scratch folder. A new copy replaces any earlier copy in that folder.
	Dir, Folder string
	// Commit, if set, is the Folder that Export returned. The copy is then made from that commit's version of Dir.
	Commit string
	// Dialect says which files the engine reads.
	Dialect engine.Dialect
	// Locate returns the folder of a module that is not local. It fails if there is none.
	Locate config.Locator
	// Gaps has the further parts that earlier attempts found they must leave out or make up.
	Gaps Gaps

	// Given holds the root module's variables to which the user gives a value, in a way that the engine sees.
	Given map[string]bool
	// Known has values for the variables that the user left unset. With --from, two copies are made, of the earlier commit and of today's
	// configuration, and each takes these values from the other.
	Known map[string]Invented
	Real  Real
}

// Copy is a configuration that is safe to run.
type Copy struct {
	// Dir is the copy of the root module.
	Dir string
	// Blocks has the resources and data sources.
	Blocks map[addrs.Block]Block
	// Variables are the root module's, by name.
	Variables map[string]config.Variable
	// Project and Region are the configuration's main project and region. Each is empty if it names none.
	Project, Region string
	// Vacated has each address that a moved or a removed block takes a resource from. Each ends in a dot, so that it can be matched as a
	// prefix.
	Vacated []string
	// SetsZone says that a provider block has a zone, from which the provider derives its region.
	SetsZone bool

	Graph     *invent.Graph
	Arguments []Argument
	Accepted  Accepted
	// MadeUp lists what was made up, except for stubs. Invented has the values that were made up for variables.
	MadeUp   []MadeUp
	Invented map[string]Invented
	// Tags are the marker words by which a made-up string can be recognised.
	Tags []string
	// Source is the text of all source files, as the user wrote them.
	Source string
}

// Block is a resource or a data source of the original.
type Block struct {
	// File is relative to the root module.
	File string
	Line int
	// Stub is the address of what takes the block's place. It is zero if the block itself runs.
	Stub addrs.Block
	// Provisioned says that the block has a provisioner, and Imported that an import block names it.
	Provisioned, Imported bool
	// These say that the block has deletion_protection, deletion_policy or ignore_changes.
	SetsDeletionProtection, SetsDeletionPolicy, IgnoresChanges bool
	// MadeUp has the names of its arguments, at any depth, that a made-up value may have spoilt.
	MadeUp   []string
	Volatile []Volatile
}

// Volatile is an argument that depends on a function such as timestamp.
type Volatile struct{ Argument, Function string }

// IsStubbed reports whether a stub takes the block's place.
func (b Block) IsStubbed() bool { return !b.Stub.IsZero() }

// StateFile returns where the copies in a scratch folder keep a workspace's state.
func StateFile(folder, workspace string) string {
	return filepath.Join(folder, "state", workspace, "terraform.tfstate")
}

// Make copies a configuration.
func Make(ctx context.Context, options Options) (*Copy, error) {
	loaded, err := config.Load(Rebase(options.Commit, options.Dir), options.Dialect, options.Locate)
	if err != nil {
		return nil, err
	}
	calls, err := loaded.ByAddress()
	if err != nil {
		return nil, err
	}

	modules := map[*config.Module]*module{}
	for _, read := range loaded.Modules {
		modules[read] = newModule(read, options)
	}
	for _, address := range slices.Backward(slices.Sorted(maps.Keys(calls))) {
		m := modules[calls[address]]
		m.address = address
		if err := m.chooseStubs(address, options); err != nil {
			return nil, err
		}
	}

	result := &Copy{
		Blocks: map[addrs.Block]Block{}, Variables: loaded.Root.Variables, Invented: map[string]Invented{}, Source: sourceOfAll(loaded),
		Accepted: Accepted{Blocks: map[addrs.Block][]Acceptance{}, Calls: map[addrs.Module][]Acceptance{}},
	}
	graph := invent.NewGraph(loaded)
	result.Graph = graph
	defaults := fillGaps(options, graph, modules, result)
	for address, read := range calls {
		modules[read].describeAcceptances(address, &result.Accepted)
		modules[read].describe(address, result.Blocks)
		result.Vacated = append(result.Vacated, modules[read].vacated(address)...)
		result.SetsZone = result.SetsZone || modules[read].setsZone()
	}
	for _, b := range loaded.Root.Blocks("import") {
		if block, isDeclared := result.Blocks[b.ImportTarget()]; isDeclared {
			block.Imported = true
			result.Blocks[b.ImportTarget()] = block
		}
	}

	supplyUploads(graph, modules, MissingFile(options.Folder))
	root := modules[loaded.Root]
	if err := result.write(ctx, options, root, slices.Collect(maps.Values(modules)), defaults); err != nil {
		return nil, err
	}
	return result, root.listVariables(result)
}

func sourceOfAll(tree *config.Tree) string {
	var source strings.Builder
	for _, m := range tree.Modules {
		for _, file := range m.Files {
			source.Write(file.Text)
		}
	}
	return source.String()
}

// MissingFile returns the file that an object uploads in place of one that is not there.
func MissingFile(folder string) string { return filepath.Join(folder, "missing") }

// write puts the disarmed modules in the scratch folder, and notes the root module's place there.
func (c *Copy) write(ctx context.Context, options Options, root *module, modules []*module, defaults string) error {
	if err := os.WriteFile(MissingFile(options.Folder), []byte("made up"), 0o600); err != nil {
		return err
	}
	t, err := newTree(options)
	if err != nil {
		return err
	}
	defer func() { _ = t.root.Close() }()

	var dirs []string
	for _, m := range modules {
		dirs = append(dirs, m.Path)
	}
	slices.Sort(dirs)
	if err := t.fill(ctx, dirs); err != nil {
		return fmt.Errorf("cannot copy the configuration: %w", err)
	}

	for _, m := range modules {
		if err := m.disarm(t, m == root); err != nil {
			return err
		}
	}
	for _, m := range modules {
		if err := t.writeSources(m); err != nil {
			return err
		}
	}

	unlocked, err := t.adaptLock(root, modules, options.Dialect)
	if err != nil {
		return err
	}
	c.Dir, c.MadeUp = t.path(root.Path), append(c.MadeUp, unlocked...)

	backend := fmt.Sprintf("terraform {\n  backend \"local\" {\n    path = %s\n    workspace_dir = %s\n  }\n}\n",
		config.Quote(StateFile(options.Folder, "default")), config.Quote(filepath.Join(options.Folder, "state")))
	// The file's name sorts last, because of several override files the last one wins.
	return t.write(filepath.Join(root.Path, "zzz_steady_override.tf"), []byte(backend+defaults))
}

// Rebase returns an absolute path as it is below another folder.
func Rebase(folder, path string) string {
	if folder == "" {
		return path
	}
	return filepath.Join(folder, strings.TrimPrefix(path, filepath.VolumeName(path)))
}
