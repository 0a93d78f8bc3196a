package needs_test

import (
	"slices"
	"testing"

	"steady.local/steady/emulator/journal"
	"steady.local/steady/internal/command/rehearse/needs"
	"steady.local/steady/internal/core/value"
	"steady.local/steady/internal/engine/addrs"
)

func created(typeName, values string, after ...string) needs.Resource {
	address := typeName + ".it"
	r := needs.Resource{Address: address, Block: addrs.BlockOf(address), Type: typeName, Values: value.MustParse(values), Created: true}
	for _, earlier := range after {
		r.After = append(r.After, addrs.BlockOf(earlier))
	}
	return r
}

func api(service string) journal.Thing {
	return journal.Thing{Kind: journal.API, Name: "serviceusage.googleapis.com/projects/demo/services/" + service + ".googleapis.com"}
}

func enabler(service string) needs.Resource {
	r := created("google_project_service", `{"project": "demo", "service": "`+service+`.googleapis.com"}`)
	r.Address = r.Type + "." + service
	r.Block = addrs.BlockOf(r.Address)
	return r
}

// judged numbers the entries, and returns each finding as "RESOURCE needs RESOURCE".
func judged(resources []needs.Resource, entries ...journal.Entry) (findings []string) {
	for i := range entries {
		entries[i].Number, entries[i].Write = i+1, true
	}
	for _, f := range needs.Judge(needs.Apply{Entries: entries, Resources: resources}).Findings {
		findings = append(findings, f.Resource+" needs "+f.Needs)
	}
	return findings
}

func metByFirst(thing journal.Thing) []journal.Need {
	return []journal.Need{{Thing: thing, Met: true, MetBy: []journal.Source{{Entry: 1, Thing: thing}}}}
}

func TestAnAPIMayComeOnWithAnother(t *testing.T) {
	for waitsFor, want := range map[string][]string{
		"pubsub": nil,
		"run":    nil,
		"dns":    {"google_pubsub_topic.it needs google_project_service.pubsub"},
	} {
		got := judged(
			[]needs.Resource{
				enabler("pubsub"), enabler("run"), enabler("dns"),
				created("google_pubsub_topic", `{"id": "projects/demo/topics/events"}`, "google_project_service."+waitsFor),
			},
			journal.Entry{Action: "batchEnable", Made: []journal.Thing{api("pubsub"), api("run"), api("dns")}},
			journal.Entry{Action: "create", Object: "pubsub.googleapis.com/projects/demo/topics/events", Needs: metByFirst(api("pubsub"))},
		)
		if !slices.Equal(got, want) {
			t.Errorf("a topic that waits for %s has the findings %q, want %q", waitsFor, got, want)
		}
	}
}

func TestAnUpdateMayBeThatOfAPart(t *testing.T) {
	subnet := journal.Thing{Kind: journal.Object, Name: "compute.googleapis.com/projects/demo/regions/r/subnetworks/inner"}
	router := created("google_compute_router", `{"id": "projects/demo/regions/r/routers/edge"}`)
	updated := router
	updated.Created, updated.Updated = false, true
	nat := created("google_compute_router_nat", `{"id": "demo/r/edge/nat"}`, router.Address, "google_compute_subnetwork.it")

	for name, c := range map[string]struct {
		resources []needs.Resource
		want      []string
	}{
		"a new router's NAT":      {[]needs.Resource{router, nat}, nil},
		"an updated router's NAT": {[]needs.Resource{updated, nat}, nil},
		"the router's own update": {[]needs.Resource{updated}, []string{"google_compute_router.it needs google_compute_subnetwork.it"}},
	} {
		got := judged(
			append(c.resources, created("google_compute_subnetwork", `{"id": "projects/demo/regions/r/subnetworks/inner"}`)),
			journal.Entry{Action: "create", Fidelity: journal.Generic, Object: subnet.Name, Made: []journal.Thing{subnet}},
			journal.Entry{Action: "update", Fidelity: journal.Generic, Object: "compute.googleapis.com/projects/demo/regions/r/routers/edge", Needs: metByFirst(subnet)},
		)
		if !slices.Equal(got, c.want) {
			t.Errorf("%s has the findings %q, want %q", name, got, c.want)
		}
	}
}

