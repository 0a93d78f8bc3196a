package adopt

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"
	tfaddr "github.com/hashicorp/terraform-registry-address"

	"steady.local/steady/internal/engine/tfmodule"
)

// tree is a root module with its local descendants, and the rewrite that is being worked out.
type tree struct {
	Rewrite
	// modules start with the root.
	modules []*module
	// files go by their paths with links resolved.
	files map[string]*file
}

// module is one folder, however often it is called.
type module struct {
	// dir is the path to show, and path the one with links resolved.
	dir, path string
	files     []*file
	// sources are the providers' addresses by local name, without the public registries' hosts.
	sources map[string]string

	requirements, providers, resources, imports []*block
	calls, callers                              []*call

	// provided are the configurations that have a twin by now, and passedIn those among them that
	// callers must pass in a providers argument.
	provided map[config]bool
	passedIn []string
	// namesSteady is set when the module needs Steady among its required providers.
	namesSteady bool
}

// call is a module block. Its child is nil unless that is a local folder.
type call struct {
	*block
	parent, child *module
	// added are the entries that its providers argument is to gain.
	added map[config]config
}

var isLocalPath = regexp.MustCompile(`^\.\.?[/\\]`).MatchString

func load(dir string) (*tree, error) {
	t := &tree{files: map[string]*file{}}
	root, err := t.module(dir, nil)
	if err == nil && len(root.files) == 0 {
		err = fmt.Errorf("%s has no .tf files; run this in a root module's folder, or name one", root.path)
	}
	return t, err
}

func (t *tree) module(dir string, ancestors []*module) (*module, error) {
	path, err := tfmodule.Resolve(dir)
	if errors.Is(err, fs.ErrNotExist) {
		err = fmt.Errorf("%s does not exist; check the path", dir)
	}
	if err != nil {
		return nil, err
	}
	dir = tfmodule.Within(dir, ".")
	if i := slices.IndexFunc(t.modules, func(m *module) bool { return m.path == path }); i >= 0 {
		if slices.Contains(ancestors, t.modules[i]) {
			return nil, fmt.Errorf("%s calls itself; correct the source", dir)
		}
		return t.modules[i], nil
	}
	m := &module{dir: dir, path: path, sources: map[string]string{}, provided: map[config]bool{}}
	t.modules = append(t.modules, m)
	if err := t.readFiles(m); err != nil {
		return nil, err
	}
	for _, c := range m.calls {
		if source := c.text("source"); isLocalPath(source) {
			if c.child, err = t.module(filepath.Join(dir, strings.ReplaceAll(source, `\`, "/")), append(ancestors, m)); err != nil {
				return nil, fmt.Errorf("%s: %s: %w", c.place(), c, err)
			}
			c.child.callers = append(c.child.callers, c)
		}
	}
	return m, nil
}

func (t *tree) readFiles(m *module) error {
	sources, err := tfmodule.Read(m.dir)
	if err != nil {
		return err
	}
	for _, source := range sources {
		path, err := tfmodule.Resolve(source.Name)
		if err != nil {
			return err
		}
		if t.files[path] == nil {
			t.files[path] = newFile(source, path)
		}
		m.add(t.files[path])
	}
	return nil
}

// holds reports whether a file lies in or below the root module's folder.
func (t *tree) holds(f *file) bool {
	below, err := filepath.Rel(t.modules[0].path, f.path)
	return err == nil && filepath.IsLocal(below)
}

func (m *module) add(f *file) {
	m.files = append(m.files, f)
	m.providers = append(m.providers, f.blocks(f.Body, "provider", "name")...)
	m.imports = append(m.imports, f.blocks(f.Body, "import")...)
	m.resources = slices.Concat(m.resources, f.blocks(f.Body, "resource", "type", "name"), f.blocks(f.Body, "data", "type", "name"))
	for _, check := range f.blocks(f.Body, "check", "name") {
		m.resources = append(m.resources, f.blocks(check.Body, "data", "type", "name")...)
	}
	for _, b := range f.blocks(f.Body, "module", "name") {
		m.calls = append(m.calls, &call{block: b, parent: m, added: map[config]config{}})
	}
	for _, settings := range f.blocks(f.Body, "terraform") {
		for _, required := range f.blocks(settings.Body, "required_providers") {
			m.requirements = append(m.requirements, required)
			entries, _ := required.Body.JustAttributes()
			for name, entry := range entries {
				if m.sources[name] == "" || f.IsOverride() {
					m.sources[name] = sourceOf(name, entry.Expr)
				}
			}
		}
	}
}

// sourceOf returns the address that an entry of required_providers names, without a public registry's host.
func sourceOf(name string, requirement hcl.Expression) string {
	name = cmp.Or(tfmodule.Constant(member(requirement, "source")), name)
	address, err := tfaddr.ParseProviderSource(strings.TrimPrefix(strings.ToLower(name), "registry.opentofu.org/"))
	if err != nil {
		return name
	}
	if !address.HasKnownNamespace() {
		address.Namespace = "hashicorp"
	}
	return address.ForDisplay()
}

// ownFileOf returns the module's ownFile, which need not exist yet.
func (t *tree) ownFileOf(m *module) *file {
	if i := slices.IndexFunc(m.files, (*file).isOwn); i >= 0 {
		return m.files[i]
	}
	f := &file{File: tfmodule.File{Name: filepath.Join(m.dir, ownFile)}, path: filepath.Join(m.path, ownFile), newline: m.files[0].newline}
	m.files, t.files[f.path] = append(m.files, f), f
	return f
}
