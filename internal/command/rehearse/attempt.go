package rehearse

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"steady.local/steady/emulator"
	"steady.local/steady/emulator/journal"
	"steady.local/steady/internal/command/planjson"
	"steady.local/steady/internal/command/rehearse/hurry"
	"steady.local/steady/internal/command/rehearse/judge"
	"steady.local/steady/internal/command/rehearse/needs"
	"steady.local/steady/internal/command/rehearse/scratch"
	"steady.local/steady/internal/engine"
)

// attempt is one run of all steps, from an empty emulator.
type attempt struct {
	*rehearsal
	cloud   *emulator.Emulator
	tunnel  *tunnel
	assumer assumer
	hurry   hurry.Hurry
	// served is the environment entry that points the engine at the providers which this process serves. stopServing stops them.
	served      string
	stopServing func()
	crashes     crashLog
	// copy is the configuration in the scratch folder. If isEarlier is set, it is the one from the commit that --from names.
	copy      *scratch.Copy
	isEarlier bool
	// known holds variables' values that the earlier commit and today's configuration share. If only one of the two declares a variable, or
	// is given a value for it, the value is kept here for the other.
	known map[string]scratch.Invented
	// project and region are used for a provider block that names none. The earlier commit and today's configuration get the same.
	project, region string
	// seen is the evidence so far, to which each step adds.
	seen judge.Evidence
}

func (a *attempt) run(ctx context.Context) error {
	if err := a.startAfresh(); err != nil {
		return err
	}
	defer func() { _ = a.cloud.Close() }() // It has nothing to save.

	var err error
	a.tunnel, err = openTunnel(a.cloud, a.path("tunnel.pem"))
	defer a.tunnel.close()
	if err != nil {
		return err
	}
	defer a.stopProviders()

	if a.commit.Dir != "" {
		if err := a.runEarlier(ctx); err != nil {
			return fmt.Errorf("as of %s: %w", a.From, err)
		}
	}

	if err := a.apply(ctx); err != nil || len(a.seen.ApplyFailures) > 0 {
		return err
	}
	if err := a.planAgain(ctx); err != nil {
		return err
	}
	if err := a.tryWithSteady(ctx); err != nil {
		return err
	}
	return a.destroy(ctx)
}

// runEarlier applies the configuration as it was at the commit that --from names. It then plans again, to learn which problems were there
// before the change.
func (a *attempt) runEarlier(ctx context.Context) error {
	fresh := a.seen
	a.isEarlier = true
	if err := a.apply(ctx); err != nil {
		return err
	}
	for _, failure := range a.seen.ApplyFailures {
		if failure.Address == "" {
			return errors.New("the apply failed: " + failure.Said)
		}
	}
	if len(a.seen.ApplyFailures) == 0 {
		if err := a.planAgain(ctx); err != nil {
			return err
		}
	}

	fresh.Earlier, fresh.EarlierFailures = new(a.seen), a.seen.ApplyFailures
	a.seen, a.isEarlier = fresh, false
	return nil
}

// startAfresh empties the state, and starts an emulator.
func (a *attempt) startAfresh() (err error) {
	state := filepath.Dir(a.stateFile())
	if err := os.RemoveAll(state); err != nil {
		return err
	}
	if err := os.MkdirAll(state, 0o700); err != nil {
		return err
	}

	a.cloud, err = emulator.Start(emulator.Options{Prerequisites: true, Journal: true, WholeWords: true, Assume: a.assumer.assume, OnMade: a.hurry.Made})
	return err
}

// title returns the text that the progress line shows for a step.
func (a *attempt) title(doing string) string {
	if a.isEarlier {
		return doing + " as of " + a.From
	}
	return doing
}