func TestALinkThatASetterWritesMustBeAwaited(t *testing.T) {
	policy := journal.Thing{Kind: journal.Object, Name: "compute.googleapis.com/projects/demo/global/securityPolicies/edge"}
	const backend = "projects/demo/global/backendServices/web"

	for waitsFor, want := range map[string][]string{
		"google_compute_security_policy.it": nil,
		"google_compute_health_check.it":    {"google_compute_backend_service.it needs google_compute_security_policy.it"},
	} {
		got := judged(
			[]needs.Resource{
				created("google_compute_security_policy", `{"id": "projects/demo/global/securityPolicies/edge"}`),
				created("google_compute_backend_service", `{"id": "`+backend+`"}`, waitsFor),
			},
			journal.Entry{Action: "create", Fidelity: journal.Generic, Object: policy.Name, Made: []journal.Thing{policy}},
			journal.Entry{Action: "setSecurityPolicy", Fidelity: journal.Generic, Object: "compute.googleapis.com/" + backend, Needs: metByFirst(policy)},
		)
		if !slices.Equal(got, want) {
			t.Errorf("a backend service that waits for %s has the findings %q, want %q", waitsFor, got, want)
		}
	}
}

func TestARefusalHidesNoRace(t *testing.T) {
	const topic = "pubsub.googleapis.com/projects/demo/topics/events"
	refused := created("google_pubsub_topic", `{"id": "`+topic+`"}`)
	refused.Created, refused.Refused = false, true

	got := judged([]needs.Resource{enabler("pubsub"), refused},
		journal.Entry{Action: "batchEnable", Made: []journal.Thing{api("pubsub")}},
		journal.Entry{Action: "create", Object: topic, Needs: metByFirst(api("pubsub")), Refusal: &journal.Refusal{Status: 400}},
	)
	if !slices.Equal(got, []string{"google_pubsub_topic.it needs google_project_service.pubsub"}) {
		t.Errorf("got %q", got)
	}
}

func TestANamesakeOfTheProjectDoesNotMakeItNew(t *testing.T) {
	const topic = "projects/demo/topics/demo"
	for typeName, id := range map[string]string{"google_project": "projects/demo", "google_pubsub_schema": "projects/demo/schemas/demo"} {
		got := judged([]needs.Resource{created(typeName, `{"id": "`+id+`"}`), created("google_pubsub_topic", `{"id": "`+topic+`"}`)},
			journal.Entry{Action: "create", Object: "pubsub.googleapis.com/" + topic, Needs: []journal.Need{{Thing: api("run"), Assumed: true}}},
		)
		if isNew := typeName == "google_project"; isNew != (len(got) > 0) {
			t.Errorf("beside a %s the findings are %q", typeName, got)
		}
	}
}

func TestANameInAnotherPlaceIsAMistakeOnlyBesideWhatWasMeant(t *testing.T) {
	const connector = "vpcaccess.googleapis.com/projects/demo/locations/us-east1/connectors/it"
	made := journal.Thing{Kind: journal.Object, Name: "compute.googleapis.com/projects/demo/regions/us-west1/subnetworks/egress"}
	asked := journal.Thing{Kind: journal.Object, Name: "compute.googleapis.com/projects/demo/regions/us-east1/subnetworks/egress"}

	for waitsFor, want := range map[string]int{"google_compute_subnetwork.it": 1, "google_compute_network.it": 0} {
		found := judged([]needs.Resource{
			created("google_compute_subnetwork", `{"id": "projects/demo/regions/us-west1/subnetworks/egress"}`),
			created("google_vpc_access_connector", `{"id": "projects/demo/locations/us-east1/connectors/it"}`, waitsFor),
		},
			journal.Entry{Action: "create", Object: made.Name, Made: []journal.Thing{made}},
			journal.Entry{Action: "create", Object: connector, Needs: []journal.Need{{Thing: asked, Assumed: true}}},
		)
		if len(found) != want {
			t.Errorf("after %s: %q", waitsFor, found)
		}
	}
}

