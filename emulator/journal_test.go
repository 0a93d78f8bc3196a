package emulator_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"steady.local/steady/emulator"
	"steady.local/steady/emulator/journal"
)

var (
	runAPI     = journal.Thing{Kind: journal.API, Name: "serviceusage.googleapis.com/projects/demo/services/run.googleapis.com"}
	theAccount = journal.Thing{Kind: journal.Account, Name: "iam.googleapis.com/projects/demo/serviceAccounts/" + account}
	theSecret  = journal.Thing{Kind: journal.Object, Name: "secretmanager.googleapis.com/projects/demo/secrets/token"}
	theVersion = journal.Thing{Kind: journal.SecretVersion, Name: theSecret.Name + "/versions/latest"}
	theGrant   = journal.Thing{Kind: journal.Grant, Name: theSecret.Name, Member: "serviceAccount:" + account, Role: accessor}
)

// lastEntry returns the newest entry with that action.
func (c client) lastEntry(action string) journal.Entry {
	c.T.Helper()
	for _, entry := range slices.Backward(c.cloud.Journal()) {
		if entry.Action == action {
			return entry
		}
	}
	c.T.Fatalf("the journal has no %s", action)
	return journal.Entry{}
}

func same[T any](t *testing.T, want, got T) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("-want +got:\n%s", diff)
	}
}

func TestTheJournalNamesTheSameWritesInEitherOrder(t *testing.T) {
	onProject := journal.Thing{Kind: journal.Grant, Name: "cloudresourcemanager.googleapis.com/projects/demo", Member: theGrant.Member, Role: "roles/secretmanager.admin"}
	for _, serviceFirst := range []bool{false, true} {
		c := open(t, emulator.Options{Journal: true})
		if serviceFirst {
			c.deploy("app", appWithSecret).Expect(`error = null`)
		}
		c.enable("run")
		c.makeAccount().OK()
		c.makeSecret("").OK()
		c.addVersion("hush").OK()
		c.grant(project, "roles/viewer", theGrant.Member).OK()
		c.grant(project, onProject.Role, theGrant.Member).OK()
		if !serviceFirst {
			c.deploy("app", appWithSecret)
		}
		entries, deployed := c.cloud.Journal(), c.lastEntry("update")
		same(t, []journal.Thing{{Kind: journal.Object, Name: "run.googleapis.com/projects/demo/locations/us-central1/services/app"}}, deployed.Made)
		got := map[journal.Thing]journal.Thing{}
		for _, need := range deployed.Needs {
			sources := slices.Concat(need.MetBy, need.MetLaterBy)
			if len(sources) != 1 || need.Met == serviceFirst || (len(need.MetBy) == 0) != serviceFirst || !slices.Contains(entries[sources[0].Entry-1].Made, sources[0].Thing) {
				t.Fatalf("with the service first %v, got %+v", serviceFirst, need)
			}
			got[need.Thing] = sources[0].Thing
		}
		same(t, map[journal.Thing]journal.Thing{runAPI: runAPI, theAccount: theAccount, theVersion: theVersion, theGrant: onProject}, got)
		if text := fmt.Sprint(entries); strings.Contains(text, "hush") || strings.Contains(text, "aHVzaA") {
			t.Error("the journal holds a secret")
		}
	}
}

func TestANeedThatEveryProjectMeetsDependsOnNoWrite(t *testing.T) {
	c := open(t, emulator.Options{Journal: true})
	const editor = "123456789012-compute@developer.gserviceaccount.com"
	c.grant(project, "roles/eventarc.eventReceiver", "serviceAccount:"+editor).OK()
	c.makeTrigger(editor, `{"attribute":"type","value":"google.cloud.audit.log.v1.written"}`).OK()
	needs := c.lastEntry("create").Needs
	if grant := needs[len(needs)-1]; grant.Kind != journal.Grant || !grant.Met || grant.MetBy != nil {
		t.Errorf("got %+v", grant)
	}
}

