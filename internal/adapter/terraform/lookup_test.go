package terraform

import (
	"testing"

	"github.com/hashicorp/terraform-plugin-go/tfprotov5"

	"steady.local/steady/internal/core/value"
	"steady.local/steady/internal/provider/catalog/release"
)

func TestDataSourcesHaveTheShapesThatUsersIndex(t *testing.T) {
	const job = "google_cloud_run_v2_job"
	r := newRig(t)
	e := r.engine(bucket)
	r.apply(e, `{"ip_filter": {"mode": "Disabled"}}`)
	r.apply(r.engine(v1), `{}`)
	r.apply(r.engine(job), `{"name": "app", "location": "us-central1", "template": {"template": {"containers": [{"image": "example/app:1"}]}}}`)
	lookUp := func(name, config string) value.Value {
		fields := release.DataSourceNamed(name).Fields
		response, _ := e.server.ReadDataSource(e.ctx, &tfprotov5.ReadDataSourceRequest{TypeName: name, Config: encode(fields, value.MustParse(config))})
		r.must(e.check(response.Diagnostics))
		return (&call{fields: fields}).value(response.State)
	}
	found := lookUp(bucket, `{"name": "data", "project": "billed"}`)
	r.equal(value.List(found.Get("hierarchical_namespace"), found.Get("ip_filter", "mode"), found.Get("project")), `[{"enabled": false}, "Disabled", "billed"]`)
	r.equal(lookUp(bucket+"_iam_policy", `{"bucket": "data"}`).Get("bucket"), `"b/data"`)
	const app = `{"name": "app", "location": "us-central1"}`
	r.equal(lookUp(v1, app).Get("template", "spec", "node_selector"), `{}`)
	r.equal(lookUp(job, app).Get("latest_created_execution"), `null`)
}
