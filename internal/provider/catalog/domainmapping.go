package catalog

import (
	"path"
	"time"

	"steady.local/steady/internal/core/schema"
	"steady.local/steady/internal/core/value"
)

func domainMapping() *Type {
	const form = "locations/{location}/namespaces/{project}/domainmappings/{name}"
	return &Type{
		Name: "google_cloud_run_domain_mapping", Noun: "domain mapping", Doc: "A domain of your own in front of a Cloud Run service.",
		Version: 1, API: DomainMappings, NameField: "name", Identity: true, Timeout: 20 * time.Minute,
		GlobalName: true, NamedByUser: true, NoUpdate: true,
		ID: form, Imports: []string{form, "{location}/{project}/{name}", "{location}/{name}"},
		Check: checkNamespace, Finish: finishDomainMapping, Complete: namespaceIsProject, Current: sameResourceVersion,
		Loss: "The domain is down until Google has issued a new certificate, which can take hours, and only five are issued a week.",
		Fields: schema.Fields{
			id(),
			text("name", "The domain, which the caller must have verified.", required, immutable, anyCase, at(),
				matching(`^([\w*-]+\.)+[\w-]+$`, "a domain such as app.example.com")),
			region(),
			project(),
			deletionPolicy(),
			timeouts("create", "delete"),
			metadata(schema.Fields{key(launchStageKey, "The least mature features that it may use.", neverAChange)}, false, required),
			block("spec", "Where the domain leads.", schema.Fields{
				text("route_name", "The service's name.", required, immutable, lastSegment),
				text("certificate_mode", "Whether Google issues a certificate.", byDefault(`"AUTOMATIC"`), immutable, oneOf("AUTOMATIC", "NONE")),
				flag("force_override", "Whether to take the domain over from a mapping elsewhere.", immutable, unreported),
			}, required),
			block("status", "What is in force.", schema.Fields{
				knativeConditions(),
				number("observed_generation", "The generation that is in force."),
				text("mapped_route_name", "The service that the domain leads to."),
				blocks("resource_records", "The DNS records to publish.", schema.Fields{
					text("name", "The record's name, relative to the domain's apex."),
					text("type", "`A`, `AAAA` or `CNAME`."),
					text("rrdata", "The record's data."),
				}),
			}, output),
		},
	}
}

// finishDomainMapping sends the service's short name, so that a service's id will do as route_name.
func finishDomainMapping(w Write) (value.Value, *Finding) {
	w.Desired = w.Desired.Set(value.String(path.Base(w.Desired.Get("spec", "routeName").Text())), "spec", "routeName")
	return declareLaunchStage(w)
}
