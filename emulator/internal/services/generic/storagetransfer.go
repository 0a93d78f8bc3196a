package generic

import (
	"cmp"
	"strings"

	"steady.local/steady/emulator/internal/platform/doc"
	"steady.local/steady/emulator/internal/platform/resource"
)

var storageTransfer = &resource.API{
	Name: "storagetransfer", Package: "google.storagetransfer", Covers: "the service agent; a job's name and updates",
	Collections: map[string]resource.Collection{"transferJobs": {ID: func(c *resource.Call, job doc.Object) string {
		return cmp.Or(strings.TrimPrefix(job.Text("name"), "transferJobs/"), c.Serial())
	}}},
	Methods: map[string]resource.Method{
		"googleServiceAccounts.get": func(c *resource.Call) (any, error) {
			return doc.Object{"accountEmail": "project-" + c.World.Project(c.Target.ID()).Number + "@storage-transfer-service.iam.gserviceaccount.com"}, nil
		},
		"transferJobs.patch": func(c *resource.Call) (any, error) { // Its mask has a name of its own.
			c.Sent["updateMask"] = c.Sent["updateTransferJobFieldMask"]
			return c.Update()
		},
	},
}
