package judge

import (
	"regexp"
	"slices"
	"strings"

	"steady.local/steady/emulator/journal"
	"steady.local/steady/internal/command/planjson"
	"steady.local/steady/internal/command/rehearse/needs"
	"steady.local/steady/internal/core/value"
	"steady.local/steady/internal/engine/addrs"
	"steady.local/steady/internal/provider/grants"
)

// This file judges the errors that no refused request explains: those of a provider's own checks, and of the engine's.

// These are the engine's own summaries. The first is for a provider that did not read back what it had made. The second is for a resource
// whose plan, made again during the apply, contradicts the saved one.
const (
	inconsistentResult = "Provider produced inconsistent result after apply"
	inconsistentPlan   = "Provider produced inconsistent final plan"
)

// replanned finds the resource's address in the detail of an inconsistent plan. The engine gives it nowhere else.
var replanned = regexp.MustCompile(`^When expanding the plan for (.+?) to include new values`)

// replanningOf completes the failure of a resource whose plan did not hold during the apply. The engine stops it before any request, so it
// fails on Google too. The rest of the detail is left out, since it quotes values.
func (e Evidence) replanningOf(f Failure, detail string) Failure {
	match := replanned.FindStringSubmatch(detail)
	if match == nil {
		return f
	}

	f.Address = match[1]
	f.Refusal = "A value that it reads turns out otherwise than the plan said, so the engine stops the apply. " +
		"Apply what it reads first, with -target, or read a value that the plan shows as unknown."
	if e.usesMadeUp(f.block()) {
		f.Gap = "its plan did not hold, perhaps for a value that the rehearsal made up"
	}
	return f
}

// checkedFirst lists types whose requests cannot be matched to a resource by its id, but which the emulator models fully. If such a
// resource fails and no request was refused, the emulator is unlikely to be at fault. So the error is taken to come from a check that the
// provider makes before it writes.
var checkedFirst = []string{"google_secret_manager_secret_version", "google_secret_manager_regional_secret_version"}

// isCheckedOnRealValues reports whether a data source reads a type in checkedFirst, and has no made-up value. Even a made-up project counts
// here, since the provider compares it with the project in a secret's name.
func (e Evidence) isCheckedOnRealValues(block addrs.Block) bool {
	return slices.Contains(checkedFirst, strings.TrimSuffix(block.Type, "_access")) && len(e.Blocks[block].MadeUp) == 0
}

// places are the arguments whose made-up values are valid for every resource.
var places = []string{"project", "region", "location", "zone"}

// usesMadeUp reports whether a block has a made-up value that may not be valid for it.
func (e Evidence) usesMadeUp(block addrs.Block) bool {
	return slices.ContainsFunc(e.Blocks[block].MadeUp, func(argument string) bool { return !slices.Contains(places, argument) })
}

// freeText are the arguments that a provider passes on without looking at their values.
var freeText = []string{"labels", "user_labels", "resource_labels", "annotations", "description", "display_name"}

// mayFailForMadeUp reports whether a made-up value may be the cause of a provider's own error. Such an error has no field. So any
// made-up value may be, except one in free text that the error neither names nor quotes.
func (e Evidence) mayFailForMadeUp(block addrs.Block, summary string) bool {
	isQuoted := slices.ContainsFunc(e.Tags, func(tag string) bool { return strings.Contains(summary, tag) })
	return slices.ContainsFunc(e.Blocks[block].MadeUp, func(argument string) bool {
		if slices.Contains(freeText, argument) {
			return isQuoted || strings.Contains(summary, argument)
		}
		return !slices.Contains(places, argument)
	})
}

// mayHaveWritten reports whether any of an apply's writes may have been for a resource. A grant is traced by its role, and any other
// resource by its id. One that cannot be traced may have.
func mayHaveWritten(block addrs.Block, planned planjson.Resource, requests []journal.Entry) bool {
	isMade := planned.Action() == planjson.Create || planned.Action() == planjson.Replace
	if role := planned.Change.After.Get("role").Text(); role != "" && isMade && grants.IsGrant(block.Type) {
		return slices.ContainsFunc(requests, func(request journal.Entry) bool {
			return slices.ContainsFunc(request.Made, func(made journal.Thing) bool { return made.Role == role })
		})
	}

	id := planned.OwnID().Text()
	if id == "" {
		return !slices.Contains(checkedFirst, block.Type)
	}
	return slices.ContainsFunc(requests, func(request journal.Entry) bool {
		return request.Write && strings.Contains(request.Object+"/", "/"+lastSegment(id)+"/")
	})
}

