package compute

import (
	"regexp"
	"slices"

	"steady.local/steady/emulator/internal/platform"
	"steady.local/steady/emulator/internal/platform/doc"
	"steady.local/steady/emulator/internal/platform/resource"
)

// This file has what strict mode refuses in managed instance groups and their autoscalers. The rules are from the discovery document,
// from cloud.google.com/compute/docs/instance-groups, and from users' reports such as terraform-provider-google's pull request 14991.

func autoscalerRules(c *resource.Call, r *platform.Refusals, o *platform.Object) {
	policy := o.Body.Object("autoscalingPolicy")
	r.If(policy.Int("minNumReplicas") > policy.Int("maxNumReplicas"), "minReplicas.maxReplicas", "The maximum number of replicas must not be less than the minimum.")
	r.Add(resource.CheckNumber(policy, "cpuUtilization.utilizationTarget", 0, 1))

	target := checkLink(c, r, o.Name, "target", o.Body.Text("target"), "instanceGroupManagers")
	r.IfMisplaced(target != "" && target.Parent() != o.Name.Parent(), "target", "'%s' must be in the autoscaler's own zone or region.", target.Relative())
	r.If(made(c, target).Has("statefulPolicy.preservedState.disks"), "target", "A group with stateful disks cannot be autoscaled.")
	for _, other := range siblings(c, o) {
		r.If(target != "" && other.Body["target"] == o.Body["target"], "target", "The group already has the autoscaler '%s', and can have only one.", other.Name.ID())
	}

	for _, metric := range policy.Objects("customMetricUtilizations") {
		r.If(len(metric.Present("utilizationTarget", "singleInstanceAssignment")) > 1, "metric.target", "cannot be specified together with singleInstanceAssignment.")
	}
	schedules := policy.Object("scalingSchedules")
	for _, name := range schedules.Keys() {
		schedule, _ := schedules[name].(doc.Object)
		r.If(schedule.Has("durationSec") && schedule.Int("durationSec") < 300, "scalingSchedules.durationSec", "must be at least 300.")
	}
}

func instanceGroupRules(_ *resource.Call, r *platform.Refusals, o *platform.Object) {
	CheckTags(r, "namedPort.name", o.Body.Each("namedPorts", "name"))
}

// baseName matches the start of the names of a group's instances, which may end in a pattern for their numbers.
var baseName = regexp.MustCompile(`^[a-z][-a-z0-9]{0,57}(#.*)?$`)

func managerRules(c *resource.Call, r *platform.Refusals, o *platform.Object) {
	versions := o.Body.Objects("versions")
	unsized := slices.DeleteFunc(slices.Clone(versions), func(version doc.Object) bool { return len(version.Object("targetSize")) > 0 })
	r.If(len(versions) > 0 && len(unsized) != 1, "version.targetSize", "Exactly one version must have no target size.")

	for _, text := range o.Body.Each("versions", "instanceTemplate") {
		template := checkLink(c, r, o.Name, "version.instanceTemplate", text, "instanceTemplates")
		checkTemplateFits(c, r, o, made(c, template).Object("properties"))
	}
	for _, text := range o.Body.Texts("targetPools") {
		checkLink(c, r, o.Name, "targetPools", text, "targetPools")
	}
	for _, text := range o.Body.Each("autoHealingPolicies", "healthCheck") {
		checkLink(c, r, o.Name, "autoHealingPolicies.healthCheck", text, "healthChecks", "httpHealthChecks", "httpsHealthChecks")
	}

	instanceGroupRules(c, r, o)
	base := o.Body.Text("baseInstanceName")
	r.If(base != "" && !baseName.MatchString(base), "baseInstanceName", "must be at most 58 lowercase letters, digits and hyphens, and start with a letter.")

	policy := o.Body.Object("updatePolicy")
	isStuck := len(policy.Present("maxSurge.fixed", "maxSurge.percent", "maxUnavailable.fixed", "maxUnavailable.percent")) == 0
	r.If(isStuck && policy.Has("maxSurge.fixed") && policy.Has("maxUnavailable.fixed"), "updatePolicy.maxSurgeFixed", "At least one of maxSurge and maxUnavailable must be greater than 0.")
	surges := len(policy.Present("maxSurge.fixed", "maxSurge.percent")) > 0
	r.If(policy["replacementMethod"] == "RECREATE" && surges, "updatePolicy.maxSurgeFixed", "maxSurge must be equal to 0 when replacement method is set to RECREATE.")

	// The source is terraform-google-vm's issue 187.
	substitutes := policy["type"] == "PROACTIVE" && policy["replacementMethod"] != "RECREATE"
	r.If(substitutes && isStateful(o.Body), "updatePolicy.replacementMethod", "must be RECREATE for a stateful group with PROACTIVE updates.")

	if o.Name.In("regions") != "" {
		checkRegionalManager(r, o)
	}
}

