package generic

import (
	"net/netip"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"steady.local/steady/emulator/internal/platform"
	"steady.local/steady/emulator/internal/platform/doc"
	"steady.local/steady/emulator/internal/platform/resource"
)

// This file has what strict mode refuses in Memorystore for Redis. The rules are from its discovery document, from
// cloud.google.com/memorystore/docs/redis/supported-redis-configurations and manage-read-replicas, and from users' reports.

// redisVersion matches the versions that the discovery document lists, and any of a later major version.
var redisVersion = regexp.MustCompile(`^REDIS_(3_2|4_0|5_0|6_X|7_0|7_2|([89]|\d\d)_(\d+|X))$`)

func hasReadReplicas(instance doc.Object) bool {
	return instance["readReplicasMode"] == "READ_REPLICAS_ENABLED"
}

func redisRules(c *resource.Call, r *platform.Refusals, o *platform.Object) {
	body, size := o.Body, o.Body.Int("memorySizeGb")
	isBasic, hasReplicas := body["tier"] == "BASIC", hasReadReplicas(body)

	r.If(!redisVersion.MatchString(body.Text("redisVersion")), "redisVersion", "must be such as REDIS_7_2, REDIS_7_0 or REDIS_6_X.")
	r.If(size > 300, "memorySizeGb", "must be between 1 and 300.")
	r.If(isBasic && (hasReplicas || body.Int("replicaCount") > 0), "tier", "An instance of the tier BASIC cannot have replicas.")
	r.If(hasReplicas && size < 5, "memorySizeGb", "Read replicas need at least 5 GB.")
	r.If(!hasReplicas && body.Int("replicaCount") > 1, "replicaCount", "More than one replica needs the mode READ_REPLICAS_ENABLED.")
	r.If(body.Int("replicaCount") > 5, "replicaCount", "must be at most 5.")

	r.If(isBasic && body.Has("alternativeLocationId"), "alternativeLocationId", "is only for the tier STANDARD_HA.")
	r.If(body.Has("alternativeLocationId") && body["alternativeLocationId"] == c.Sent["locationId"], "alternativeLocationId", "must be another zone than the instance's own.")
	for _, field := range []string{"locationId", "alternativeLocationId"} {
		checkZoneIn(r, field, body.Text(field), o.Name.In("locations"))
	}

	checkRedisSettings(r, body)
	if old := previous(c, o); old != nil {
		checkRedisChange(r, old, body)
		return
	}
	checkRedisNetwork(c, r, o)
	r.Add(c.RequireKey(body.Text("customerManagedKey"), c.Project.Agent("redis"), o.Name.In("locations")))
}

// fixedRedisSettings are settings of Redis that Memorystore does not let users change.
var fixedRedisSettings = []string{"appendonly", "maxclients", "maxmemory", "requirepass", "save", "tcp-keepalive"}

var evictionPolicies = strings.Fields("noeviction allkeys-lru allkeys-lfu allkeys-random volatile-lru volatile-lfu volatile-random volatile-ttl")

func checkRedisSettings(r *platform.Refusals, instance doc.Object) {
	settings := instance.Object("redisConfigs")
	for _, key := range settings.Keys() {
		r.If(slices.Contains(fixedRedisSettings, key), "redisConfigs", "The parameter %s cannot be set.", key)
	}
	checkEviction(r, settings)

	limit, _ := strconv.ParseFloat(settings.Text("maxmemory-gb"), 64) // One that is not set gives zero.
	r.If(limit > float64(instance.Int("memorySizeGb")), "redisConfigs", "The parameter maxmemory-gb cannot be more than the instance's memory.")
}

// checkEviction refuses a misspelt setting, and a policy of eviction that Redis does not have.
func checkEviction(r *platform.Refusals, settings doc.Object) {
	for _, key := range settings.Keys() {
		r.If(strings.Contains(key, "_"), "redisConfigs", "The parameter %s must be spelt with hyphens, and not underscores.", key)
	}
	checkAmong(r, "redisConfigs.maxmemory-policy", strings.ToLower(settings.Text("maxmemory-policy")), evictionPolicies...)
}

