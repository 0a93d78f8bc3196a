package terraform

import (
	"net/http"
	"os"
	"testing"

	"github.com/hashicorp/terraform-plugin-go/tfprotov5"

	"steady.local/steady/internal/core/value"
	"steady.local/steady/internal/testing/providertest"
)

func (e *engine) load(version int64, state string) error {
	response, _ := e.server.UpgradeResourceState(e.ctx, &tfprotov5.UpgradeResourceStateRequest{
		TypeName: e.Name, Version: version, RawState: &tfprotov5.RawState{JSON: []byte(state)},
	})
	e.state = response.UpgradedState
	return e.check(response.Diagnostics)
}

func TestOldStateOpens(t *testing.T) {
	for name, c := range map[string]struct {
		typeName    string
		version     int64
		state, want string
	}{
		"the server's keys are dropped": {
			mapping, 0, `{"metadata": [{"labels": {"team": "a", "cloud.googleapis.com/location": "x"}, "annotations": {"serving.knative.dev/creator": "x"}}]}`,
			`{"metadata": {"labels": {"team": "a"}, "terraform_labels": {"team": "a"}, "effective_labels": {"team": "a", "cloud.googleapis.com/location": "x"},
				"annotations": {}, "effective_annotations": {"serving.knative.dev/creator": "x"}}}`,
		},
		"protection starts on": {service, 0, `{}`, `{"deletion_protection": true}`},
		"a period was a number": {
			bucket, 0, `{"bucket_policy_only": true, "retention_policy": [{"retention_period": 600}]}`, `{"retention_policy": {"retention_period": "600"}}`,
		},
		"an empty attribute from the future holds nothing": {bucket, 4, `{"name": "data", "novel": []}`, `{"name": "data"}`},
	} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t)
			e := r.engine(c.typeName)
			if err := e.load(c.version, c.state); err != nil {
				t.Fatal(err)
			}
			want := value.MustParse(c.want)
			for _, name := range want.Names() {
				r.equal(e.value(e.state).Get(name), want.Get(name).String())
			}
		})
	}
}

func TestNewerStateIsRefused(t *testing.T) {
	r := newRig(t)
	r.fails(r.engine(bucket).load(5, `{}`), `newer provider`)
	r.fails(r.engine(service).load(0, `{"template": [{"future_block": [{"mesh": "m"}]}]}`), `template.future_block, which Steady does not have`)

	e := r.engine(bucket)
	r.apply(e, `{}`)
	const newer = `{"steady": {"format": 2, "record": []}}`
	e.private = []byte(newer)
	if r.fails(e.refresh(), `format 2.*upgrade`); string(e.private) != newer || e.value(e.state).IsNull() {
		t.Errorf("private state became %s", e.private)
	}
}

// The sample is private state as format 1 stores it. Every later release must open it as it is.
func TestPrivateStateOfFormat1Opens(t *testing.T) {
	sample, err := os.ReadFile("testdata/private-format-1.json")
	if err != nil {
		t.Fatal(err)
	}
	r := newRig(t)
	e := r.engine(service)
	r.apply(e, `{}`)
	r.deploy(`{"template": {"timeout": "9s", "maxInstanceRequestConcurrency": 5}}`)
	e.private = sample
	r.plans(e, `{}`, providertest.Update)
	r.apply(e, `{}`)
	template := r.live(serviceURL).Get("template")
	r.equal(value.List(template.Get("timeout"), template.Get("maxInstanceRequestConcurrency")), `["300s", 5]`)
}

func TestAnAgeOfZeroThatAnOldProviderSentIsNoChange(t *testing.T) {
	const rule = `{"lifecycle_rule": [{"action": {"type": "Delete"}, "condition": {"num_newer_versions": 3}}]}`
	r := newRig(t)
	e := r.engine(bucket)
	r.apply(e, rule)
	r.other(http.MethodPatch, bucketURL, `{"lifecycle": {"rule": [{"action": {"type": "Delete"}, "condition": {"age": 0, "numNewerVersions": 3}}]}}`)
	r.plans(e, rule, providertest.Nothing)
	r.other(http.MethodPatch, bucketURL, `{"lifecycle": {"rule": [{"action": {"type": "Delete"}, "condition": {"age": 1, "numNewerVersions": 3}}]}}`)
	r.plans(e, rule, providertest.Update)
}

func TestStateFromBeforeIdentitiesOpens(t *testing.T) {
	e := newRig(t).engine(service)
	response, _ := e.server.UpgradeResourceIdentity(e.ctx, &tfprotov5.UpgradeResourceIdentityRequest{TypeName: service, RawIdentity: &tfprotov5.RawState{}})
	if err := e.check(response.Diagnostics); err != nil || response.UpgradedIdentity != nil {
		t.Errorf("got %v, %v", response.UpgradedIdentity, err)
	}
}
