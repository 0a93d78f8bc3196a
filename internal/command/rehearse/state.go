package rehearse

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"regexp"
	"slices"

	"github.com/zclconf/go-cty/cty"

	"steady.local/steady/internal/command/planjson"
	"steady.local/steady/internal/command/rehearse/judge"
	"steady.local/steady/internal/command/rehearse/needs"
	"steady.local/steady/internal/command/rehearse/scratch"
	"steady.local/steady/internal/core/value"
	"steady.local/steady/internal/engine/addrs"
	"steady.local/steady/internal/provider/grants"
)

// This file reads and edits the rehearsal's own state. The engine records there all that each resource waits for.

func (a *attempt) stateFile() string { return scratch.StateFile(a.folder, a.selected) }

// loadState returns null if nothing has been applied.
func (a *attempt) loadState() (value.Value, error) {
	text, err := os.ReadFile(a.stateFile())
	if errors.Is(err, fs.ErrNotExist) || (err == nil && len(text) == 0) {
		return value.Null, nil
	}
	if err != nil {
		return value.Null, err
	}

	state, err := value.Parse(text)
	if err != nil {
		return value.Null, fmt.Errorf("the engine left a damaged state (%w); the temporary folder may be full", err)
	}
	return state, nil
}

// readState returns the resources after a plan was applied.
func (a *attempt) readState(plan planjson.Plan) (resources []needs.Resource, _ error) {
	state, err := a.loadState()
	stubs := map[addrs.Block]bool{}
	for address, block := range a.copy.Blocks {
		if block.IsStubbed() && mayProvide(address) {
			stubs[block.Stub] = true
		}
	}

	// Each of many instances may list hundreds of dependencies, so each address is parsed once.
	parsed := map[string]addrs.Block{}
	blockOf := func(address string) addrs.Block {
		if _, isKnown := parsed[address]; !isKnown {
			parsed[address] = addrs.BlockOf(address)
		}
		return parsed[address]
	}

	for _, resource := range state.Get("resources").Items() {
		module := resource.Get("module").Text()
		address := addrs.Resource{Mode: addrs.Managed, Type: resource.Get("type").Text(), Name: resource.Get("name").Text()}
		if resource.Get("mode").Text() == "data" {
			address.Mode = addrs.Data
		}
		name := addrs.BlockOf(address.Instance(module, cty.NilVal))
		block, refersTo := a.copy.Blocks[name], a.referencesOf(name)

		for _, instance := range resource.Get("instances").Items() {
			r := needs.Resource{
				Address: address.Instance(module, addrs.KeyOf(instance.Get("index_key"))), Block: name, Type: address.Type, Data: address.Mode == addrs.Data,
				Values: instance.Get("attributes"), Imported: block.Imported, Opaque: block.Provisioned || stubs[name], RefersTo: refersTo,
			}
			for _, dependency := range instance.Get("dependencies").Texts() {
				r.After = append(r.After, blockOf(dependency))
			}
			action := plan.Resources[r.Address].Action()
			r.Created = !r.Imported && (action == planjson.Create || action == planjson.Replace)
			r.Updated = action == planjson.Update
			for _, path := range instance.Get("sensitive_attributes").Items() {
				a.secrets = a.secrets.Add(valueAt(r.Values, path))
			}
			resources = append(resources, r)
		}
	}
	return resources, err
}

// referencesOf returns the blocks that a data source of the root module refers to, and nil for any other block.
func (a *attempt) referencesOf(block addrs.Block) (blocks []addrs.Block) {
	if block.Mode != addrs.Data || block.Module != addrs.Root {
		return nil
	}

	resources, _ := a.copy.Graph.Awaited(block.Resource) // Those that are known will do.
	for _, resource := range resources {
		blocks = append(blocks, resource.In(addrs.Root))
	}
	return blocks
}

// providing matches the types that can grant a role, enable an API or put content somewhere: some of Google's, and
// those that run a program or call any API.
var providing = regexp.MustCompile(`^google_.*(_iam_(member|binding|policy)|_secret_version|_bucket_object|_project_service|_networking_connection)$|` +
	`^(shell|restapi|terracurl|docker|ko|oci|apko|skopeo2?|gcrane)_`)

// mayProvide reports whether a stubbed block may, on Google, make what another resource needs. A data source only reads,
// unless it runs a program.
func mayProvide(block addrs.Block) bool {
	return block.Type == "external" || (block.Mode == addrs.Managed && providing.MatchString(block.Type))
}

