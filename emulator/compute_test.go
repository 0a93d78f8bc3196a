package emulator_test

import (
	"testing"

	"steady.local/steady/emulator"
)

const computeLinks = "https://www.googleapis.com/compute/v1/projects/demo/"

func compute(path string) string { return api("compute", "compute/v1/projects/demo/"+path) }

func TestComputeTurnsReferencesIntoLinks(t *testing.T) {
	c := open(t, emulator.Options{Prerequisites: true})
	c.enable("compute")
	const subnet = `{"name":"it","network":"global/networks/private","ipCidrRange":"10.1.0.0/24","description":"global/networks/text"}`
	c.Call("POST", compute("regions/us-central1/subnetworks"), subnet).Refused(404, "networks/private' was not found")
	c.Call("POST", networks, `{"name":"Private"}`).Refused(400, "resource.name")
	operation := c.Call("POST", networks, `{"name":"private"}`).Expect(`targetLink = "` + computeLinks + `global/networks/private"`).Body.Text("name")
	c.Get(compute("global/operations/" + operation)).Expect(`status = "DONE"`)
	c.Call("POST", compute("regions/us-central1/subnetworks"), subnet).OK()
	c.Get(compute("regions/us-central1/subnetworks/it")).Expect(`network = "`+computeLinks+`global/networks/private"`,
		`description = "global/networks/text"`, `gatewayAddress = "10.1.0.1"`, `region = "`+computeLinks+`regions/us-central1"`)
	c.Get(compute("regions/europe-west1/subnetworks/default")).Expect(`ipCidrRange has /20`)
	c.Get(compute("aggregated/subnetworks")).Expect(`items.regions/us-central1.subnetworks.0.name = "it"`)
}

func TestALoadBalancer(t *testing.T) {
	c := open(t)
	c.Call("POST", compute("global/addresses"), `{"name":"it"}`).OK()
	address := c.Get(compute("global/addresses/it")).Expect(`address has 198.18.`).At("address")
	c.Call("POST", compute("global/forwardingRules"), `{"name":"it","IPAddress":"projects/demo/global/addresses/it","portRange":"443"}`).OK()
	c.Call("POST", compute("global/forwardingRules/it/setLabels"), `{"labels":{"a":"b"}}`).OK()
	c.Get(compute("global/forwardingRules/it")).Expect(`IPAddress = `+address, `portRange = "443-443"`, `labels.a = "b"`)
	c.Call("POST", compute("global/sslCertificates"), `{"name":"it","certificate":"public","privateKey":"private"}`).OK()
	c.Get(compute("global/sslCertificates/it")).Expect(`certificate = "public"`, `privateKey = null`)
	c.Call("POST", compute("global/targetHttpsProxies"), `{"name":"it","sslCertificates":["global/sslCertificates/it"]}`).OK()
	c.Call("POST", compute("targetHttpsProxies/it/setUrlMap"), `{"urlMap":"global/urlMaps/new"}`).OK()
	c.Get(compute("global/targetHttpsProxies/it")).Expect(`urlMap = "` + computeLinks + `global/urlMaps/new"`)

	c.Call("POST", compute("global/backendBuckets"), `{"name":"it"}`).OK()
	c.Call("POST", compute("global/backendBuckets/it/setEdgeSecurityPolicy"), `{"securityPolicy":"global/securityPolicies/it"}`).OK()
	c.Get(compute("global/backendBuckets/it")).Expect(`edgeSecurityPolicy has /securityPolicies/it`)

	policy := compute("global/securityPolicies/it")
	c.Call("POST", compute("global/securityPolicies"), `{"name":"it"}`).OK()
	c.Call("POST", policy+"/addRule", `{"priority":1,"action":"allow"}`).OK()
	c.Call("POST", policy+"/addRule", `{"priority":1}`).Refused(400, "same priorities")
	c.Call("POST", policy+"/patchRule?priority=1", `{"action":"deny(403)"}`).OK()
	c.Get(policy + "/getRule?priority=1").Expect(`action = "deny(403)"`)
	for _, mask := range []string{"rateLimitOptions", "rate_limit_options"} {
		c.Call("POST", policy+"/patchRule?priority=1", `{"action":"throttle","rateLimitOptions":{"conformAction":"allow"}}`).OK()
		c.Call("POST", policy+"/patchRule?priority=1&updateMask="+mask, `{"action":"allow"}`).OK()
		c.Get(policy+"/getRule?priority=1").Expect(`action = "allow"`, `rateLimitOptions = null`)
	}
	c.Call("POST", policy+"/removeRule?priority=1", nil).OK()
	c.Get(policy).Expect(`rules.0.priority = 2147483647`, `rules.1 = null`)
}

