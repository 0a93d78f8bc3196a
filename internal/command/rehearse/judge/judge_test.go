package judge

import (
	"slices"
	"strings"
	"testing"

	"steady.local/steady/emulator/journal"
	"steady.local/steady/internal/command/planjson"
	"steady.local/steady/internal/command/rehearse/needs"
	"steady.local/steady/internal/command/rehearse/scratch"
	"steady.local/steady/internal/engine"
	"steady.local/steady/internal/engine/addrs"
)

const bucket = "google_storage_bucket.it"

// planOf returns a plan of the bucket, from the members of its change in the engine's JSON.
func planOf(t *testing.T, change string) planjson.Plan {
	t.Helper()
	plan, err := planjson.Read([]byte(`{"resource_changes": [{"address": "` + bucket + `", "mode": "managed", "type": "google_storage_bucket", "change": {` + change + `}}]}`))
	if err != nil {
		t.Fatal(err)
	}
	return plan
}

// applied returns the evidence of a bucket in main.tf:3 that a modelled service made.
func applied() Evidence {
	return Evidence{
		Copy:      scratch.Copy{Blocks: map[addrs.Block]scratch.Block{addrs.BlockOf(bucket): {File: "main.tf", Line: 3}}},
		Plan:      planjson.Plan{Resources: map[string]planjson.Resource{bucket: {Type: "google_storage_bucket"}}},
		Resources: []needs.Resource{{Address: bucket, Type: "google_storage_bucket", Block: addrs.BlockOf(bucket)}},
		Needs:     needs.Verdict{Fidelity: map[string]journal.Fidelity{bucket: journal.Modelled}},
	}
}

func TestEachCheck(t *testing.T) {
	const update = `"actions": ["update"], "before": {"location": "US"}, "after": {"location": "EU"}`
	for name, c := range map[string]struct {
		see func(*Evidence)
		// want is in the report's text.
		want string
	}{
		"nothing": {func(*Evidence) {}, "found nothing in a first apply to an empty project."},
		"a replacement": {
			func(e *Evidence) {
				e.Plan = planOf(t, `"actions": ["delete", "create"], "replace_paths": [["location"]]`)
			},
			bucket + " (main.tf:3)\n    It holds data, and the change replaces it. That is forced by location.",
		},
		"an abandoned bucket": {
			func(e *Evidence) {
				e.Plan = planOf(t, `"actions": ["delete"], "before": {"deletion_policy": "ABANDON"}`)
			}, "found nothing in a first apply to an empty project.",
		},
		"a refusal": {
			func(e *Evidence) { e.ApplyFailures = []Failure{{Address: bucket, Refusal: "Bad name."}} }, "Google would refuse it:",
		},
		"an endless diff": {
			func(e *Evidence) { e.SecondPlan = planOf(t, update) }, "still changes location.\n    Steady would cure it",
		},
		"an endless diff on a generic service": {
			func(e *Evidence) { e.SecondPlan, e.Needs.Fidelity = planOf(t, update), nil }, "found nothing in a first apply to an empty project, and did not check everything.",
		},
		"a block that made-up values switch off": {
			func(e *Evidence) { e.Blocks[addrs.BlockOf("google_a.off")] = scratch.Block{MadeUp: []string{"count"}} }, "google_a.off: it has no instance",
		},
		"a block that an empty default switches off": {
			func(e *Evidence) {
				e.Blocks[addrs.BlockOf("google_a.off")], e.Blocks[addrs.BlockOf("google_a.off_for_good")] = scratch.Block{}, scratch.Block{}
				e.Arguments = []scratch.Argument{{Subject: "google_a.off", EmptyVariables: []string{"image"}}}
			}, "  google_a.off: it has no instance, perhaps for the empty default of var.image",
		},
		"a module that an empty default switches off": {
			func(e *Evidence) {
				e.Blocks[addrs.BlockOf("module.m.google_a.it")] = scratch.Block{}
				e.Arguments = []scratch.Argument{{Subject: "module.m", EmptyVariables: []string{"image"}}}
			}, "module.m.google_a.it: it has no instance, perhaps for the empty default of var.image",
		},
		"a block of zeros, beside a resource that changes too": {
			func(e *Evidence) {
				e.SecondPlan = planOf(t, `"actions": ["update"], "before": {"a": [{"b": []}]}, "after": {"a": [{"b": [{"c": 0}]}]}`)
				e.Resources[0].After = []addrs.Block{addrs.BlockOf(bucket)}
			}, "still changes a.b.",
		},
		"a stub that two calls share": {
			func(e *Evidence) {
				e.Gaps.Blocks = map[addrs.Block]string{addrs.BlockOf("module.a.google_a.it"): WouldBeRefused}
				for _, call := range []string{"module.a.", "module.b."} {
					e.Blocks[addrs.BlockOf(call+"google_a.it")] = scratch.Block{File: "m/main.tf", Stub: addrs.BlockOf("terraform_data.it")}
				}
			}, "module.b.google_a.it: replaced by a stub, with made-up values, since it failed in another call",
		},
		"a failed destroy": {
			func(e *Evidence) { e.DestroyFailures = []Failure{{Address: bucket, Refusal: "It is in use."}} }, "It cannot be destroyed:",
		},
		"a protection": {
			func(e *Evidence) { e.DestroyFailures = []Failure{{Address: bucket, IsProtected: true}} }, bucket + ": it is protected",
		},
	} {
		evidence := applied()
		c.see(&evidence)
		result, err := Judge(evidence)
		if text := result.Printed().Text(); err != nil || !strings.Contains(text, c.want) {
			t.Errorf("%s: %v\n%s", name, err, text)
		}
	}
}

