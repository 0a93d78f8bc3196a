package compute

import (
	"cmp"
	"net/netip"
	"path"
	"regexp"
	"slices"
	"strings"

	"steady.local/steady/emulator/internal/platform"
	"steady.local/steady/emulator/internal/platform/doc"
	"steady.local/steady/emulator/internal/platform/resource"
)

// This file has the checks of strict mode for forwarding rules and service attachments. The rules are from the discovery document, and
// from users' reports such as terraform-provider-google's issue 7176 and Terraform's issues 13822 and 19231.

// checkRuleAddress refuses a reserved address that a forwarding rule cannot have.
func checkRuleAddress(c *resource.Call, rule, address *platform.Object) error {
	var r platform.Refusals
	checkScope(&r, "IPAddress", rule.Name, address.Name)

	isExternal, scheme := address.Body["addressType"] == "EXTERNAL", rule.Body.Text("loadBalancingScheme")
	r.If(isExternal && address.Body["networkTier"] != rule.Body["networkTier"], "networkTier", "The network tier of the address is %s, and must be the forwarding rule's.", address.Body["networkTier"])
	r.If(isExternal && (scheme == "INTERNAL" || scheme == "INTERNAL_MANAGED"), "IPAddress", "An internal forwarding rule cannot have an external address.")
	r.If(!isExternal && strings.HasPrefix(scheme, "EXTERNAL") && isProxy(rule.Body.Text("target")), "IPAddress", "An external forwarding rule cannot have an internal address.")

	// Several internal load balancers can have one address only if it was reserved for that
	// (cloud.google.com/load-balancing/docs/internal/multiple-forwarding-rules-same-ip).
	isForOne := !isExternal && strings.HasPrefix(scheme, "INTERNAL") && address.Body["purpose"] != "SHARED_LOADBALANCER_VIP"
	for _, user := range usedBy(c, address) {
		isRival := user != rule.Name && user.Collection() == "forwardingRules"
		r.If(isForOne && isRival, "IPAddress", "The address is in use by '%s'. To share it, give it the purpose SHARED_LOADBALANCER_VIP.", user.ID())
	}
	return r.First()
}

var (
	isProxy = regexp.MustCompile(`/target(Https?|Ssl|Tcp)Proxies/`).MatchString
	// googleAPIsName matches the name of a rule for Private Service Connect to Google's APIs.
	googleAPIsName = regexp.MustCompile(`^[a-z][a-z0-9]{0,19}$`)
)

func forwardingRuleRules(c *resource.Call, r *platform.Refusals, o *platform.Object) {
	body, target, scheme := o.Body, o.Body.Text("target"), o.Body.Text("loadBalancingScheme")
	toGoogle := target == "all-apis" || target == "vpc-sc"

	r.If(toGoogle && !googleAPIsName.MatchString(o.Name.ID()), "name", "A rule for Google's APIs has a name of 1 to 20 lowercase letters and digits.")
	r.If((toGoogle || strings.Contains(target, "/serviceAttachments/")) && scheme != "", "loadBalancingScheme", "must be empty for Private Service Connect.")
	r.If(!toGoogle && target != "" && !strings.Contains(target, "/"), "target", "'%s': The URL is malformed. Give the resource's id or self_link.", target)
	checkOwnNumber(c, r, o.Name, "IPAddress", c.Sent.Text("IPAddress"))
	checkPorts(r, body)
	checkTarget(c, r, o)
	checkRequestedAddress(c, r, o)
	checkSubnetworkOf(c, r, o.Name, body)

	isInternal := scheme == "INTERNAL" || scheme == "INTERNAL_MANAGED"
	isInCustom := IsCustom(c, referenced(c, o.Name, body.Text("network")))
	r.If(isInternal && isInCustom && len(c.Sent.Present("subnetwork", "IPAddress")) == 0 && c.Stored(o.Name) == nil, "subnetwork", "must be specified for a network in custom subnet mode.")
	r.If(strings.HasPrefix(scheme, "EXTERNAL") && body.Bool("allowGlobalAccess"), "allowGlobalAccess", "is only for an internal load balancer.")
	r.If(scheme != "INTERNAL" && body.Bool("isMirroringCollector"), "isMirroringCollector", "is only for the scheme INTERNAL.")
	r.If(cmp.Or(scheme, "EXTERNAL") != "EXTERNAL" && body.Has("sourceIpRanges") && o.Name.In("regions") != "", "sourceIpRanges", "is only for the scheme EXTERNAL.")
	r.If(o.Name.In("regions") == "" && body["networkTier"] == "STANDARD", "networkTier", "A global forwarding rule must be in the tier PREMIUM.")
	if toGoogle {
		r.If(c.Stored(o.Name) == nil && len(c.Sent.Present("IPAddress", "network")) < 2, "ipAddress.network", "A rule for Google's APIs needs an IP address and a network.")
	}

	purpose := made(c, referenced(c, o.Name, body.Text("subnetwork"))).Text("purpose")
	r.If(strings.HasSuffix(purpose, "_MANAGED_PROXY"), "subnetwork", "A forwarding rule cannot be in a proxy-only subnetwork.")

	if backend := made(c, referenced(c, o.Name, body.Text("backendService"))); backend != nil {
		hasPorts := body["IPProtocol"] == "TCP" || body["IPProtocol"] == "UDP"
		isOfOneProtocol := backend["protocol"] == "TCP" || backend["protocol"] == "UDP"
		r.If(hasPorts && isOfOneProtocol && backend["protocol"] != body["IPProtocol"], "ipProtocol", "must be that of the backend service, %s.", backend["protocol"])
		r.If(strings.HasSuffix(scheme, "_MANAGED"), "backendService", "The scheme %s takes a target proxy, and no backend service.", scheme)
		checkScope(r, "backendService", o.Name, referenced(c, o.Name, body.Text("backendService")))
		r.If(backend["loadBalancingScheme"] != cmp.Or(scheme, "EXTERNAL"), "loadBalancingScheme", "must be that of the backend service, %s.", backend["loadBalancingScheme"])
		r.If(scheme == "INTERNAL" && hasPorts && len(body.Present("ports", "portRange", "allPorts")) == 0, "ports", "An internal forwarding rule needs ports or allPorts.")

		// An internal forwarding rule must be in the same network as its backend service (terraform-google-lb-internal's issue 54).
		own, behind := networkOfRule(c, o), networkBehind(c, o.Name, backend)
		isAstray := scheme == "INTERNAL" && own != "" && behind != "" && own.ID() != behind.ID()
		r.If(isAstray, "network", "Forwarding rule network %s must be the same as backend service network %s.", own.Relative(), behind.Relative())
	}
	if isProxy(target) {
		checkProxied(c, r, o)
	}
}