func TestADataSourceThatReadsANewResourceInAnotherRegionIsAMistake(t *testing.T) {
	made := journal.Thing{Kind: journal.Object, Name: "compute.googleapis.com/projects/demo/regions/us-west1/subnetworks/egress"}
	asked := journal.Thing{Kind: journal.Object, Name: "compute.googleapis.com/projects/demo/regions/us-east1/subnetworks/egress"}

	for waitsFor, want := range map[string]int{"google_compute_subnetwork.it": 1, "google_compute_network.it": 0} {
		reader := created("google_compute_subnetwork", `{"id": "projects/demo/regions/us-east1/subnetworks/egress"}`)
		reader.RefersTo = []addrs.Block{addrs.BlockOf(waitsFor)}
		reader.Address, reader.Data, reader.Created = "data."+reader.Address, true, false
		reader.Block = addrs.BlockOf(reader.Address)

		verdict := needs.Judge(needs.Apply{
			Resources: []needs.Resource{created("google_compute_subnetwork", `{"id": "projects/demo/regions/us-west1/subnetworks/egress"}`), reader},
			Entries: []journal.Entry{
				{Number: 1, Write: true, Action: "create", Object: made.Name, Made: []journal.Thing{made}},
				{Number: 2, Action: "get", Object: asked.Name, Needs: []journal.Need{{Thing: asked, Assumed: true, AddressedBy: "get"}}},
			},
		})
		if len(verdict.Findings) != want {
			t.Errorf("after %s: %+v", waitsFor, verdict.Findings)
		}
	}
}

func TestAProjectsNumberMayBeThatOfAnyProject(t *testing.T) {
	const service = "projects/demo/locations/us-east1/services/it"
	const secret = "projects/demo/locations/us-east1/secrets/key"
	made := journal.Thing{Kind: journal.Object, Name: "secretmanager.googleapis.com/" + secret}

	for place, want := range map[string]int{"123456789012/locations/us-east1": 0, "123456789012/locations/us-west1": 1, "demo-2/locations/us-east1": 1} {
		asked := journal.Thing{Kind: journal.Object, Name: "secretmanager.googleapis.com/projects/" + place + "/secrets/key"}
		found := judged([]needs.Resource{
			created("google_secret_manager_regional_secret", `{"id": "`+secret+`"}`),
			created("google_cloud_run_v2_service", `{"id": "`+service+`"}`, "google_secret_manager_regional_secret.it"),
		},
			journal.Entry{Action: "create", Object: made.Name, Made: []journal.Thing{made}},
			journal.Entry{Action: "create", Object: "run.googleapis.com/" + service, Needs: []journal.Need{{Thing: asked, Assumed: true}}},
		)
		if len(found) != want {
			t.Errorf("in %s: %q", place, found)
		}
	}
}

func TestWhatIsInANewProjectMustWaitForItAndNameItsID(t *testing.T) {
	for name, c := range map[string]struct {
		project  string
		waitsFor []string
		want     []string
	}{
		"by id":              {"shop-4711", []string{"google_project.it"}, nil},
		"by id, not waiting": {"shop-4711", nil, []string{"google_pubsub_topic.it needs google_project.it"}},
		"by name":            {"shop", []string{"google_project.it"}, []string{"google_pubsub_topic.it needs "}},
		"another project":    {"shop", nil, nil},
	} {
		topic := "projects/" + c.project + "/topics/events"
		got := judged(
			[]needs.Resource{
				created("google_project", `{"id": "projects/shop-4711", "name": "shop"}`),
				created("google_pubsub_topic", `{"id": "`+topic+`"}`, c.waitsFor...),
			},
			journal.Entry{Action: "create", Object: "pubsub.googleapis.com/" + topic},
		)
		if !slices.Equal(got, c.want) {
			t.Errorf("%s: got %q, want %q", name, got, c.want)
		}
	}
}

