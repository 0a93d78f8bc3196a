package generic

import (
	"steady.local/steady/emulator/internal/platform"
	"steady.local/steady/emulator/internal/platform/doc"
	"steady.local/steady/emulator/internal/platform/resource"
)

var filestore = &resource.API{
	Name: "file", Package: "google.cloud.filestore", Covers: "an instance's address",
	Collections: map[string]resource.Collection{"instances": {
		Defaults: doc.Object{"protocol": "NFS_V3"},
		Write: func(c *resource.Call, o *platform.Object, _ doc.Object) error {
			for _, attached := range o.Body.Objects("networks") {
				attached.Fill(doc.Object{"ipAddresses": []any{platform.PrivateAddress(o.Name)}, "connectMode": "DIRECT_PEERING"})
				if err := requireNetwork(c, o.Name, attached.Text("network")); err != nil {
					return err
				}
			}
			return nil
		},
	}},
}
