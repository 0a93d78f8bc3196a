package generic

import (
	"slices"
	"strings"
	"time"

	"steady.local/steady/emulator/internal/platform"
	"steady.local/steady/emulator/internal/platform/resource"
)

// This file has what strict mode refuses in an uptime check. The rules are from the discovery document.

// deleteUptimeCheck refuses to delete a check that a policy names (terraform-provider-google's issue 10176).
func deleteUptimeCheck(c *resource.Call, o *platform.Object) error {
	for _, policy := range c.List(o.Name.Parent().Child("alertPolicies")) {
		namesIt := slices.ContainsFunc(policy.Body.Each("conditions", "conditionThreshold.filter"), func(filter string) bool {
			return strings.Contains(filter, "check_id") && strings.Contains(filter, `"`+o.Name.ID()+`"`)
		})
		if namesIt && c.IsStrict() {
			return platform.InUse.Errorf("Cannot delete check %s. One or more alerting policies is using it.", o.Name.ID())
		}
	}
	return nil
}

// checkedTypes are the types of monitored resource that a check can be for.
var checkedTypes = strings.Fields(`uptime_url cloud_run_revision gae_app gce_instance k8s_service servicedirectory_service aws_ec2_instance
	aws_elb_load_balancer`)

func uptimeRules(_ *resource.Call, r *platform.Refusals, o *platform.Object) {
	body, regions := o.Body, o.Body.Texts("selectedRegions")
	host := body.Text("monitoredResource.labels.host")
	isPost := body.Text("httpCheck.requestMethod") == "POST"
	hasContentType := body.Has("httpCheck.contentType") && body.Text("httpCheck.contentType") != "TYPE_UNSPECIFIED"

	r.If(!slices.Contains([]string{"60s", "300s", "600s", "900s"}, body.Text("period")), "period", "must be 60s, 300s, 600s or 900s.")
	r.Add(resource.CheckDuration(body, "timeout", time.Second, time.Minute))
	r.If(len(regions) > 0 && len(regions) < 3 && !slices.Contains(regions, "USA"), "selectedRegions", "must include at least three locations.")
	r.If(strings.Contains(host, "/"), "monitoredResource.labels", "The host '%s' must have no scheme and no path.", host)
	r.If(body.Has("httpCheck.body") && body.Text("httpCheck.requestMethod") == "GET", "httpCheck.body", "A check with the method GET cannot have a body.")
	r.If(isPost != hasContentType, "httpCheck.contentType", "must be set for the method POST, and only for that.")
	r.If(body.Text("monitoredResource.type") == "uptime_url" && host == "", "monitoredResource.labels", "A resource of the type uptime_url needs the label host.")

	kind := body.Text("monitoredResource.type")
	r.If(kind != "" && !slices.Contains(checkedTypes, kind), "monitoredResource.type", "must be one of %s.", strings.Join(checkedTypes, ", "))

	isOwnType := body.Text("httpCheck.contentType") == "USER_PROVIDED"
	r.If(isOwnType != (body.Text("httpCheck.customContentType") != ""), "httpCheck.customContentType", "must be set for the content type USER_PROVIDED, and only for that.")
	for _, header := range body.Object("httpCheck.headers").Keys() {
		r.If(isPost && strings.EqualFold(header, "Content-Type"), "httpCheck.headers", "A POST cannot have the header Content-Type. Set the content type, or a custom one.")
	}
}
