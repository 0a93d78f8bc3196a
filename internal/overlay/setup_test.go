package overlay

import (
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/hashicorp/hcl"
)

func writeFiles(t *testing.T, dir string, files map[string]string) {
	t.Helper()
	for name, text := range files {
		file := filepath.Join(dir, name)
		if err := os.MkdirAll(filepath.Dir(file), 0o755); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(file, []byte(text), 0o755); err != nil {
			t.Fatal(err)
		}
	}
}

func TestReadArguments(t *testing.T) {
	for line, want := range map[string][2]string{
		"plan -out=x":                {".", "plan"},
		"-chdir=a/b apply saved":     {"a/b", "apply"},
		"plan -chdir=elsewhere":      {".", "plan"},
		"import google_x.y plan":     {".", "import"},
		"-chdir=a plan -help":        {"a", ""},
		"-version":                   {".", ""},
		"workspace select -or-creat": {".", "workspace"},
	} {
		if dir, command := readArguments(strings.Fields(line)); [2]string{dir, command} != want {
			t.Errorf("%s: %q and %q, not %q", line, dir, command, want)
		}
	}
}

// merged returns what an engine would read from the overlay's CLI configuration.
func merged(t *testing.T, engine string, files map[string]string) map[string]any {
	t.Helper()
	home := t.TempDir()
	writeFiles(t, home, files)
	t.Setenv("HOME", home)
	t.Setenv("XDG_CONFIG_HOME", filepath.Join(home, "xdg"))
	t.Setenv("TF_CLI_CONFIG_FILE", "")
	t.Setenv("TERRAFORM_CONFIG", "")
	if _, named := files["named"]; named {
		t.Setenv("TF_CLI_CONFIG_FILE", filepath.Join(home, "named"))
	}
	config, err := loadCLIConfig(engine)
	if err != nil {
		t.Fatal(err)
	}
	config.devOverrides["host/hashicorp/google"] = `/a "b"\é`
	text, err := config.text()
	if err != nil {
		t.Fatal(err)
	}
	return decodeHCL(t, string(text))
}

func decodeHCL(t *testing.T, text string) (decoded map[string]any) {
	t.Helper()
	if err := hcl.Decode(&decoded, text); err != nil {
		t.Fatalf("%v\n%s", err, text)
	}
	return decoded
}

func TestCLIConfigKeepsTheUsersSettings(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("the files have other names")
	}
	const (
		ours   = `"host/hashicorp/google" = "/a \"b\"\\é"` + "\n"
		direct = "provider_installation {\ndev_overrides {\n" + ours + "}\ndirect {}\n}\n"
		mirror = "filesystem_mirror {\n\tpath = \"/zoë's mirror\" # why\n\tinclude = [\"a/*\"]\n}\n"
		login  = "credentials \"app.example.com\" {\ntoken = \"t\"\n}\n"
		users  = login + "provider_installation {\ndev_overrides { \"me/mine\" = \"/mine\" }\n" + mirror + "}"
		joined = login + "provider_installation {\ndev_overrides {\n" + ours + "\"me/mine\" = \"/mine\"\n}\n" + mirror + "}"
		stored = `{"credentials": {"app.example.com": {"token": "t"}}}`
	)
	for name, c := range map[string]struct {
		engine string
		files  map[string]string
		want   string
	}{
		"none":         {"terraform", nil, direct},
		"home":         {"terraform", map[string]string{".terraformrc": users, ".tofurc": "{"}, joined},
		"from Windows": {"terraform", map[string]string{"named": "\ufeff" + strings.ReplaceAll(users, "\n", "\r\n")}, joined},
		"named only":   {"terraform", map[string]string{"named": "", ".terraformrc": users, ".terraform.d/a.tfrc": login}, direct},
		"login":        {"terraform", map[string]string{".terraform.d/credentials.tfrc.json": stored, ".terraform.d/other": "{"}, login + direct},
		"tofu's own":   {"tofu", map[string]string{".tofurc": users, ".terraformrc": "{"}, joined},
		"tofu's XDG":   {"tofu", map[string]string{"xdg/opentofu/credentials.tfrc.json": stored}, login + direct},
		"JSON": {"terraform", map[string]string{"named": `{"credentials": {"app.example.com": {"token": "t"}}, "provider_installation":
			{"dev_overrides": {"me/mine": "/mine"}, "filesystem_mirror": {"path": "/zoë's mirror", "include": ["a/*"]}}}`}, joined},
	} {
		t.Run(name, func(t *testing.T) {
			if diff := cmp.Diff(decodeHCL(t, c.want), merged(t, c.engine, c.files)); diff != "" {
				t.Error(diff)
			}
		})
	}
}

