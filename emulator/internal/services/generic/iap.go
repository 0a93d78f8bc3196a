package generic

import (
	"strings"

	"steady.local/steady/emulator/internal/platform"
	"steady.local/steady/emulator/internal/platform/doc"
	"steady.local/steady/emulator/internal/platform/resource"
)

var iap = &resource.API{
	Name: "iap", Covers: "a brand's name and a client's secret; policies on any resource",
	Methods: map[string]resource.Method{".setIamPolicy": setProxyPolicy}, // The method belongs to no collection.
	Rules:   map[string]resource.Rules{"brands": oauthRules, "identityAwareProxyClients": oauthRules},
	Collections: map[string]resource.Collection{
		"brands": {ID: func(c *resource.Call, _ doc.Object) string { return c.Project.Number }},
		"identityAwareProxyClients": {
			ID: func(c *resource.Call, _ doc.Object) string {
				return c.Project.Number + "-" + c.Serial() + ".apps.googleusercontent.com"
			},
			Write: func(_ *resource.Call, o *platform.Object, _ doc.Object) error {
				o.Body["secret"] = derivedSecret(o.Name)
				return nil
			},
		},
	},
}

// oauthRules refuses a new brand or client, since Google shut that part of the API down (cloud.google.com/iap/docs/deprecations).
func oauthRules(c *resource.Call, r *platform.Refusals, o *platform.Object) {
	r.If(c.Stored(o.Name) == nil, "", "The IAP OAuth Admin API was shut down in March 2026. Leave the client to Google, or make one in the console.")
}

// setProxyPolicy sets a policy, if what it protects exists (ai-on-gke's pull 83).
func setProxyPolicy(c *resource.Call) (any, error) {
	if name := protected(c); name != "" && c.IsStrict() && !c.Require(name) {
		return nil, platform.NotFound.Errorf("Requested entity was not found: %s.", name.Relative())
	}
	return c.SetIAMPolicy()
}

// protected returns the backend service, Cloud Run service or instance that a request's path stands for, or "" if it is something else.
func protected(c *resource.Call) platform.Name {
	project, id := "projects/"+c.Target.In("projects"), c.Target.ID()
	if c.Target.Collection() == "instances" {
		return c.Name("compute", project).Child("zones", c.Target.In("zones"), "instances", id)
	}

	switch kind, region, _ := strings.Cut(c.Target.In("iap_web"), "-"); {
	case c.Target.Collection() != "services":
		return ""
	case kind == "cloud_run":
		return c.Name("run", project).Child("locations", region, "services", id)
	case kind == "compute" && region == "":
		return c.Name("compute", project).Child("global", "backendServices", id)
	case kind == "compute":
		return c.Name("compute", project).Child("regions", region, "backendServices", id)
	}
	return ""
}
