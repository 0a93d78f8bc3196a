package compare

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"steady.local/steady/internal/adapter/terraform"
	"steady.local/steady/internal/command/planjson"
	"steady.local/steady/internal/engine"
	"steady.local/steady/internal/engine/tfmodule"
	"steady.local/steady/internal/provider/catalog/release"
)

// plannedRun is one plan of the whole configuration.
type plannedRun struct {
	resources map[string]planjson.Resource
	// observations are by type and id. Only a plan that Steady has just made has them.
	observations map[[2]string]observation
	secrets      planjson.Secrets
}

func (r plannedRun) observationOf(p planjson.Resource) observation {
	return r.observations[[2]string{p.Type, p.Change.Before.Get("id").Text()}]
}

// isAdopted reports whether Steady is named for some resources, and for all that it could serve.
func (r plannedRun) isAdopted() bool {
	adopted := false
	for _, resource := range r.resources {
		if resource.Provider == terraform.Address {
			adopted = true
		} else if release.Named(resource.Type) != nil {
			return false
		}
	}
	return adopted
}

// side is one of the two ways to plan.
type side struct {
	provider string
	run      engine.Runner
	// prefix is what a user types before the engine's name to plan that way.
	prefix string
}

func (o Options) plan(ctx context.Context, s side, folder string, candidates []candidate) (plannedRun, error) {
	if o.Planning != nil {
		o.Planning(s.provider)
	}
	saved, asked := filepath.Join(folder, "plan"), inquiry{filepath.Join(folder, "observations"), map[string]entry{}}
	for _, c := range candidates {
		asked.Entries[c.key()] = c.entry
	}
	encoded, _ := json.Marshal(asked) // It holds only text.
	var output []byte
	// With no lock, a backend is not written to at all.
	for _, arguments := range [][]string{
		append([]string{"plan", "-json", "-no-color", "-input=false", "-lock=false", "-out=" + saved}, o.PlanArguments...), {"show", "-json", "-no-color", saved},
	} {
		command := engine.Command(o.Engine, append([]string{"-chdir=" + o.Dir}, arguments...)...)
		command.Env = append(command.Environ(), inquiryVariable+"="+string(encoded))
		var err error
		if output, err = engine.Output(s.run, command); ctx.Err() != nil {
			return plannedRun{}, errors.New("interrupted")
		} else if failure, failed := errors.AsType[engine.Failure](err); failed {
			return plannedRun{}, fmt.Errorf("the plan with %s failed: %s: run `%s%s plan` in the root module for the whole error",
				s.provider, engine.ReadEvents(output).Cause(failure), s.prefix, filepath.Base(o.Engine))
		} else if err != nil {
			return plannedRun{}, err
		}
	}
	result, err := readPlan(output)
	observed, _ := os.ReadFile(asked.File) // There is none if Steady planned nothing.
	for line := range bytes.Lines(observed) {
		var o observation
		if err = cmp.Or(err, json.Unmarshal(line, &o)); err == nil && o.ID != "" {
			result.observations[[2]string{o.Type, o.ID}] = o
		}
	}
	return result, err
}

// readSaved reads a saved plan, whose path is from the working folder.
func (o Options) readSaved(run engine.Runner) (plannedRun, error) {
	file, err := tfmodule.Resolve(o.SavedPlan)
	if info, _ := os.Stat(file); err != nil || info == nil || info.IsDir() {
		return plannedRun{}, fmt.Errorf("%s is no file: name one that `plan -out` wrote", o.SavedPlan)
	}
	shown, err := engine.Output(run, engine.Command(o.Engine, "-chdir="+o.Dir, "show", "-json", "-no-color", file))
	if failure, failed := errors.AsType[engine.Failure](err); failed {
		err = fmt.Errorf("cannot read the plan %s: %s", o.SavedPlan, engine.ReadEvents(shown).Cause(failure))
	}
	if err != nil {
		return plannedRun{}, err
	}
	return readPlan(shown)
}

func readPlan(shown []byte) (plannedRun, error) {
	plan, err := planjson.Read(shown)
	return plannedRun{plan.Resources, map[[2]string]observation{}, plan.Secrets}, err
}