func TestBadInputGetsOneLine(t *testing.T) {
	locked := func(rest string) string {
		return "provider \"registry.terraform.io/hashicorp/google\" {\n" + rest + "\n}\n"
	}
	program := filepath.Join(".terraform/providers/registry.terraform.io/hashicorp/google/7.1.0", runtime.GOOS+"_"+runtime.GOARCH, "terraform-provider-google_v7.1.0")
	self, _ := os.Executable() // It stands for an engine that is never started.
	for want, c := range map[string]struct {
		engine, variable string
		files            map[string]string
	}{
		"cannot find no-such-engine: install it": {engine: "no-such-engine"},
		"is not initialised: run":                {files: map[string]string{"main.tf": `resource "google_storage_bucket" "b" {}`}},
		"mend the lock file":                     {files: map[string]string{lockFile: "provider {"}},
		`"new" is not a version`:                 {files: map[string]string{lockFile: locked(`version = "new"`)}},
		"google 7.1.0 is not installed":          {files: map[string]string{lockFile: locked(`version = "7.1.0"`)}},
		"matches no checksum":                    {files: map[string]string{lockFile: locked("version = \"7.1.0\"\nhashes = [\"h1:x\"]"), program: ""}},
		"cannot read the CLI configuration":      {files: map[string]string{"cli.tfrc": "credentials {"}},
		"Invalid STEADY_UNCONFIGURED":            {variable: "rest"},
	} {
		dir := t.TempDir()
		writeFiles(t, dir, c.files)
		t.Setenv("TF_CLI_CONFIG_FILE", filepath.Join(dir, "cli.tfrc"))
		t.Setenv("TF_DATA_DIR", "")
		t.Setenv("STEADY_UNCONFIGURED", c.variable)
		if c.engine == "" {
			c.engine = self
		}
		_, err := Invocation{Engine: c.engine, Arguments: []string{"-chdir=" + dir, "plan"}}.Run()
		if err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "\n") {
			t.Errorf("want one line with %q, got %v", want, err)
		}
	}
}

func TestOtherMajorVersionsAreLeftToThemselves(t *testing.T) {
	dir := t.TempDir()
	writeFiles(t, dir, map[string]string{lockFile: "\ufeffprovider \"h/hashicorp/google\" {\r\n\tversion = \"4.84.0\"\r\n}\r\n" +
		"provider \"h/hashicorp/google-beta\" {\nversion = \"8.0.0\"\n}\nprovider \"h/hashicorp/random\" {\nversion = \"5.0.0\"\n}\n"})
	var notes []string
	incumbents, err := Invocation{Say: func(note string) { notes = append(notes, note) }}.incumbents(dir, &cliConfig{})
	want := []string{
		"hashicorp/google 4.84.0 serves every resource: Steady stands in for 5.x to 7.x only",
		"hashicorp/google-beta 8.0.0 serves every resource: Steady stands in for 5.x to 7.x only",
	}
	if diff := cmp.Diff(want, notes); diff != "" || err != nil || len(incumbents) > 0 {
		t.Error(incumbents, err, diff)
	}
}
