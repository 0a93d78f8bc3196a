// Package judge turns what a rehearsal saw into its report. Every function here is pure: it runs nothing, and reads only
// the Evidence that it is given.
//
// To add a check, write a function from Evidence to Verdict, list it in checks, and test it on Evidence that is written
// out by hand, as judge_test.go does. findLosses is a short one to copy. A new kind of finding also needs a line in
// report.Kinds and a row in docs/rehearse.md.
package judge

import (
	"errors"
	"strings"

	"steady.local/steady/internal/command/planjson"
	"steady.local/steady/internal/command/rehearse/needs"
	"steady.local/steady/internal/command/rehearse/report"
	"steady.local/steady/internal/command/rehearse/scratch"
	"steady.local/steady/internal/engine/addrs"
)

// Evidence is all that a rehearsal saw. The members of a step that it did not reach are empty.
type Evidence struct {
	// From is the commit that was applied first, as the user named it. It is empty for a first apply.
	From string
	// Overlay says that every step went through the overlay.
	Overlay bool
	// IsTargeted says that -target or -exclude narrows the plan.
	IsTargeted bool
	// Copy describes the scratch copy of the configuration that was run. Gaps has what was left out of that copy or made up for it.
	scratch.Copy
	Gaps scratch.Gaps
	// HasRealValues holds the blocks whose values the user supplied.
	HasRealValues map[addrs.Block]bool
	// Skipped has what the rehearsal knew at the start that it would not check.
	Skipped []report.Unchecked

	// Earlier is what was seen as of From, up to the second plan. It is nil if nothing was applied first.
	Earlier *Evidence
	// EarlierFailures are the errors of the apply as of From.
	EarlierFailures []Failure

	// Uncounted has each count and for_each that the engine could not evaluate until the resources that it reads had been applied.
	Uncounted []scratch.Argument
	// Plan is the plan that was applied.
	Plan          planjson.Plan
	ApplyFailures []Failure
	// Resources are those in state after the apply, with their values.
	Resources []needs.Resource
	// Needs holds the findings about requests that depend on each other, from the emulator's journal.
	Needs needs.Verdict

	// SecondPlan is the plan after the apply. If that failed, SecondPlanError says why.
	SecondPlan      planjson.Plan
	SecondPlanError string
	// WithSteady is the outcome of the last step that tried the overlay. The overlay is tried only if the second plan still has changes.
	WithSteady Outcome

	DestroyFailures []Failure

	Requests Requests
	// Roles are the deployer's, if the user gave them.
	Roles []string

	// earlierFindings are the findings in Earlier. Judge fills them in.
	earlierFindings []report.Finding
}

// Verdict is the result of one check. If a finding has no file and line, Judge fills in those of its resource.
type Verdict struct {
	// Findings are problems that an edit to the configuration can fix. Notes are problems that it cannot, and they do not fail the
	// rehearsal.
	Findings, Notes []report.Finding
	NotChecked      []report.Unchecked
}

func (v *Verdict) find(finding report.Finding) { v.Findings = append(v.Findings, finding) }

func (v *Verdict) skip(what, why string) {
	v.NotChecked = append(v.NotChecked, report.Unchecked{What: what, Why: why})
}

// checks are independent of each other, so their order does not matter.
var checks = []func(Evidence) Verdict{
	findLosses,
	findLostStubs,
	findUncounted,
	findUnmetNeeds,
	findRefusals,
	findUnbilled,
	findRenamed,
	findUnsettled,
	findFights,
	findUndestroyable,
	findForbidden,
	noteHazards,
	noteUnmadeAgents,
	listWhatDidNotRun,
}

// Judge runs every check. If there is no finding, it returns an error where a step broke off or no resource was checked, so that such a
// rehearsal cannot pass.
func Judge(e Evidence) (report.Report, error) {
	result := report.Report{From: e.From, Overlay: e.Overlay, MadeUp: e.madeUp(), Assumed: e.Needs.Assumed, AssumedAPIs: e.Needs.AssumedAPIs}
	result.Modelled, result.Generic = e.checkedResources()
	if e.Earlier != nil {
		e.earlierFindings = e.Earlier.runChecks().Findings
	}

	verdict := e.runChecks()
	result.Notes, result.NotChecked = verdict.Notes, verdict.NotChecked
	e.sift(verdict.Findings, &result)
	for _, list := range []*[]report.Finding{&result.Findings, &result.Notes, &result.Accepted, &result.Older} {
		*list = grouped(*list)
	}

	if len(result.Findings) > 0 {
		return result, nil
	}
	return result, e.whyInconclusive()
}

func (e Evidence) runChecks() Verdict {
	var all Verdict
	for _, check := range checks {
		verdict := check(e)
		all.Findings = append(all.Findings, verdict.Findings...)
		all.Notes = append(all.Notes, verdict.Notes...)
		all.NotChecked = append(all.NotChecked, verdict.NotChecked...)
	}

	for _, list := range [][]report.Finding{all.Findings, all.Notes} {
		for i := range list {
			if list[i].File == "" {
				list[i].File, list[i].Line = e.placeOf(list[i].Resource)
			}
		}
	}
	return all
}

// whyInconclusive returns nil if every step ended, and something was checked.
func (e Evidence) whyInconclusive() error {
	if len(e.ApplyFailures) > 0 {
		return errors.New("the apply failed: " + unexplained(e.ApplyFailures).Said)
	}
	if e.SecondPlanError != "" {
		return errors.New("after the apply, " + e.SecondPlanError)
	}
	for _, f := range e.DestroyFailures {
		if f.Address == "" {
			return errors.New("the destroy failed: " + f.Said)
		}
	}
	return e.whyNothingWasChecked()
}

// placeOf returns where a resource is declared. One that the change deletes is only in the earlier configuration.
func (e Evidence) placeOf(address string) (file string, line int) {
	block, isThere := e.Blocks[addrs.BlockOf(address)]
	if !isThere && e.Earlier != nil {
		block = e.Earlier.Blocks[addrs.BlockOf(address)]
	}
	return block.File, block.Line
}

func isGoogles(resourceType string) bool { return strings.HasPrefix(resourceType, "google_") }