// mayHaveLeftUnmade reports whether a failed apply may have left out a grant, an API or other content that some resource needs. It has not
// if it was a first apply that reached every resource, and none of those that failed provides any.
func (a *attempt) mayHaveLeftUnmade() bool {
	if len(a.seen.ApplyFailures) == 0 {
		return false
	}

	mayBeProvider := func(f judge.Failure) bool { return f.Address == "" || mayProvide(addrs.BlockOf(f.Address)) }
	return a.seen.Earlier != nil || len(a.seen.Unreached()) > 0 || slices.ContainsFunc(a.seen.ApplyFailures, mayBeProvider)
}

func (a *attempt) hasStubbedGrants() bool {
	for address, block := range a.copy.Blocks {
		if block.IsStubbed() && mayProvide(address) && grants.IsGrant(address.Type) {
			return true
		}
	}
	return false
}

// refusedResources returns the resources that Google refused to create, so that a refusal does not hide something else that they lack.
// They are not in state, so their dependencies come from their references, and are known only in the root module.
func (a *attempt) refusedResources() []needs.Resource {
	var refused []needs.Resource
	for _, failure := range a.seen.ApplyFailures {
		block := addrs.BlockOf(failure.Address)
		isInState := slices.ContainsFunc(a.seen.Resources, func(r needs.Resource) bool { return r.Address == failure.Address })
		if failure.Object == "" || isInState || a.copy.Blocks[block].Imported {
			continue
		}

		after, isKnown := a.awaitedBy(block)
		values := a.seen.Plan.Resources[failure.Address].Change.After.Set(value.String(failure.Object), "id")
		refused = append(refused, needs.Resource{
			Address: failure.Address, Type: block.Type, Block: block, Values: values, After: after, Refused: true, IsOrderUnknown: !isKnown,
		})
	}
	return refused
}

// awaitedBy returns the blocks that a block refers to, together with everything that those wait for according to state. isKnown is false
// if the list may be incomplete, as when one of the blocks referred to has no instance in state.
func (a *attempt) awaitedBy(block addrs.Block) (after []addrs.Block, isKnown bool) {
	if block.Module != addrs.Root {
		return nil, false
	}

	awaited, isKnown := a.copy.Graph.Awaited(block.Resource)
	for _, resource := range awaited {
		earlier := resource.In(addrs.Root)
		described, isDeclared := a.copy.Blocks[earlier]
		if described.IsStubbed() {
			earlier = described.Stub
		}

		if at := slices.IndexFunc(a.seen.Resources, func(r needs.Resource) bool { return r.Block == earlier }); at >= 0 {
			after = slices.Concat(after, []addrs.Block{earlier}, a.seen.Resources[at].After)
		} else if isDeclared {
			isKnown = false
		}
	}
	return after, isKnown
}

// missingUploads lists the objects whose own file was not there.
func (a *attempt) missingUploads(resources []needs.Resource) []scratch.MadeUp {
	var missing []scratch.MadeUp
	for _, r := range resources {
		if r.Values.Get("source").Text() == scratch.MissingFile(a.folder) {
			missing = append(missing, scratch.MadeUp{What: r.Address, How: "the file that it uploads is missing, so its content is made up"})
		}
	}
	return missing
}

// valueAt follows a path as state spells it in sensitive_attributes. A step there holds an attribute's name, or a key with its type.
func valueAt(whole, path value.Value) value.Value {
	for _, step := range path.Items() {
		if key := step.Get("value", "value").Or(step.Get("value")); key.Kind() == value.StringKind {
			whole = whole.Get(key.Text())
		} else {
			whole = whole.At(int(key.Int()))
		}
	}
	return whole
}

// liftProtections switches off, in state, the deletion protections that only the provider enforces. The destroy can then go on to the
// resources that the protected ones depend on.
func (a *attempt) liftProtections() error {
	state, err := a.loadState()
	if err != nil || state.IsNull() {
		return err
	}

	lifted := state.Get("resources").Map(func(resource value.Value) value.Value {
		return resource.Set(resource.Get("instances").Map(func(instance value.Value) value.Value {
			for _, protection := range judge.Protections {
				if protection.IsOn(instance.Get("attributes")) {
					instance = instance.Set(protection.Off, "attributes", protection.Attribute)
				}
			}
			return instance
		}), "instances")
	})

	text, err := json.Marshal(state.Set(lifted, "resources"))
	if err != nil {
		return err
	}
	return os.WriteFile(a.stateFile(), text, 0o600)
}
