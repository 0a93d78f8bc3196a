package generic

import (
	"cmp"
	"time"

	"steady.local/steady/emulator/internal/platform"
	"steady.local/steady/emulator/internal/platform/doc"
	"steady.local/steady/emulator/internal/platform/resource"
)

// credentials gives out tokens for a service account. The emulator accepts any token, and nothing else accepts these.
var credentials = &resource.API{
	Name: "iamcredentials", Permissions: "iam", AlwaysEnabled: true, Covers: "access tokens",
	Methods: map[string]resource.Method{"serviceAccounts.generateAccessToken": func(c *resource.Call) (any, error) {
		if !c.RequireAccount(c.Target.ID()) {
			return nil, platform.Denial("iam.serviceAccounts.getAccessToken", c.Target.Relative())
		}
		return doc.Object{"accessToken": "emulator", "expireTime": platform.Timestamp(c.Now().Add(cmp.Or(resource.Duration(c.Sent, "lifetime"), time.Hour)))}, nil
	}},
}