// checkRedisChange refuses an update that turns read replicas off, or turns them on with no range for them. That range can be set at no
// other time (terraform-provider-google's issue 16970, and k8s-config-connector's issue 6635).
func checkRedisChange(r *platform.Refusals, before, after doc.Object) {
	const field = "secondaryIpRange"
	isTurnedOn := hasReadReplicas(after) && !hasReadReplicas(before)
	r.If(hasReadReplicas(before) && !hasReadReplicas(after), "readReplicasMode", "Read replicas cannot be disabled once they are enabled.")
	r.If(isTurnedOn && !after.Has(field), field, "is required when enabling read replicas on an existing instance. It may be \"auto\".")
	r.If(!isTurnedOn && after.Has(field) && after[field] != before[field], field, "can be set only in the update that enables read replicas.")
}

// checkRedisNetwork refuses a new instance that cannot connect to its network in the way that it asks for.
func checkRedisNetwork(c *resource.Call, r *platform.Refusals, o *platform.Object) {
	const field = "reservedIpRange"
	vpc, reserved := network(c, o.Name, o.Body.Text("authorizedNetwork")), o.Body.Text(field)
	if o.Body["connectMode"] == "PRIVATE_SERVICE_ACCESS" {
		requirePrivateServices(c, r, field, vpc, reserved)
		return
	}

	// An instance in another project's network must use private service access (terraform-provider-google's issue 15792).
	host := vpc.In("projects")
	r.If(c.World.Project(host).Number != c.Project.Number, "authorizedNetwork", "%s is another project: with DIRECT_PEERING the network must be in the instance's own.", host)
	if reserved == "" {
		return
	}

	block, err := netip.ParsePrefix(reserved)
	r.If(err != nil, field, "must be a CIDR range with DIRECT_PEERING. The name of a range needs PRIVATE_SERVICE_ACCESS.")
	r.If(block.Bits() > 29 || (hasReadReplicas(o.Body) && block.Bits() > 28), field, "must be at least a /29, and with read replicas a /28.")
	checkFreeRange(c, r, vpc, field, reserved)

	for _, other := range inEveryLocation(c, o.Name) {
		isRival := network(c, other.Name, other.Body.Text("authorizedNetwork")) == vpc && rangesOverlap(reserved, other.Body.Text(field))
		r.If(isRival, field, "%s overlaps with the range of the instance %s.", reserved, other.Name.ID())
	}
}

// redisClusterRules refuses an update of two fields at once (terraform-provider-google's issue 27002), and a new cluster whose network has
// no policy for it (cloud.google.com/memorystore/docs/cluster/networking).
func redisClusterRules(c *resource.Call, r *platform.Refusals, o *platform.Object) {
	body, region := o.Body, o.Name.In("locations")
	r.If(body.Int("replicaCount") > 5, "replicaCount", "must be at most 5.")
	checkEviction(r, body.Object("redisConfigs"))

	if c.Stored(o.Name) != nil {
		mask := c.Mask()
		r.If(len(mask) > 1, "", "exactly 1 update_mask field must be specified per update request. Change %s in separate applies.", strings.Join(mask, " and "))
		return
	}

	const zoneField = "zoneDistributionConfig.zone"
	r.If(body.Text("zoneDistributionConfig.mode") == "SINGLE_ZONE" && !body.Has(zoneField), zoneField, "is required with SINGLE_ZONE.")
	checkZoneIn(r, zoneField, body.Text(zoneField), region)
	r.Add(c.RequireKey(body.Text("kmsKey"), c.Project.Agent("redis"), region))

	const class = "gcp-memorystore-redis"
	for _, vpc := range body.Each("pscConfigs", "network") {
		r.If(!strings.Contains(vpc, "/networks/"), "pscConfigs.network", "must be of the form projects/PROJECT/global/networks/NETWORK.")
		r.If(!c.Require(policyFor(c, o.Name, vpc, class)), "pscConfigs.network", "The network has no service connection policy for %s in %s.", class, region)
	}
}
