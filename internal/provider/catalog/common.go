package catalog

import (
	"strings"

	"steady.local/steady/internal/core/schema"
)

// The values of deletion_policy.
const (
	Delete  = "DELETE"
	Prevent = "PREVENT"
	Abandon = "ABANDON"
)

// AttributionLabel marks what Terraform created.
const AttributionLabel = "goog-terraform-provisioned"

var runImports = []string{"{project}/{location}/{name}", "{location}/{name}"}

func id() *schema.Field {
	return text("id", "The identifier that import takes.", output, computed, at())
}

func project() *schema.Field {
	return text("project", "The project's id or number. Defaults to the provider's at creation.",
		resetsTo("null"), immutable, sameProject, at())
}

func region(traits ...trait) *schema.Field {
	return text("location", "The region, such as `us-central1`.", required, immutable, at(),
		matching(`^[a-z][a-z0-9-]*$`, "a region such as us-central1"), all(traits...))
}

func deletionPolicy() *schema.Field {
	return text("deletion_policy", "What a destroy does: delete, fail, or only forget. Defaults to the provider's.",
		local, computed, byDefault(`"DELETE"`), oneOf(Delete, Prevent, Abandon))
}

func timeouts(operations ...string) *schema.Field {
	var fields schema.Fields
	for _, operation := range operations {
		fields = append(fields, text(operation, "How long a "+operation+" may take, such as `10m`.", local, timeSpan))
	}
	return block("timeouts", "Limits on how long Steady waits.", fields, local, func(f *schema.Field) { f.Bare = true })
}

// labels returns the configured map and the two outputs that go with it.
func labels(keys schema.Fields, traits ...trait) schema.Fields {
	return schema.Fields{
		textMap("labels", "Labels that this configuration owns. Other labels are left alone.", keys, keyed, all(traits...),
			func(f *schema.Field) { f.Merged, f.All = "terraform_labels", "effective_labels" }),
		textMap("terraform_labels", "The configured labels together with the provider's default labels.", nil, output, at()),
		textMap("effective_labels", "Every label in the cloud, whoever set it.", nil, output, at("labels")),
	}
}

func annotations(keys schema.Fields, changeWithEveryWrite bool, traits ...trait) schema.Fields {
	return schema.Fields{
		textMap("annotations", "Annotations that this configuration owns. Other annotations are left alone.", keys, keyed, all(traits...),
			func(f *schema.Field) { f.All = "effective_annotations" }),
		textMap("effective_annotations", "Every annotation in the cloud, whoever set it.", nil, output, at("annotations"),
			when(changeWithEveryWrite, volatile)),
	}
}

// runLabels marks labels of Cloud Run's, of which nobody knows whether it keeps the empty ones.
func runLabels(check func(key, text string) error) trait {
	return all(addedByGoogle, entriesCheckedBy(check), func(f *schema.Field) { f.MayDropEmpty = true })
}

// addedByGoogle recognises the keys that Cloud Run, gcloud and the console write unasked. It
// matters only for state that Steady has not written yet.
func addedByGoogle(f *schema.Field) {
	f.Foreign = func(key, text string) bool {
		prefix, name, _ := strings.Cut(key, "/")
		switch prefix {
		case "serving.knative.dev", "client.knative.dev", "cloud.googleapis.com", "commit-sha", "gcb-build-id":
			return true
		case "managed-by":
			return !namesAnEngine(text) // Build triggers write this key, but so do many configurations.
		case "autoscaling.knative.dev":
			return name == "maxScale"
		case "run.googleapis.com":
			return addedUnderRun[name] || strings.HasPrefix(name, "build-")
		}
		return strings.HasPrefix(key, "gcb-trigger-") || strings.HasPrefix(key, "goog-dataplex")
	}
}

var namesAnEngine = lazyPattern(`terraform|terragrunt|tofu|pulumi|steady`)

var addedUnderRun = map[string]bool{
	"operation-id": true, "ingress": true, "ingress-status": true, "urls": true, "maxScale": true,
	"client-name": true, "client-version": true, "satisfiesPzs": true, "sandbox": true,
	"gpu-zonal-redundancy-disabled": true, "startup-cpu-boost": true, "startupProbeType": true,
	"overrideAt": true, "creator": true, "lastModifier": true, "lastUpdatedTime": true,
}
