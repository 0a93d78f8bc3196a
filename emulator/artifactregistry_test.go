package emulator_test

import "testing"

func TestARepository(t *testing.T) {
	c, base, one := open(t), api("artifactregistry", "v1/"), repositories+"/images"
	c.Get(base + "projects/demo/locations").Expect(`locations has "locationId":"us-central1"`)
	c.Call("GET", one, nil).Refused(404, "Requested entity was not found.")
	c.Call("POST", repositories+"?repositoryId=images", `{}`).Refused(400, "format")
	c.Call("POST", repositories+"?repositoryId=Images", `{"format":"DOCKER"}`).Refused(400, "repositoryId")
	c.finishAt(base, c.Call("POST", repositories+"?repository_id=images", `{"format":"DOCKER","mavenConfig":{}}`)).
		Expect(`response.mode = "STANDARD_REPOSITORY"`, `response.createTime = null`, `response.mavenConfig = null`)
	c.Call("POST", repositories+"?repositoryId=images", `{"format":"DOCKER"}`).Refused(409, "the repository already exists")
	c.Call("PATCH", one+"?updateMask=description", `{"description":"new","labels":{"a":"b"},"cleanupPolicies":{}}`).
		Expect(`description = "new"`, `labels = null`, `registryUri = null`)
	c.Get(one).Expect(`registryUri = "us-central1-docker.pkg.dev/demo/images"`, `vulnerabilityScanningConfig.enablementState = "SCANNING_DISABLED"`)
	c.Get(api("artifactregistry", "v1/projects/demo/locations/-/repositories")).Expect(`repositories.0.description = "new"`, `repositories.0.registryUri = null`)
	c.finishAt(base, c.Call("DELETE", one, nil)).Expect(`response has google.protobuf.Empty`)
}
