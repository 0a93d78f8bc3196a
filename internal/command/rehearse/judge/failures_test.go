package judge

import (
	"slices"
	"strings"
	"testing"

	tfjson "github.com/hashicorp/terraform-json"
	"github.com/zclconf/go-cty/cty"

	"steady.local/steady/emulator/journal"
	"steady.local/steady/internal/command/planjson"
	"steady.local/steady/internal/command/rehearse/needs"
	"steady.local/steady/internal/command/rehearse/report"
	"steady.local/steady/internal/command/rehearse/scratch"
	"steady.local/steady/internal/engine"
	"steady.local/steady/internal/engine/addrs"
)

func TestAMadeUpValueExcusesOnlyItsOwnRefusal(t *testing.T) {
	for name, c := range map[string]struct {
		refusal   journal.Refusal
		isFinding bool
	}{
		"another field":         {journal.Refusal{Field: "location", Message: "It is nowhere."}, true},
		"its field":             {journal.Refusal{Field: "website.mainPageSuffix", Message: "It is too long."}, false},
		"a key in its field":    {journal.Refusal{Field: "website.mainPageSuffix", IsAboutKey: true, Message: "It is reserved."}, true},
		"its value, quoted":     {journal.Refusal{Message: "There is no x0a0a0a."}, false},
		"the name, quoted":      {journal.Refusal{Message: "Bucket x1b1b1b is bad."}, true},
		"a word of the message": {journal.Refusal{Message: "This stand-in is not emulated, for deletion protection."}, true},
		"an unserved request":   {journal.Refusal{Kind: journal.Unserved, Message: "No."}, false},
	} {
		e := applied()
		e.Tags = []string{"x0a0a0a", "x1b1b1b"}
		e.Blocks[addrs.BlockOf(bucket)] = scratch.Block{MadeUp: []string{"main_page_suffix"}}
		outcome := Outcome{Events: engine.Events{Errors: []tfjson.Diagnostic{{Address: bucket, Summary: "Error: " + c.refusal.Message}}}}

		failures := e.FailuresOf(outcome, []journal.Entry{{Refusal: &c.refusal}}, planOf(t, `"actions": ["create"], "after": {"name": "x1b1b1b"}`))
		if f := failures[0]; f.isRefusal() != c.isFinding || f.IsProtected {
			t.Errorf("%s: %+v", name, f)
		}
	}
}

func TestEachFaultOfARequestIsAFindingUnlessItsValueWasMadeUp(t *testing.T) {
	refusal := &journal.Refusal{Field: "location", Message: "It is nowhere.", Further: []journal.Refusal{
		{Field: "storageClass", Message: "It is unknown."},
		{Field: "website.mainPageSuffix", Message: "It is too long."},
		{Field: "colour", Kind: journal.UnknownField, Message: "It is no field."},
	}}
	outcome := Outcome{Events: engine.Events{Errors: []tfjson.Diagnostic{{Address: bucket, Summary: refusal.Message}}}}

	for madeUp, want := range map[string][]string{"main_page_suffix": {"It is nowhere.", "It is unknown."}, "location": nil} {
		e := applied()
		e.Blocks[addrs.BlockOf(bucket)] = scratch.Block{MadeUp: []string{madeUp}}
		e.ApplyFailures = e.FailuresOf(outcome, []journal.Entry{{Refusal: refusal}}, planOf(t, `"actions": ["create"]`))

		var got []string
		for _, f := range findRefusals(e).Findings {
			got = append(got, f.Reason)
		}
		if !slices.Equal(got, want) {
			t.Errorf("with a made-up %s: got %q, want %q", madeUp, got, want)
		}
	}
}

