package lifecycle

import (
	"slices"

	"steady.local/steady/internal/core/plan"
	"steady.local/steady/internal/provider/catalog"
)

// Report is one resource's plan as data, for a host that presents plans itself.
type Report struct {
	Type *catalog.Type
	// Request is what the planner was asked, so that a host can ask it again with a change.
	Request plan.Request
	Result  plan.Result
	// Private is what was stored beside the prior state.
	Private Private
	// ID is the resource's id in state. It is empty for a create.
	ID          string
	Diagnostics Diagnostics
}

func (p *Provider) report(t *catalog.Type, private Private, request plan.Request, result plan.Result, diagnostics Diagnostics) {
	if p.onPlan != nil {
		p.onPlan(Report{Type: t, Request: request, Result: result, Private: private, ID: request.Prior.Get("id").Text(), Diagnostics: diagnostics})
	}
}

// OtherWarnings returns the plan's warnings, less those that only put one of the planner's notes into words.
func (r Report) OtherWarnings() Diagnostics {
	return slices.DeleteFunc(slices.Clone(r.Diagnostics), func(d Diagnostic) bool {
		return !d.Warning || slices.ContainsFunc(r.Result.Notes, func(note plan.Note) bool {
			return note.Event != plan.MayReplace && slices.Equal(note.Path, d.Path) && explain(r.Type, note).Summary == d.Summary
		})
	})
}
