package generic

import (
	"net/netip"
	"unicode/utf8"

	"steady.local/steady/emulator/internal/platform"
	"steady.local/steady/emulator/internal/platform/doc"
	"steady.local/steady/emulator/internal/platform/resource"
)

var apiKeys = &resource.API{
	Name: "apikeys", Package: "google.api.apikeys", Covers: "a key's string",
	Rules: map[string]resource.Rules{"keys": apiKeyRules},
	Methods: map[string]resource.Method{"keys.getKeyString": func(c *resource.Call) (any, error) {
		_, err := c.Lookup(c.Target.Dir())
		return doc.Object{"keyString": derivedSecret(c.Target)}, err
	}},
}

// apiKeyRules follows the discovery document, and cloud.google.com/docs/authentication/api-keys.
func apiKeyRules(_ *resource.Call, r *platform.Refusals, o *platform.Object) {
	r.If(utf8.RuneCountInString(o.Body.Text("displayName")) > 63, "displayName", "must be at most 63 characters.")

	const callers = "restrictions.serverKeyRestrictions.allowedIps"
	for _, caller := range o.Body.Texts(callers) {
		_, notAddress := netip.ParseAddr(caller)
		_, notRange := netip.ParsePrefix(caller)
		r.If(notAddress != nil && notRange != nil, callers, "%s must be an IP address, or a range in CIDR notation.", caller)
	}
}
