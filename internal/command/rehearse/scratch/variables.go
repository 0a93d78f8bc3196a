package scratch

import (
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/zclconf/go-cty/cty"

	"steady.local/steady/emulator"
	"steady.local/steady/internal/command/rehearse/invent"
	"steady.local/steady/internal/engine/config"
)

// This file gives a value to each of the root module's variables that has none. It does so by a default in an override
// file, so that any value of the user's wins.

// surveyVariables returns the shapes of the variables that have no value.
func (f *filler) surveyVariables() map[string]*invent.Shape {
	unset := map[string]*invent.Shape{}
	for name, variable := range f.graph.Root.Variables {
		_, isReal := f.Real.Variables[name]
		lacksDefault := f.lacksRealDefault(variable) || (f.Gaps.Variables[name] && hasEmptyDefault(variable))
		if lacksDefault && !f.Given[name] && !isReal {
			unset[name] = f.survey.Variable(name)
		}
	}
	return unset
}

// toBeFilledIn matches a default in which a whole segment is a placeholder, as in gcr.io/PROJECT/app. It is stricter than the pattern
// placeholder, since a default should be kept unless it is plainly there to be filled in.
var toBeFilledIn = regexp.MustCompile(`/PROJECT/|(^|[/:@.])(PROJECT[_-]ID|YOUR[_-][\w-]+|(CHANGE|REPLACE)[_-]?ME|<[\w -]+>)($|[/:@.])`)

// lacksRealDefault reports whether a variable has no default, or one that is only a placeholder. If the user has given values to any
// variables, a placeholder counts as a real default, since a real apply with those values would send it to Google.
func (f *filler) lacksRealDefault(variable config.Variable) bool {
	if variable.Default() == nil {
		return true
	}

	v, diagnostics := variable.Default().Value(nil)
	isText := !diagnostics.HasErrors() && v.Type() == cty.String && !v.IsNull()
	return isText && toBeFilledIn.MatchString(v.AsString()) && !f.hasUsersValues()
}

func (f *filler) hasUsersValues() bool { return len(f.Given)+len(f.Real.Variables) > 0 }

// supplyVariables returns the override blocks with the real values and the made-up ones.
func (f *filler) supplyVariables(unset map[string]*invent.Shape) (overrides string) {
	root := f.graph.Root
	examples := examplesIn(root.Path)
	for _, name := range slices.Sorted(maps.Keys(root.Variables)) {
		value, hasValue := f.Real.Variables[name]
		if shape := unset[name]; shape != nil {
			var invented Invented
			invented.Value, invented.File = f.valueFor(name, shape, examples)
			f.result.Invented[name] = invented
			value, hasValue = invented.Value, true
		}
		if hasValue {
			overrides += fmt.Sprintf("variable %s {\n  default = %s\n}\n", config.Quote(name), codeFor(value))
		}
	}
	return overrides
}

// Invented is the value of a variable that had none.
type Invented struct {
	Value cty.Value
	// File is the example file that it is from, if it is from one.
	File string
}

// HasMadeUp reports whether a text, such as a region, is part of a value that was made up for a variable.
func (c Copy) HasMadeUp(text string) bool {
	for _, invented := range c.Invented {
		if invented.File == "" && strings.Contains(codeFor(invented.Value), text) {
			return true
		}
	}
	return false
}

// MayBeAnyPlace reports whether a project or a region in the emulator's names may stand for any real one. That is so if it was made up. It
// is so too for a project whose number was supplied for a variable, as the number of demo often is in example files.
func (c Copy) MayBeAnyPlace(place string) bool {
	for _, invented := range c.Invented {
		if strings.Contains(codeFor(invented.Value), emulator.ProjectNumber(place)) {
			return true
		}
	}
	return c.HasMadeUp(place)
}

// TimesMadeUp counts the strings in the variables' supplied values that are exactly this text.
func (c Copy) TimesMadeUp(text string) (times int) {
	for _, invented := range c.Invented {
		times += strings.Count(codeFor(invented.Value), config.Quote(text))
	}
	return times
}

// valueFor returns the value for a variable that has none, and the example file that it came from, if any. With --from, it prefers the
// value that was used for the other of the two configurations. Next it tries the example files, and otherwise it makes a value up.
func (f *filler) valueFor(name string, shape *invent.Shape, examples []example) (_ cty.Value, file string) {
	variable := f.graph.Root.Variables[name]
	made := f.maker.Variable(name, variable, shape) // This also notes its tags, which are the same on both sides.
	if known, isKnown := f.Known[name]; isKnown && invent.IsValid(name, variable, known.Value) {
		// If the value came from a variables file that is really in use, the change may have edited that file. So the earlier commit and
		// today's configuration each read their own version of it.
		at := slices.IndexFunc(examples, func(e example) bool { return e.file == known.File && isInUse(e.file) })
		if at >= 0 && examples[at].values[name] != cty.NilVal {
			return examples[at].values[name], known.File
		}
		return known.Value, known.File
	}

	if e, isThere := f.exampleFor(name, examples); isThere {
		return e.values[name], e.file
	}
	return made, ""
}

