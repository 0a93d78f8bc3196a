// Package generic holds the hooks for the generic services, a file for each. A hook supplies what clients wait for or
// what users wire together, such as an address, and the defaults that the API's discovery document states. Where a
// comment names no other source, that document is the source.
package generic

import (
	"cmp"
	"fmt"
	"path"
	"strconv"
	"strings"

	"github.com/google/uuid"

	"steady.local/steady/emulator/internal/platform"
	"steady.local/steady/emulator/internal/platform/doc"
	"steady.local/steady/emulator/internal/platform/resource"
)

// APIs returns the generic services that have hooks.
func APIs() []*resource.API {
	return []*resource.API{
		vertexAI, bigQuery, bigQueryConnection, certificateManager, cloudBuild, functions, kms, dns, firestore, logging, monitoring,
		redis, serviceNetworking, cloudSQL, vpcAccess, workflows,
	}
}

// setting returns the hooks of a collection in which a write only sets some members, whatever was sent.
func setting(members func(c *resource.Call, o *platform.Object) doc.Object) resource.Collection {
	return resource.Collection{Write: func(c *resource.Call, o *platform.Object, _ doc.Object) error {
		o.Body.Merge(members(c, o))
		return nil
	}}
}

// filling returns the hooks of a collection in which a write fills in members that were not sent.
func filling(members func(c *resource.Call, o *platform.Object) doc.Object) resource.Collection {
	return resource.Collection{Write: func(c *resource.Call, o *platform.Object, _ doc.Object) error {
		o.Body.Fill(members(c, o))
		return nil
	}}
}

// network returns the name of a VPC network, however a reference from this resource spells it.
func network(c *resource.Call, from platform.Name, reference string) platform.Name {
	project := cmp.Or(platform.Name("/"+reference).In("projects"), from.In("projects"))
	return c.Name("compute", "projects/"+project).Child("global", "networks", path.Base(reference))
}

// requireNetwork states the need for a network, if one is named.
func requireNetwork(c *resource.Call, from platform.Name, reference string) error {
	if name := network(c, from, reference); reference != "" && !c.Require(name) {
		return platform.Invalid.Errorf("The network %q does not exist.", name.Relative())
	}
	return nil
}

var redis = &resource.API{
	Name: "redis", Covers: "an instance's host, port and AUTH string",
	Collections: map[string]resource.Collection{"instances": {
		Defaults: doc.Object{"port": 6379, "redisVersion": "REDIS_7_0", "connectMode": "DIRECT_PEERING", "transitEncryptionMode": "DISABLED", "readReplicasMode": "READ_REPLICAS_DISABLED"},
		Write: func(c *resource.Call, o *platform.Object, _ doc.Object) error {
			zone := cmp.Or(o.Body.Text("locationId"), o.Name.In("locations")+"-a")
			o.Body.Fill(doc.Object{
				"host": platform.PrivateAddress(o.Name), "locationId": zone, "currentLocationId": zone, "authorizedNetwork": network(c, o.Name, "default").Relative(),
				"persistenceIamIdentity": "serviceAccount:" + c.Project.Agent("redis"),
			})
			return requireNetwork(c, o.Name, o.Body.Text("authorizedNetwork"))
		},
	}},
	Methods: map[string]resource.Method{"instances.getAuthString": func(c *resource.Call) (any, error) {
		_, err := c.Lookup(c.Target.Dir())
		return doc.Object{"authString": uuid.NewSHA1(uuid.Nil, []byte(c.Target)).String()}, err
	}},
}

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

var workflows = &resource.API{
	Name: "workflows", Covers: "a workflow's revision and account",
	Collections: map[string]resource.Collection{"workflows": {Write: func(c *resource.Call, o *platform.Object, old doc.Object) error {
		account := path.Base(cmp.Or(o.Body.Text("serviceAccount"), c.Project.DefaultAccount()))
		o.Body["serviceAccount"] = "projects/" + o.Name.In("projects") + "/serviceAccounts/" + account
		if o.Body["sourceContents"] != old["sourceContents"] || o.Body["serviceAccount"] != old["serviceAccount"] {
			number, _, _ := strings.Cut(old.Text("revisionId"), "-")
			previous, _ := strconv.Atoi(number)
			o.Body["revisionId"], o.Body["revisionCreateTime"] = fmt.Sprintf("%06d-%03x", previous+1, platform.Hash(c.Serial())%4096), o.Body["updateTime"]
		}
		return c.RequireActAs(account)
	}}},
}

var certificateManager = &resource.API{
	Name: "certificatemanager", Covers: "the record of a DNS authorization",
	Collections: map[string]resource.Collection{
		"dnsAuthorizations": filling(func(_ *resource.Call, o *platform.Object) doc.Object {
			return doc.Object{"type": "FIXED_RECORD", "dnsResourceRecord": doc.Object{
				"name": "_acme-challenge." + o.Body.Text("domain") + ".", "type": "CNAME", "data": uuid.NewString() + ".authorize.certificatemanager.goog.",
			}}
		}),
		"certificates": setting(func(*resource.Call, *platform.Object) doc.Object { return doc.Object{"selfManaged": nil} }),
	},
}

// cloudBuild has triggers whose id is the server's, and whose name is the user's.
var cloudBuild = &resource.API{
	Name: "cloudbuild", Covers: "a trigger's id",
	Collections: map[string]resource.Collection{"triggers": {
		ID: func(*resource.Call, doc.Object) string { return uuid.NewString() },
		Write: func(c *resource.Call, o *platform.Object, _ doc.Object) error {
			o.Body["id"], o.Body["resourceName"], o.Body["name"] = o.Name.ID(), o.Name.Relative(), cmp.Or(c.Sent.Text("name"), "trigger")
			return nil
		},
	}},
	// A trigger with no location is a global one.
	Resolve: func(_ *platform.World, name platform.Name) platform.Name {
		return platform.Name(strings.Replace(string(name), "/locations/global/triggers", "/triggers", 1))
	},
}
