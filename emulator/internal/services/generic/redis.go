package generic

import (
	"cmp"

	"steady.local/steady/emulator/internal/platform"
	"steady.local/steady/emulator/internal/platform/doc"
	"steady.local/steady/emulator/internal/platform/resource"
)

var redis = &resource.API{
	Name: "redis", Covers: "an instance's host, port, certificate and AUTH string; a cluster's endpoint",
	Collections: map[string]resource.Collection{"clusters": setting(func(_ *resource.Call, o *platform.Object) doc.Object {
		return doc.Object{"discoveryEndpoints": []any{doc.Object{"address": platform.PrivateAddress(o.Name), "port": 6379}}}
	}), "instances": {
		Defaults: doc.Object{"port": 6379, "redisVersion": "REDIS_7_0", "connectMode": "DIRECT_PEERING", "transitEncryptionMode": "DISABLED", "readReplicasMode": "READ_REPLICAS_DISABLED"},
		Write: func(c *resource.Call, o *platform.Object, _ doc.Object) error {
			zone := cmp.Or(o.Body.Text("locationId"), o.Name.In("locations")+"-a")
			o.Body.Fill(doc.Object{
				"host": platform.PrivateAddress(o.Name), "locationId": zone, "currentLocationId": zone, "authorizedNetwork": network(c, o.Name, "default").Relative(),
				"persistenceIamIdentity": "serviceAccount:" + c.Project.Agent("redis"),
			})
			if o.Body["transitEncryptionMode"] == "SERVER_AUTHENTICATION" && !o.Body.Has("serverCaCerts") {
				_, authority, err := certify(c, "Google Cloud Memorystore Redis Server CA")
				if err != nil {
					return err
				}
				o.Body["serverCaCerts"] = []any{authority}
			}
			return requireNetwork(c, o.Name, o.Body.Text("authorizedNetwork"))
		},
	}},
	Methods: map[string]resource.Method{"instances.getAuthString": func(c *resource.Call) (any, error) {
		_, err := c.Lookup(c.Target.Dir())
		return doc.Object{"authString": derivedSecret(c.Target)}, err
	}},
}
