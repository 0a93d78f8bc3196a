package generic

import (
	"steady.local/steady/emulator/internal/platform/doc"
	"steady.local/steady/emulator/internal/platform/resource"
)

var apiKeys = &resource.API{
	Name: "apikeys", Package: "google.api.apikeys", Covers: "a key's string",
	Methods: map[string]resource.Method{"keys.getKeyString": func(c *resource.Call) (any, error) {
		_, err := c.Lookup(c.Target.Dir())
		return doc.Object{"keyString": derivedSecret(c.Target)}, err
	}},
}
