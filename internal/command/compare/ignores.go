package compare

import (
	"fmt"
	"maps"
	"os"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/hashicorp/hcl/v2"

	"steady.local/steady/internal/core/schema"
	"steady.local/steady/internal/core/value"
	"steady.local/steady/internal/engine/tfmodule"
	"steady.local/steady/internal/provider/catalog"
	"steady.local/steady/internal/provider/catalog/release"
)

// Ignore is an entry of a resource block's ignore_changes.
type Ignore struct {
	// Resource is the block's address, with no instance keys.
	Resource string `json:"resource"`
	Entry    string `json:"entry"`
	File     string `json:"file"`
	Line     int    `json:"line"`
	Reason   string `json:"reason"`
}

// entry is an ignore_changes entry that covers nothing configured. One that does is there so that
// someone else may change the value. The exception is launch_stage, which Google itself raises.
type entry struct {
	Type  string
	Steps []string
	// Configured is the launch stage in the code, or null.
	Configured value.Value
}

func (e entry) key() string { return fmt.Sprintf("%s %q %s", e.Type, e.Steps, e.Configured) }

// candidate is an entry that the code does not show to be needed. The planner has the last word.
type candidate struct {
	Ignore
	entry
}

// findCandidates reads the root module and those that init installed. It passes over an entry if
// judging it would take evaluating a variable or a dynamic block, or merging an override file.
func findCandidates(dir string) ([]candidate, error) {
	folders, err := tfmodule.InstalledModules(dir, os.Getenv)
	blocks := map[string]hcl.Blocks{}
	for calls, folder := range folders {
		files, readErr := tfmodule.Read(folder)
		prefix := "module." + strings.ReplaceAll(calls, ".", ".module.") + "."
		if calls == "" {
			// The manifest keeps modules that are no longer called, so only the root's error counts.
			prefix, err = "", readErr
		}
		for _, file := range files {
			for _, block := range tfmodule.Blocks(file.Body, "resource", "type", "name") {
				address := prefix + strings.Join(block.Labels, ".")
				blocks[address] = append(blocks[address], block)
			}
		}
	}
	var found []candidate
	for _, address := range slices.Sorted(maps.Keys(blocks)) {
		if t := release.Named(blocks[address][0].Labels[0]); t != nil && len(blocks[address]) == 1 {
			found = append(found, candidatesIn(address, t, blocks[address][0].Body)...)
		}
	}
	return found, err
}

func candidatesIn(address string, t *catalog.Type, resource hcl.Body) (found []candidate) {
	for _, expression := range ignoredIn(resource) {
		e, reason := entry{Type: t.Name, Steps: tfmodule.Steps(expression)}, "Steady leaves it alone while it is not configured"
		path, stage := pathOf(t.Fields, e.Steps), tfmodule.Attribute(resource, "launch_stage")
		switch {
		case path.String() == "launch_stage" && stage != nil && tfmodule.Constant(stage.Expr) != "":
			e.Configured, reason = value.String(tfmodule.Constant(stage.Expr)), "Steady takes a more mature launch stage for no change"
		case path == nil || !isUnconfigured(resource, path):
			continue
		case slices.ContainsFunc(path, func(step schema.Step) bool { return step.Field.Type == schema.Map }):
			reason = "Steady leaves alone the keys that are not configured"
		}
		found = append(found, candidate{Ignore{address, path.String(), expression.Range().Filename, expression.Range().Start.Line, reason}, e})
	}
	return found
}

var instanceKey = regexp.MustCompile(`\[(?:"(?:[^"\\]|\\.)*"|\d+)\]`)

// needlessIgnores returns the candidates that the planner found needless for every instance of their block.
func needlessIgnores(candidates []candidate, run plannedRun) []Ignore {
	instances := map[string][]observation{}
	for address, resource := range run.resources {
		if block := instanceKey.ReplaceAllString(address, ""); resource.Change.Before.Exists() {
			instances[block] = append(instances[block], run.observationOf(resource))
		}
	}
	found := []Ignore{}
	for _, c := range candidates {
		if all := instances[c.Resource]; len(all) > 0 && !slices.ContainsFunc(all, func(f observation) bool { return !slices.Contains(f.Needless, c.key()) }) {
			found = append(found, c.Ignore)
		}
	}
	return found
}

func ignoredIn(resource hcl.Body) []hcl.Expression {
	for _, lifecycle := range tfmodule.Blocks(resource, "lifecycle") {
		if list := tfmodule.Attribute(lifecycle.Body, "ignore_changes"); list != nil {
			entries, _ := hcl.ExprList(list.Expr) // The keyword all has none.
			return entries
		}
	}
	return nil
}

// pathOf follows steps through a type's fields. It returns nil unless they end at a field or a map's key.
func pathOf(fields schema.Fields, steps []string) (path schema.Path) {
	for ; len(steps) > 0 && fields.Named(steps[0]) != nil; steps = steps[2:] {
		f := fields.Named(steps[0])
		if path, fields = path.To(f), f.Fields; len(steps) == 1 {
			return path
		}
		if f.Type == schema.Map {
			return path.To(f.Entry(steps[1]))
		}
		index, err := strconv.Atoi(steps[1])
		if err != nil || index < 0 || f.Set {
			return nil
		}
		path = path.Item(index)
	}
	return nil
}

// isUnconfigured reports whether a block's code is sure to set nothing at a path or below it.
func isUnconfigured(body hcl.Body, path schema.Path) bool {
	f, index := path[0].Field, max(path[0].Index, 0)
	if attribute := tfmodule.Attribute(body, f.Name); attribute != nil && f.Type != schema.Block && f.Type != schema.Blocks {
		pairs, diagnostics := hcl.ExprMap(attribute.Expr)
		return !diagnostics.HasErrors() && !slices.ContainsFunc(pairs, func(pair hcl.KeyValuePair) bool {
			return len(path) == 1 || slices.Contains([]string{"", path[1].Field.Name}, tfmodule.Constant(pair.Key))
		})
	}
	if slices.ContainsFunc(tfmodule.Blocks(body, "dynamic", "name"), func(b *hcl.Block) bool { return b.Labels[0] == f.Name }) {
		return false
	}
	if blocks := tfmodule.Blocks(body, f.Name); index < len(blocks) {
		return len(path) > 1 && isUnconfigured(blocks[index].Body, path[1:])
	}
	return index == 0 && (len(path) == 1 || f.Type != schema.Blocks)
}