func TestTheJournalSaysWhyARequestWasRefused(t *testing.T) {
	c := open(t, emulator.Options{Journal: true, Prerequisites: true, Assume: func(need journal.Need) bool { return need.Kind != journal.Grant }})
	c.deploy("app", appWithSecret)
	refusal := c.lastEntry("update").Refusal
	if refusal.Status != 200 || !strings.Contains(refusal.Message, "Permission denied on secret") {
		t.Errorf("got %+v", refusal)
	}
	same(t, []journal.Need{{Thing: theGrant, Permission: "secretmanager.versions.access"}}, refusal.Missing)
	c.Call("PUT", topics+"/goog", nil)
	same(t, &journal.Refusal{Status: 400, Message: "Invalid [topics] name: (name=projects/demo/topics/goog)"}, c.lastEntry("create").Refusal)
}

func TestTheJournalSaysWhatServedEachRequest(t *testing.T) {
	c := open(t, emulator.Options{Journal: true})
	c.makeBucket("").OK()
	c.Get(topics)
	c.Get(api("iam", "v1/projects/demo/locations/global/workloadIdentityPools"))
	c.Call("POST", networks, `{"name":"private"}`).OK()
	c.Call("POST", topics+"/events:publish", nil)
	c.Call("GET", data+"/o?matchGlob=*", nil)
	c.Call("GET", "http://other.invalid/path?key=hush", nil)
	var got []string
	for _, e := range c.cloud.Journal() {
		got = append(got, fmt.Sprintln(e.Number, e.Fidelity, e.Write, e.Action, e.Object))
	}
	same(t, `1 modelled true create storage.googleapis.com/buckets/data
2 modelled false list pubsub.googleapis.com/projects/demo/topics
3 generic false list iam.googleapis.com/projects/demo/locations/global/workloadIdentityPools
4 generic true create compute.googleapis.com/projects/demo/global/networks/private
5 not-emulated true POST pubsub.googleapis.com/v1/projects/demo/topics/events:publish
6 not-emulated false list storage.googleapis.com/buckets/data
7 not-emulated false GET other.invalid/path
`, strings.Join(got, ""))
	if c = open(t); c.makeBucket("").Status != 200 || len(c.cloud.Journal()) > 0 {
		t.Error("a journal was kept unasked")
	}
}

func TestWhatIsUsedAndNotMadeCanBeAssumed(t *testing.T) {
	c := open(t, emulator.Options{Journal: true, Prerequisites: true, Assume: func(journal.Need) bool { return true }})
	c.deploy("app", appWithSecret).Expect(`error = null`)
	c.makeAccount().OK()
	same(t, []journal.Thing{runAPI, theGrant, theVersion}, journal.Assumptions(c.cloud.Journal()))

	for url, want := range map[string]string{
		secret: `name = "projects/123456789012/secrets/token"`, secret + "/versions/latest:access": `payload.data has "`,
		accounts + "/older@demo.iam.gserviceaccount.com": `email has older@`, topics + "/older": `name has older`,
		networks + "/shared": `selfLink has /networks/shared`, sqlInstances + "/older": `connectionName = "demo:us-central1:older"`,
		buckets + "/older": `location = "US"`, buckets + "/older/o/file": `name = "file"`, c.V2("services/older"): `uri has https://older-`,
		api("dns", "dns/v1/projects/demo/managedZones/older"): `dnsName has .`, repositories + "/older": `format = "DOCKER"`,
	} {
		c.Get(url).Expect(want)
		if needs := c.cloud.Journal()[len(c.cloud.Journal())-1].Needs; !slices.ContainsFunc(needs, func(n journal.Need) bool { return n.Assumed && n.AddressedBy != "" }) {
			t.Errorf("%s: got %+v", url, needs)
		}
	}
}

