// Package compare plans a root module twice, with hashicorp/google alone and through the overlay,
// and reports how the two plans differ. It writes to neither the cloud nor the state.
package compare

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"steady.local/steady/internal/adapter/terraform"
	"steady.local/steady/internal/engine"
	"steady.local/steady/internal/engine/child"
	"steady.local/steady/internal/overlay/launch"
)

// Options say what to compare.
type Options struct {
	// Engine is terraform or tofu, or a path to one.
	Engine, Dir string
	// PlanArguments go to both plans.
	PlanArguments []string
	// Say gets the overlay's notes.
	Say func(note string)
	// Planning, if set, is told whose plan is about to be made.
	Planning func(provider string)
}

// Report is the outcome. Its JSON form is what `steady compare --json` prints.
type Report struct {
	// Resources are those with anything to report, by address.
	Resources []Resource `json:"resources"`
	// Unchanged counts the others.
	Unchanged int `json:"unchanged"`
	// NotCompared are the addresses of the resources that name Steady as their provider.
	NotCompared []string `json:"not_compared"`
	// NeedlessIgnores are the ignore_changes entries without which Steady would plan the same.
	NeedlessIgnores []Ignore `json:"needless_ignore_changes"`
}

// Resource is how the two plans treat one resource instance.
type Resource struct {
	Address         string `json:"address"`
	IncumbentAction Action `json:"incumbent_action"`
	SteadyAction    Action `json:"steady_action"`
	// Noise is what only the incumbent would do, and Resets what only Steady would.
	Noise  []Change `json:"noise"`
	Resets []Change `json:"resets"`
	Both   []Change `json:"both"`
	// LeftAlone are the settings that are off their defaults and that Steady warns of.
	LeftAlone []Setting `json:"left_alone"`
}

// Action is what a plan does to a resource: one of those below, or create, delete or forget.
type Action string

const (
	none    Action = "none"
	update  Action = "update"
	replace Action = "replace"
)

// Change is one attribute's. The values are as people read them: JSON, or a word in brackets.
type Change struct {
	Path string `json:"path"`
	From string `json:"from"`
	To   string `json:"to"`
}

// Setting is an attribute's present value, shown as in a Change.
type Setting struct {
	Path  string `json:"path"`
	Value string `json:"value"`
}

// Run makes both plans and compares them.
func Run(ctx context.Context, options Options) (Report, error) {
	candidates, err := findCandidates(options.Dir)
	if err := cmp.Or(options.check(), err); err != nil {
		return Report{}, err
	}
	folder, err := engine.TempDir()
	if err != nil {
		return Report{}, err
	}
	defer func() { _ = os.RemoveAll(folder) }()
	overlaid := func(command *exec.Cmd) (int, error) { return launch.Run(command, options.Say) }
	// Steady's goes first, since the overlay gives the clearer error for a broken installation.
	ours, err := options.plan(ctx, side{"Steady", overlaid, "steady "}, folder, candidates)
	if err != nil {
		return Report{}, err
	}
	if ours.isAdopted() {
		return Report{}, errors.New("every resource of Steady's types names Steady already, so hashicorp/google would plan none of them: " +
			"to compare, run `steady adopt --undo --write` in a copy")
	}
	theirs, err := options.plan(ctx, side{"hashicorp/google", child.Run, ""}, folder, nil)
	if err != nil {
		return Report{}, err
	}
	report := diffPlans(theirs, ours)
	report.NeedlessIgnores = needlessIgnores(candidates, ours)
	return report, nil
}

func (o Options) check() error {
	for _, argument := range o.PlanArguments {
		flag, _, _ := strings.Cut(strings.TrimLeft(argument, "-"), "=")
		if strings.HasPrefix(argument, "-") && slices.Contains([]string{"out", "generate-config-out", "lock", "json", "detailed-exitcode"}, flag) {
			return fmt.Errorf("compare runs its plans its own way, and writes nothing: leave out -%s", flag)
		}
	}
	installed, err := launch.Locked(o.Engine, o.Dir)
	if err == nil && len(installed) == 0 {
		err = fmt.Errorf("there is nothing to compare Steady with: require hashicorp/google or google-beta, and run `%s init`", filepath.Base(o.Engine))
	}
	return err
}

func diffPlans(theirs, ours plannedRun) Report {
	report := Report{Resources: []Resource{}, NotCompared: []string{}}
	all := maps.Clone(theirs.resources)
	maps.Copy(all, ours.resources)
	for _, address := range slices.Sorted(maps.Keys(all)) {
		if all[address].Provider == terraform.Address {
			report.NotCompared = append(report.NotCompared, address)
			continue
		}
		resource := diffResource(theirs.resources[address], ours.resources[address], ours.findingOf(ours.resources[address]).LeftAlone, ours.secrets)
		resource.Address = address
		if resource.IncumbentAction == none && resource.SteadyAction == none && len(resource.LeftAlone) == 0 {
			report.Unchanged++
		} else {
			report.Resources = append(report.Resources, resource)
		}
	}
	return report
}

func diffResource(theirs, ours planned, leftAlone []string, hidden secrets) Resource {
	theirLeaves, ourLeaves := theirs.leaves(), ours.leaves()
	hidden = hidden.with(theirLeaves).with(ourLeaves)
	theirChanges, ourChanges := theirs.changes(theirLeaves), ours.changes(ourLeaves)
	shared, ourOwn := splitBy(ourChanges, theirChanges)
	_, theirOwn := splitBy(theirChanges, ourChanges)
	resource := Resource{
		IncumbentAction: theirs.action(), SteadyAction: ours.action(), Both: hidden.changes(significant(shared, false)), LeftAlone: []Setting{},
		Noise: hidden.changes(significant(theirOwn, ours.action() == none)), Resets: hidden.changes(significant(ourOwn, theirs.action() == none)),
	}
	for _, l := range ourLeaves {
		if slices.ContainsFunc(leftAlone, func(path string) bool { return overlap(path, l.path) }) && !l.output && !isBlank(l.before) {
			resource.LeftAlone = append(resource.LeftAlone, Setting{hidden.path(l), hidden.show(l, l.before)})
		}
	}
	return resource
}

// splitBy parts one plan's changes into those that the other plan makes too, and the rest.
func splitBy(changes, others []leaf) (shared, own []leaf) {
	isShared := func(l leaf) bool { return slices.ContainsFunc(others, l.agrees) }
	return slices.DeleteFunc(slices.Clone(changes), func(l leaf) bool { return !isShared(l) }), slices.DeleteFunc(slices.Clone(changes), isShared)
}

// significant leaves out incidental changes, unless nothing else explains why only one side acts.
func significant(changes []leaf, alone bool) []leaf {
	kept := slices.DeleteFunc(slices.Clone(changes), leaf.isIncidental)
	if alone && len(kept) == 0 {
		return changes
	}
	return kept
}
