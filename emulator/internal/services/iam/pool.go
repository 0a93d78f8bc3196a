package iam

import (
	"steady.local/steady/emulator/internal/platform"
	"steady.local/steady/emulator/internal/platform/doc"
	"steady.local/steady/emulator/internal/platform/resource"
)

// namePool spells the name of a workload identity pool, or of its provider, with the project's number. Users build
// principals from it (cloud.google.com/iam/docs/workload-identity-federation).
func namePool(c *resource.Call, o *platform.Object, _ doc.Object) error {
	if o.Name.In("projects") != "" { // Workforce pools have providers too, and no project.
		o.Body["name"] = c.Numbered(o.Name)
	}
	return nil
}

// listAttestationRules is part of every read of a pool by hashicorp/google.
func listAttestationRules(c *resource.Call) (any, error) {
	o, err := c.Lookup(c.Target)
	if err != nil {
		return nil, err
	}
	return o.Private.Pick("attestationRules"), nil
}

func setAttestationRules(c *resource.Call) (any, error) {
	o, err := c.Lookup(c.Target)
	if err != nil {
		return nil, err
	}
	o.Private = c.Sent
	c.Put(o)
	return c.Operation(o.Name, "", nil), nil
}