func TestARuleAboutTwoSettingsIsExcusedIfItQuotesTheMadeUpOne(t *testing.T) {
	for message, isFinding := range map[string]bool{
		"Autoclass is not for the class (COLDLINE).": false, "It is not for NONCOLDLINE.": true, "It is not offered in demo.": true,
	} {
		e := applied()
		e.Invented = map[string]scratch.Invented{"class": {Value: cty.StringVal("COLDLINE")}, "project": {Value: cty.StringVal("demo")}}
		e.Blocks[addrs.BlockOf(bucket)] = scratch.Block{MadeUp: []string{"storage_class", "project"}}
		outcome := Outcome{Events: engine.Events{Errors: []tfjson.Diagnostic{{Address: bucket, Summary: message}}}}

		requests := []journal.Entry{{Refusal: &journal.Refusal{Field: "autoclass", Message: message}}}
		f := e.FailuresOf(outcome, requests, planOf(t, `"actions": ["create"], "after": {"storage_class": "COLDLINE", "project": "demo"}`))[0]
		if f.isRefusal() != isFinding {
			t.Errorf("%s: %+v", message, f)
		}
	}
}

func TestARefusalThatQuotesTheKeyOfAMadeUpMapIsExcused(t *testing.T) {
	for message, isFinding := range map[string]bool{"Its labels are [example, log].": false, "There is no example.com.": true} {
		e := applied()
		e.Invented = map[string]scratch.Invented{"labels": {Value: cty.ObjectVal(map[string]cty.Value{"example": cty.StringVal("a")})}}
		if isExcused := e.isAboutMadeUpValue(journal.Refusal{Field: "filter", Message: message}, addrs.BlockOf(bucket), "a"); isExcused == isFinding {
			t.Errorf("%s: excused is %t", message, isExcused)
		}
	}
}

func TestAMissingDependsOnIsNotReportedAgainForTheDestroy(t *testing.T) {
	for needed, want := range map[string]int{bucket: 0, "google_pubsub_topic.other": 1} {
		e := applied()
		e.Needs.Findings = []report.Finding{{Kind: report.LuckOfOrder, Resource: "google_logging_project_sink.it", Needs: needed}}
		e.DestroyFailures = []Failure{{Address: bucket, Said: "It is in use.", Refusal: "It is in use.", IsInUse: true}}
		if found := findUndestroyable(e).Findings; len(found) != want {
			t.Errorf("where %s is not awaited: %+v", needed, found)
		}
	}
}

func TestWhatAnImportedResourceIgnoresIsNotRefused(t *testing.T) {
	refusal := &journal.Refusal{Field: "location", Message: "It is nowhere."}
	outcome := Outcome{Events: engine.Events{Errors: []tfjson.Diagnostic{{Address: bucket, Summary: refusal.Message}}}}

	for _, block := range []scratch.Block{{Imported: true, IgnoresChanges: true}, {Imported: true}, {IgnoresChanges: true}} {
		e := applied()
		e.Blocks[addrs.BlockOf(bucket)] = block
		f := e.FailuresOf(outcome, []journal.Entry{{Refusal: refusal}}, planOf(t, `"actions": ["create"]`))[0]
		if isExcused := block.Imported && block.IgnoresChanges; f.isRefusal() == isExcused {
			t.Errorf("%+v: %+v", block, f)
		}
	}
}

func TestAMissingObjectIsExcusedIfItsNameWasMadeUp(t *testing.T) {
	request := journal.Entry{Object: "storage.googleapis.com/buckets/gs:", Refusal: &journal.Refusal{Status: 404, Message: "It does not exist."}}
	outcome := Outcome{Events: engine.Events{Errors: []tfjson.Diagnostic{{Address: bucket, Summary: request.Refusal.Message}}}}

	for madeUp, isFinding := range map[string]bool{"bucket": false, "bucket_name": false, "member": true} {
		e := applied()
		e.Blocks[addrs.BlockOf(bucket)] = scratch.Block{MadeUp: []string{madeUp}}
		if f := e.FailuresOf(outcome, []journal.Entry{request}, planOf(t, `"actions": ["create"]`))[0]; f.isRefusal() != isFinding {
			t.Errorf("with a made-up %s: %+v", madeUp, f)
		}
	}
}

func TestAMadeUpWordDoesNotExcuseTheRestOfAName(t *testing.T) {
	for _, isOdd := range []bool{false, true} {
		e := applied()
		e.Blocks[addrs.BlockOf(bucket)] = scratch.Block{MadeUp: []string{"name"}}
		e.Arguments = []scratch.Argument{{Block: addrs.BlockOf(bucket), IsOddName: isOdd}}
		if isExcused := e.isAboutMadeUpValue(journal.Refusal{Field: "name"}, addrs.BlockOf(bucket), "x1b1b1b-Data"); isExcused == isOdd {
			t.Errorf("with an odd name %v, excused is %v", isOdd, isExcused)
		}
	}
}