// quotesGuessedName reports whether an error quotes the full name that a generic service gave to a resource. Google may spell that name
// otherwise, as with the project's number.
func (e Evidence) quotesGuessedName(summary string, requests []journal.Entry) bool {
	return slices.ContainsFunc(e.Resources, func(r needs.Resource) bool {
		name := r.Values.Get("name").Text()
		return strings.Contains(name, "/") && strings.Contains(summary, name) && slices.ContainsFunc(requests, func(request journal.Entry) bool {
			return request.Fidelity == journal.Generic && strings.HasSuffix(request.Object, "/"+name)
		})
	})
}

var attributeStep = regexp.MustCompile(`\.(\w+)`)

// unfilledOutput returns an attribute that the configuration reads and that the emulator left empty, or "". Google may fill it in, so it
// may be why a provider finds fault with a value that was unknown in the plan. It goes by the attribute's name alone, so it may name one
// that another resource reads.
func (e Evidence) unfilledOutput() string {
	isRead := map[string]bool{}
	for _, step := range attributeStep.FindAllStringSubmatch(e.Source, -1) {
		isRead[step[1]] = true
	}

	for _, r := range e.Resources {
		if !isGoogles(r.Type) || !r.Created {
			continue
		}
		for _, name := range emptyOutputs(r.Values, e.Plan.Resources[r.Address].Change.AfterUnknown) {
			isEmptyOnGoogle := name == "writer_identity" // A sink to a log bucket of its own project has none.
			if !isEmptyOnGoogle && isRead[name] {
				return r.Block.String() + "." + name
			}
		}
	}
	return ""
}

// emptyOutputs returns the names of the attributes, at any depth, that a plan marked as unknown and that have no value now.
func emptyOutputs(values, unknown value.Value) (names []string) {
	for _, name := range values.Names() {
		member, mark := values.Get(name), unknown.Get(name)
		if unknown.True() {
			mark = unknown
		}

		if mark.True() && (member.IsNull() || member.Equal(value.String(""))) {
			names = append(names, name)
		}
		for i, item := range member.Items() {
			names = append(names, emptyOutputs(item, mark.At(i).Or(mark))...)
		}
	}
	return names
}

// withProvidersError completes a failure that no refusal caused. If the provider failed before it wrote anything, the error comes from a
// check of its own, which would fail on Google too. mayBeEmulators says that the cause may be in a reply of the emulator's, as when
// the provider failed after a write.
func (e Evidence) withProvidersError(f Failure, summary string, planned planjson.Resource, mayBeEmulators bool) Failure {
	before := planned.Change.Before
	isDeleted := planned.Action() == planjson.Delete || planned.Action() == planjson.Replace

	switch {
	case isDeleted && slices.ContainsFunc(Protections, func(p Protection) bool { return p.IsOn(before) }):
		f.IsProtected = true
	case f.block().Mode == addrs.Data && e.isCheckedOnRealValues(f.block()):
		f.Refusal = summary
	case f.block().Mode == addrs.Data:
		f.Gap = "it cannot be read here: " + summary
	case planned.Action() == planjson.None:
		return f // The step was a plan or the destroy, whose own checks judge this.
	case e.mayFailForMadeUp(f.block(), summary):
		f.Gap = "the provider failed on it, perhaps for a value that the rehearsal made up: " + summary
	case mayBeEmulators || summary == inconsistentResult:
		f.Gap = "the provider failed on it, perhaps for something that the emulator lacks: " + summary
	default:
		if unfilled := e.unfilledOutput(); unfilled != "" {
			f.Gap = "the provider failed on it, perhaps since the emulator leaves " + unfilled + " empty: " + summary
		} else {
			f.Refusal = summary
		}
	}
	return f
}
