// Package tfmodule finds and reads a module's files as Terraform and OpenTofu do: its source, its
// lock file, and the folder that init fills. It evaluates nothing and writes nothing.
package tfmodule

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	hcljson "github.com/hashicorp/hcl/v2/json"
	"github.com/zclconf/go-cty/cty"
	"github.com/zclconf/go-cty/cty/convert"
)

var (
	sourceName   = regexp.MustCompile(`^[^.].*\.(tf|tofu)(\.json)?$`)
	tofuSuffix   = regexp.MustCompile(`\.tofu(\.json)?$`)
	overrideName = regexp.MustCompile(`(^|_)override\.(tf|tofu)(\.json)?$`)
)

// File is a parsed source file.
type File struct {
	Name string
	Text []byte
	Body hcl.Body
}

// IsJSON reports whether the file is in HCL's JSON syntax.
func (f File) IsJSON() bool { return strings.HasSuffix(f.Name, ".json") }

// IsOverride reports whether the file's blocks amend those of the module's other files.
func (f File) IsOverride() bool { return overrideName.MatchString(filepath.Base(f.Name)) }

// IsTofuOnly reports whether Terraform ignores the file.
func (f File) IsTofuOnly() bool { return tofuSuffix.MatchString(f.Name) }

// IsTwinOf reports whether the files are such as x.tf and x.tofu. Terraform reads only the first, and OpenTofu only the second.
func (f File) IsTwinOf(other File) bool {
	return f.Name != other.Name && tofuSuffix.ReplaceAllString(f.Name, ".tf$1") == tofuSuffix.ReplaceAllString(other.Name, ".tf$1")
}

// IsSource reports whether either engine would read a file of that name.
func IsSource(name string) bool { return sourceName.MatchString(name) }

// Read returns the source files that either engine would read in a folder, by name.
func Read(dir string) ([]File, error) {
	entries, err := os.ReadDir(dir)
	if err != nil {
		return nil, fmt.Errorf("%w: name a module's folder", err)
	}
	var files []File
	for _, entry := range entries {
		if entry.IsDir() || !IsSource(entry.Name()) {
			continue
		}
		file, err := readFile(filepath.Join(dir, entry.Name()))
		if err != nil {
			return nil, fmt.Errorf("%w: mend the file, and run this again", err)
		}
		files = append(files, file)
	}
	return files, nil
}

func readFile(name string) (File, error) {
	text, err := os.ReadFile(name)
	if err != nil {
		return File{}, err
	}
	return Parse(name, text)
}

// Parse reads text in the syntax that its name implies.
func Parse(name string, text []byte) (File, error) {
	f := File{Name: name, Text: text}
	if err := CheckNesting(name, text); err != nil {
		return f, err
	}
	var parsed *hcl.File
	var diagnostics hcl.Diagnostics
	if f.IsJSON() {
		parsed, diagnostics = hcljson.Parse(text, name)
	} else {
		parsed, diagnostics = hclsyntax.ParseConfig(text, name, hcl.InitialPos)
	}
	f.Body = parsed.Body
	return f, oneLine(name, diagnostics)
}

// oneLine returns the first error, since the others mostly follow from it.
func oneLine(name string, diagnostics hcl.Diagnostics) error {
	for _, d := range diagnostics {
		if d.Severity != hcl.DiagError {
			continue
		}
		if d.Subject != nil {
			name = fmt.Sprintf("%s:%d", name, d.Subject.Start.Line)
		}
		return fmt.Errorf("%s: %s (%s)", name, d.Summary, strings.TrimSuffix(strings.Join(strings.Fields(d.Detail), " "), "."))
	}
	return nil
}

// Blocks returns a body's blocks of one type that have those labels. A malformed one is passed
// over, for the engine to report.
func Blocks(body hcl.Body, kind string, labels ...string) hcl.Blocks {
	content, _, _ := body.PartialContent(&hcl.BodySchema{Blocks: []hcl.BlockHeaderSchema{{Type: kind, LabelNames: labels}}})
	return content.Blocks
}

// Attribute returns one of a body's attributes, or nil.
func Attribute(body hcl.Body, name string) *hcl.Attribute {
	content, _, _ := body.PartialContent(&hcl.BodySchema{Attributes: []hcl.AttributeSchema{{Name: name}}})
	return content.Attributes[name]
}

// Constant returns an expression's value as text. It is empty if the expression refers to anything.
func Constant(expression hcl.Expression) string {
	v, diagnostics := expression.Value(&hcl.EvalContext{})
	if text, err := convert.Convert(v, cty.String); !diagnostics.HasErrors() && err == nil && text.IsKnown() && !text.IsNull() {
		return text.AsString()
	}
	return ""
}

// Steps returns the names, keys and indexes of an entry of ignore_changes, as text. Old configurations quote their entries.
func Steps(expression hcl.Expression) (steps []string) {
	traversal, _ := hcl.AbsTraversalForExpr(expression)
	if traversal == nil {
		traversal, _ = hclsyntax.ParseTraversalAbs([]byte(Constant(expression)), "", hcl.InitialPos)
	}
	for _, step := range traversal {
		switch step := step.(type) {
		case hcl.TraverseRoot:
			steps = append(steps, step.Name)
		case hcl.TraverseAttr:
			steps = append(steps, step.Name)
		case hcl.TraverseIndex:
			steps = append(steps, Constant(hcl.StaticExpr(step.Key, step.SrcRange)))
		}
	}
	return steps
}
