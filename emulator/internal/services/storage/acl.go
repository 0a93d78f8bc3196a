package storage

import (
	"cmp"
	"net/http"
	"slices"

	"steady.local/steady/emulator/internal/platform"
	"steady.local/steady/emulator/internal/platform/doc"
)

// accessList is one of a bucket's two access control lists: its own, or the one that new objects get.
type accessList struct{ member, message, kind string }

func accessRoutes() (all []platform.Route[*Cloud]) {
	for _, list := range []accessList{
		{"acl", "BucketAccessControl", "storage#bucketAccessControl"}, {"defaultObjectAcl", "ObjectAccessControl", "storage#objectAccessControl"},
	} {
		path := " /storage/v1/b/{name}/" + list.member
		for _, pattern := range []string{"GET" + path, "GET" + path + "/{child}"} {
			all = append(all, platform.Route[*Cloud]{Pattern: pattern, Permission: "storage.buckets.getIamPolicy", Handle: onBucket(list.read)})
		}
		for _, pattern := range []string{"POST" + path, "PUT" + path + "/{child}", "PATCH" + path + "/{child}", "DELETE" + path + "/{child}"} {
			all = append(all, platform.Route[*Cloud]{Pattern: pattern, Permission: "storage.buckets.update", Handle: onBucket(list.write)})
		}
	}
	return all
}

// entries returns the list, and the index in it of an entity or -1. A uniform bucket has none
// (cloud.google.com/storage/docs/uniform-bucket-level-access).
func (l accessList) entries(b *bucket, entity string) ([]doc.Object, int, error) {
	if b.Settings.Bool(uniformAccess) {
		return nil, 0, platform.Invalid.Errorf("Cannot use legacy ACLs for a bucket that has uniform bucket-level access.")
	}
	holder := b.Settings.Pick(l.member)
	holder.Default(l.member, b.projectAccess(l.kind))
	entries := holder.Objects(l.member)
	return entries, slices.IndexFunc(entries, func(entry doc.Object) bool { return entry["entity"] == entity }), nil
}

var errNoEntry = platform.NotFound.Errorf("The specified access control entry does not exist.")

func (l accessList) read(_ *Cloud, b *bucket, r *platform.Request) (any, error) {
	switch entries, at, err := l.entries(b, r.Child); {
	case err != nil:
		return nil, err
	case r.Child == "":
		return doc.Object{"kind": l.kind + "s", "items": doc.List(entries)}, nil
	case at >= 0:
		return entries[at], nil
	}
	return nil, errNoEntry
}

func (l accessList) write(c *Cloud, b *bucket, r *platform.Request) (reply any, err error) {
	sent, err := v1().Decode(l.message, r.Body)
	if err != nil {
		return nil, err
	}
	entity := cmp.Or(r.Child, sent.Text("entity"))
	entries, at, err := l.entries(b, entity)
	switch {
	case err != nil:
		return nil, err
	case at >= 0:
		entries = slices.Delete(entries, at, at+1)
	case r.Child != "":
		return nil, errNoEntry
	}
	if r.Method != http.MethodDelete {
		if entity == "" || !slices.Contains([]string{"OWNER", "WRITER", "READER"}, sent.Text("role")) {
			return nil, platform.Invalid.Errorf("An access control entry needs an entity, and the role OWNER, WRITER or READER.")
		}
		entry := doc.Object{"kind": l.kind, "bucket": b.Name, "id": b.Name + "/" + entity, "entity": entity, "role": sent["role"], "etag": b.etag()}
		entries, reply = append(entries, entry), entry
	}
	b.Settings = b.Settings.Clone()
	b.Settings[l.member] = doc.List(entries)
	c.advance(b)
	return reply, nil
}