func isStateful(manager doc.Object) bool {
	return len(manager.Object("statefulPolicy.preservedState").Present("disks", "internalIPs", "externalIPs")) > 0
}

// checkTemplateFits refuses a template whose machines cannot be made, whose subnetwork is in another region than the group, or that lacks
// a disk which the group keeps.
func checkTemplateFits(c *resource.Call, r *platform.Refusals, manager *platform.Object, properties doc.Object) {
	if properties == nil {
		return
	}

	checkHardware(c, r, manager.Name, properties)

	// Google takes the template, and refuses the group: "Spot virtual machines with termination action set to DELETE cannot be used with
	// Managed Instance Groups."
	deletesSpot := properties.Text("scheduling.provisioningModel") == "SPOT" && properties.Text("scheduling.instanceTerminationAction") == "DELETE"
	r.If(deletesSpot, "version.instanceTemplate", "A managed group cannot have Spot machines whose termination action is DELETE. Set it to STOP in the template.")

	for _, text := range properties.Each("networkInterfaces", "subnetwork") {
		region := referenced(c, manager.Name, text).In("regions")
		r.IfMisplaced(region != "" && region != regionIn(manager.Name), "version.instanceTemplate", "The template's subnetwork is in %s, and must be in the group's region.", region)
	}
	for _, device := range manager.Body.Object("statefulPolicy.preservedState.disks").Keys() {
		r.If(!slices.Contains(properties.Each("disks", "deviceName"), device), "statefulDisk.deviceName", "The template has no disk with the device name '%s'.", device)
	}
}

func checkRegionalManager(r *platform.Refusals, o *platform.Object) {
	body, region := o.Body, o.Name.In("regions")
	zones := body.Each("distributionPolicy.zones", "zone")
	for _, text := range zones {
		zone := platform.Name(text).ID()
		r.Add(platform.CheckZone("distributionPolicyZones", zone))
		r.IfMisplaced(platform.RegionOf(zone) != region, "distributionPolicyZones", "%s must be a zone of the group's region, %s.", zone, region)
	}

	shape := body.Text("distributionPolicy.targetShape")
	redistribution := body.Text("updatePolicy.instanceRedistributionType")
	redistributes := redistribution == "PROACTIVE" || (redistribution == "" && shape == "EVEN") // An even group does by default.
	r.If(redistributes && isStateful(body), "updatePolicy.instanceRedistributionType", "must be NONE for a stateful group.")
	if shape != "EVEN" {
		// Google does not infer NONE in an update policy that leaves the type out (AndrewDryga/emisar f6b0e70).
		isUnsaid := redistribution == "" && body.Has("updatePolicy.type")
		r.If(redistributes || isUnsaid, "updatePolicy.instanceRedistributionType", "must be set to NONE for the target shape %s.", shape)
		return
	}

	if zones == nil {
		zones = platform.ZonesOf(region)
	}
	size := body.Int("targetSize")
	for _, limit := range []string{"updatePolicy.maxSurge", "updatePolicy.maxUnavailable"} {
		fixed, percent := body.Int(limit+".fixed"), body.Int(limit+".percent")
		r.If(fixed > 0 && fixed < len(zones), limit+"Fixed", "For a regional managed instance group it has to be either 0 or at least equal to the number of zones.")
		r.If(percent > 0 && size > 0 && size < 10, limit+"Percent", "A percentage is only allowed for regional managed instance groups with size at least 10.")
	}
}