func TestAnInstanceMakesAndDeletesItsDisk(t *testing.T) {
	c, zone := open(t), compute("zones/us-central1-a/")
	c.Call("POST", zone+"instances", `{"name":"it","networkInterfaces":[{"accessConfigs":[{}]}],
		"disks":[{"autoDelete":true,"initializeParams":{"sourceImage":"projects/debian-cloud/global/images/family/debian-12"}}]}`).OK()
	c.Get(zone+"instances/it").Expect(`status = "RUNNING"`, `networkInterfaces.0.networkIP has "10.`, `networkInterfaces.0.accessConfigs.0.natIP has 198.18.`)
	c.Get(zone + "disks/it").Expect(`sourceImage has /images/debian-12-v2`)
	c.Call("DELETE", zone+"instances/it", nil).OK()
	c.Call("GET", zone+"disks/it", nil).Refused(404, "")
}

func TestAGroupsEndpoints(t *testing.T) {
	c, group := open(t), compute("global/networkEndpointGroups/it")
	const one, two = `{"fqdn":"a.example","port":443}`, `{"fqdn":"b.example","port":443}`
	id := c.Call("POST", compute("global/networkEndpointGroups"), `{"name":"it"}`).OK().Body.Text("targetId")
	c.Call("POST", group+"/attachNetworkEndpoints", `{"networkEndpoints":[`+one+`,`+two+`]}`).Expect(`status = "DONE"`)
	c.Call("POST", group+"/detachNetworkEndpoints", `{"networkEndpoints":[`+one+`]}`).OK()
	c.Call("POST", group+"/listNetworkEndpoints", nil).Expect(`items = [{"networkEndpoint":` + two + `}]`)
	c.Get(compute("global/networkEndpointGroups/" + id)).Expect(`name = "it"`)
}

func TestAManagerHasAGroup(t *testing.T) {
	c, zone := open(t), compute("zones/us-central1-a/")
	c.Call("POST", zone+"instanceGroupManagers", `{"name":"it","resourcePolicies":{}}`).OK()
	c.Get(zone+"instanceGroupManagers/it").Expect(`resourcePolicies = null`, `status.isStable = true`, `status.stateful.hasStatefulConfig = false`, `instanceGroup = `+c.Get(zone+"instanceGroups/it").At("selfLink"))
	c.Call("POST", compute("regions/us-central1/instanceGroupManagers"), `{"name":"it"}`).OK()
	c.Get(compute("regions/us-central1/instanceGroupManagers/it")).Expect(`distributionPolicy.targetShape = "EVEN"`)
}

func TestFieldsThatOnlyTheIncumbentKnowsAreIgnored(t *testing.T) {
	c, routers := open(t), compute("regions/us-central1/routers")
	c.Call("POST", networks, `{"name":"it","routingConfig":{"deleteBgpAlwaysCompareMed":false}}`).OK()
	c.Call("POST", routers, `{"name":"it","nats":[{"name":"nat","initialNatIps":[]}]}`).OK()
	c.Get(routers + "/it").Expect(`nats = [{"name":"nat"}]`)
	c.Call("POST", routers, `{"name":"other","nats":[{"other":1}]}`).Refused(400, "Unknown name")
}

func TestSharedVPC(t *testing.T) {
	c, host := open(t), api("compute", "compute/v1/projects/host")
	c.Call("POST", host+"/enableXpnHost", nil).Expect(`status = "DONE"`)
	c.Get(host).Expect(`xpnProjectStatus = "HOST"`)
	c.Call("POST", host+"/enableXpnResource", `{"xpnResource":{"id":"demo"}}`).OK()
	c.Get(compute("getXpnHost")).Expect(`name = "host"`)
	c.Call("POST", host+"/disableXpnResource", `{"xpnResource":{"id":"demo"}}`).OK()
	c.Get(compute("getXpnHost")).Expect(`name = null`)
}

func TestAProxysSetterIgnoresATLSPolicy(t *testing.T) {
	c := open(t)
	c.Call("POST", compute("global/targetHttpsProxies"), `{"name":"web","urlMap":"global/urlMaps/web","sslCertificates":["global/sslCertificates/old"]}`).OK()
	c.Call("POST", compute("targetHttpsProxies/web/setSslCertificates"), `{"sslCertificates":["global/sslCertificates/new"],"serverTlsPolicy":null}`).OK()
	c.Get(compute("global/targetHttpsProxies/web")).Expect(`sslCertificates.0 has sslCertificates/new`)
}
