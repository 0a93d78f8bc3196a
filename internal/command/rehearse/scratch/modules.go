package scratch

import (
	"fmt"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"

	"steady.local/steady/internal/engine/tfmodule"
)

// Call is a module block.
type Call struct {
	// Key is its path of calls, as in "web.service".
	Key string
	// Source and Version are empty where they are not constants.
	Source, Version string
}

// module is one folder of source files, however many calls it has.
type module struct {
	dir string
	// shown is the folder as the user knows it.
	shown string
	files []*source
	// children has the module that each of its calls leads to.
	children map[string]*module
	// foreign holds the local names of the providers that may not run.
	foreign map[string]bool
	// standIns holds the blocks that are stood in for, by their address within the module.
	standIns map[string]bool
	imported []string
	setsZone bool
}

// maxCalls keeps modules that each call the next twice from taking for ever.
const maxCalls = 10_000

type loader struct {
	Options
	// modules are by folder, and calls by the start of their resources' addresses.
	modules, calls map[string]*module
}

var localSource = regexp.MustCompile(`^\.\.?[/\\]`)

// load reads the module at a path of calls, and all that it calls.
func (l *loader) load(key, dir string, callers []*module) (*module, error) {
	m, err := l.read(dir)
	switch {
	case err != nil:
		return nil, err
	case slices.Contains(callers, m):
		return nil, fmt.Errorf("the module in %s calls itself", m.shown)
	case len(l.calls) > maxCalls:
		return nil, fmt.Errorf("the configuration has more than %d module calls, which is Steady's limit", maxCalls)
	}
	prefix := ""
	if key != "" {
		prefix = "module." + strings.ReplaceAll(key, ".", ".module.") + "."
		key += "."
	}
	l.calls[prefix] = m
	for name, call := range m.moduleCalls(key) {
		folder := filepath.Join(m.dir, filepath.FromSlash(strings.ReplaceAll(call.Source, `\`, "/")))
		if !localSource.MatchString(call.Source) {
			folder, err = l.Locate(call)
		}
		if err == nil {
			m.children[name], err = l.load(call.Key, folder, append(slices.Clip(callers), m))
		}
		if err != nil {
			return nil, fmt.Errorf("module.%s: %w", name, err)
		}
	}
	return m, nil
}

func (l *loader) read(dir string) (*module, error) {
	dir, err := tfmodule.Resolve(dir)
	if err != nil || l.modules[dir] != nil {
		return l.modules[dir], err
	}
	files, err := tfmodule.Read(dir)
	if err != nil {
		return nil, err
	}
	m := &module{dir: dir, children: map[string]*module{}, standIns: map[string]bool{}}
	m.shown, _ = filepath.Rel(l.Dir, strings.TrimPrefix(dir, l.Commit)) // Both are absolute.
	for _, overrides := range []bool{false, true} {
		for _, f := range files {
			isRead := f.IsTofuOnly() == l.Tofu || l.Tofu && !slices.ContainsFunc(files, f.IsTwinOf)
			if isRead && f.IsOverride() == overrides {
				m.files = append(m.files, &source{File: f})
			}
		}
	}
	m.foreign = m.foreignProviders()
	l.modules[dir] = m
	return m, nil
}

// moduleCalls returns the module's calls by name, as its override files leave them.
func (m *module) moduleCalls(keyPrefix string) map[string]Call {
	calls := map[string]Call{}
	for _, f := range m.files {
		for _, block := range tfmodule.Blocks(f.Body, "module", "name") {
			call := calls[block.Labels[0]]
			call.Key = keyPrefix + block.Labels[0]
			if source := tfmodule.Attribute(block.Body, "source"); source != nil {
				call.Source = tfmodule.Constant(source.Expr)
			}
			if version := tfmodule.Attribute(block.Body, "version"); version != nil {
				call.Version = tfmodule.Constant(version.Expr)
			}
			calls[block.Labels[0]] = call
		}
	}
	return calls
}

// resources returns a file's resources, data sources and ephemeral resources.
func (f *source) resources() (blocks hcl.Blocks) {
	for _, kind := range []string{"resource", "data", "ephemeral"} {
		blocks = append(blocks, tfmodule.Blocks(f.Body, kind, "type", "name")...)
	}
	return blocks
}

// addressOf returns a block's address within its module.
func addressOf(block *hcl.Block) string {
	return strings.TrimPrefix(block.Type+"."+strings.Join(block.Labels, "."), "resource.")
}

func (m *module) placeOf(block *hcl.Block) (file string, line int) {
	return filepath.ToSlash(filepath.Join(m.shown, filepath.Base(block.DefRange.Filename))), block.DefRange.Start.Line
}

// describe adds the blocks of one call of the module.
func (m *module) describe(prefix string, blocks map[string]Block) {
	for _, f := range m.files {
		for _, block := range f.resources() {
			address := addressOf(block)
			described := blocks[prefix+address]
			if described.File == "" {
				described.File, described.Line = m.placeOf(block)
			}
			if m.standIns[address] {
				described.StandIn = prefix + standInFor(address)
			}
			described.Provisioned = described.Provisioned || len(tfmodule.Blocks(block.Body, "provisioner", "type")) > 0
			for _, reference := range referencesIn(block.Body) {
				if read, _ := split(reference); m.standIns[read] || strings.HasPrefix(read, "data.") {
					described.Reads = append(described.Reads, prefix+read)
				}
			}
			blocks[prefix+address] = described
		}
	}
}

// variables returns the root module's inputs, and override blocks that make those optional which the copy no longer
// uses, such as one for a key file.
func (m *module) variables() (variables map[string]Variable, overrides string) {
	used := map[string]bool{}
	for _, f := range m.files {
		rest := &source{File: f.File, edits: slices.Clone(f.edits)}
		rest.removeBlocks(f.Body, "variable", "name")
		for _, match := range variableUse.FindAllSubmatch(rest.edited(), -1) {
			used[string(match[1])] = true
		}
	}
	variables = map[string]Variable{}
	for _, f := range m.files {
		for _, block := range tfmodule.Blocks(f.Body, "variable", "name") {
			name := block.Labels[0]
			v := variables[name]
			if given := tfmodule.Attribute(block.Body, "default"); given != nil {
				v.Default = given.Expr
			}
			for _, flag := range []string{"sensitive", "ephemeral"} {
				set := tfmodule.Attribute(block.Body, flag)
				v.Sensitive = v.Sensitive || set != nil && tfmodule.Constant(set.Expr) != "false"
			}
			if variables[name] = v; !used[name] && v.Default == nil {
				f.removeBlocks(block.Body, "validation")
				f.removeAttribute(tfmodule.Attribute(block.Body, "nullable"))
				overrides += fmt.Sprintf("variable %s {\n  default = null\n}\n", Quote(name))
			}
		}
	}
	return variables, overrides
}

var variableUse = regexp.MustCompile(`\bvar(?:\.|\[\\?")([-\pL\pN_]+)`)
