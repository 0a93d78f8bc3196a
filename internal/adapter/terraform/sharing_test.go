package terraform

import (
	"net/http"
	"strings"
	"testing"

	"steady.local/steady/emulator"
	"steady.local/steady/internal/core/value"
	"steady.local/steady/internal/testing/providertest"
)

func TestAnotherToolsRevisionNameSurvivesWhatChangesNothing(t *testing.T) {
	const labelled = `{"template": {"labels": {"tier": "web"}}}`
	r := newRig(t)
	e := r.engine(service)
	r.apply(e, labelled)
	r.deploy(`{"template": {"revision": "app-theirs"}}`)
	if err := e.Import("us-central1/app"); err != nil {
		t.Fatal(err)
	}
	vague, _ := e.planFrom(e.state, configOf(service, `{}`).Set(value.Unknown, "template", "timeout"))
	if revision := e.value(vague.PlannedState).Get("template", "revision"); !revision.IsUnknown() {
		t.Errorf("beside an unknown the name is planned as %s", revision)
	}
	if r.apply(e, labelled); r.count("^PATCH") > 0 {
		t.Error("the apply after an import wrote")
	}
}

func TestMendingTrafficMakesNoRevision(t *testing.T) {
	to := func(revision string) string {
		return `{"template": {"revision": "app-one"}, "traffic": [{"revision": "` + revision + `", "percent": 100}]}`
	}
	r := newRig(t)
	e := r.engine(service)
	r.apply(e, to("app-one"))
	r.fails(e.try(to("app-typo")), `app-typo`)
	r.fails(e.try(to("app-typo")), `app-typo`)
	r.apply(e, to("app-one"))
}

func TestAResetIsStillOwedAfterAFailedApply(t *testing.T) {
	r := newRig(t, emulator.Options{Behavior: emulator.Behavior{KeepOmitted: true}})
	e := r.engine(service)
	r.apply(e, container(`{"resources": {"cpu_idle": true, "limits": {"memory": "2Gi"}}}`))
	r.fails(e.try(crash), `start`)
	r.apply(e, `{}`)
	r.equal(r.live(serviceURL).Get("template", "containers").At(0).Get("resources", "limits", "memory"), `"512Mi"`)
}

func TestALimitSetAfterThePlanIsNotDerivedAway(t *testing.T) {
	r := newRig(t)
	e := r.engine(service)
	r.apply(e, container(`{"resources": {"limits": {"cpu": "1"}}}`))
	r.plans(e, container(`{"resources": {"limits": {"cpu": "2"}}}`), providertest.Update)
	r.deploy(container(`{"resources": {"limits": {"memory": "4Gi"}}}`))
	if err := e.Apply(); err != nil {
		t.Fatal(err)
	}
	r.equal(r.live(serviceURL).Get("template", "containers").At(0).Get("resources", "limits"), `{"cpu": "2", "memory": "4Gi"}`)
}

func TestALostCreateNeedsNoRightToReadTheProject(t *testing.T) {
	r := newRig(t, emulator.Options{Weather: emulator.Weather{Faults: []emulator.Fault{"lost-reply"}}})
	r.intercept = when("resourcemanager", http.StatusForbidden)
	r.apply(r.engine(bucket), `{}`)
}

func TestAMaximumWithNoRecordIsPointedOut(t *testing.T) {
	r := newRig(t)
	e := r.engine(service)
	r.apply(e, `{"template": {"scaling": {"max_instance_count": 2}}}`)
	e.private = nil
	if r.plans(e, `{}`, providertest.Nothing); !strings.Contains(e.warnings, "template.scaling.max_instance_count: not configured") {
		t.Errorf("it said %q", e.warnings)
	}
}

func TestEverydayConfigurationsSettleInPlace(t *testing.T) {
	for name, c := range map[string]struct {
		typeName string
		configs  []string
	}{
		"a sidecar sets PORT": {service, []string{container(`{"name": "a", "image": "a", "ports": {"container_port": 80}},
			{"name": "b", "image": "b", "env": [{"name": "PORT", "value": "8081"}]}`)}},
		"a minimum passes the default maximum": {service, []string{`{"scaling": {"min_instance_count": 5}}`, `{"scaling": {"min_instance_count": 6}}`}},
		"Autoclass is switched on with a class that it had while off": {bucket, []string{
			`{"autoclass": {"enabled": false, "terminal_storage_class": "ARCHIVE"}}`, `{"autoclass": {"enabled": true, "terminal_storage_class": "ARCHIVE"}}`,
		}},
		"an empty CORS rule beside a real one": {bucket, []string{`{"cors": [{"origin": []}, {"origin": ["*"], "method": ["GET"]}]}`}},
		"an export holds Google's own keys": {mapping, []string{
			`{"metadata": {"annotations": {"serving.knative.dev/creator": "me"}, "labels": {"cloud.googleapis.com/location": "us-central1"}}}`, `{}`,
		}},
	} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t, emulator.Options{Behavior: emulator.Behavior{DefaultMaximum: 3}})
			if c.typeName == mapping {
				r.apply(r.engine(service), `{}`)
			}
			e := r.engine(c.typeName)
			for _, config := range c.configs {
				r.apply(e, config)
			}
			if r.count("^DELETE") > 0 {
				t.Error("it was replaced")
			}
		})
	}
}