// exampleFor returns the first file that has a usable value for a variable.
func (f *filler) exampleFor(name string, examples []example) (_ example, isThere bool) {
	for _, e := range examples {
		value, isThere := e.values[name]
		isStillEmpty := isThere && f.Gaps.Variables[name] && isEmpty(value)
		if isThere && !isPlaceholder(value) && !isStillEmpty && invent.IsValid(name, f.graph.Root.Variables[name], value) {
			return e, true
		}
	}
	return example{}, false
}

type example struct {
	file   string
	values map[string]cty.Value
}

// exampleFiles are patterns for the variables files that the engine does not load automatically, such as terraform.tfvars.example. The
// likeliest come first.
var exampleFiles = []string{
	"*.tfvars.*", "*.tfvars-*", "*.tfvars", "env*/*.tfvars", "*vars/*.tfvars", "env*/*/*.tfvars", "env*/*.tfvars.*", "env*/*/*.tfvars.*",
}

func examplesIn(dir string) []example {
	var examples []example
	for _, pattern := range exampleFiles {
		names, _ := fs.Glob(os.DirFS(dir), pattern) // The pattern is valid.
		for _, name := range names {
			examples = append(examples, example{name, VariablesIn(filepath.Join(dir, name))})
		}
	}
	return examples
}

var namedAsExample = regexp.MustCompile(`(?i)example|sample|template`)

// isInUse reports whether a variables file is one that somebody really passes to a plan, as opposed to an example.
func isInUse(name string) bool {
	return filepath.Ext(name) == ".tfvars" && !namedAsExample.MatchString(name)
}

// ChangedVariablesFiles returns the variables files in use whose values differ between two copies of a root module. It
// leaves out those that the engine reads by itself.
func ChangedVariablesFiles(earlierDir, dir string) []string {
	var changed []string
	for _, e := range examplesIn(dir) {
		earlier := VariablesIn(filepath.Join(earlierDir, e.file))
		if isInUse(e.file) && !IsReadByItself(e.file) && !maps.EqualFunc(earlier, e.values, cty.Value.RawEquals) {
			changed = append(changed, e.file)
		}
	}
	return changed
}

// VariablesIn reads a variables file. A value that is no constant is unknown. The engine reports that, and a file that
// is missing or malformed.
func VariablesIn(path string) map[string]cty.Value {
	file, _ := config.ReadFile(path)
	if file == nil || file.Body == nil {
		return nil
	}

	values := map[string]cty.Value{}
	attributes, _ := file.Body.JustAttributes()
	for name, attribute := range attributes {
		values[name], _ = attribute.Expr.Value(nil)
	}
	return values
}

// placeholder matches text that only tells the reader what to fill in.
var placeholder = regexp.MustCompile(`^$|[<>{}$]|\.\.\.|(?i:your|xxx|change.?me|replace|todo)|^[A-Z]+(_[A-Z]+)*_(ID|NAME|HERE)\b|PROJECT|REGION|[^\x00-\x7f]`)

func isPlaceholder(whole cty.Value) bool {
	for _, part := range cty.DeepValues(whole) {
		if !part.IsKnown() {
			return true
		}
		if part.Type() == cty.String && !part.IsNull() && placeholder.MatchString(part.AsString()) {
			return true
		}
	}
	return false
}

// listVariables lists the made-up variables that the copy still uses. One that was only for a removed argument, such as credentials, is
// left out.
func (m *module) listVariables(result *Copy) error {
	used, err := m.usedVariables()
	for name, invented := range result.Invented {
		if !used[name] {
			continue
		}

		how := "it has no value"
		if hasEmptyDefault(m.Variables[name]) {
			how = "a step fails on its empty default"
		} else if m.Variables[name].Default() != nil {
			how = "its default is a placeholder"
		}
		if invented.File != "" {
			how += ", so it has the one in " + invented.File
		} else if !m.Variables[name].IsSensitive() {
			how += ", so it is " + lineFor(invented.Value)
		}
		result.MadeUp = append(result.MadeUp, MadeUp{"var." + name, how})
	}
	return err
}

var variableUse = regexp.MustCompile(`\bvar(?:\.|\[\\?")([-\pL\pN_]+)`)

// usedVariables returns the names of the variables that the edited files refer to, outside the variable blocks.
func (m *module) usedVariables() (map[string]bool, error) {
	code := m.stubValues
	for file, editor := range m.editors {
		rest := editor.Clone()
		rest.BlankBlocks(file.Blocks("variable", "name")...)
		text, err := rest.Edited()
		if err != nil {
			return nil, fmt.Errorf("%s: %w", file.Name, err)
		}
		code += string(text)
	}

	used := map[string]bool{}
	for _, match := range variableUse.FindAllStringSubmatch(code, -1) {
		used[match[1]] = true
	}
	return used, nil
}
