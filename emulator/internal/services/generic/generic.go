// Package generic holds the hooks for the generic services, which are those served mainly from their discovery documents. Each service
// has its own file. A hook fills in values that clients wait for, values that users pass on to other resources, such as an address, and
// the defaults that the discovery document states. Where a comment names no other source, that document is the source.
package generic

import (
	"cmp"
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/sha1"
	"encoding/pem"
	"fmt"
	"net/netip"
	"path"

	"github.com/google/uuid"

	"steady.local/steady/emulator/internal/platform"
	"steady.local/steady/emulator/internal/platform/doc"
	"steady.local/steady/emulator/internal/platform/resource"
	"steady.local/steady/emulator/internal/services/compute"
)

// APIs returns the generic services that have hooks.
func APIs() []*resource.API {
	return []*resource.API{
		apiGateway, cloudDeploy, endpoints, firebaseHosting,
		accessContext, alloyDB, apiKeys, appEngine, bigQuery, bigQueryConnection, budgets, certificateManager, cloudBuild, cloudSQL, composer, credentials, dataproc, dns, filestore, firebaseRules,
		firestore, functions, iap, identityPlatform, kms, kubernetes, logging, managedKafka, monitoring, redis, serviceNetworking, spanner, storageTransfer, vertexAI, vpcAccess, workflows,
		bigQueryTransfer, dataflow, dataplex, datastream, networkConnectivity, workbench,
	}
}

// setting returns hooks that overwrite some members on every write, whatever was sent.
func setting(members func(c *resource.Call, o *platform.Object) doc.Object) resource.Collection {
	return resource.Collection{Write: func(c *resource.Call, o *platform.Object, _ doc.Object) error {
		o.Body.Merge(members(c, o))
		return nil
	}}
}

// filling returns hooks that give some members a default on every write.
func filling(members func(c *resource.Call, o *platform.Object) doc.Object) resource.Collection {
	return resource.Collection{Write: func(c *resource.Call, o *platform.Object, _ doc.Object) error {
		o.Body.Fill(members(c, o))
		return nil
	}}
}

// idAt returns the ID hook of a collection whose ids are at a path in the body.
func idAt(path string) func(*resource.Call, doc.Object) string {
	return func(_ *resource.Call, body doc.Object) string { return body.Text(path) }
}

// network returns the name of a VPC network, however a reference from this resource spells it.
func network(c *resource.Call, from platform.Name, reference string) platform.Name {
	project := cmp.Or(platform.Name("/"+reference).In("projects"), from.In("projects"))
	return c.Name("compute", "projects/"+project).Child("global", "networks", path.Base(reference))
}

// requireNetwork returns an error if a resource names a VPC network that is missing.
func requireNetwork(c *resource.Call, from platform.Name, reference string) error {
	if name := network(c, from, reference); reference != "" && !c.Require(name) {
		return platform.Invalid.Errorf("The network %q does not exist.", name.Relative())
	}
	return nil
}

// checkFreeRange refuses a range that a service is to use in a network, if a subnetwork there overlaps it. Any other text passes, such as
// a range's name or a bare mask.
func checkFreeRange(c *resource.Call, r *platform.Refusals, vpc platform.Name, field, text string) {
	block, err := netip.ParsePrefix(text)
	if err != nil {
		return
	}
	if other := compute.Overlapping(c.World, vpc, block, ""); other != nil {
		r.Add(platform.Invalid.At(field, "%s overlaps with the subnetwork %s.", block, other.Name.ID()))
	}
}

// derivedSecret returns a text that stands for a secret which Google would choose. It depends on the name alone.
func derivedSecret(name platform.Name) string { return uuid.NewSHA1(uuid.Nil, []byte(name)).String() }

// certify returns a new key and its certificate, valid for ten years. It is an elliptic-curve key, which is quick to make.
func certify(c *resource.Call, commonName string) (private string, certificate doc.Object, err error) {
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	if err != nil {
		return "", nil, err
	}

	now := c.Now()
	privatePEM, certificatePEM, err := platform.SelfSigned(key, commonName, now, now.AddDate(10, 0, 0))
	if err != nil {
		return "", nil, err
	}

	block, _ := pem.Decode(certificatePEM)
	return string(privatePEM), doc.Object{"cert": string(certificatePEM), "createTime": platform.Timestamp(now), "sha1Fingerprint": fmt.Sprintf("%x", sha1.Sum(block.Bytes))}, nil
}
