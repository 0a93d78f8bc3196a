// Package amend changes resources' private state through the engine, so under its lock and on any backend.
//
// Collect plans, and gathers what the providers offer: see package handover. Store saves the chosen
// offers by a refresh-only plan, which it checks before it applies it. Nothing is written to the cloud.
package amend

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"

	"steady.local/steady/internal/adapter/terraform/handover"
	"steady.local/steady/internal/engine"
	"steady.local/steady/internal/engine/child"
	"steady.local/steady/internal/overlay/launch"
)

// Options say which state to amend.
type Options struct {
	// Engine is terraform or tofu, or a path to one.
	Engine, Dir string
	// PlanArguments go to both plans.
	PlanArguments []string
	// KeepsPlan saves the first plan, for ShowPlan.
	KeepsPlan bool
	// Say gets the overlay's notes, once each, and what else a refresh saves.
	Say func(note string)
}

// Run is one amendment, from Collect until Close.
type Run struct {
	Options
	// Resources are those in state that the plan refreshed, by address.
	Resources []Resource
	// Overlaid is false if the root module has no hashicorp/google for the overlay to stand in front of.
	Overlaid bool
	session  handover.Session
	plan     engine.Events
	said     map[string]bool
}

// Resource is one resource instance in state.
type Resource struct {
	Address string
	handover.Key
	// Action is what the plan would do to it, as in engine.Events, or empty.
	Action string
	// Offer is nil if its provider made none.
	Offer *handover.Offer
}

// ownFlags would change what kind of plan a step makes, where it goes, or whether state is locked.
var ownFlags = []string{"destroy", "detailed-exitcode", "generate-config-out", "invoke", "json", "lock", "out", "refresh", "refresh-only", "replace", "state"}

// Collect plans with the providers set to a task. Unless it fails, the caller must Close the run.
func Collect(ctx context.Context, options Options, task string) (*Run, error) {
	if flag := engine.ReadArguments(append([]string{"plan"}, options.PlanArguments...), os.Getenv).FirstOf(ownFlags...); flag != "" {
		return nil, fmt.Errorf("%s runs its plans its own way: leave -%s out of the arguments, and of TF_CLI_ARGS", task, flag)
	}
	installed, err := launch.Locked(options.Engine, options.Dir)
	if err != nil {
		return nil, err
	}
	folder, err := engine.TempDir()
	if err != nil {
		return nil, err
	}
	r := &Run{Options: options, Overlaid: len(installed) > 0, session: handover.Session{Folder: folder, Task: task}, said: map[string]bool{}}
	if err := r.collect(ctx); err != nil {
		r.Close()
		return nil, err
	}
	return r, nil
}

// Close removes the hand-over.
func (r *Run) Close() { _ = os.RemoveAll(r.session.Folder) }

func (r *Run) collect(ctx context.Context) (err error) {
	arguments := r.PlanArguments
	if r.KeepsPlan {
		arguments = append([]string{"-out=" + r.firstPlan()}, arguments...)
	}
	if r.plan, err = r.step(ctx, "plan", arguments...); err != nil {
		return err
	}
	if len(r.plan.Arrivals) > 0 {
		return fmt.Errorf("%s is yet to be moved or imported, and a refresh would do that too: apply first", slices.Min(r.plan.Arrivals))
	}
	for _, address := range slices.Sorted(maps.Keys(r.plan.Refreshed)) {
		object := r.plan.Refreshed[address]
		resource := Resource{Address: address, Key: handover.Key{Type: object.Type, ID: object.ID}, Action: r.plan.Actions[address]}
		if resource.Offer, err = r.session.Offered(resource.Key); err != nil {
			return err
		}
		r.Resources = append(r.Resources, resource)
	}
	return nil
}

func (r *Run) firstPlan() string { return filepath.Join(r.session.Folder, "first-plan") }