func TestARevisionOfAnEarlierDeployCanBeAssumed(t *testing.T) {
	c := open(t, emulator.Options{Journal: true, Assume: func(need journal.Need) bool { return need.Kind == journal.Object }})
	pinnedTo := func(revision string) string {
		return `{"template":{"containers":[{"image":"example/app:1"}]},"traffic":[{"type":"TRAFFIC_TARGET_ALLOCATION_TYPE_REVISION","percent":100,"revision":"` + revision + `"}]}`
	}
	c.Finish(c.Call("POST", c.V2("services?serviceId=app"), pinnedTo("app-00007-abc"))).Expect(`response.trafficStatuses.0.revision = "app-00007-abc"`)
	same(t, []journal.Thing{{Kind: journal.Object, Name: "run.googleapis.com/projects/demo/locations/us-central1/services/app/revisions/app-00007-abc"}},
		journal.Assumptions(c.cloud.Journal()))
	c.deploy("app", pinnedTo("green")).Expect(`error.message has does not exist`) // No revision of app can have that name.
}

func TestACreateReplacesWhatWasAssumedAndKeepsItsGrants(t *testing.T) {
	c := open(t, emulator.Options{Journal: true, Assume: func(need journal.Need) bool { return need.AddressedBy == "setIamPolicy" }})
	const policy = `{"bindings":[{"role":"roles/viewer","members":["allUsers"]}]}`
	for _, step := range []struct {
		method, set, get string
		create           func()
	}{
		{"POST", secret + ":setIamPolicy", secret + ":getIamPolicy", func() { c.makeSecret("").OK() }},
		{"POST", c.V2("services/app:setIamPolicy"), c.V2("services/app:getIamPolicy"), func() { c.Finish(c.Call("POST", c.V2("services?serviceId=app"), app)) }},
		{"PUT", data + "/iam", data + "/iam", func() { c.makeBucket("").OK() }},
	} {
		c.Call("GET", step.get, nil).Refused(404, "")
		c.Call(step.method, step.set, map[string]string{"POST": `{"policy":` + policy + `}`, "PUT": policy}[step.method]).OK()
		step.create()
		c.Get(step.get).Expect(`bindings.0.members = ["allUsers"]`)
		needs := c.lastEntry("setIamPolicy").Needs
		if need := needs[len(needs)-1]; !need.Assumed || len(need.MetLaterBy) != 1 || need.MetLaterBy[0].Entry != c.lastEntry("create").Number {
			t.Errorf("%s: got %+v", step.set, need)
		}
	}
	c.Call("DELETE", secret, nil).OK()
	c.grant(secret, accessor, "allUsers").Refused(404, "not found")
}

func TestTheJournalHasEachFaultOfARequestAndTheClientTheFirst(t *testing.T) {
	for url, c := range map[string]struct {
		body   string
		fields []string
	}{
		sqlInstances: {
			`{"name":"db","databaseVersion":"POSTGRES_17","settings":{"tier":"db-f1-micro","ipConfiguration":{"ipv4Enabled":false}}}`,
			[]string{"settings.ipConfiguration.ipv4Enabled", "tier.edition"},
		},
		regional("run", "v2", "services?serviceId=app"): {
			`{"template":{"containers":[{"image":"quay.io/a/b","env":[{"name":"PORT","value":"1"},{"name":"K_SERVICE","value":"a"}]}]}}`,
			[]string{"template.containers[0].env", "template.containers[0].image"},
		},
		regional("run", "v2", "services?serviceId=small"): {
			`{"template":{"containers":[{"image":"nginx","resources":{"limits":{"cpu":"0.5","memory":"256Mi"}}}]}}`,
			[]string{"template.containers.resources.limits.memory", "template.containers.resources.limits.cpu"},
		},
		regional("run", "v2", "services?serviceId=misspelt"): {
			`{"template":{"containers":[{"image":"nginx","resources":{"limits":{"cpu":"1","memory":"1 Gi"}}}]}}`,
			[]string{"template.containers[0].resources.limits"},
		},
	} {
		cloud := openStrict(t)
		reply := cloud.Call("POST", url, c.body).Refused(400, c.fields[0])
		if len(c.fields) > 1 && strings.Contains(reply.At("error.message"), c.fields[1]) {
			t.Errorf("the client is told of a second fault: %s", reply.At("error.message"))
		}

		refusal := cloud.lastEntry("create").Refusal
		fields := []string{refusal.Field}
		for _, further := range refusal.Further {
			fields = append(fields, further.Field)
		}
		same(t, c.fields, fields)
	}
}
