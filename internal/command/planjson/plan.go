// Package planjson reads the engine's JSON form of a plan: what happens to each resource, which attributes change,
// and which values are secret.
package planjson

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"steady.local/steady/internal/core/value"
)

// Plan is one plan of a whole configuration.
type Plan struct {
	// Resources are the managed ones, by address.
	Resources map[string]Resource
	// Secrets are the values of the root module's sensitive variables.
	Secrets Secrets
	// ChangedOutputs names the root module's outputs that the plan adds, changes or removes, in order.
	ChangedOutputs []string
}

// Action is what a plan does to a resource.
type Action string

// The actions.
const (
	None    Action = "none"
	Create  Action = "create"
	Update  Action = "update"
	Replace Action = "replace"
	Delete  Action = "delete"
	// Import and Move change only state. Either may come with one of the other actions.
	Import Action = "import"
	Move   Action = "move"
)

// noOp is the engine's name for None.
const noOp Action = "no-op"

// Resource is an entry of resource_changes in the engine's JSON form of a plan. Unlike
// terraform-json's type, it holds values in the form that the comparison works on.
type Resource struct {
	Address, Mode, Type, Deposed string
	Provider                     string `json:"provider_name"`
	Module                       string `json:"module_address"`
	Index                        value.Value
	// Previous is the address that the plan moves the resource from, if any.
	Previous string `json:"previous_address"`
	// Reason is the engine's reason for an action that the values do not explain, such as replace_by_triggers.
	Reason string `json:"action_reason"`
	Change struct {
		Actions         []Action
		Before, After   value.Value
		AfterUnknown    value.Value `json:"after_unknown"`
		BeforeSensitive value.Value `json:"before_sensitive"`
		AfterSensitive  value.Value `json:"after_sensitive"`
		ReplacePaths    value.Value `json:"replace_paths"`
		Importing       *struct{}
	}
	// PendingPolicies is set if the resource's policy_data is not known yet. It has the arguments of the google_iam_policy data sources
	// that will give it.
	PendingPolicies []value.Value `json:"-"`
}

// Action returns what the plan does to the resource.
func (p Resource) Action() Action {
	actions := p.Change.Actions
	switch {
	case len(actions) > 1:
		return Replace
	case len(actions) == 0 || actions[0] == noOp:
		return None
	}
	return actions[0]
}

// Arrival returns Import or Move if the plan brings the resource to its address in that way, and otherwise None.
func (p Resource) Arrival() Action {
	switch {
	case p.Change.Importing != nil:
		return Import
	case p.Previous != "":
		return Move
	}
	return None
}

// Planned returns the resource's values after the plan, with those that are not known yet as unknown.
func (p Resource) Planned() value.Value { return withUnknowns(p.Change.After, p.Change.AfterUnknown) }

// OwnID returns the id that the configuration gives the resource. If the type has an argument such as secret_id, that is used, since name
// is then an output and unknown in a plan. Otherwise it is name.
func (p Resource) OwnID() value.Value { return p.idIn(p.Planned()) }

// PriorID is OwnID before the change.
func (p Resource) PriorID() value.Value { return p.idIn(p.Change.Before) }

// ObjectType returns the resource's type so that it ends in the noun for its object. A log bucket's type has a word more.
func (p Resource) ObjectType() string { return strings.Replace(p.Type, "_bucket_config", "_bucket", 1) }

func (p Resource) idIn(attributes value.Value) value.Value {
	words := strings.Split(p.ObjectType(), "_")
	id := attributes.Get(words[len(words)-1] + "_id")
	if id.Kind() == value.StringKind {
		return id
	}
	return attributes.Get("name").Or(id)
}

// ForcingAttributes returns the paths of the attributes that force a replacement, as strings.
func (p Resource) ForcingAttributes() []string {
	var attributes []string
	for _, path := range p.Change.ReplacePaths.Items() {
		spelled := ""
		for _, step := range path.Items() {
			if step.Kind() == value.StringKind {
				spelled += "." + step.Text()
			} else {
				spelled += "[" + step.String() + "]"
			}
		}
		attributes = append(attributes, strings.TrimPrefix(spelled, "."))
	}
	return attributes
}

// Read reads what `show -json` prints for a saved plan.
func Read(shown []byte) (Plan, error) {
	var document struct {
		Variables map[string]struct{ Value value.Value }
		// Planned is missing if the file was a state and not a plan, which `show -json` accepts too.
		Planned       *struct{} `json:"planned_values"`
		Errored       bool
		Changes       []Resource                            `json:"resource_changes"`
		Outputs       map[string]struct{ Actions []Action } `json:"output_changes"`
		Configuration struct {
			Root module `json:"root_module"`
		}
	}

	if err := json.Unmarshal(shown, &document); err != nil {
		return Plan{}, fmt.Errorf("cannot read the engine's plan: %w", err)
	}

	isState := document.Planned == nil && document.Changes == nil
	if document.Errored || isState {
		return Plan{}, errors.New("the file holds no whole plan: it is a state, or its plan ended in an error")
	}

	result := Plan{Resources: map[string]Resource{}}
	for name, variable := range document.Configuration.Root.Variables {
		if variable.Sensitive {
			result.Secrets = result.Secrets.Add(document.Variables[name].Value)
		}
	}

	for _, resource := range document.Changes {
		if resource.Deposed != "" {
			resource.Address += " (deposed " + resource.Deposed + ")"
		}
		if resource.Change.AfterUnknown.Get("policy_data").True() {
			resource.PendingPolicies = pendingPolicies(resource, document.Configuration.Root, document.Changes)
		}
		if resource.Mode == "managed" {
			result.Resources[resource.Address] = resource
		}
	}

	for _, name := range slices.Sorted(maps.Keys(document.Outputs)) {
		if !slices.Contains(document.Outputs[name].Actions, noOp) {
			result.ChangedOutputs = append(result.ChangedOutputs, name)
		}
	}
	return result, nil
}
