package scratch

import (
	"cmp"
	"encoding/base64"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/hashicorp/hcl/v2/hclwrite"
	"github.com/zclconf/go-cty/cty"

	"steady.local/steady/internal/command/rehearse/invent"
	"steady.local/steady/internal/engine/addrs"
	"steady.local/steady/internal/engine/config"
)

// This file supplies made-up values for what a fresh clone of a repository lacks, such as variables' values and built files.

// Gaps are the parts of a configuration that earlier attempts could not run, each with the reason.
type Gaps struct {
	// Blocks are replaced by stubs.
	Blocks map[addrs.Block]string
	// Expressions get a made-up value wherever they fail.
	Expressions map[Code]string
	// Files has the expressions in which a file that is missing gets made-up content.
	Files map[Code]bool
	// Variables has the root module's variables that get a made-up value in place of an empty default.
	Variables map[string]bool
}

// NewGaps returns no gaps.
func NewGaps() Gaps {
	return Gaps{map[addrs.Block]string{}, map[Code]string{}, map[Code]bool{}, map[string]bool{}}
}

// Add adds other gaps, and reports whether there were any.
func (g Gaps) Add(other Gaps) bool {
	maps.Copy(g.Blocks, other.Blocks)
	maps.Copy(g.Expressions, other.Expressions)
	maps.Copy(g.Files, other.Files)
	maps.Copy(g.Variables, other.Variables)
	return len(other.Blocks)+len(other.Expressions)+len(other.Files)+len(other.Variables) > 0
}

// Code identifies an expression by its source text, and not by its position. So the same expression matches in the commit that --from
// names and in today's configuration, even if it has moved.
type Code struct{ File, Text string }

// Argument is one attribute of the user's configuration, at any depth, with what the rehearsal knows about its value.
type Argument struct {
	Code
	Name string
	// Range is that of its expression.
	Range hcl.Range
	// Block is the resource or data source that the argument is in. It is zero for a local value, an output or a module's input.
	Block addrs.Block
	// IsMadeUp says that its value depends on a made-up one, and ReadsFile that it calls a function such as filemd5.
	IsMadeUp, ReadsFile bool
	// CanBeCaught says that the expression can be given a made-up value where it fails, by listing it in Gaps.Expressions.
	CanBeCaught bool
	// ReadsWorkspace says that its value depends on terraform.workspace.
	ReadsWorkspace bool
	// EmptyVariables are the root module's variables that the argument depends on, and that have been left at an empty default such as "".
	EmptyVariables []string

	// These are set only for a count or a for_each. Subject is the address of its resource or module call, and Reads has the blocks that
	// its value depends on.
	Subject string
	Reads   []addrs.Block

	// These describe the parts of a partly made-up value that the user wrote. RealLookups has the code of each lookup in a real value.
	// IsOddName says that the value is the resource's name, and has a capital, an underscore or a space in it.
	RealLookups []string
	IsOddName   bool
}

// MadeUp is something that a clone lacks, and how the copy supplies it.
type MadeUp struct{ What, How string }

// filler supplies the made-up values for one copy of the configuration.
type filler struct {
	Options
	graph   *invent.Graph
	survey  *invent.Survey
	maker   invent.Maker
	modules map[*config.Module]*module
	result  *Copy

	// edits are postponed until the survey has run, since it works out what shape each made-up value needs.
	edits []func()
	// filled holds the arguments that have a made-up part of their own.
	filled map[*invent.Argument]bool
}

// fillGaps plans the edits that supply made-up values, and returns the override blocks for the root module's variables.
func fillGaps(options Options, graph *invent.Graph, modules map[*config.Module]*module, result *Copy) (overrides string) {
	f := &filler{Options: options, graph: graph, modules: modules, result: result, filled: map[*invent.Argument]bool{}}
	f.survey = graph.Survey(f.knownVariables())
	f.survey.SendsEdition = isHeldBelowSix(slices.Collect(maps.Values(modules)))
	unset := f.surveyVariables()
	result.Region = cmp.Or(f.home(regionPlace), f.commonestRegion())
	f.maker.Region = result.Region
	for _, m := range modules {
		f.surveyStubs(m)
	}
	for _, a := range graph.Arguments {
		if !a.Top.File.IsJSON() && !modules[a.Module].isHollowed(a) {
			f.surveyExpression(a)
		}
	}

	f.survey.Run()
	for _, edit := range f.edits {
		edit()
	}
	project := f.home(projectPlace)
	overrides = f.supplyVariables(unset)
	result.Project = cmp.Or(project, f.home(projectPlace)) // A real one wins over one that has just been made up.

	result.Tags = f.maker.Tags
	f.trace(unset)
	return overrides
}