func TestAHostThatIsNotServedIsNoRefusalOfGoogles(t *testing.T) {
	tunnel := journal.Entry{Action: "CONNECT", Service: "www.googleapis.com:443", Refusal: &journal.Refusal{Kind: journal.Unserved}}
	for _, said := range []string{`Post "https://www.googleapis.com/compute": Forbidden`, "Post https://www.googleapis.com/compute: Forbidden"} {
		outcome := Outcome{Events: engine.Events{Errors: []tfjson.Diagnostic{{Address: bucket, Summary: said}}}}
		failures := applied().FailuresOf(outcome, []journal.Entry{tunnel}, planOf(t, `"actions": ["create"], "after": {"name": "abc"}`))
		if failures[0].isRefusal() {
			t.Errorf("%s: %+v", said, failures[0])
		}
	}
}

func TestOneMistakeInTwoResourcesDoesNotMixUpTheirRequests(t *testing.T) {
	refusal := &journal.Refusal{Message: "It is nowhere."}
	requests := []journal.Entry{{Object: "buckets/first", Refusal: refusal}, {Object: "buckets/second", Refusal: refusal}}
	outcome := Outcome{Events: engine.Events{Errors: []tfjson.Diagnostic{{Address: bucket, Summary: refusal.Message}}}}

	for after, want := range map[string]string{`{"name": "second"}`: "buckets/second", `{}`: ""} {
		f := applied().FailuresOf(outcome, requests, planOf(t, `"actions": ["create"], "after": `+after))[0]
		if f.Object != want || !f.isRefusal() {
			t.Errorf("with %s: %+v", after, f)
		}
	}
}

func TestOnlyACrashOnAReplyIsPutDownToTheEmulator(t *testing.T) {
	crashIn := func(function, file string) string {
		return "panic: nil\n\nexample.com/services/storage." + function + "(0x1, 0x2)\n\texample.com/services/storage/" + file + ":12 +0x3\n"
	}
	for crash, isExcused := range map[string]bool{
		crashIn("resourceStorageBucketRead", "resource_storage_bucket.go"):              true,
		crashIn("resourceStorageBucketCreate", "resource_storage_bucket.go"):            false,
		crashIn("resourceStorageBucketObjectRead", "resource_storage_bucket_object.go"): false,
		"": false,
	} {
		outcome := Outcome{Events: engine.Events{Errors: []tfjson.Diagnostic{{Address: bucket, Summary: "Plugin did not respond"}}}, Crash: crash}
		f := applied().FailuresOf(outcome, nil, planOf(t, `"actions": ["create"], "after": {"name": "abc"}`))[0]
		if (f.Gap != "") != isExcused || f.isRefusal() || strings.HasSuffix(f.Said, "panic: nil") != (crash != "") {
			t.Errorf("after %q: %+v", crash, f)
		}
	}
}

func TestWithNoFindingEveryStepMustHaveEnded(t *testing.T) {
	for name, see := range map[string]func(*Evidence){
		"a killed destroy":     func(e *Evidence) { e.DestroyFailures = []Failure{{Said: "exit status -1"}} },
		"a failed second plan": func(e *Evidence) { e.SecondPlanError = "no space left on device" },
		"an empty plan":        func(e *Evidence) { e.Plan.Resources = nil },
	} {
		e := applied()
		see(&e)
		if _, err := Judge(e); err == nil {
			t.Error(name, "passed")
		}
	}
}

