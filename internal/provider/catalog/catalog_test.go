package catalog

import (
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	_ "google.golang.org/api/googleapi" // Its module holds the discovery documents.

	"steady.local/steady/internal/core/schema"
	"steady.local/steady/internal/core/value"
)

func discovery(t *testing.T, file string) value.Value {
	t.Helper()
	module, err := exec.Command("go", "list", "-m", "-f", "{{.Dir}}", "google.golang.org/api").Output()
	if err != nil {
		t.Fatal(err)
	}
	text, err := os.ReadFile(filepath.Join(strings.TrimSpace(string(module)), file))
	if err != nil {
		t.Fatal(err)
	}
	return value.MustParse(string(text)).Get("schemas")
}

func TestEveryRowIsInTheDiscoveryDocuments(t *testing.T) {
	v1, v2, storage := discovery(t, "run/v1/run-api.json"), discovery(t, "run/v2/run-api.json"), discovery(t, "storage/v1/storage-api.json")
	roots := map[API]struct {
		schemas value.Value
		name    string
	}{
		Services: {v2, "GoogleCloudRunV2Service"}, Jobs: {v2, "GoogleCloudRunV2Job"}, WorkerPools: {v2, "GoogleCloudRunV2WorkerPool"},
		ServicesV1: {v1, "Service"}, DomainMappings: {v1, "DomainMapping"}, Buckets: {storage, "Bucket"},
	}
	for _, resource := range Types() {
		if root := roots[resource.API]; resource.Grant == "" {
			checkRows(t, root.schemas, root.schemas.Get(root.name), resource.Name, resource.Fields)
		}
	}
}

// undocumented is sent as hashicorp/google sends it, though only the v1 API documents it.
const undocumented = "google_cloud_run_v2_service.template.containers.readiness_probe.success_threshold"

func checkRows(t *testing.T, schemas, parent value.Value, above string, fields schema.Fields) {
	t.Helper()
	resolve := func(described value.Value) value.Value { return schemas.Get(described.Get("$ref").Text()).Or(described) }
	for _, f := range fields {
		name, described := above+"."+f.Name, parent
		for _, member := range f.API {
			described = resolve(described.Get("properties", member))
		}
		want := map[schema.Type][]string{
			schema.String: {"string"}, schema.Int: {"integer"}, schema.Bool: {"boolean"}, schema.Strings: {"array"},
			schema.Map: {"object"}, schema.Block: {"object"}, schema.Blocks: {"array"},
		}[f.Type]
		if f.Quoted {
			want = []string{"string"}
		}
		if f.Listed {
			want = []string{"array"}
		}
		switch got := described.Get("type").Text(); {
		case len(f.API) == 0, name == undocumented:
			continue
		case described.IsNull():
			t.Errorf("%s: the API has no %v", name, f.API)
		case !slices.Contains(want, got) && f.Read == nil && f.Write == nil:
			t.Errorf("%s: the API's type is %s", name, got)
		}
		for _, choice := range f.Choices {
			if enum := described.Get("enum").Texts(); len(enum) > 0 && !slices.Contains(enum, choice) {
				t.Errorf("%s: the API has no %s, only %v", name, choice, enum)
			}
		}
		if f.Type != schema.Map {
			checkRows(t, schemas, resolve(described.Get("items").Or(described)), name, f.Fields)
		}
	}
}

func TestEquality(t *testing.T) {
	facts := schema.Facts{ProjectFact: "demo", ProjectIDFact + "42": "demo"}
	for _, c := range []struct {
		is         trait
		want, have string
		same       bool
	}{
		{quantity, "1", "1000m", true}, {quantity, "1Gi", "1024Mi", true}, {quantity, "0.5", "500m", true},
		{quantity, "1G", "1Gi", false}, {quantity, "1e3", "1k", true},
		{duration, "3.5s", "3.500s", true}, {duration, "300s", "30s", false},
		{equalBy(stageAllows), "BETA", "GA", true}, {equalBy(stageAllows), "GA", "BETA", false}, {equalBy(stageAllows), "ALPHA", "", true},
		{sameProject, "42", "demo", true}, {sameProject, "43", "demo", false},
		{shortName, "key", "projects/42/secrets/key", true}, {shortName, "key", "projects/other/secrets/key", false},
		{samePrincipal, "user:Jo@example.com", "user:jo@example.com", true}, {samePrincipal, "User:jo@example.com", "user:jo@example.com", false},
		{samePrincipal, "principal://pool/Jo", "principal://pool/jo", false},
	} {
		if got := text("x", "", c.is).Same(value.String(c.want), value.String(c.have), facts); got != c.same {
			t.Errorf("%q against %q: same is %t", c.want, c.have, got)
		}
	}
}

func TestVariablesComeAfterThoseTheyReferTo(t *testing.T) {
	ordered := referredToFirst(value.MustParse(`[{"name": "Z"}, {"name": "B"}, {"name": "A", "value": "$(Y) $(NONE)"},
		{"name": "Y", "value": "$(Z)"}, {"name": "LOOP", "value": "$(LOOP)"}]`).Items())
	names := value.List(ordered...).Map(func(v value.Value) value.Value { return v.Get("name") }).Texts()
	if want := []string{"Z", "Y", "A", "B", "LOOP"}; !slices.Equal(names, want) {
		t.Errorf("got %v, want %v", names, want)
	}
}