func (f *filler) codeOf(a *invent.Argument) Code {
	file, _ := f.modules[a.Module].placeOf(a.Top)
	return Code{file, a.Top.File.Source(a.Expr.Range())}
}

func codeFor(v cty.Value) string { return string(hclwrite.TokensForValue(v).Bytes()) }

// lineFor is codeFor on one line, so that the lines after it keep their numbers.
func lineFor(v cty.Value) string {
	if v.IsNull() || !v.CanIterateElements() {
		return codeFor(v)
	}

	var parts []string
	isList := !v.Type().IsObjectType() && !v.Type().IsMapType()
	for key, item := range v.Elements() {
		if isList {
			parts = append(parts, lineFor(item))
		} else {
			parts = append(parts, codeFor(key)+" = "+lineFor(item))
		}
	}
	if isList {
		return "[" + strings.Join(parts, ", ") + "]"
	}
	return "{" + strings.Join(parts, ", ") + "}"
}

// readsFile matches the functions that fail on a missing file.
var readsFile = regexp.MustCompile(`^(templatefile|file(base64)?(md5|sha\d+)?)$`)

func isFileCall(call *hclsyntax.FunctionCallExpr) bool {
	return readsFile.MatchString(call.Name) && len(call.Args) > 0
}

// surveyExpression plans the edits that one argument needs in order to evaluate: a made-up result if it failed in an earlier attempt,
// made-up content for a missing file, and a made-up result for a function of a provider that may not run.
func (f *filler) surveyExpression(a *invent.Argument) {
	m, code := f.modules[a.Module], f.codeOf(a)
	editor, place := m.edit(a.Top), fmt.Sprintf("%s:%d", code.File, a.Range.Start.Line)
	fill := func(expression hclsyntax.Expression, listed MadeUp, edit func(value cty.Value)) {
		shape := f.survey.Expression(a.Name, expression)
		f.filled[a] = true
		f.result.MadeUp = append(f.result.MadeUp, listed)
		f.edits = append(f.edits, func() { edit(f.maker.Value(a.Top.File.Source(expression.Range()), shape, cty.DynamicPseudoType)) })
	}

	if reason, hasFailed := f.Gaps.Expressions[code]; hasFailed {
		fill(config.Native(a.Expr), MadeUp{a.Name + " (" + place + ")", "it failed on another made-up value: " + reason}, func(value cty.Value) {
			editor.Wrap(a.Attribute, "try(", ", "+lineFor(value)+")")
		})
	}

	_, isCaught := f.Gaps.Expressions[code] // The wrapper then serves for a missing file too.
	for _, call := range a.Calls() {
		if names := strings.Split(call.Name, "::"); len(names) == 3 && m.isForeign(names[1]) {
			fill(call, MadeUp{call.Name + " (" + place + ")", "a rehearsal does not run its provider"}, func(value cty.Value) {
				editor.Overwrite(call.Range(), lineFor(value))
			})
		}

		if isFileCall(call) && f.Gaps.Files[code] && !isCaught {
			path := a.Top.File.Source(call.Args[0].Range())
			fill(call, MadeUp{path + " (" + place + ")", "the file is missing, so its content is made up"}, func(value cty.Value) {
				if strings.Contains(call.Name, "base64") {
					value = cty.StringVal(base64.StdEncoding.EncodeToString([]byte(lineFor(value))))
				}
				editor.Insert(call.Range().Start.Byte, "(fileexists("+path+") ? ")
				editor.Insert(call.Range().End.Byte, " : "+lineFor(value)+")")
			})
		}
	}
}

// supplyUploads makes each bucket object upload a substitute file if its own is missing, as when a pipeline builds the archive. It skips
// an object whose file an archive_file may write during the run.
func supplyUploads(graph *invent.Graph, modules map[*config.Module]*module, substitute string) {
	isArchive := func(read *config.Module, resource addrs.Resource) bool {
		return resource.Type == "archive_file" && !modules[read].stubbed[resource]
	}
	archives := graph.Tracer(invent.Sources{Block: isArchive})
	stubs := graph.Tracer(invent.Sources{Block: func(read *config.Module, resource addrs.Resource) bool { return modules[read].stubbed[resource] }})

	for _, a := range graph.Arguments {
		m := modules[a.Module]
		if a.Name != "source" || a.Top.Address().Type != "google_storage_bucket_object" || m.isHollowed(a) {
			continue
		}
		isBesideArchive := slices.ContainsFunc(m.Resources, func(other config.Resource) bool { return isArchive(m.Module, other.Address) })
		mayBeWritten := archives.Reaches(a) || (isBesideArchive && !stubs.Reaches(a))
		if !mayBeWritten {
			m.edit(a.Top).Wrap(a.Attribute, "[for p in [", "] : try(fileexists(p), true) ? p : "+config.Quote(substitute)+"][0]")
		}
	}
}
