package generic

import (
	"steady.local/steady/emulator/internal/platform"
	"steady.local/steady/emulator/internal/platform/doc"
	"steady.local/steady/emulator/internal/platform/resource"
)

var iap = &resource.API{
	Name: "iap", Covers: "a brand's name and a client's secret; policies on any resource",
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
