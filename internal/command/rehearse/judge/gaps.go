package judge

import (
	"fmt"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	tfjson "github.com/hashicorp/terraform-json"

	"steady.local/steady/internal/command/rehearse/scratch"
	"steady.local/steady/internal/engine/addrs"
)

// This file decides what the next attempt must leave out, to get past a failure that the rehearsal itself caused.

// NewGaps returns the parts of the configuration that failed only because the emulator does not serve them or because a value was made up,
// and that can be left out.
func (e Evidence) NewGaps(outcome Outcome, failures []Failure) scratch.Gaps {
	gaps := scratch.NewGaps()
	for _, f := range failures {
		if f.Gap != "" && e.canStub(f.block()) {
			gaps.Blocks[f.block()] = f.Gap
		}
	}

	for _, d := range outcome.Errors {
		if argument, isFound := e.argumentAt(d.Range); isFound {
			e.addGapAt(argument, d, gaps)
		}
	}
	return gaps
}

// EmptyVariablesBehind returns the variables that were left at an empty default and that a failed plan's errors depend on. An error that
// points at a resource's first line is about the resource's nested blocks. For such an error, the variables that the for_each of its
// dynamic blocks depends on are returned.
func (e Evidence) EmptyVariablesBehind(outcome Outcome) scratch.Gaps {
	gaps := scratch.NewGaps()
	for _, d := range outcome.Errors {
		failed, _ := e.argumentAt(d.Range)
		for _, argument := range e.Arguments {
			isDynamic := argument.Name == "for_each" && e.startsAt(argument.Block, d.Range)
			if argument.Range != failed.Range && !isDynamic {
				continue
			}
			for _, name := range argument.EmptyVariables {
				gaps.Variables[name] = true
			}
		}
	}
	return gaps
}

// EmptyVariablesRefused returns the variables whose empty default left a hole in a resource that was refused. It returns none
// unless other variables had to be made up. Those show that the configuration's owners pass a variables file which the rehearsal lacks,
// and that file may set these variables too.
func (e Evidence) EmptyVariablesRefused() scratch.Gaps {
	gaps := scratch.NewGaps()
	if len(e.Invented) == 0 {
		return gaps
	}

	for _, f := range e.ApplyFailures {
		planned := e.Plan.Resources[f.Address].Change.After
		for _, argument := range e.Arguments {
			if !f.isRefusal() || argument.Block != f.block() {
				continue
			}
			// A null default, or a sensitive one, leaves no string in the plan.
			isRefusedField := slices.Contains(endingOf(f.Field), notInAnyName.Replace(argument.Name))
			if !isRefusedField && !slices.ContainsFunc(stringsIn(planned, argument.Name), hole.MatchString) {
				continue
			}
			for _, name := range argument.EmptyVariables {
				gaps.Variables[name] = true
			}
		}
	}
	return gaps
}

// hole matches a string that is empty, or in which a separator lacks the part on one side, as in "app." from "app.${var.domain}".
var hole = regexp.MustCompile(`^$|^[-./:@]|[-./:@]$|\.\.|//[/.]|:@|@\.`)

func (e Evidence) startsAt(address addrs.Block, place *tfjson.Range) bool {
	block := e.Blocks[address]
	return place != nil && block.Line == place.Start.Line && block.File == fileOf(place)
}

func fileOf(place *tfjson.Range) string { return path.Clean(filepath.ToSlash(place.Filename)) }

func (e Evidence) canStub(address addrs.Block) bool {
	block, isKnown := e.Blocks[address]
	return isKnown && !block.IsStubbed() && !strings.HasSuffix(block.File, ".json")
}

// argumentAt returns the argument whose expression contains an error's position. It finds none for an error that points at an argument's
// name, such as "Unsupported argument". The engine reports positions in the copy, but they hold for the original too: the copy's edits
// change neither line numbers nor the text before an expression.
func (e Evidence) argumentAt(place *tfjson.Range) (_ scratch.Argument, isFound bool) {
	if place == nil {
		return scratch.Argument{}, false
	}

	file, at := fileOf(place), place.Start
	for _, argument := range slices.Backward(e.Arguments) {
		start, end := argument.Range.Start, argument.Range.End
		hasStarted := at.Line > start.Line || (at.Line == start.Line && at.Column >= start.Column)
		if argument.File == file && hasStarted && at.Line <= end.Line {
			return argument, true
		}
	}
	return scratch.Argument{}, false
}