func TestFindingsAreSifted(t *testing.T) {
	race := func(resource string) report.Finding {
		return report.Finding{Kind: report.LuckOfOrder, Resource: resource, Cause: "google_project_service.run"}
	}
	earlier, e := applied(), applied()
	earlier.Needs.Findings = []report.Finding{race("google_a.old")}
	e.Earlier = &earlier
	e.Needs.Findings = []report.Finding{race("google_a.old"), race("google_a.accepted"), race("google_a.first"), race("google_a.second")}
	e.Accepted.Blocks = map[addrs.Block][]scratch.Acceptance{
		addrs.BlockOf("google_a.accepted"): {{Kind: "order", Reason: "known"}},
		addrs.BlockOf("google_a.first"):    {{Kind: "refused", Reason: "another kind"}},
	}

	result, err := Judge(e)
	if err != nil || len(result.Older) != 1 || len(result.Accepted) != 1 || len(result.Findings) != 1 || len(result.Findings[0].Also) != 1 {
		t.Errorf("%v: %+v", err, result)
	}
}

func TestOneDependsOnIsOneFinding(t *testing.T) {
	race := func(awaited string) report.Finding {
		return report.Finding{Kind: report.LuckOfOrder, Resource: bucket, Reason: awaited, Cause: awaited, Waiter: bucket, Awaited: awaited}
	}
	got := grouped([]report.Finding{race("google_a.b"), race("google_a.a")})
	if len(got) != 1 || got[0].Fix != "Add depends_on = [google_a.a, google_a.b] to "+bucket+"." {
		t.Errorf("got %+v", got)
	}
}

func TestTheInstancesOfABlockShareTheirDependsOn(t *testing.T) {
	race := func(key, awaited string) report.Finding {
		return report.Finding{Kind: report.LuckOfOrder, Resource: bucket + key, Reason: awaited, Cause: awaited, Waiter: bucket, Awaited: awaited}
	}
	got := grouped([]report.Finding{race("[0]", "google_a.a"), race("[1]", "google_a.b")})
	if len(got) != 1 || got[0].Awaited != "google_a.a, google_a.b" || len(got[0].Also) != 1 {
		t.Errorf("got %+v", got)
	}
}

func TestRefusalsWithOneCureAreOneFinding(t *testing.T) {
	refusal := func(reason, fix string) report.Finding {
		return report.Finding{Kind: report.Refused, Resource: bucket, Reason: reason, Fix: fix}
	}
	got := grouped([]report.Finding{refusal("A.", "Grant it."), refusal("B.", "Grant it."), refusal("C.", "Enable it.")})
	if len(got) != 2 || got[0].Reason != "A. B." {
		t.Errorf("got %+v", got)
	}
}

func TestACureMakesNoCycle(t *testing.T) {
	const service, grant = "module.run.google_a.service", "module.iam.google_a.grant"
	for waitsFor, isCycle := range map[string]bool{service: true, "module.runner.google_a.other": false} {
		e := applied()
		e.Needs.Findings = []report.Finding{{Resource: service, Needs: grant, Waiter: "module.run", Awaited: "module.iam"}}
		e.Resources = []needs.Resource{{Block: addrs.BlockOf("module.iam.google_a.invoker"), After: []addrs.Block{addrs.BlockOf(waitsFor)}}}
		if fix := findUnmetNeeds(e).Findings[0].Fix; strings.Contains(fix, "cycle") != isCycle {
			t.Errorf("where it waits for %s, the cure is %q", waitsFor, fix)
		}
	}
}

func TestAProvidersOwnProtectionIsNoFinding(t *testing.T) {
	outcome := Outcome{Events: engine.Events{Errors: []tfjson.Diagnostic{{Address: bucket, Summary: "No."}}}}
	plan := planOf(t, `"actions": ["delete"], "before": {"delete_protection_state": "DELETE_PROTECTION_ENABLED"}`)
	if failures := applied().FailuresOf(outcome, nil, plan); !failures[0].IsProtected {
		t.Errorf("got %+v", failures)
	}
}

func TestAProtectionThatStopsAChangeIsOneFinding(t *testing.T) {
	for typeName, want := range map[string]report.Kind{"google_storage_bucket": report.Destructive, "google_cloud_run_v2_job": report.Refused} {
		e := applied()
		e.Plan = planOf(t, `"actions": ["delete"], "before": {"deletion_protection": true}`)
		planned := e.Plan.Resources[bucket]
		planned.Type = typeName
		e.Plan.Resources[bucket] = planned
		e.ApplyFailures = []Failure{{Address: bucket, IsProtected: true}}

		if result, err := Judge(e); err != nil || len(result.Findings) != 1 || result.Findings[0].Kind != want {
			t.Errorf("%s: %+v, %v", typeName, result.Findings, err)
		}
	}
}

