package generic

import (
	"github.com/google/uuid"

	"steady.local/steady/emulator/internal/platform"
	"steady.local/steady/emulator/internal/platform/doc"
	"steady.local/steady/emulator/internal/platform/resource"
)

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
