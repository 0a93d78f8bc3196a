// Package storage emulates the JSON API of Cloud Storage: buckets, their policies, and enough of objects to fill
// and empty a bucket.
//
// Comments cite Google's discovery document ("discovery"), the HTTP logs of GoogleCloudPlatform/k8s-config-connector
// ("Config Connector") and the conformance recordings of evanmarshall/gcp-local ("gcp-local").
package storage

import (
	"steady.local/steady/emulator/internal/platform"
	"steady.local/steady/emulator/internal/platform/doc"
	"steady.local/steady/emulator/internal/platform/store"
)

// Cloud is Cloud Storage, in every project.
type Cloud struct {
	*platform.World
	// Bucket names are global, so buckets have no parent. An object's parent is its bucket.
	buckets *store.Table[bucket]
	objects *store.Table[history]
	caches  *store.Table[cache]
}

// New returns the Cloud Storage that a world's store holds.
func New(world *platform.World) *Cloud {
	return &Cloud{world, store.NewTable[bucket](world.Store, "buckets"), store.NewTable[history](world.Store, "objects"), store.NewTable[cache](world.Store, "caches")}
}

// Routes returns the methods that are emulated.
func Routes() []platform.Route[*Cloud] {
	const one = "/storage/v1/b/{name}"
	return []platform.Route[*Cloud]{
		{Pattern: "GET " + one, Permission: "storage.buckets.get", Handle: onBucket((*Cloud).get)},
		{Pattern: "GET /storage/v1/b", Permission: "storage.buckets.list", Handle: (*Cloud).list},
		{Pattern: "POST /storage/v1/b", Permission: "storage.buckets.create", Handle: (*Cloud).insert},
		{Pattern: "PATCH " + one, Permission: "storage.buckets.update", Handle: onBucket((*Cloud).patch)},
		{Pattern: "PUT " + one, Permission: "storage.buckets.update", Handle: onBucket((*Cloud).replace)},
		{Pattern: "DELETE " + one, Permission: "storage.buckets.delete", Handle: onBucket((*Cloud).delete)},
		{Pattern: "POST " + one + "/lockRetentionPolicy", Permission: "storage.buckets.update", Handle: onBucket((*Cloud).lock)},
		{Pattern: "GET " + one + "/storageLayout", Permission: "storage.objects.list", Handle: onBucket((*Cloud).layout)},
		{Pattern: "GET " + one + "/anywhereCaches", Permission: "storage.anywhereCaches.list", Handle: onBucket((*Cloud).listCaches)},
		{Pattern: "POST " + one + "/anywhereCaches", Permission: "storage.anywhereCaches.create", Handle: onBucket((*Cloud).insertCache)},
		{Pattern: "GET " + one + "/anywhereCaches/{child}", Permission: "storage.anywhereCaches.get", Handle: onBucket((*Cloud).getCache)},
		{Pattern: "POST " + one + "/anywhereCaches/{child}/disable", Permission: "storage.anywhereCaches.disable", Handle: onBucket((*Cloud).disableCache)},
		{Pattern: "GET " + one + "/operations/{child}", Permission: "storage.bucketOperations.get", Handle: onBucket((*Cloud).getCacheOperation)},
		{Pattern: "GET " + one + "/managedFolders", Permission: "storage.managedFolders.list", Handle: listNone("managedFolders")},
		{Pattern: "GET " + one + "/iam", Permission: "storage.buckets.getIamPolicy", Handle: onBucket((*Cloud).getPolicy)},
		{Pattern: "PUT " + one + "/iam", Permission: "storage.buckets.setIamPolicy", Handle: onBucket((*Cloud).setPolicy)},
		{Pattern: "GET " + one + "/iam/testPermissions", Handle: onBucket((*Cloud).testPermissions)},
		{Pattern: "GET " + one + "/o", Permission: "storage.objects.list", Handle: onBucket((*Cloud).listObjects)},
		{Pattern: "POST /upload" + one + "/o", Permission: "storage.objects.create", Handle: onBucket((*Cloud).upload)},
		{Pattern: "GET " + one + "/o/{child}", Permission: "storage.objects.get", Handle: onBucket((*Cloud).getObject)},
		{Pattern: "GET /download" + one + "/o/{child}", Permission: "storage.objects.get", Handle: onBucket((*Cloud).getObject)},
		{Pattern: "PATCH " + one + "/o/{child}", Permission: "storage.objects.update", Handle: onBucket((*Cloud).patchObject)},
		{Pattern: "DELETE " + one + "/o/{child}", Permission: "storage.objects.delete", Handle: onBucket((*Cloud).deleteObject)},
	}
}

// onBucket finds the bucket that a request names.
func onBucket(handle func(*Cloud, *bucket, *platform.Request) (any, error)) func(*Cloud, *platform.Request) (any, error) {
	return func(c *Cloud, r *platform.Request) (any, error) {
		b := c.buckets.Get("", r.Name)
		if b == nil {
			return nil, platform.Absent("buckets/"+r.Name, "The specified bucket does not exist.")
		}
		return handle(c, b, r)
	}
}

// Owner returns the number of the project that has a bucket, or nothing.
func (c *Cloud) Owner(name string) string {
	if b := c.buckets.Get("", name); b != nil {
		return b.Project.Number
	}
	return ""
}

// listNone lists what cannot be made here. hashicorp/google and gcloud ask before they delete a bucket.
func listNone(collection string) func(*Cloud, *platform.Request) (any, error) {
	return onBucket(func(*Cloud, *bucket, *platform.Request) (any, error) {
		return doc.Object{"kind": "storage#" + collection}, nil
	})
}
