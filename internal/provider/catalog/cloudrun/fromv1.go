package cloudrun

import (
	"strings"

	"steady.local/steady/internal/core/value"
	"steady.local/steady/internal/provider/catalog"
)

// This file lets a moved block turn a v1 service into a v2 service.

var fromV1 = &catalog.Predecessor{Name: "google_cloud_run_service", State: stateFromV1, Record: recordFromV1}

// keysFromV1 says where v2 has each of v1's maps.
var keysFromV1 = map[string]string{
	"metadata.labels": "labels", "metadata.terraform_labels": "terraform_labels", "metadata.annotations": "annotations",
	"template.metadata.labels": "template.labels", "template.metadata.annotations": "template.annotations",
}

// settingsFromV1 says where v2 has each setting that has an owner. In v1 many are annotations.
var settingsFromV1 = []struct{ v1, annotation, v2 string }{
	{"project", "", "project"},
	{"traffic", "", "traffic"},
	{"template.spec.containers", "", "template.containers"},
	{"template.spec.service_account_name", "", "template.service_account"},
	{"template.spec.container_concurrency", "", "template.max_instance_request_concurrency"},
	{"template.spec.timeout_seconds", "", "template.timeout"},
	{"metadata.annotations", launchStageKey, "launch_stage"},
	{"metadata.annotations", "run.googleapis.com/ingress", "ingress"},
	{"metadata.annotations", "run.googleapis.com/minScale", "scaling.min_instance_count"},
	{"metadata.annotations", "run.googleapis.com/maxScale", "scaling.max_instance_count"},
	{"metadata.annotations", "run.googleapis.com/scalingMode", "scaling.scaling_mode"},
	{"metadata.annotations", "run.googleapis.com/manualInstanceCount", "scaling.manual_instance_count"},
	{"template.metadata.annotations", "autoscaling.knative.dev/minScale", "template.scaling.min_instance_count"},
	{"template.metadata.annotations", "autoscaling.knative.dev/maxScale", "template.scaling.max_instance_count"},
	{"template.metadata.annotations", "run.googleapis.com/vpc-access-egress", "template.vpc_access.egress"},
}

func dotted(path string) []string { return strings.Split(path, ".") }

func stateFromV1(v1 value.Value) value.Value {
	v2 := withKeysFromV1(v1).Set(value.Bool(true), "deletion_protection")
	for _, name := range []string{"name", "location", "project", "deletion_policy", "timeouts"} {
		v2 = v2.Set(v1.Get(name), name)
	}
	return v2
}

func recordFromV1(v1 value.Value) value.Value {
	if v1.IsNull() {
		return v1
	}
	v2 := withKeysFromV1(v1)
	for _, setting := range settingsFromV1 {
		held := v1.Get(dotted(setting.v1)...)
		if setting.annotation != "" {
			held = held.Get(setting.annotation)
		}
		v2 = v2.Set(held, dotted(setting.v2)...)
	}
	// A container has a list of ports in v1, and one port in v2.
	return v2.Set(v2.Get("template", "containers").Map(func(container value.Value) value.Value {
		return container.Set(container.Get("ports").At(0).Or(container.Get("ports")), "ports")
	}), "template", "containers")
}

// withKeysFromV1 returns an object with the labels and annotations that v2 has as such.
func withKeysFromV1(v1 value.Value) value.Value {
	v2 := value.Object(nil)
	for from, to := range keysFromV1 {
		for key, entry := range v1.Get(dotted(from)...).Members() {
			if checkUnreserved(key, "") == nil {
				v2 = v2.Set(entry, append(dotted(to), key)...)
			}
		}
	}
	return v2
}