// addGapAt tries the least drastic remedy that has not been tried yet for an error: it makes up a file, then an expression's result, and
// finally replaces the block with a stub.
func (e Evidence) addGapAt(argument scratch.Argument, d tfjson.Diagnostic, gaps scratch.Gaps) {
	_, isCaught := e.Gaps.Expressions[argument.Code]
	isEngines := d.Address == ""
	isAboutValues := !isEngines || (d.Snippet != nil && len(d.Snippet.Values) > 0)

	switch {
	case isEngines && argument.ReadsFile && !e.Gaps.Files[argument.Code]:
		gaps.Files[argument.Code] = true
	case !argument.IsMadeUp || isInRealPart(d, argument):
		return
	case isEngines && argument.CanBeCaught && !isCaught:
		gaps.Expressions[argument.Code] = d.Summary
	case isAboutValues && e.canStub(argument.Block):
		gaps.Blocks[argument.Block] = fmt.Sprintf("a value that the rehearsal made up does not suit its %s: %s", argument.Name, d.Summary)
	}
}

// isInRealPart reports whether an error in a partly made-up argument is about the part that the user wrote. That is so if a lookup fails
// in a value that was not made up, or if the provider refuses a name in which the user's own text has a character that most names may not
// contain.
func isInRealPart(d tfjson.Diagnostic, argument scratch.Argument) bool {
	if d.Address != "" {
		return argument.IsOddName
	}
	if d.Snippet == nil || d.Snippet.HighlightEndOffset > len(d.Snippet.Code) {
		return false
	}

	// The engine highlights only the step at which a lookup fails, such as .data in local.names.data. So a lookup matches if it ends where
	// the highlight ends, and is longer than the highlight.
	upToError := d.Snippet.Code[:d.Snippet.HighlightEndOffset]
	highlighted := d.Snippet.HighlightEndOffset - d.Snippet.HighlightStartOffset
	return slices.ContainsFunc(argument.RealLookups, func(lookup string) bool {
		return strings.HasSuffix(upToError, lookup) && highlighted < len(lookup)
	})
}

// FailsOnWorkspace reports whether the engine could not evaluate something that depends on terraform.workspace.
func (e Evidence) FailsOnWorkspace(outcome Outcome) bool {
	return slices.ContainsFunc(outcome.Errors, func(d tfjson.Diagnostic) bool {
		argument, _ := e.argumentAt(d.Range)
		return argument.ReadsWorkspace && d.Address == ""
	})
}

// notInSchema has the engine's summaries for a block that does not fit its provider's schema.
var notInSchema = []string{"Unsupported argument", "Unsupported block type", "Missing required argument", "Invalid resource type", "Invalid data source"}

// ExplainFailedPlan returns the error to show for a failed plan. The releases are those of Google's providers that were used, which it
// names where they may be the cause.
func (e Evidence) ExplainFailedPlan(outcome Outcome, releases string) error {
	if len(outcome.Errors) == 0 {
		return fmt.Errorf("the plan failed: %s", outcome.Cause(outcome.Failure))
	}

	first := outcome.Errors[0]
	isInCall := first.Snippet != nil && first.Snippet.Context != nil && strings.HasPrefix(*first.Snippet.Context, "module ")
	if releases != "" && !isInCall && slices.Contains(notInSchema, first.Summary) {
		return fmt.Errorf("the plan failed: %s. It ran %s; if it was written for another release, pin that", summaryOf(first), releases)
	}

	isAboutValues := !strings.HasPrefix(first.Summary, "Reference to undeclared")
	if argument, _ := e.argumentAt(first.Range); isAboutValues && argument.IsMadeUp && !isInRealPart(first, argument) {
		return fmt.Errorf("the plan failed: %s. That depends on a made-up value, so try real ones, with -- -var-file=FILE or --values FILE", summaryOf(first))
	}
	return fmt.Errorf("the plan failed: %s", summaryOf(first))
}
