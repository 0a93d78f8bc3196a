package providertest

import (
	"fmt"
	"io"
	"net/http"
	"strings"

	"steady.local/steady/emulator"
	"steady.local/steady/internal/core/promise"
	"steady.local/steady/internal/core/value"
	"steady.local/steady/internal/provider/catalog"
)

// failer is what testing.T and rapid.T share.
type failer interface {
	Helper()
	Fatalf(format string, arguments ...any)
}

// world is one cloud, and one resource in it under an engine.
type world struct {
	*table
	t        failer
	open     Open
	behavior emulator.Behavior
	provider value.Value
	cloud    *emulator.Emulator
	wire     *wire
	engine   Engine
	// excused names the members that may differ from a fresh cloud's.
	excused []string
}

func newWorld(t failer, open Open, tb *table, behavior emulator.Behavior, provider value.Value) *world {
	t.Helper()
	cloud, err := emulator.New(emulator.Options{Behavior: behavior})
	w := &world{table: tb, t: t, open: open, behavior: behavior, provider: provider, cloud: cloud, wire: &wire{next: cloud, versions: map[string][2]string{}}}
	w.must(err)
	host := Host(cloud)
	host.Transport = w.wire
	w.engine = open(tb.Type, provider, host)
	w.wire.onInterrupt = w.engine.Interrupt
	return w
}

func (w *world) must(err error) {
	w.t.Helper()
	if err != nil {
		w.t.Fatalf("%v", err)
	}
}

// call speaks to the cloud as another client. What does not exist is null.
func (w *world) call(method, url string, body value.Value) (value.Value, error) {
	text := ""
	if body.Exists() {
		text = body.String()
	}
	request, err := http.NewRequest(method, url, strings.NewReader(text))
	if err != nil {
		return value.Null, err
	}
	request.Header.Set("Authorization", "Bearer other")
	request.Header.Set("Content-Type", "application/json")
	response, err := w.cloud.RoundTrip(request)
	if err != nil {
		return value.Null, err
	}
	defer func() { _ = response.Body.Close() }()
	reply, err := io.ReadAll(response.Body)
	switch {
	case err != nil || response.StatusCode == http.StatusNotFound:
		return value.Null, err
	case response.StatusCode != http.StatusOK:
		return value.Null, fmt.Errorf("%s %s: %s", method, url, reply)
	}
	return value.Parse(reply)
}

// place returns the project, the location and the name that a configuration means.
func (w *world) place(config value.Value) (project, location, name string) {
	return config.Get("project").Or(value.String("demo")).Text(), config.Get("location").Text(), config.Get(w.NameField).Text()
}

func (w *world) address(api catalog.API, config value.Value) string {
	project, location, name := w.place(config)
	switch api {
	case catalog.Buckets:
		return "https://storage.googleapis.com/storage/v1/b/" + name
	case catalog.ServicesV1:
		return fmt.Sprintf("https://%s-run.googleapis.com/apis/serving.knative.dev/v1/namespaces/%s/services/%s", location, project, name)
	case catalog.DomainMappings:
		return fmt.Sprintf("https://%s-run.googleapis.com/apis/domains.cloudrun.com/v1/namespaces/%s/domainmappings/%s", location, project, name)
	default:
		return fmt.Sprintf("https://run.googleapis.com/v2/projects/%s/locations/%s/%s/%s", project, location, api, name)
	}
}

// parentAddress is where a grant's policy is. Both versions of the API share a service's.
func (w *world) parentAddress(config value.Value) string {
	if w.API == catalog.ServicesV1 {
		return w.address(catalog.Services, config)
	}
	return w.address(w.API, config)
}

func (w *world) importID(config value.Value) string {
	project, location, name := w.place(config)
	words := []string{strings.NewReplacer("{project}", project, "{location}", location, "{name}", name).Replace(w.Imports[0]),
		config.Get("role").Text(), config.Get("member").Text(), config.Get("condition", "title").Text()}
	return strings.Join(strings.Fields(strings.Join(words, " ")), " ")
}