// ShowPlan returns the plan that the offers are for, as the engine shows it, so with sensitive values hidden.
func (r *Run) ShowPlan() ([]byte, error) {
	return engine.Output(r.runner(), engine.Command(r.Engine, "-chdir="+r.Dir, "show", "-no-color", r.firstPlan()))
}

func (r *Run) runner() engine.Runner {
	if !r.Overlaid {
		return child.Run
	}
	return func(command *exec.Cmd) (int, error) { return launch.Run(command, r.say) }
}

// Store saves the offers of those resources, each of which must have one. It saves all or none.
func (r *Run) Store(ctx context.Context, chosen []Resource) error {
	for _, resource := range chosen {
		if err := r.session.Approve(resource.Key, *resource.Offer); err != nil {
			return err
		}
	}
	r.session.Storing = true
	saved := filepath.Join(r.session.Folder, "plan")
	refresh, err := r.step(ctx, "plan", append([]string{"-refresh-only", "-out=" + saved}, r.PlanArguments...)...)
	if err == nil {
		err = r.check(refresh, chosen)
	}
	if err != nil {
		return fmt.Errorf("state is as it was: %w", err)
	}
	// The engine refuses a saved plan if state has changed since.
	var arguments []string
	if wait := engine.ReadArguments(append([]string{"plan"}, r.PlanArguments...), os.Getenv).ValueOf("lock-timeout"); wait != "" {
		arguments = append(arguments, "-lock-timeout="+wait)
	}
	_, err = r.step(ctx, "apply", append(arguments, saved)...)
	return err
}

// check refuses a refresh that misses an offer, or that would take something out of state.
func (r *Run) check(refresh engine.Events, chosen []Resource) error {
	for _, resource := range chosen {
		if !r.session.WasStored(resource.Key) {
			return fmt.Errorf("another run changed %s after the plan: run this again", resource.Address)
		}
	}
	if len(refresh.Gone) > 0 {
		return fmt.Errorf("%s no longer exists, and a refresh would forget it: apply first", slices.Min(refresh.Gone))
	}
	// An output that refers to what is not made yet comes out of a refresh as null.
	creates := slices.Contains(slices.Collect(maps.Values(r.plan.Actions)), "create")
	for _, name := range slices.Sorted(maps.Keys(refresh.Outputs)) {
		if action := refresh.Outputs[name]; action == "delete" || action == "update" && creates {
			return fmt.Errorf("the output %q has a pending change, and a refresh could lose its value: apply first", name)
		}
		r.say(fmt.Sprintf("the refresh also brings the output %q up to date", name))
	}
	return nil
}

func (r *Run) step(ctx context.Context, name string, arguments ...string) (engine.Events, error) {
	if ctx.Err() != nil {
		return engine.Events{}, errors.New("interrupted")
	}
	command := engine.Command(r.Engine, append([]string{"-chdir=" + r.Dir, name, "-json", "-no-color", "-input=false"}, arguments...)...)
	// What a user adds to an apply, such as variables, does not go with a saved plan. A request for a reset must not be stored.
	command.Env = append(command.Environ(), r.session.Variable(), "TF_CLI_ARGS_apply=", "STEADY_UNCONFIGURED=")
	output, err := engine.Output(r.runner(), command)
	events := engine.ReadEvents(output)
	if failure, failed := errors.AsType[engine.Failure](err); failed {
		err = fmt.Errorf("the %s failed: %s: run `%s plan` in the root module for the whole error", name, events.Cause(failure), r.Command())
		if ctx.Err() != nil {
			err = errors.New("interrupted")
		}
	}
	return events, err
}

// Command is what a user types to run the engine as this run does.
func (r *Run) Command() string {
	name, _ := engine.Named(r.Engine)
	if r.Overlaid {
		return "steady " + name
	}
	return name
}

func (r *Run) say(note string) {
	if !r.said[note] {
		r.said[note] = true
		r.Say(note)
	}
}
