package generic

import (
	"cmp"
	"path"

	"steady.local/steady/emulator/internal/platform"
	"steady.local/steady/emulator/internal/platform/doc"
	"steady.local/steady/emulator/internal/platform/resource"
)

var vpcAccess = &resource.API{
	Name: "vpcaccess", Covers: "a connector's size and network",
	Collections: map[string]resource.Collection{"connectors": {
		Defaults: doc.Object{"machineType": "e2-micro"},
		// An instance stands for 100 Mbps (cloud.google.com/vpc/docs/configure-serverless-vpc-access).
		Write: func(c *resource.Call, o *platform.Object, _ doc.Object) error {
			for bound, instances := range map[string]int{"min": 2, "max": 10} {
				o.Body.Put(bound+"Instances", cmp.Or(o.Body.Int(bound+"Instances"), o.Body.Int(bound+"Throughput")/100, instances))
				o.Body.Default(bound+"Throughput", 100*o.Body.Int(bound+"Instances"))
			}
			if subnet := o.Body.Object("subnet"); subnet != nil {
				subnet.Default("projectId", o.Name.In("projects"))
				if found := c.Find(c.Name("compute", "projects/"+subnet.Text("projectId")).Child("regions", o.Name.In("locations"), "subnetworks", subnet.Text("name"))); found != nil {
					o.Body["network"] = path.Base(found.Body.Text("network"))
				}
				return nil
			}
			return requireNetwork(c, o.Name, o.Body.Text("network"))
		},
	}},
}