func TestAFailedApplyWithNoFindingIsAnError(t *testing.T) {
	evidence := applied()
	evidence.ApplyFailures = []Failure{{Said: "the provider crashed"}}
	if _, err := Judge(evidence); err == nil || !strings.Contains(err.Error(), "the provider crashed") {
		t.Error(err)
	}
}

func TestAHangIsARefusalOnlyIfTheProviderKeptRetrying(t *testing.T) {
	started := engine.ReadEvents([]byte(`{"type": "apply_start", "hook": {"resource": {"addr": "` + bucket + `"}}}`))
	hang := Outcome{Events: started, Failure: "it made no progress", Stalled: true}
	refused := journal.Entry{Write: true, Refusal: &journal.Refusal{Status: 409, Message: "It is in use."}}

	for count, isRefusal := range map[int]bool{retries - 1: false, retries: true} {
		failures := applied().FailuresOf(hang, slices.Repeat([]journal.Entry{refused}, count), planjson.Plan{})
		if len(failures) != 1 || failures[0].isRefusal() != isRefusal {
			t.Errorf("after %d refusals: %+v", count, failures)
		}
	}
}

func TestAnEmptyDefaultIsReplacedOnlyWhereItWasRefusedAndOtherValuesAreMissing(t *testing.T) {
	for name, c := range map[string]struct {
		labels            string
		lacksOthers, want bool
	}{
		"it is empty":            {`{"team": ""}`, true, true},
		"a part of it is empty":  {`{"team": "web-"}`, true, true},
		"no other is missing":    {`{"team": ""}`, false, false},
		"the value is not empty": {`{"team": "web"}`, true, false},
	} {
		e := applied()
		e.Plan = planOf(t, `"actions": ["create"], "after": {"location": "", "labels": `+c.labels+`}`)
		e.ApplyFailures = []Failure{{Address: bucket, Refusal: "No."}}
		e.Arguments = []scratch.Argument{{Block: addrs.BlockOf(bucket), Name: "labels", EmptyVariables: []string{"team"}}}
		if c.lacksOthers {
			e.Invented = map[string]scratch.Invented{"project": {}}
		}

		if got := e.EmptyVariablesRefused().Variables["team"]; got != c.want {
			t.Errorf("%s: got %v", name, got)
		}
	}
}

func TestANullDefaultIsReplacedIfItsFieldWasRefused(t *testing.T) {
	for field, want := range map[string]bool{"storageClass": true, "location": false} {
		e := applied()
		e.Plan = planOf(t, `"actions": ["create"], "after": {"storage_class": null}`)
		e.ApplyFailures = []Failure{{Address: bucket, Refusal: "No.", Field: field}}
		e.Arguments = []scratch.Argument{{Block: addrs.BlockOf(bucket), Name: "storage_class", EmptyVariables: []string{"class"}}}
		e.Invented = map[string]scratch.Invented{"project": {}}

		if got := e.EmptyVariablesRefused().Variables["class"]; got != want {
			t.Errorf("a refusal of %s: got %v", field, got)
		}
	}
}

func TestAFaultOfAModuleIsOneFindingForAllItsCalls(t *testing.T) {
	e := applied()
	for _, call := range []string{"module.a.", "module.b."} {
		e.Blocks[addrs.BlockOf(call+bucket)] = scratch.Block{File: "m/main.tf", Line: 1}
		e.DestroyFailures = append(e.DestroyFailures, Failure{Address: call + bucket, Refusal: "It is in use."})
	}

	result, err := Judge(e)
	if err != nil || len(result.Findings) != 1 || !slices.Equal(result.Findings[0].Also, []string{"module.b." + bucket}) {
		t.Errorf("%v: %+v", err, result.Findings)
	}
}
