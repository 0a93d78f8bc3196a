package emulator

import (
	"steady.local/steady/emulator/internal/platform"
	"steady.local/steady/emulator/internal/platform/doc"
)

// projectRoutes are the look-ups that clients make on their way to Cloud Run and Storage. The members are those of
// each API's discovery document.
var projectRoutes = []platform.Route[*platform.World]{
	{Pattern: "GET /v1/projects/{project}", Permission: "resourcemanager.projects.get", Handle: describe(func(r *platform.Request) doc.Object {
		return doc.Object{"projectId": r.Project.ID, "projectNumber": r.Project.Number, "name": r.Project.ID, "lifecycleState": "ACTIVE"}
	})},
	{Pattern: "GET /v3/projects/{project}", Permission: "resourcemanager.projects.get", Handle: describe(func(r *platform.Request) doc.Object {
		return doc.Object{"projectId": r.Project.ID, "name": "projects/" + r.Project.Number, "displayName": r.Project.ID, "state": "ACTIVE"}
	})},
	{Pattern: "GET " + heldPath, Handle: func(w *platform.World, r *platform.Request) (any, error) {
		return doc.Object{"held": w.HeldName(r.Query.Get("name"))}, nil
	}},
	// hashicorp/google asks Compute Engine for the project of a bucket that it imports.
	{Pattern: "GET /compute/v1/projects/{project}", Permission: "compute.projects.get", Handle: describe(func(r *platform.Request) doc.Object {
		return doc.Object{"kind": "compute#project", "name": r.Project.ID}
	})},
	// gcloud run deploy asks Service Usage whether Cloud Run is enabled.
	{Pattern: "GET /v1/projects/{project}/services/{name}", Permission: "serviceusage.services.get", Handle: describe(func(r *platform.Request) doc.Object {
		parent := "projects/" + r.Project.Number
		return doc.Object{"name": parent + "/services/" + r.Name, "parent": parent, "config": doc.Object{"name": r.Name}, "state": "ENABLED"}
	})},
}

func describe(view func(*platform.Request) doc.Object) func(*platform.World, *platform.Request) (any, error) {
	return func(_ *platform.World, r *platform.Request) (any, error) {
		if r.Project.ID == "" {
			return nil, platform.Denial("resourcemanager.projects.get", "projects/"+r.Project.Called)
		}
		return view(r), nil
	}
}

// heldPath is where a provider asks whether the emulator ever had an object of some short name.
const heldPath = "/steady/v1/held"