func TestATargetPoolCannotTakeAnotherKindOfCheck(t *testing.T) {
	const global = "projects/demo/global/"
	made := journal.Thing{Kind: journal.Object, Name: "compute.googleapis.com/" + global + "healthChecks/web"}
	asked := journal.Thing{Kind: journal.Object, Name: "compute.googleapis.com/" + global + "httpHealthChecks/web"}

	found := judged([]needs.Resource{
		created("google_compute_health_check", `{"id": "`+global+`healthChecks/web"}`),
		created("google_compute_target_pool", `{"id": "projects/demo/regions/r/targetPools/it"}`, "google_compute_health_check.it"),
	},
		journal.Entry{Action: "create", Object: made.Name, Made: []journal.Thing{made}},
		journal.Entry{Action: "create", Object: "compute.googleapis.com/projects/demo/regions/r/targetPools/it", Needs: []journal.Need{{Thing: asked, Assumed: true}}},
	)
	if len(found) != 1 {
		t.Errorf("got %q", found)
	}
}

func TestAGrantThatIsTakenAwayCountsOnlyWhileItIsNeeded(t *testing.T) {
	const service, secret = "run.googleapis.com/projects/demo/locations/r/services/app", "secretmanager.googleapis.com/projects/demo/secrets/token"
	grantTo := func(account string) journal.Thing {
		return journal.Thing{Kind: journal.Grant, Name: secret, Role: "roles/secretmanager.secretAccessor", Member: "serviceAccount:" + account + "@demo.iam.gserviceaccount.com"}
	}
	old := grantTo("old")

	for name, c := range map[string]struct {
		secret   string
		restated []journal.Need
		want     int
	}{
		"an update of labels":   {"token", nil, 1},
		"the secret is dropped": {"", nil, 0},
		"another account":       {"token", []journal.Need{{Thing: grantTo("new"), Met: true}}, 0},
	} {
		updated := created("google_cloud_run_v2_service", `{"id": "projects/demo/locations/r/services/app", "secret": "`+c.secret+`"}`)
		updated.Created, updated.Updated = false, true
		entries := []journal.Entry{
			{Number: 1, Write: true, Action: "setIamPolicy", Object: secret, Made: []journal.Thing{old}},
			{Number: 2, Write: true, Action: "create", Object: service, Needs: metByFirst(old)},
			{Number: 3, Write: true, Action: "setIamPolicy", Object: secret},
			{Number: 4, Write: true, Action: "update", Object: service, Needs: c.restated},
		}

		got := needs.Judge(needs.Apply{Entries: entries, Planned: 2, Applied: 2, Resources: []needs.Resource{updated}}).Findings
		if len(got) != c.want {
			t.Errorf("with %s the findings are %v, want %d", name, got, c.want)
		}
	}
}

func TestARevisionOfANewServiceIsANote(t *testing.T) {
	const service = "projects/demo/locations/us-central1/services/app"
	revision := journal.Thing{Kind: journal.Object, Name: "run.googleapis.com/" + service + "/revisions/app-green"}
	write := journal.Entry{Number: 1, Write: true, Action: "create", Object: "run.googleapis.com/" + service, Needs: []journal.Need{{Thing: revision, Assumed: true}}}

	for _, isNew := range []bool{true, false} {
		r := created("google_cloud_run_v2_service", `{"id": "`+service+`"}`)
		r.Created = isNew
		verdict := needs.Judge(needs.Apply{Entries: []journal.Entry{write}, Resources: []needs.Resource{r}})
		if len(verdict.Findings) > 0 || (len(verdict.Notes) == 1) != isNew {
			t.Errorf("where the service is new (%v): %+v", isNew, verdict)
		}
	}
}

