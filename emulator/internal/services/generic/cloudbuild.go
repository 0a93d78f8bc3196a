package generic

import (
	"cmp"
	"strings"

	"github.com/google/uuid"

	"steady.local/steady/emulator/internal/platform"
	"steady.local/steady/emulator/internal/platform/doc"
	"steady.local/steady/emulator/internal/platform/resource"
)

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
