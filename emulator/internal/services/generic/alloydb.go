package generic

import (
	"steady.local/steady/emulator/internal/platform"
	"steady.local/steady/emulator/internal/platform/doc"
	"steady.local/steady/emulator/internal/platform/resource"
)

var alloyDB = &resource.API{
	Name: "alloydb", Covers: "an instance's address",
	Collections: map[string]resource.Collection{
		"clusters": {
			Defaults: doc.Object{"databaseVersion": "POSTGRES_16", "clusterType": "PRIMARY"},
			Write: func(_ *resource.Call, o *platform.Object, _ doc.Object) error {
				delete(o.Body, "initialUser") // It holds a password.
				delete(o.Body, "etag")        // hashicorp/google's examples settle only if Google returns none.
				return nil
			},
		},
		"instances": setting(func(_ *resource.Call, o *platform.Object) doc.Object {
			return doc.Object{"ipAddress": platform.PrivateAddress(o.Name)}
		}),
		"users": setting(func(*resource.Call, *platform.Object) doc.Object { return doc.Object{"password": nil} }),
	},
}