func TestAnApplyThatBrokeOffHidesOnlyAConnectionThatMayComeLater(t *testing.T) {
	const network, database = "projects/demo/global/networks/main", "sqladmin.googleapis.com/projects/demo/instances/db"
	connection := journal.Thing{Kind: journal.Object, Name: "servicenetworking.googleapis.com/" + network + "/connections/servicenetworking.googleapis.com"}
	write := journal.Entry{Number: 1, Write: true, Action: "create", Object: database, Needs: []journal.Need{{Thing: connection, Assumed: true}}}

	for other, want := range map[string]int{"google_pubsub_topic": 1, "google_service_networking_connection": 0} {
		resources := []needs.Resource{
			created("google_compute_network", `{"id": "`+network+`"}`), created(other, `{}`),
			created("google_sql_database_instance", `{"id": "db", "name": "db", "project": "demo", "self_link": "https://sqladmin.googleapis.com/sql/v1beta4/projects/demo/instances/db"}`),
		}
		if found := needs.Judge(needs.Apply{Entries: []journal.Entry{write}, Resources: resources, Unfinished: true}).Findings; len(found) != want {
			t.Errorf("beside a %s: %+v", other, found)
		}
	}
}

func TestAFoldersObjectIsNotItsNamesakeInAProject(t *testing.T) {
	got := judged(
		[]needs.Resource{
			created("google_project", `{"id": "projects/fresh"}`), created("google_org_policy_policy", `{"id": "folders/1/policies/a.b"}`),
		},
		journal.Entry{Action: "create", Object: "orgpolicy.googleapis.com/projects/fresh/policies/a.b"},
	)
	if got != nil {
		t.Errorf("got %q", got)
	}
}

func TestAGrantOfTheWrongTypeNamesNothing(t *testing.T) {
	topic := journal.Thing{Kind: journal.Object, Name: "pubsub.googleapis.com/projects/demo/topics/events"}
	asked := journal.Thing{Kind: journal.Object, Name: "pubsub.googleapis.com/projects/demo/subscriptions/events"}
	grant := journal.Thing{Kind: journal.Grant, Name: asked.Name, Role: "roles/viewer", Member: "allUsers"}

	for waitsFor, want := range map[string]int{"google_pubsub_topic.it": 1, "google_project.it": 0} {
		found := judged([]needs.Resource{
			created("google_pubsub_topic", `{"id": "projects/demo/topics/events"}`),
			created("google_pubsub_subscription_iam_member", `{"id": "projects/demo/subscriptions/events/roles/viewer/allUsers", "role": "roles/viewer", "member": "allUsers"}`, waitsFor),
		},
			journal.Entry{Action: "create", Object: topic.Name, Made: []journal.Thing{topic}},
			journal.Entry{Action: "setIamPolicy", Object: asked.Name, Made: []journal.Thing{grant}, Needs: []journal.Need{{Thing: asked, Assumed: true}}},
		)
		if len(found) != want {
			t.Errorf("after %s: %q", waitsFor, found)
		}
	}
}

