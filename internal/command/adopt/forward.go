package adopt

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"

	"steady.local/steady/internal/adapter/terraform"
	"steady.local/steady/internal/core/schema"
	"steady.local/steady/internal/engine/tfmodule"
	"steady.local/steady/internal/provider/catalog/release"
	"steady.local/steady/internal/version"
)

// Adopt works out the rewrite that moves a root module, and its local descendants, to Steady.
func Adopt(dir string) (Rewrite, error) {
	t, err := load(dir)
	if err != nil {
		return Rewrite{}, err
	}
	for _, m := range t.modules {
		for _, resource := range m.resources {
			if err := t.adoptResource(m, resource); err != nil {
				return Rewrite{}, err
			}
		}
		for _, c := range m.calls {
			if c.child == nil && c.attribute("source") != nil {
				t.leave(c.block, "its source is not a local path")
			}
		}
	}
	for _, m := range t.modules {
		for _, c := range m.calls {
			c.addProviders()
		}
		t.require(m)
	}
	if t.Moved > 0 {
		t.Warnings = slices.Concat(t.Warnings, oldVersions(t.modules[0].dir), testFiles(t.modules[0].dir))
	}
	return t.finish()
}

// fieldsOf returns the rows of a resource or data block's type, or nil if Steady does not serve it.
func fieldsOf(b *block) schema.Fields {
	if t := release.Named(b.Labels[0]); t != nil && b.Type == "resource" {
		return t.Fields
	}
	if source := release.DataSourceNamed(b.Labels[0]); source != nil && b.Type == "data" {
		return source.Fields
	}
	return nil
}

func isMetaArgument(name string) bool {
	return slices.Contains([]string{"provider", "count", "for_each", "depends_on", "lifecycle", "provisioner", "connection"}, name)
}

func (t *tree) adoptResource(m *module, resource *block) error {
	fields := fieldsOf(resource)
	if fields == nil || resource.file.IsOverride() {
		return nil
	}
	c, whose := m.providerOf(resource)
	m.namesSteady = m.namesSteady || whose == steady && m.sources[steadyName] == ""
	name, why := providerName(resource), m.firstObstacle(c, (*module).whyNoTwin)
	switch {
	case whose == steady && why == "":
		return t.provide(m, c) // Another root may have adopted a module that this one shares.
	case whose == steady:
		t.Warnings = append(t.Warnings, fmt.Sprintf("%s: %s names Steady already, but %s", resource.place(), resource, why))
		return nil
	case whose == neither && name != steadyName && m.source(name) == terraform.Address:
		return nil // The module has Steady under another name, such as google.
	case whose == neither:
		why = "its provider is no plain configuration of hashicorp/google or google-beta"
	}
	if why = cmp.Or(m.whyUneditable(resource), why); why != "" {
		t.leave(resource, why)
		return nil
	}
	if names := unknownArguments(resource.syntax.Body, fields, isMetaArgument); len(names) > 0 {
		t.leave(resource, "it sets "+strings.Join(names, ", ")+", which Steady lacks")
		return nil
	}
	t.Moved++
	m.pointAtSteady(resource, c)
	for _, b := range m.imports {
		// An engine wants an import's provider, if it names one, to be its resource's.
		if _, whose := m.providerOf(b); whose != steady && b.attribute("provider") != nil && target(b) == resource.String() {
			m.pointAtSteady(b, c)
		}
	}
	return t.provide(m, c)
}

// providerName returns the local name of a resource's provider, without any alias.
func providerName(resource *block) string {
	return cmp.Or(resource.sourceUpTo("provider", "."), "google")
}

// target returns the address of the resource that an import is for, without any instance key.
func target(b *block) string { return b.sourceUpTo("to", "[") }

// sourceUpTo returns an attribute's code up to a separator, without quotes, or else nothing.
func (b *block) sourceUpTo(name, separator string) (code string) {
	if attribute := b.attribute(name); attribute != nil {
		code, _, _ = strings.Cut(strings.Trim(b.file.at(attribute.Expr.Range()), `"`), separator)
	}
	return strings.TrimSpace(code)
}

func (m *module) pointAtSteady(b *block, c config) {
	m.namesSteady = true
	provider := b.attribute("provider")
	if provider == nil {
		b.addAttribute("provider = " + c.steady())
		return
	}
	span, reference := provider.Expr.Range(), c.steady()
	if old := b.file.at(span); c == (config{}) || old != m.googleReference(c) {
		reference += was(old)
	}
	b.file.replace(span.Start.Byte, span.End.Byte, reference)
}