func TestATakenNameIsExcusedWhereSeveralProjectsWereMadeUpAsOne(t *testing.T) {
	requests := []journal.Entry{{Refusal: &journal.Refusal{Status: 409, Message: "It exists."}}}
	outcome := Outcome{Events: engine.Events{Errors: []tfjson.Diagnostic{{Address: bucket, Summary: "It exists."}}}}

	for name, c := range map[string]struct {
		actions, otherVariable string
		isFinding              bool
	}{
		"two projects":  {`["create"]`, "demo", false},
		"one project":   {`["create"]`, "demo-data", true},
		"a replacement": {`["create", "delete"]`, "demo", true},
	} {
		e := applied()
		e.Blocks[addrs.BlockOf(bucket)] = scratch.Block{MadeUp: []string{"project"}}
		e.Invented = map[string]scratch.Invented{"project": {Value: cty.StringVal("demo")}, "other": {Value: cty.StringVal(c.otherVariable)}}

		f := e.FailuresOf(outcome, requests, planOf(t, `"actions": `+c.actions+`, "after": {"project": "demo"}`))[0]
		if f.isRefusal() != c.isFinding {
			t.Errorf("%s: %+v", name, f)
		}
	}
}

func TestAnImportedResourceKeepsANameThatANewOneCannotHave(t *testing.T) {
	e := applied()
	e.Blocks[addrs.BlockOf(bucket)] = scratch.Block{Imported: true}
	outcome := Outcome{Events: engine.Events{Errors: []tfjson.Diagnostic{{Address: bucket, Summary: "No."}}}}

	requests := []journal.Entry{{Refusal: &journal.Refusal{Field: "keyId", Message: "No."}}}
	if f := e.FailuresOf(outcome, requests, planOf(t, `"actions": ["create"]`))[0]; f.isRefusal() {
		t.Errorf("got %+v", f)
	}
}

func TestAMadeUpRegionExcusesOnlyAConflictOfRegions(t *testing.T) {
	for _, c := range []struct {
		kind             journal.RefusalKind
		region, invented string
		isFinding        bool
	}{
		{journal.Misplaced, "", "us-central1-a", false},
		{journal.Misplaced, "europe-west1", "europe-west1", false},
		{journal.Misplaced, "", "demo", true},
		{journal.ByGoogle, "", "us-central1", true},
	} {
		e := applied()
		e.Region = c.region
		e.Invented = map[string]scratch.Invented{"it": {Value: cty.StringVal(c.invented)}}
		outcome := Outcome{Events: engine.Events{Errors: []tfjson.Diagnostic{{Address: bucket, Summary: "No."}}}}

		failures := e.FailuresOf(outcome, []journal.Entry{{Refusal: &journal.Refusal{Kind: c.kind, Message: "No."}}}, planOf(t, `"actions": ["create"]`))
		if failures[0].isRefusal() != c.isFinding {
			t.Errorf("%+v: %+v", c, failures[0])
		}
	}
}

func TestAFullNameInAPathIsTheUsersMistake(t *testing.T) {
	for object, isFinding := range map[string]bool{"a/v1/projects/demo/datasets/projects/demo/datasets/it/tables": true, "a/v1/projects/demo/locations//tables": false} {
		outcome := Outcome{Events: engine.Events{Errors: []tfjson.Diagnostic{{Address: bucket, Summary: "No."}}}}
		request := journal.Entry{Object: object, Refusal: &journal.Refusal{Kind: journal.Unserved, Message: "No."}}
		if f := applied().FailuresOf(outcome, []journal.Entry{request}, planOf(t, `"actions": ["create"]`))[0]; f.isRefusal() != isFinding {
			t.Errorf("%s: %+v", object, f)
		}
	}
}