func TestWhatNobodyElseCanHavePutInANewObject(t *testing.T) {
	const key, version = "projects/demo/locations/us/keyRings/a/cryptoKeys/b", "apps/demo/services/api/versions/v1"
	grantOnKey := func(account string) journal.Thing {
		return journal.Thing{Kind: journal.Grant, Name: "cloudkms.googleapis.com/" + key, Member: "serviceAccount:" + account + ".iam.gserviceaccount.com"}
	}

	for thing, want := range map[journal.Thing]int{
		grantOnKey("service-123456789012@compute-system"):                                    1,
		grantOnKey("worker@other"):                                                           0,
		{Kind: journal.Object, Name: "appengine.googleapis.com/apps/demo/services/default"}:  1,
		{Kind: journal.Object, Name: "appengine.googleapis.com/apps/other/services/default"}: 0,
	} {
		found := judged([]needs.Resource{
			created("google_kms_crypto_key", `{"id": "`+key+`"}`), created("google_app_engine_application", `{"id": "demo"}`),
			created("google_app_engine_standard_app_version", `{"id": "`+version+`"}`),
		}, journal.Entry{Action: "create", Object: "appengine.googleapis.com/" + version, Needs: []journal.Need{{Thing: thing, Assumed: true}}})
		if len(found) != want {
			t.Errorf("%v: %q", thing, found)
		}
	}
}

func TestABucketsTriggerLacksItsAgentsGrantWhereEventarcIsNew(t *testing.T) {
	const trigger = "projects/demo/locations/us/triggers/upload"
	grant := journal.Thing{
		Kind: journal.Grant, Name: "cloudresourcemanager.googleapis.com/projects/demo", Role: "roles/pubsub.publisher",
		Member: "serviceAccount:service-123456789012@gs-project-accounts.iam.gserviceaccount.com",
	}

	for enabled, want := range map[string]int{"eventarc": 1, "run": 0} {
		found := judged(
			[]needs.Resource{enabler(enabled), created("google_eventarc_trigger", `{"id": "`+trigger+`"}`)},
			journal.Entry{Action: "create", Object: "eventarc.googleapis.com/" + trigger, Needs: []journal.Need{{Thing: grant, Assumed: true}}},
		)
		if len(found) != want {
			t.Errorf("with %s enabled: %q", enabled, found)
		}
	}
}

func TestASubscriptionLacksItsAgentsGrantWherePubSubIsNew(t *testing.T) {
	const subscription, table = "projects/demo/subscriptions/export", "projects/demo/datasets/raw/tables/events"
	grant := journal.Thing{
		Kind: journal.Grant, Name: "bigquery.googleapis.com/" + table, Member: "serviceAccount:service-123456789012@gcp-sa-pubsub.iam.gserviceaccount.com",
	}

	for enabled, want := range map[string]int{"pubsub": 1, "bigquery": 0} {
		found := judged(
			[]needs.Resource{enabler(enabled), created("google_bigquery_table", `{"id": "`+table+`"}`), created("google_pubsub_subscription", `{"id": "`+subscription+`"}`)},
			journal.Entry{Action: "create", Object: "pubsub.googleapis.com/" + subscription, Needs: []journal.Need{{Thing: grant, Assumed: true}}},
		)
		if len(found) != want {
			t.Errorf("with %s enabled: %q", enabled, found)
		}
	}
}

func TestARefusedResourceWhoseOrderIsNotKnownHasNoRace(t *testing.T) {
	const network, instance = "projects/demo/global/networks/main", "sqladmin.googleapis.com/projects/demo/instances/db"
	refused := created("google_sql_database_instance", `{"name": "db"}`)
	refused.Created, refused.Refused, refused.IsOrderUnknown = false, true, true
	connection := journal.Thing{Kind: journal.Object, Name: "servicenetworking.googleapis.com/" + network + "/connections/servicenetworking.googleapis.com"}

	got := judged([]needs.Resource{enabler("sqladmin"), created("google_compute_network", `{"id": "`+network+`"}`), refused},
		journal.Entry{Action: "batchEnable", Made: []journal.Thing{api("sqladmin")}},
		journal.Entry{
			Action: "create", Object: instance, Refusal: &journal.Refusal{Status: 400},
			Needs: append(metByFirst(api("sqladmin")), journal.Need{Thing: connection, Assumed: true}),
		},
	)
	if !slices.Equal(got, []string{"google_sql_database_instance.it needs "}) {
		t.Errorf("got %q, want only the missing connection", got)
	}
}