// prepare makes what a grant or a domain mapping refers to.
func (w *world) prepare(config value.Value) {
	w.t.Helper()
	api := w.API
	switch {
	case api == catalog.DomainMappings:
		api, config = catalog.Services, config.Set(config.Get("spec", "route_name"), "name")
	case w.Grant == "":
		return
	case api == catalog.ServicesV1:
		api = catalog.Services
	}
	project, _, name := w.place(config)
	url := w.address(api, config)
	if found, _ := w.call(http.MethodGet, url, value.Null); found.Exists() {
		return
	}
	collection, body := strings.TrimSuffix(url, "/"+name), value.MustParse(`{"template": {"containers": [{"image": "example/app:1"}]}}`)
	query := "?" + strings.TrimSuffix(string(api), "s") + "Id=" + name
	if api == catalog.Jobs {
		body = value.Null.Set(body, "template")
	}
	if api == catalog.Buckets {
		query, body = "?project="+project, value.MustParse(`{"iamConfiguration": {"uniformBucketLevelAccess": {"enabled": true}}}`).Set(value.String(name), "name")
	}
	_, err := w.call(http.MethodPost, collection+query, body)
	w.must(err)
	_, err = w.call(http.MethodGet, url, value.Null)
	w.must(err)
}

// live returns the resource's object, or for a grant its parent's policy.
func (w *world) live(config value.Value) value.Value {
	w.t.Helper()
	url := w.address(w.API, config)
	switch {
	case w.Grant == "":
	case w.API == catalog.Buckets:
		url += "/iam?optionsRequestedPolicyVersion=3"
	default:
		url = w.parentAddress(config) + ":getIamPolicy?options.requestedPolicyVersion=3"
	}
	found, err := w.call(http.MethodGet, url, value.Null)
	w.must(err)
	return found
}

// edit changes the live object as another client would.
func (w *world) edit(config value.Value, change func(value.Value) value.Value) error {
	method := http.MethodPatch
	if w.API == catalog.ServicesV1 {
		method = http.MethodPut
	}
	_, err := w.call(method, w.address(w.API, config), change(w.live(config)))
	w.live(config) // An operation ends at the first look.
	return err
}

// try plans and applies.
func (w *world) try(config value.Value) (Action, error) {
	w.prepare(config)
	action, err := w.engine.Plan(config, true)
	if err == nil {
		err = w.engine.Apply()
	}
	return action, err
}

// apply plans and applies, and requires promise 1: the next plan is empty.
func (w *world) apply(config value.Value) Action {
	w.t.Helper()
	action, err := w.try(config)
	if err != nil {
		w.t.Fatalf("applying %s: %v", config, err)
	}
	w.settled(config)
	return action
}

func (w *world) settled(config value.Value) {
	w.t.Helper()
	for _, refresh := range []bool{false, true} {
		if action, err := w.engine.Plan(config, refresh); err != nil || action != Nothing {
			w.t.Fatalf("after applying %s, the plan with refresh=%t is to %s (%v): %v", config, refresh, action, err,
				promise.CheckSettled(w.engine.State(), w.engine.Planned()))
		}
	}
}

// twin returns an empty cloud of the same kind.
func (w *world) twin() *world { return newWorld(w.t, w.open, w.table, w.behavior, w.provider) }

// keeps fails the test if a promise is broken.
func (w *world) keeps(violations []promise.Violation, config value.Value) {
	w.t.Helper()
	if len(violations) > 0 {
		w.t.Fatalf("%v\nafter %s", violations, config)
	}
}

// twinWith returns a new cloud that was given only this configuration, or nil if the plan refuses it.
// Whatever the plan lets through, the cloud must take.
func (w *world) twinWith(config value.Value) *world {
	w.t.Helper()
	fresh := w.twin()
	fresh.prepare(config)
	if _, err := fresh.engine.Plan(config, true); err != nil {
		return nil
	}
	if err := fresh.engine.Apply(); err != nil {
		w.t.Fatalf("the plan let %s through, and a fresh apply fails: %v", config, err)
	}
	return fresh
}