// provide gives a module the twin of a configuration, by the way that it gets the original.
func (t *tree) provide(m *module, c config) error {
	if m.provided[c] {
		return nil
	}
	m.provided[c] = true
	originals := m.providerBlocks(c, google)
	switch {
	case len(m.providerBlocks(c, steady)) > 0:
		m.namesSteady = m.namesSteady || m.sources[steadyName] == ""
	case len(originals) > 0:
		m.namesSteady = true
		for _, original := range originals {
			twin, err := copyProvider(original, c)
			if err != nil {
				return fmt.Errorf("%s: cannot copy %s: %w", original.place(), original, err)
			}
			original.addAfter(twin)
		}
	case c.steadyAlias() == "":
	case c.alias == "" && len(m.callers) == 0:
		m.namesSteady = true
		t.ownFileOf(m).addBlock(bareProvider(c))
	default:
		m.passedIn = append(m.passedIn, c.steady())
	}
	for _, s := range m.supplies(c) {
		if s.byName {
			m.namesSteady, s.parent.namesSteady = true, true
			if s.entry(c, steady) == nil {
				s.added[c] = s.outer
			}
		}
		if err := t.provide(s.parent, s.outer); err != nil {
			return err
		}
	}
	return nil
}

// addProviders adds to the call's providers argument.
func (c *call) addProviders() {
	width := 0
	for inner := range c.added {
		width = max(width, len(inner.steady()))
	}
	var entries []string
	for inner, outer := range c.added {
		entries = append(entries, fmt.Sprintf("%-*s = %s", width, inner.steady(), outer.steady()))
	}
	slices.Sort(entries)
	switch providers := c.attribute("providers"); {
	case len(entries) == 0:
	case providers == nil:
		c.addAttribute("providers = {\n  " + strings.Join(entries, "\n  ") + "\n}")
	default:
		c.file.addEntries(providers.Expr, entries)
	}
}

// require lists Steady among a module's required providers.
func (t *tree) require(m *module) {
	if !m.namesSteady {
		return
	}
	// A module may have one required_providers block only, so a new one is the last resort.
	lists := slices.DeleteFunc(slices.Clone(m.requirements), func(b *block) bool { return b.whyUneditable() != "" })
	if len(lists) == 0 {
		entry := strings.ReplaceAll(steadyName+" = "+requirement(constraint(), m.passedIn), "\n", "\n    ")
		entry = strings.ReplaceAll(entry, "\n    \n", "\n\n")
		t.ownFileOf(m).addBlock("terraform {\n  required_providers {\n    " + entry + "\n  }\n}")
	}
	for _, list := range lists {
		if entry := list.attribute(steadyName); entry != nil {
			list.file.addAliases(entry.Expr, m.passedIn)
		} else {
			list.addAttribute(steadyName + " = " + requirement(constraint(), m.passedIn))
		}
	}
}

// constraint is exact for a prerelease, which no range would match.
func constraint() string {
	if strings.Contains(version.Number, "-") {
		return version.Number
	}
	return ">= " + version.Number
}

func requirement(versions string, aliases []string) string {
	text := fmt.Sprintf("{\n  source  = %q\n", terraform.Address)
	if versions != "" {
		text += fmt.Sprintf("  version = %q\n", versions)
	}
	if len(aliases) > 0 {
		text += "\n  configuration_aliases = [" + strings.Join(slices.Compact(slices.Sorted(slices.Values(aliases))), ", ") + "]\n"
	}
	return text + "}"
}

// addAliases rewrites an entry of required_providers if it lacks one of the aliases.
func (f *file) addAliases(entry hcl.Expression, aliases []string) {
	var listed []string
	items, _ := hcl.ExprList(member(entry, "configuration_aliases"))
	for _, item := range items {
		listed = append(listed, f.at(item.Range()))
	}
	if !slices.ContainsFunc(aliases, func(alias string) bool { return !slices.Contains(listed, alias) }) {
		return
	}
	versions, span := tfmodule.Constant(member(entry, "version")), entry.Range()
	f.replace(span.Start.Byte, span.End.Byte, f.lines(requirement(versions, append(listed, aliases...)), f.indentAt(span.Start.Byte)))
}
