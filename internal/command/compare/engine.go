package compare

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"steady.local/steady/internal/adapter/terraform"
	"steady.local/steady/internal/core/value"
	"steady.local/steady/internal/overlay"
	"steady.local/steady/internal/provider/catalog/release"
	"steady.local/steady/internal/provider/lifecycle"
)

// leftAloneSummary follows the path in Steady's warning of a setting that it leaves alone.
const leftAloneSummary = ": " + lifecycle.LeftAloneSummary

// plannedRun is one plan of the whole configuration.
type plannedRun struct {
	resources map[string]planned
	// leftAlone has the paths that each resource was warned of.
	leftAlone map[string][]string
	secrets   secrets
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

// planned is an entry of resource_changes in the engine's JSON form of a plan.
type planned struct {
	Address, Mode, Type, Name, Deposed string
	Module                             string `json:"module_address"`
	Provider                           string `json:"provider_name"`
	Change                             struct {
		Actions         []Action
		Before, After   value.Value
		AfterUnknown    value.Value `json:"after_unknown"`
		BeforeSensitive value.Value `json:"before_sensitive"`
		AfterSensitive  value.Value `json:"after_sensitive"`
	}
}

func (p planned) action() Action {
	switch actions := p.Change.Actions; {
	case len(actions) > 1:
		return replace
	case len(actions) == 0 || actions[0] == "no-op":
		return none
	default:
		return actions[0]
	}
}

type diagnostic struct {
	Severity, Summary, Detail, Address string
	Range                              struct {
		Filename string
		Start    struct{ Line int }
	}
}

func (d diagnostic) String() string {
	where := d.Address
	if where == "" && d.Range.Filename != "" {
		where = fmt.Sprintf("%s:%d", d.Range.Filename, d.Range.Start.Line)
	}
	// The detail may quote a value, and nothing here says whether that is a sensitive one.
	return strings.TrimPrefix(where+": "+d.Summary, ": ")
}

// side is one of the two ways to plan.
type side struct {
	provider string
	run      func(overlay.Invocation) (int, error)
	// prefix is what a user types before the engine's name to plan that way.
	prefix string
}

var (
	steady    = side{"Steady", overlay.Invocation.Run, "steady "}
	incumbent = side{"hashicorp/google", overlay.Invocation.RunPlain, ""}
)

func (o Options) plan(ctx context.Context, s side, saved string) (plannedRun, error) {
	if o.Planning != nil {
		o.Planning(s.provider)
	}
	// With no lock, a backend is not written to at all.
	arguments := slices.Concat([]string{"plan", "-json", "-no-color", "-input=false", "-lock=false", "-out=" + saved}, o.PlanArguments)
	events, err := o.engine(ctx, s, arguments...)
	if err != nil {
		return plannedRun{}, err
	}
	shown, err := o.engine(ctx, s, "show", "-json", "-no-color", saved)
	if err != nil {
		return plannedRun{}, err
	}
	result, err := readPlan(shown)
	if err != nil {
		return plannedRun{}, err
	}
	for _, d := range diagnosticsIn(events) {
		if path, found := strings.CutSuffix(d.Summary, leftAloneSummary); found {
			result.leftAlone[d.Address] = append(result.leftAlone[d.Address], path)
		}
	}
	return result, nil
}

// engine returns the standard output of a command that must succeed.
func (o Options) engine(ctx context.Context, s side, arguments ...string) ([]byte, error) {
	var stdout, stderr bytes.Buffer
	status, err := s.run(overlay.Invocation{
		Engine: o.Engine, Arguments: append([]string{"-chdir=" + o.Dir}, arguments...), Stdout: &stdout, Stderr: &stderr, Say: o.Say,
	})
	switch {
	case ctx.Err() != nil:
		return nil, errors.New("interrupted")
	case err != nil || status == 0:
		return stdout.Bytes(), err
	}
	cause := cmp.Or(strings.Join(strings.Fields(stderr.String()), " "), fmt.Sprintf("exit status %d", status))
	for _, d := range slices.Backward(diagnosticsIn(stdout.Bytes())) {
		if d.Severity == "error" {
			cause = d.String()
		}
	}
	return nil, fmt.Errorf("the plan with %s failed: %s: run `%s%s plan` in the root module for the whole error", s.provider, cause, s.prefix, filepath.Base(o.Engine))
}

func diagnosticsIn(events []byte) []diagnostic {
	var found []diagnostic
	for line := range bytes.Lines(events) {
		var event struct{ Diagnostic *diagnostic }
		if json.Unmarshal(line, &event) == nil && event.Diagnostic != nil {
			found = append(found, *event.Diagnostic)
		}
	}
	return found
}

func readPlan(shown []byte) (plannedRun, error) {
	var document struct {
		Variables     map[string]struct{ Value value.Value }
		Changes       []planned `json:"resource_changes"`
		Configuration struct {
			Root struct {
				Variables map[string]struct{ Sensitive bool }
			} `json:"root_module"`
		}
	}
	if err := json.Unmarshal(shown, &document); err != nil {
		return plannedRun{}, fmt.Errorf("cannot read the engine's plan: %w", err)
	}
	result := plannedRun{resources: map[string]planned{}, leftAlone: map[string][]string{}}
	for name, variable := range document.Configuration.Root.Variables {
		if variable.Sensitive {
			result.secrets = result.secrets.add(document.Variables[name].Value)
		}
	}
	for _, resource := range document.Changes {
		if resource.Deposed != "" {
			resource.Address += " (deposed " + resource.Deposed + ")"
		}
		if resource.Mode == "managed" {
			result.resources[resource.Address] = resource
		}
	}
	return result, nil
}