func checkPorts(r *platform.Refusals, rule doc.Object) {
	r.If(len(rule.Texts("ports")) > 5, "ports", "At most 5 ports can be specified.")
	r.If(len(rule.Present("ports", "portRange", "allPorts")) > 1, "ports", "Only one of ports, portRange and allPorts can be specified.")

	hasPorts := slices.Contains([]string{"TCP", "UDP", "SCTP"}, rule.Text("IPProtocol"))
	r.If(rule.Has("ports") && !hasPorts, "ports", "can be specified only for the protocols TCP, UDP and SCTP.")
	for _, ports := range append(rule.Texts("ports"), cmp.Or(rule.Text("portRange"), "1")) {
		r.If(!isPortRange(ports), "ports.portRange", "must be a port, or a range such as 80-90.")
	}
}

// checkTarget refuses a forwarding rule whose target cannot be one, or is out of its reach.
func checkTarget(c *resource.Call, r *platform.Refusals, o *platform.Object) {
	target := referenced(c, o.Name, o.Body.Text("target"))
	switch collection := target.Collection(); {
	case target == "":
		return
	case collection == "targetPools" || collection == "serviceAttachments":
		checkScope(r, "target", o.Name, target)
	case isProxy(link(target)):
		CheckProject(r, "target", o.Name, target)
	default:
		r.If(!strings.HasPrefix(collection, "target"), "target", "'%s': Unexpected resource collection '%s'. A target is a proxy, a pool or a service attachment.", target.Relative(), collection)
	}
}

// checkRequestedAddress refuses the IP address that a new forwarding rule asks for, if it is outside the rule's subnetwork or comes with an
// IP version (terraform-provider-google's pull request 616).
func checkRequestedAddress(c *resource.Call, r *platform.Refusals, o *platform.Object) {
	if c.Stored(o.Name) != nil || c.Sent.Text("IPAddress") == "" {
		return
	}
	r.If(o.Name.In("regions") == "" && c.Sent.Text("ipVersion") != "", "ipVersion", "Both IP Version and IP Address cannot be specified.")

	// A reserved address is not checked against the subnetwork's range, since the emulator does not pick its addresses from that range.
	wanted, _ := netip.ParseAddr(c.Sent.Text("IPAddress")) // A link to an address is not valid, and is not checked.
	blocks := rangesOf(made(c, referenced(c, o.Name, o.Body.Text("subnetwork"))))
	if wanted.Is4() && len(blocks) > 0 && reservedAs(c, o.Name, wanted.String()) == nil {
		r.If(!blocks[0].Contains(wanted), "ipAddress", "Requested internal IP address is outside the subnetwork's primary range, %s.", blocks[0])
	}
}

