package discovery

import (
	"encoding/json"
	"flag"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
)

var update = flag.Bool("update", false, "rewrite messages.txt from the discovery documents")

type discovered struct {
	Ref                  string `json:"$ref"`
	Type, Format         string
	Enum                 []string
	ReadOnly             bool
	Items                *discovered
	AdditionalProperties *discovered
	Properties           map[string]*discovered
}

type tabulator struct {
	prefix  string
	schemas map[string]*discovered
	lines   map[string]string
}

func (b tabulator) message(name string, schema *discovered) string {
	if _, done := b.lines[name]; done {
		return name
	}
	b.lines[name] = ""
	words := []string{name}
	for _, key := range slices.Sorted(maps.Keys(schema.Properties)) {
		if property := schema.Properties[key]; property.ReadOnly {
			words = append(words, "!"+key)
		} else {
			words = append(words, key+":"+b.kind(name+"."+key, property))
		}
	}
	b.lines[name] = strings.Join(words, " ") + "\n"
	return name
}

func (b tabulator) kind(name string, schema *discovered) string {
	switch {
	case schema.Ref != "":
		return b.message(b.prefix+strings.TrimPrefix(schema.Ref, "GoogleCloudRunV2"), b.schemas[schema.Ref])
	case schema.Items != nil:
		return "[" + b.kind(name, schema.Items) + "]"
	case schema.AdditionalProperties != nil:
		return "{" + b.kind(name, schema.AdditionalProperties) + "}"
	case schema.Properties != nil:
		return b.message(name, schema)
	case schema.Enum != nil:
		return strings.Join(schema.Enum, "|")
	}
	scalars := map[string]string{
		"int32": "int32", "int64": "int64", "uint64": "int64", "float": "float", "double": "float",
		"date": "date", "google-duration": "duration",
	}
	if kind, ok := scalars[schema.Format]; ok {
		return kind
	}
	return schema.Type
}

func TestTableMatchesTheDiscoveryDocuments(t *testing.T) {
	module, err := exec.Command("go", "list", "-m", "-f", "{{.Dir}}", "google.golang.org/api").Output()
	if err != nil {
		t.Fatal(err)
	}
	lines := map[string]string{}
	for _, source := range []struct{ prefix, file, roots string }{
		{"v1.", "run/v1/run-api.json", "Service DomainMapping"},
		{"v2.", "run/v2/run-api.json", "GoogleCloudRunV2Service GoogleCloudRunV2Job GoogleCloudRunV2WorkerPool GoogleCloudRunV2RunJobRequest " +
			"GoogleIamV1SetIamPolicyRequest GoogleIamV1TestIamPermissionsRequest GoogleLongrunningWaitOperationRequest"},
		{"storage.", "storage/v1/storage-api.json", "Bucket Object Policy AnywhereCache"},
	} {
		text, err := os.ReadFile(filepath.Join(strings.TrimSpace(string(module)), source.file))
		if err != nil {
			t.Fatal(err)
		}
		var document struct{ Schemas map[string]*discovered }
		if err := json.Unmarshal(text, &document); err != nil {
			t.Fatal(err)
		}
		if probe := document.Schemas["GoogleCloudRunV2Probe"]; probe != nil { // hashicorp/google 7.33.0 sends it
			probe.Properties["successThreshold"] = &discovered{Format: "int32"}
			for _, name := range []string{"GoogleCloudRunV2Service", "GoogleCloudRunV2Job"} { // 7.41.0 sends these
				document.Schemas[name].Properties["tags"] = &discovered{AdditionalProperties: &discovered{Type: "string"}}
			}
		}
		for root := range strings.FieldsSeq(source.roots) {
			tabulator{source.prefix, document.Schemas, lines}.kind("", &discovered{Ref: root})
		}
	}
	want := strings.Join(slices.Sorted(maps.Values(lines)), "")
	if *update {
		if err := os.WriteFile("messages.txt", []byte(want), 0o644); err != nil {
			t.Fatal(err)
		}
	} else if diff := cmp.Diff(want, strings.ReplaceAll(table, "\r", "")); diff != "" {
		t.Errorf("messages.txt is stale; run go generate:\n%s", diff)
	}
}