func TestAProvidersCheckOfASecretsReaderCountsOnRealValues(t *testing.T) {
	const version = "data.google_secret_manager_secret_version.key"
	for _, c := range []struct {
		address   string
		madeUp    []string
		isFinding bool
	}{{version, nil, true}, {version, []string{"project"}, false}, {"data.google_compute_network.main", nil, false}} {
		e := applied()
		e.Blocks[addrs.BlockOf(c.address)] = scratch.Block{MadeUp: c.madeUp}
		outcome := Outcome{Events: engine.Events{Errors: []tfjson.Diagnostic{{Address: c.address, Summary: "The projects do not match."}}}}

		if f := e.FailuresOf(outcome, nil, planjson.Plan{})[0]; f.isRefusal() != c.isFinding {
			t.Errorf("%s with %v made up: %+v", c.address, c.madeUp, f)
		}
	}
}

func TestMadeUpFreeTextExcusesOnlyAnErrorAboutIt(t *testing.T) {
	for said, isFinding := range map[string]bool{"Stop it first.": true, "Its labels are bad.": false, "x0a0a0a is bad.": false} {
		e := applied()
		e.Tags = []string{"x0a0a0a"}
		e.Blocks[addrs.BlockOf(bucket)] = scratch.Block{MadeUp: []string{"labels"}}
		outcome := Outcome{Events: engine.Events{Errors: []tfjson.Diagnostic{{Address: bucket, Summary: said}}}}

		if f := e.FailuresOf(outcome, nil, planOf(t, `"actions": ["create"], "after": {"name": "abc"}`))[0]; f.isRefusal() != isFinding {
			t.Errorf("%s: %+v", said, f)
		}
	}
}

func TestAnErrorThatHidesAnUnservedMethodIsNoRefusal(t *testing.T) {
	unserved := journal.Entry{Write: true, Object: "/b/abc/relocate", Refusal: &journal.Refusal{Kind: journal.Unserved, Message: "It is not emulated."}}
	outcome := Outcome{Events: engine.Events{Errors: []tfjson.Diagnostic{{Address: bucket, Summary: "Error moving: %s"}}}}
	outcome.Started = map[string]engine.Object{bucket: {}}

	if f := applied().FailuresOf(outcome, []journal.Entry{unserved}, planOf(t, `"actions": ["create"], "after": {"name": "abc"}`))[0]; f.isRefusal() {
		t.Errorf("%+v", f)
	}
}

func TestAGrantThatARivalUndoesAtOnceIsAFinding(t *testing.T) {
	const member = "google_project_iam_member.it"
	change := func(kind, after string) string {
		return `{"address": "google_project_iam_` + kind + `.it", "mode": "managed", "type": "google_project_iam_` + kind + `",
			"change": {"actions": ["create"], "after": {"role": "roles/viewer", ` + after + `}}}`
	}

	for project, isFinding := range map[string]bool{"demo": true, "other": false} {
		plan, err := planjson.Read([]byte(`{"resource_changes": [` + change("member", `"project": "demo", "member": "user:a@example.com"`) + `,` +
			change("binding", `"project": "`+project+`", "members": ["user:b@example.com"]`) + `]}`))
		if err != nil {
			t.Fatal(err)
		}

		outcome := Outcome{Events: engine.Events{Errors: []tfjson.Diagnostic{{Address: member, Summary: inconsistentResult}}}}
		if f := applied().FailuresOf(outcome, nil, plan)[0]; f.isRefusal() != isFinding {
			t.Errorf("beside a binding on %s: %+v", project, f)
		}
	}
}

func TestTheDeleteOfAReplacedObjectIsItsResources(t *testing.T) {
	refusal := &journal.Refusal{Message: "b/old is in use.", IsInUse: true}
	outcome := Outcome{Events: engine.Events{Errors: []tfjson.Diagnostic{{Summary: refusal.Message}}, Started: map[string]engine.Object{bucket: {ID: "b/old"}}}}

	for actions, isFinding := range map[string]bool{`["create", "delete"]`: true, `["update"]`: false} {
		if f := applied().FailuresOf(outcome, []journal.Entry{{Refusal: refusal}}, planOf(t, `"actions": `+actions))[0]; f.isRefusal() != isFinding {
			t.Errorf("%s: %+v", actions, f)
		}
	}
}