// attachmentRules refuses a service attachment whose NAT subnetworks were made for something else or are taken, or whose target is external
// (cloud.google.com/vpc/docs/configure-private-service-connect-producer).
func attachmentRules(c *resource.Call, r *platform.Refusals, o *platform.Object) {
	for _, text := range o.Body.Texts("natSubnets") {
		subnetwork := made(c, referenced(c, o.Name, text))
		r.If(subnetwork != nil && subnetwork["purpose"] != "PRIVATE_SERVICE_CONNECT", "natSubnets", "must be subnetworks with the purpose PRIVATE_SERVICE_CONNECT.")
		for _, other := range siblings(c, o) {
			r.If(slices.Contains(other.Body.Texts("natSubnets"), text), "natSubnets", "'%s' is already used by the service attachment '%s'.", path.Base(text), other.Name.ID())
		}
	}

	target := referenced(c, o.Name, o.Body.Text("targetService"))
	scheme := made(c, target).Text("loadBalancingScheme")
	CheckProject(r, "targetService", o.Name, target)
	r.If(strings.HasPrefix(scheme, "EXTERNAL"), "targetService", "must be the forwarding rule of an internal load balancer.")
	for _, domain := range o.Body.Texts("domainNames") {
		r.If(!strings.HasSuffix(domain, "."), "domainNames", "A domain name must end in a dot.")
	}
}

// networkOfRule returns the network of an internal forwarding rule. A new one that names no network, subnetwork or address is in the
// default network (OpenShift installer's pull request 2520). It is empty if the network is not known.
func networkOfRule(c *resource.Call, rule *platform.Object) platform.Name {
	if c.Stored(rule.Name) == nil && len(c.Sent.Present("network", "subnetwork", "IPAddress")) == 0 {
		return projectOf(rule.Name).Child("global", "networks", "default")
	}
	subnetwork := made(c, referenced(c, rule.Name, rule.Body.Text("subnetwork")))
	return referenced(c, rule.Name, cmp.Or(rule.Body.Text("network"), subnetwork.Text("network")))
}

// networkBehind returns the network of a backend service, which is that of its groups unless it names one. It is empty if none is known.
func networkBehind(c *resource.Call, from platform.Name, service doc.Object) platform.Name {
	network := service.Text("network")
	for _, group := range service.Each("backends", "group") {
		network = cmp.Or(network, made(c, referenced(c, from, group)).Text("network"))
	}
	return referenced(c, from, network)
}

// checkProxied refuses a forwarding rule that does not fit its proxy, or the backends behind that.
func checkProxied(c *resource.Call, r *platform.Refusals, o *platform.Object) {
	proxy, scheme := referenced(c, o.Name, o.Body.Text("target")), cmp.Or(o.Body.Text("loadBalancingScheme"), "EXTERNAL")
	first, last, _ := strings.Cut(o.Body.Text("portRange"), "-")

	r.If(scheme == "INTERNAL", "loadBalancingScheme", "The scheme INTERNAL takes a backend service, and no proxy.")
	r.If(o.Body.Has("ports") || o.Body.Bool("allPorts"), "ports", "A forwarding rule to a proxy takes a portRange, and not ports.")
	r.If(o.Body["IPProtocol"] != "TCP", "ipProtocol", "must be TCP for a forwarding rule to a proxy.")
	r.If(scheme == "EXTERNAL" && made(c, proxy).Int("httpKeepAliveTimeoutSec") > 0, "loadBalancingScheme", "The scheme EXTERNAL does not support the proxy's httpKeepAliveTimeoutSec.")
	r.If(first != last, "portRange", "A forwarding rule to a proxy takes exactly one port.")
	r.If(proxy.In("regions") != "" && scheme == "EXTERNAL", "loadBalancingScheme", "A regional proxy needs the scheme EXTERNAL_MANAGED or INTERNAL_MANAGED.")

	// A rule and its proxy must have the same scope, except that the classic load balancer in the Standard tier has a regional rule and a
	// global proxy.
	if proxy.In("regions") != "" || o.Body["networkTier"] != "STANDARD" {
		checkScope(r, "target", o.Name, proxy)
	}

	if o.Name.In("regions") == "" {
		checkCertificates(r, made(c, proxy), scheme)
	}

	name := referenced(c, proxy, made(c, proxy).Text("urlMap"))
	urlMap := made(c, name)
	checkBehind(c, r, "loadBalancingScheme", scheme, name, urlMap)
	if o.Body["networkTier"] == "STANDARD" && o.Name.In("regions") != "" {
		checkStandardTier(c, r, o.Name.In("regions"), name, urlMap)
	}

	hasBucket := slices.ContainsFunc(backendsOf(urlMap), func(text string) bool { return strings.Contains(text, "/backendBuckets/") })
	if hasBucket && o.Name.In("regions") == "" {
		checkMigration(r, made(c, o.Name), o.Body, "externalManagedBackendBucketMigrationState")
	}
}

// checkStandardTier refuses a URL map with a backend outside the region of its forwarding rule (terraform-docs-samples' issue 170).
func checkStandardTier(c *resource.Call, r *platform.Refusals, region string, name platform.Name, urlMap doc.Object) {
	for _, text := range backendsOf(urlMap) {
		service := referenced(c, name, text)
		for _, link := range made(c, service).Each("backends", "group") {
			group := referenced(c, service, link)
			place := regionIn(group)
			r.IfMisplaced(place != "" && place != region, "networkTier", "In the STANDARD tier all backends must be in the region of the forwarding rule, and %s is not.", group.Relative())
		}
	}
}