// apply copies the configuration, and plans and applies it.
func (a *attempt) apply(ctx context.Context) (err error) {
	a.stopProviders() // The new copy may lock other releases.
	if err := a.stage(ctx); err != nil {
		return err
	}
	a.seen.Copy = *a.copy
	if err := a.startProviders(); err != nil {
		return err
	}

	done := needs.Apply{Planned: len(a.cloud.Journal()), HasStubbedGrants: a.hasStubbedGrants(), IsMadeUp: a.copy.MayBeAnyPlace}
	if a.seen.Plan, err = a.planInStages(ctx); err != nil {
		return err
	}
	if !a.isEarlier {
		if err := errors.Join(a.checkTargets(a.seen.Plan), judge.CheckAcceptances(a.copy.Accepted)); err != nil {
			return err
		}
	}

	before := len(a.cloud.Journal())
	a.assumer.expect(a.seen.Plan)
	outcome, err := a.watch(ctx, step{title: a.title("applying")}, applying(a.planFile()))
	if err != nil {
		return err
	}

	if a.seen.Resources, err = a.readState(a.seen.Plan); err != nil {
		return err
	}

	done.Entries = a.cloud.Journal()
	a.seen.Requests.Apply = slices.Concat(a.seen.Requests.Apply, done.Entries[before:])
	a.seen.ApplyFailures = a.seen.FailuresOf(outcome, done.Entries[before:], a.seen.Plan)
	if a.gaps.Add(a.seen.EmptyVariablesRefused()) || a.gaps.Add(a.seen.NewGaps(outcome, a.seen.ApplyFailures)) {
		return errGaps
	}

	done.Applied = before
	if requests := a.seen.Requests.Apply; len(requests) > 0 { // An earlier stage may have made the first.
		done.Applied = slices.IndexFunc(done.Entries, func(entry journal.Entry) bool { return entry.Number == requests[0].Number })
	}
	done.Unfinished = a.mayHaveLeftUnmade()
	done.Resources = slices.Concat(a.seen.Resources, a.refusedResources())
	a.seen.Needs = needs.Judge(done)
	a.seen.MadeUp = slices.Concat(a.seen.MadeUp, a.guessed, a.missingUploads(done.Resources))
	return nil
}

// plan saves a plan. One that fails is an error.
func (a *attempt) plan(ctx context.Context, s step, targets ...string) (engine.Events, error) {
	a.assumer.expect(planjson.Plan{})
	before := len(a.cloud.Journal())
	outcome, err := a.watch(ctx, s, planning(append(targets, "-out="+a.planFile())...))
	a.seen.Requests.Plans = slices.Concat(a.seen.Requests.Plans, a.cloud.Journal()[before:])
	if err != nil || outcome.Failure == "" {
		return outcome.Events, err
	}

	if a.guessWorkspace(outcome) {
		return outcome.Events, errGaps
	}

	if uncounted := a.seen.NewlyUncounted(outcome); uncounted != nil && targets == nil {
		a.seen.Uncounted = slices.Concat(a.seen.Uncounted, uncounted)
		return outcome.Events, errUncounted
	}
	if a.gaps.Add(a.seen.EmptyVariablesBehind(outcome)) {
		return outcome.Events, errGaps
	}

	failures := a.seen.FailuresOf(outcome, a.cloud.Journal()[before:], planjson.Plan{})
	if a.gaps.Add(a.seen.NewGaps(outcome, failures)) {
		return outcome.Events, errGaps
	}
	return outcome.Events, a.seen.ExplainFailedPlan(outcome, a.googlesReleases())
}

// planAgain makes the plan after the apply. If that fails, the failure is kept as evidence, and becomes an error only if there is no
// finding to report.
func (a *attempt) planAgain(ctx context.Context) error {
	events, err := a.plan(ctx, step{title: a.title("planning again")})
	if err != nil && !errors.Is(err, errGaps) {
		a.seen.SecondPlanError = err.Error()
		return nil
	}
	if err != nil || len(events.Actions) == 0 {
		return err
	}

	a.seen.SecondPlan, err = a.showPlan(ctx)
	return err
}

// tryWithSteady plans through the overlay, to see whether Steady would end the differences that the second plan still shows. If some
// remain, it applies through the overlay and plans once more. That is because, for a type that hashicorp/google serves, the overlay
// leaves a difference out only after it has seen an apply fail to end it.
func (a *attempt) tryWithSteady(ctx context.Context) error {
	unsettled := a.seen.Unsettled()
	if len(unsettled) == 0 {
		return nil
	}
	run := func(act action) (err error) {
		a.seen.WithSteady, err = a.watch(ctx, step{title: "trying Steady on what does not settle", overlaid: true}, act)
		return err
	}

	stillChanges := func(address string) bool { return a.seen.WithSteady.Actions[address] != "" }
	if err := run(planning()); err != nil || !slices.ContainsFunc(unsettled, stillChanges) {
		return err
	}
	a.assumer.expect(a.seen.SecondPlan)
	if err := run(planningAndApplying); err != nil || a.seen.WithSteady.Failure != "" {
		return err
	}
	return run(planning())
}

func (a *attempt) destroy(ctx context.Context) error {
	if err := a.liftProtections(); err != nil {
		return err
	}

	before := len(a.cloud.Journal())
	a.hurry.IsDestroying.Store(true)
	outcome, err := a.watch(ctx, step{title: "destroying"}, destroying)
	a.seen.Requests.Destroy = a.cloud.Journal()[before:]
	a.seen.DestroyFailures = a.seen.FailuresOf(outcome, a.seen.Requests.Destroy, planjson.Plan{})
	return err
}
