package emulator_test

import "testing"

func TestExecutions(t *testing.T) {
	c := open(t)
	write := func(image, members string) string {
		body := `{"template":{"template":{"containers":[{"image":"` + image + `","args":["a"]}]}}` + members + `}`
		return c.Finish(c.Call("PATCH", c.V2("jobs/work?allowMissing=true"), body)).At("error.message")
	}
	write("app", `,"startExecutionToken":"one","tags":{"1/env":"test"}`)
	write("app:2", `,"startExecutionToken":"one"`)
	c.Get(c.V2("jobs/work")).Expect(`executionCount = 1`, `latestCreatedExecution.name = "work-one"`, `tags = null`)
	c.Get(c.V2("jobs/work/executions/work-one")).Expect(`succeededCount = 1`, `template.containers.0.image = "app"`)
	c.Finish(c.Call("POST", c.V2("jobs/work:run"), `{"overrides":{"taskCount":3,"containerOverrides":[{"args":["b"]}]}}`)).
		Expect(`response.succeededCount = 3`, `response.template.containers.0.args = ["b"]`)
	if failure := write("crash", `,"startExecutionToken":"two"`); failure != "null" {
		t.Errorf("a job waited for the execution that it only starts: %s", failure)
	}
	if write("crash", `,"runExecutionToken":"three"`) == "null" {
		t.Error("a job is ready although its execution failed")
	}
	c.Get(c.V2("jobs/work/executions")).Expect(`executions.0.name has work-three`, `executions.1.failedCount = 1`, `executions.3.name has work-one`)
	c.Finish(c.Call("DELETE", c.V2("jobs/work"), nil))
	c.Call("GET", c.V2("jobs/work/executions/work-one"), nil).Refused(404, "")
}

func TestNewerFieldsInBothVersions(t *testing.T) {
	c := open(t)
	c.deploy("app", `{"sshEnabled":true,"template":{"scaling":{"cpuUtilization":0.7,"concurrencyUtilization":0},
		"containers":[{"name":"main","image":"scratch","sourceCode":{"cloudStorageSource":{"bucket":"b","object":"a/b.zip"}}}]}}`)
	const annotation = "spec template metadata annotations run.googleapis.com/"
	v1 := c.Get(c.V1("services/app")).Expect(annotation+`scaling-cpu-target = "0.7"`, annotation+`scaling-concurrency-target = "disabled"`)
	v1.Body.Set("spec.template.spec.timeoutSeconds", 60)
	c.Call("PUT", c.V1("services/app"), v1.Body).OK()
	c.Get(c.V2("services/app")).Expect(`sshEnabled = true`, `template.scaling = {"cpuUtilization":0.7,"concurrencyUtilization":0}`,
		`template.containers.0.sourceCode.cloudStorageSource = {"bucket":"b","object":"a/b.zip"}`)
	c.Call("PATCH", c.V2("services/app"), `{"template":{"scaling":{"cpuUtilization":1},"containers":[{"image":"app"}]}}`).Refused(400, "between 0.1 and 0.9")
}

func TestAJobHasAPortOnEachContainerAndNoFirstGeneration(t *testing.T) {
	c := open(t)
	const two = `"containers":[{"name":"a","image":"a","ports":[{"containerPort":8080}]},{"name":"b","image":"b","ports":[{"containerPort":8080}]}]`
	c.Finish(c.Call("POST", c.V2("jobs?jobId=work"), `{"template":{"template":{`+two+`}}}`)).Expect(`response.template.template.containers.1.ports.0.containerPort = 8080`)
	c.Call("POST", c.V2("services?serviceId=app"), `{"template":{`+two+`}}`).Refused(400, "only one port")
	c.Call("PATCH", c.V2("jobs/work"), `{"template":{"template":{"containers":[{"image":"a","ports":[{"containerPort":1},{"containerPort":2}]}]}}}`).Refused(400, "only one port")
	c.Call("PATCH", c.V2("jobs/work"), `{"template":{"template":{"executionEnvironment":"EXECUTION_ENVIRONMENT_GEN1",`+two+`}}}`).Refused(400, "second generation")
}

func TestNewerFieldsAreKept(t *testing.T) {
	c := open(t)
	const launcher, headers = `"containers":[{"image":"app","sandboxLauncher":true}]`, `[{"name":"X-A","value":"1"},{"name":"X-B","value":"2"}]`
	const sandbox = `{"name":"box","image":"box","command":["a"],"args":["b"],"env":[{"name":"A","value":"1"}],"workingDir":"/w","volumeMounts":[{"name":"v","mountPath":"/v","subPath":"s"}]}`
	c.deploy("app", `{"tags":{"1/env":"test"},"template":{`+launcher+`,"volumes":[{"name":"v","emptyDir":{}}],"sandboxes":{"templates":[`+sandbox+`]},
		"serviceMesh":{"mesh":"m"},"workloadIdentityConfig":{"identity":"i"}}}`).Expect(`response.template.sandboxes.templates.0 = `+sandbox,
		`response.template.serviceMesh.mesh = "m"`, `response.template.workloadIdentityConfig.identity = "i"`, `response.tags = null`)
	c.Get(c.V1("services/app")).Expect(`spec.template.spec.containers.0.sandboxLauncher = true`)
	c.Finish(c.Call("POST", c.V2("jobs?jobId=work"), `{"template":{"delayExecution":true,"template":{`+launcher+`}}}`)).
		Expect(`response.template.delayExecution = true`, `response.template.template.containers.0.sandboxLauncher = true`)
	c.Finish(c.Call("POST", c.V2("workerPools?workerPoolId=pool"), `{"customAudiences":["a"],"template":{"client":"c","clientVersion":"1",
		"containers":[{"image":"app","sandboxLauncher":true,"startupProbe":{"httpGet":{"httpHeaders":`+headers+`}}}]}}`)).
		Expect(`response.template.containers.0.startupProbe.httpGet.httpHeaders = `+headers, `response.template.clientVersion = "1"`, `response.customAudiences = null`)
	c.Call("POST", c.V1("services"), `{"metadata":{"name":"old"},"spec":{"template":{"spec":{`+launcher+`}}}}`).OK()
	c.Get(c.V2("services/old")).Expect(`template.containers.0.sandboxLauncher = true`)
	c.makeBucket(`,"lifecycle":{"rule":[{"action":{"type":"Delete"},"condition":{"sizeAboveBytes":1,"sizeBelowBytes":"9"}}]}`).
		Expect(`lifecycle.rule.0.condition = {"sizeAboveBytes":"1","sizeBelowBytes":"9"}`)
}
