package catalog

import (
	"slices"

	"steady.local/steady/internal/core/schema"
	"steady.local/steady/internal/core/value"
)

// This file has what services and domain mappings share in the v1 API.

// metadata is the top-level block. Without an update call, nothing in it can change or drift.
func metadata(annotationKeys schema.Fields, updatable bool, namespaceIs trait) *schema.Field {
	frozen := when(!updatable, immutable, unreported)
	return block("metadata", "Labels, annotations and identity.", slices.Concat(
		schema.Fields{text("namespace", "The resource's own project, by id or number.", stamp, namespaceIs, sameProject, at())},
		labels(overwritten("cloud.googleapis.com/location"), runLabels(checkRunLabel), frozen),
		annotations(slices.Concat(annotationKeys, overwritten("serving.knative.dev/creator", "serving.knative.dev/lastModifier",
			"run.googleapis.com/operation-id", "run.googleapis.com/ingress-status", "run.googleapis.com/urls")), updatable, addedByGoogle, frozen),
		objectOutputs(updatable),
	), group)
}

// overwritten makes rows for keys that exported configurations hold, and that Google sets whatever is sent.
func overwritten(names ...string) schema.Fields {
	var keys schema.Fields
	for _, name := range names {
		keys = append(keys, key(name, "Google sets it, so a configured value has no effect.", neverAChange))
	}
	return keys
}

var neverAChange = equalBy(func(_, _ value.Value, _ schema.Facts) bool { return true })

func objectOutputs(changeWithEveryWrite bool) schema.Fields {
	return schema.Fields{
		text("uid", "An identifier that is never used again.", output),
		text("self_link", "Its path in the API.", output),
		number("generation", "A number that grows with each change.", output, when(changeWithEveryWrite, volatile)),
		text("resource_version", "A fingerprint of this version.", output, when(changeWithEveryWrite, volatile)),
	}
}

func knativeConditions() *schema.Field {
	return blocks("conditions", "Whether it is ready, and why not.", schema.Fields{
		text("type", "What the condition is about."),
		text("status", "`True`, `False` or `Unknown`."),
		text("reason", "A reason for programs."),
		text("message", "An explanation for people."),
	}, volatile)
}

func sameResourceVersion(state, document value.Value) bool {
	return sameVersion(state.Get("metadata", "resource_version"), document.Get("metadata", "resourceVersion"))
}

// namespaceIsProject spells the namespace as the project is spelled; replies give its number.
func namespaceIsProject(state value.Value) value.Value {
	if !state.Get("metadata", "namespace").IsZero() {
		return state
	}
	return state.Set(state.Get("project"), "metadata", "namespace")
}
