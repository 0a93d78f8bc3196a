package storage

import (
	"crypto/rand"

	"steady.local/steady/emulator/internal/platform"
	"steady.local/steady/emulator/internal/platform/doc"
)

// This file has HMAC keys, as cloud.google.com/storage/docs/authentication/hmackeys describes them.

func (c *Cloud) hmacKeyName(r *platform.Request, id string) platform.Name {
	name := c.Name("storage", "projects/"+r.Project.Called).Child("hmacKeys", id)
	c.About(name)
	return name
}

// createHMACKey returns the secret once, and does not store it.
func (c *Cloud) createHMACKey(r *platform.Request) (any, error) {
	account, id := r.Query.Get("serviceAccountEmail"), "GOOG1"+rand.Text()
	name := c.hmacKeyName(r, id)
	if account == "" || !c.RequireAccount(account) {
		return nil, platform.NotFound.Errorf("Service Account '%s' not found.", account)
	}
	key := doc.Object{
		"kind": "storage#hmacKeyMetadata", "id": r.Project.ID + "/" + id, "accessId": id, "projectId": r.Project.ID,
		"serviceAccountEmail": account, "timeCreated": timestamp(c.Now()),
	}
	return doc.Object{"kind": "storage#hmacKey", "metadata": c.putHMACKey(name, key, "ACTIVE"), "secret": rand.Text()}, nil
}

func (c *Cloud) putHMACKey(name platform.Name, key doc.Object, state string) doc.Object {
	key = key.Clone()
	key["state"], key["updated"] = state, timestamp(c.Now())
	c.Put(&platform.Object{Name: name, Body: key})
	return key
}

// onHMACKey finds the key that a request names.
func onHMACKey(handle func(*Cloud, *platform.Object, *platform.Request) (any, error)) func(*Cloud, *platform.Request) (any, error) {
	return func(c *Cloud, r *platform.Request) (any, error) {
		name := c.hmacKeyName(r, r.Child)
		if key := c.Stored(name); key != nil {
			return handle(c, key, r)
		}
		return nil, platform.Absent(string(name), "Access ID not found in project %s.", r.Project.Called)
	}
}

func (*Cloud) getHMACKey(key *platform.Object, _ *platform.Request) (any, error) {
	return key.Body, nil
}

func (c *Cloud) updateHMACKey(key *platform.Object, r *platform.Request) (any, error) {
	sent, err := v1().Decode("HmacKeyMetadata", r.Body)
	if err != nil {
		return nil, err
	}
	if state := sent.Text("state"); key.Body["state"] != "DELETED" && (state == "ACTIVE" || state == "INACTIVE") {
		return c.putHMACKey(key.Name, key.Body, state), nil
	}
	return nil, platform.Invalid.Errorf("A key that is not deleted can be made ACTIVE or INACTIVE.")
}

func (c *Cloud) deleteHMACKey(key *platform.Object, _ *platform.Request) (any, error) {
	if key.Body["state"] != "INACTIVE" {
		return nil, platform.Invalid.Errorf("Cannot delete keys in '%s' state.", key.Body["state"])
	}
	c.putHMACKey(key.Name, key.Body, "DELETED")
	return nil, nil
}
