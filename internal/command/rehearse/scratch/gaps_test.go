package scratch

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"steady.local/steady/internal/engine/addrs"
)

var (
	anyTag   = regexp.MustCompile(`x[0-9a-f]{6}`)
	anyRange = regexp.MustCompile(`\b10\.\d+\.\d+\.`)
)

func TestAVariableIsMadeUpFromTypeValidationNameAndUse(t *testing.T) {
	valid := func(condition string) string { return "validation {\ncondition = " + condition + "\n}\n" }
	for name, c := range map[string]struct{ declaration, use, example, want string }{
		"by its use":              {"", "region = var.it", "", `"us-central1"`},
		"in a member":             {"", `member = "user:${var.it}"`, "", `"TAG@example.com"`},
		"before a host":           {"", "a = \"https://${var.it}.web.app\"\nproject = var.it", "", `"demo"`},
		"a project's number":      {"", "project = var.it\nx = \"${var.it}-compute@developer.gserviceaccount.com\"", "", `"123456789012"`},
		"one of Google's words":   {"", "availability_type = var.it", "", `"ZONAL"`},
		"a parent":                {"", "parent_resource_id = var.it", "", `"345678901234"`},
		"channels":                {"type = list(string)", "notification_channels = var.it", "", `["projects/demo/notificationChannels/TAG"]`},
		"a cluster's version":     {"", "min_master_version = var.it", "", `"1.99.0-gke.1"`},
		"a disk's image":          {"", "initialize_params {\nimage = var.it\n}", "", `"projects/demo/global/images/TAG"`},
		"a list":                  {"type = list(string)", "members = var.it", "", `["serviceAccount:TAG@demo.iam.gserviceaccount.com"]`},
		"an object":               {"type = object({ port = number, extra = optional(string) })", "a = var.it", "", `{"port" = 8080}`},
		"a loop":                  {"", "a = [for each in var.it : each.email]", "", `{"example" = {"email" = "TAG@example.com"}}`},
		"a splat":                 {"", "a = var.it[*].project", "", `[{"project" = "demo"}]`},
		"in chunks":               {"", "a = [for chunk in chunklist(var.it, 10) : { src_ip_ranges = chunk }]", "", `["10.N.N.0/28"]`},
		"a range to divide":       {"", "ip_range = var.it\na = cidrsubnet(var.it, 8, 1)", "", `"10.N.N.0/16"`},
		"a secret's id":           {"", "url = var.it\nsecret_id = var.it", "", `"TAG"`},
		"its own name":            {"", "kms_key = var.it\nname = var.it", "", `"TAG"`},
		"an image's tag":          {"", "base_image = var.it\nimage = \"gcr.io/shop/app:${var.it}\"", "", `"TAG"`},
		"a runtime":               {"", "runtime = var.it", "", `"python312"`},
		"zones":                   {"type = list(string)", "node_locations = var.it", "", `["us-central1-a"]`},
		"a release channel":       {"", "release_channel {\nchannel = var.it\n}", "", `"REGULAR"`},
		"a time of day":           {"", "backup_configuration {\nstart_time = var.it\n}", "", `"03:00"`},
		"beside a processor":      {"", "machine_type = var.it\nmin_cpu_platform = \"Intel Skylake\"", "", `"n1-standard-1"`},
		"a mount":                 {"", "mount_path = var.it", "", `"/mnt/TAG"`},
		"a workflow":              {"", "source_contents = var.it", "", `"- done:\n    return: TAG\n"`},
		"seconds":                 {"type = number", "ban_duration_sec = var.it", "", "60"},
		"summed":                  {"", "a = sum(var.it)", "", `[1]`},
		"encoded":                 {"", "a = jsondecode(base64decode(var.it)).port", "", `"eyJwb3J0IjoiODA4MCJ9"`},
		"split":                   {"", `a = split("/", var.it)[1]`, "", `"TAG/TAG"`},
		"a URI less its scheme":   {"", "uri = var.it\nbucket = trimprefix(var.it, \"gs://\")", "", `"gs://TAG"`},
		"a URI's first part":      {"", "uri = var.it\na = element(split(\"/\", replace(var.it, \"gs://\", \"\")), 0)", "", `"gs://TAG/TAG"`},
		"a URI's bucket":          {"", "uri = var.it\nbucket = split(\"/\", var.it)[2]", "", `"gs://TAG/TAG/TAG"`},
		"a pattern that may fail": {"", `a = try(regex("@(.+)", var.it)[0], "")`, "", `"TAG"`},
		"a host":                  {"", `domain = trimprefix(var.it, "https://")`, "", `"TAG.example.com"`},
		"taken apart":             {"", `bucket = regex("^gs://([^/]+)/(.*)$", var.it)[0]`, "", `"gs://TAG/TAG"`},
		"one of some":             {valid(`contains(["blue", "green"], var.it)`), "a = var.it", "", `"blue"`},
		"a pattern":               {valid(`can(regex("^[A-Z]{2}-\\d+$", var.it))`), "a = var.it", "", `"AA-1"`},
		"an ending":               {valid(`can(regex("@sha256:0{4}$", var.it))`), "image = var.it", "", `"us-docker.pkg.dev/cloudrun/container/TAG@sha256:0000"`},
		"a start":                 {valid(`startswith(var.it, "gs://")`), "a = var.it", "", `"gs://TAG"`},
		"an example":              {"", "a = var.it", `it = "shop"`, `"shop"`},
		"an example's gap":        {"", "a = var.it", `it = "<your name>"`, `"TAG"`},
	} {
		text := "variable \"it\" {\n" + c.declaration + "\n}\nresource \"google_thing\" \"a\" {\n" + c.use + "\n}\n"
		made := copyOf(t, project(t, "root/main.tf", text, "root/terraform.tfvars.example", c.example))
		got := anyTag.ReplaceAllString(lineFor(made.Invented["it"].Value), "TAG")
		if got = anyRange.ReplaceAllString(got, "10.N.N."); got != c.want || len(made.MadeUp) != 1 {
			t.Errorf("%s: got %s, and listed %v", name, got, made.MadeUp)
		}
	}
}

func TestAMadeUpSettingOfCloudSQLSuitsTheRealOnes(t *testing.T) {
	for _, c := range []struct{ version, settings, want string }{
		{`"POSTGRES_15"`, "edition = var.it\ntier = local.fast", "ENTERPRISE_PLUS"},
		{`"POSTGRES_16"`, "edition = var.it\ntier = \"db-f1-micro\"", "ENTERPRISE"},
		{`"POSTGRES_15"`, "edition = \"ENTERPRISE_PLUS\"\ntier = var.it", "db-perf-optimized-N-2"},
		{`"POSTGRES_16"`, "edition = \"ENTERPRISE\"\ntier = var.it", "db-custom-1-3840"},
		{`"POSTGRES_16"`, "tier = var.it", "db-perf-optimized-N-2"},
		{`"POSTGRES_15"`, "edition = var.it\ndata_cache_config {\ndata_cache_enabled = true\n}", "ENTERPRISE_PLUS"},
		{"var.it", "tier = local.fast", "POSTGRES_16"},
		{"var.it", `tier = "db-f1-micro"`, "POSTGRES_15"},
	} {
		text := "variable \"it\" {}\nvariable \"cpus\" { default = 4 }\nlocals { fast = \"db-perf-optimized-N-${var.cpus}\" }\n" +
			"resource \"google_sql_database_instance\" \"a\" {\ndatabase_version = " + c.version + "\nsettings {\n" + c.settings + "\n}\n}\n"
		if got := copyOf(t, project(t, "root/main.tf", text)).Invented["it"].Value.AsString(); got != c.want {
			t.Errorf("with %s and %q it is %s, want %s", c.version, c.settings, got, c.want)
		}
	}
}

func TestAMadeUpTierSuitsTheEditionThatAnOldProviderSends(t *testing.T) {
	made := copyOf(t, project(t, "root/main.tf", "terraform {\nrequired_providers {\ngoogle = { version = \"~> 5.0\" }\n}\n}\nvariable \"it\" {}\n"+
		"resource \"google_sql_database_instance\" \"a\" {\ndatabase_version = \"POSTGRES_16\"\nsettings { tier = var.it }\n}"))

	if got := made.Invented["it"].Value.AsString(); got != "db-custom-1-3840" {
		t.Errorf("got %s", got)
	}
}

func TestAMadeUpTierIsOneOfItsService(t *testing.T) {
	for service, want := range map[string]string{"redis": "BASIC", "filestore": "BASIC_HDD", "sql_database": "db-custom-1-3840"} {
		made := copyOf(t, project(t, "root/main.tf", "variable \"it\" {}\nresource \"google_"+service+"_instance\" \"a\" { tier = var.it }"))
		if got := made.Invented["it"].Value.AsString(); got != want {
			t.Errorf("for %s it is %s, want %s", service, got, want)
		}
	}
}

func TestMadeUpRangesDiffer(t *testing.T) {
	made := copyOf(t, project(t, "root/main.tf", "variable \"pods_cidr\" {}\nvariable \"nodes_cidr\" {}"))

	if pods := made.Invented["pods_cidr"].Value; pods.RawEquals(made.Invented["nodes_cidr"].Value) {
		t.Errorf("both are %#v", pods)
	}
	if pods := made.Invented["pods_cidr"].Value.AsString(); !slices.Contains(made.Tags, pods) {
		t.Errorf("%s is not among the tags, %q", pods, made.Tags)
	}
}

func TestOnlyAValidationOfNothingButAReplacedDefaultIsLeftOut(t *testing.T) {
	for input, isKept := range map[string]bool{"var.it": false, `"${var.it}-Real"`: true} {
		options := project(t,
			"root/main.tf", "variable \"it\" { default = \"\" }\nmodule \"m\" {\nsource = \"./m\"\na = "+input+"\n}",
			"root/m/main.tf", "variable \"a\" {\nvalidation {\ncondition = length(var.a) == 3\n}\n}")
		options.Gaps = NewGaps()
		options.Gaps.Variables["it"] = true

		text, err := os.ReadFile(filepath.Join(copyOf(t, options).Dir, "m", "main.tf"))
		must(t, err)
		if strings.Contains(string(text), "condition") != isKept {
			t.Errorf("with %s the module is %s", input, text)
		}
	}
}

func TestTheCallersIdentityIsMadeUp(t *testing.T) {
	made := copyOf(t, project(t, "root/main.tf", `data "google_client_openid_userinfo" "me" {}`))

	if !made.Blocks[addrs.BlockOf("data.google_client_openid_userinfo.me")].IsStubbed() {
		t.Error("it is read")
	}
}

func TestAMadeUpValueIsTracedThroughModules(t *testing.T) {
	made := copyOf(t, project(t,
		"root/main.tf", "variable \"it\" {}\nlocals { l = var.it }\nmodule \"m\" {\nsource = \"./m\"\na = local.l\nb = timestamp()\n}",
		"root/m/main.tf", "variable \"a\" {}\nvariable \"b\" {}\nresource \"google_thing\" \"x\" {\nfirst = var.a\nsecond = var.b\n}"))

	block := made.Blocks[addrs.BlockOf("module.m.google_thing.x")]
	if !slices.Equal(block.MadeUp, []string{"first"}) || !slices.Equal(block.Volatile, []Volatile{{"second", "timestamp"}}) {
		t.Errorf("got %+v", block)
	}
}

func TestAMadeUpDynamicBlockIsNoMadeUpCount(t *testing.T) {
	made := copyOf(t, project(t, "root/main.tf", "variable \"it\" {}\nresource \"google_thing\" \"x\" {\ndynamic \"env\" {\nfor_each = var.it\ncontent {}\n}\n}"))

	if got := made.Blocks[addrs.BlockOf("google_thing.x")].MadeUp; !slices.Equal(got, []string{"dynamic"}) {
		t.Errorf("got %v", got)
	}
}

func TestOnlyTheUploadOfAnArchiveThatIsNotBuiltGetsASubstitute(t *testing.T) {
	upload := func(name string) string {
		return strings.ReplaceAll(`data "archive_file" "NAME" { output_path = "NAME.zip" }
			resource "google_storage_bucket_object" "NAME" { source = data.archive_file.NAME.output_path }
		`, "NAME", name)
	}
	options := project(t, "root/main.tf", upload("built")+upload("missing"))
	options.Gaps = NewGaps()
	options.Gaps.Blocks[addrs.BlockOf("data.archive_file.missing")] = "its folder is missing"

	text, err := os.ReadFile(filepath.Join(copyOf(t, options).Dir, "main.tf"))
	must(t, err)
	lines := strings.Split(string(text), "\n")
	if strings.Contains(lines[1], "fileexists") || !strings.Contains(lines[3], "fileexists") {
		t.Errorf("got %s", text)
	}
}

func TestACommentAcceptsForAllThatIsBelowIt(t *testing.T) {
	made := copyOf(t, project(t,
		"root/main.tf", "# steady:accept refused too far above\n\n// steady:accept order it is old\n# More words.\nmodule \"m\" { source = \"./m\" }",
		"root/m/main.tf", `resource "google_thing" "x" {}`))

	got := made.Accepted.For(addrs.BlockOf("module.m.google_thing.x"))
	if !slices.Equal(got, []Acceptance{{"order", "it is old", "main.tf:3"}}) {
		t.Errorf("got %+v", got)
	}
}

func TestAnExportHasWhatTheRootModuleReadsAsOfTheCommit(t *testing.T) {
	options := project(t, "old/main.tf", `module "m" { source = "../modules/m" }`, "modules/m/main.tf", "# before", "settings/edited", "before", "unrelated/data", "same")
	top := filepath.Dir(options.Dir)
	for _, arguments := range []string{"init -q", "add .", "-c user.name=test -c user.email=test@example.com commit -qm first", "mv old root"} {
		must(t, exec.Command("git", append([]string{"-C", top}, strings.Fields(arguments)...)...).Run())
	}
	for _, name := range []string{"modules/m/main.tf", "settings/edited", "settings/added", "root/new.auto.tfvars"} {
		must(t, os.WriteFile(filepath.Join(top, name), []byte("after"), 0o600))
	}
	must(t, exec.Command("git", "-C", top, "add", "settings/added").Run())

	t.Setenv("GIT_DIR", filepath.Join(top, ".git")) // A hook has this.
	commit, err := Export(t.Context(), options.Dir, "HEAD", options.Folder, nil)
	must(t, err)
	if commit.Dir != filepath.Join(top, "old") {
		t.Errorf("the root module was in %q", commit.Dir)
	}
	for name, want := range map[string]string{
		"modules/m/main.tf": "# before", "settings/edited": "before", "settings/added": "", "unrelated/data": "same", "old/new.auto.tfvars": "",
	} {
		if got, _ := os.ReadFile(Rebase(commit.Folder, filepath.Join(top, name))); string(got) != want {
			t.Errorf("%s has %q", name, got)
		}
	}
}

func TestOnlyALockedReleaseThatIsNotAllowedIsUnlocked(t *testing.T) {
	entry := func(name, release string) string {
		return "provider \"registry.terraform.io/hashicorp/" + name + "\" {\n  version = \"" + release + "\"\n}\n"
	}
	made := copyOf(t, project(t,
		"root/main.tf", "terraform {\nrequired_providers {\ngoogle = { version = \"~> 6.0\" }\nrandom = { version = \"~> 3.0\" }\n}\n}",
		"root/.terraform.lock.hcl", entry("google", "5.45.2")+entry("google-beta", "5.45.1")+entry("random", "3.7.2")))

	lock, err := os.ReadFile(filepath.Join(made.Dir, ".terraform.lock.hcl"))
	must(t, err)
	if left := regexp.MustCompile(`\d+\.\d+\.\d+`).FindAllString(string(lock), -1); !slices.Equal(left, []string{"5.45.1", "3.7.2"}) || len(made.MadeUp) != 1 {
		t.Errorf("it kept %v, and listed %v", left, made.MadeUp)
	}
}

func TestAReleaseThatTheOtherEngineLockedIsKept(t *testing.T) {
	const entry = "provider \"registry.opentofu.org/hashicorp/google\" {\n  version = \"5.45.2\"\n  hashes = [\"h1:abc\"]\n}\n"
	made := copyOf(t, project(t, "root/main.tf", `resource "google_thing" "x" {}`, "root/.terraform.lock.hcl", entry))

	lock, err := os.ReadFile(filepath.Join(made.Dir, ".terraform.lock.hcl"))
	must(t, err)
	if want := entry + "\nprovider \"registry.terraform.io/hashicorp/google\" {\n  version = \"5.45.2\"\n}\n"; string(lock) != want {
		t.Errorf("got %s", lock)
	}
}

func TestEachSideOfAChangeReadsItsOwnVariablesFileButNotItsOwnExample(t *testing.T) {
	for file, want := range map[string]string{"prod.tfvars": "after", "terraform.tfvars.example": "before"} {
		earlier := project(t, "root/main.tf", `variable "it" {}`, "root/"+file, `it = "before"`)
		options := project(t, "root/main.tf", `variable "it" {}`, "root/"+file, `it = "after"`)
		options.Known = copyOf(t, earlier).Invented

		got, changed := copyOf(t, options).Invented["it"].Value.AsString(), ChangedVariablesFiles(earlier.Dir, options.Dir)
		if got != want || slices.Contains(changed, file) != (want == "after") {
			t.Errorf("with %s it is %q, and %v changed", file, got, changed)
		}
	}
}

func TestWhatIsMadeUpIsInTheConfigurationsRegion(t *testing.T) {
	for text, want := range map[string]string{
		`variable "region" { default = "us-west1" }`:                     "/regions/us-west1/",
		`provider "google" { region = "europe-west4" }`:                  "/regions/europe-west4/",
		`resource "google_storage_bucket" "a" { location = "US-EAST4" }`: "/regions/us-east4/",
		`provider "aws" { region = "eu-west-1" }`:                        "/regions/us-central1/",
		`variable "location" { default = "EU" }`:                         "/regions/us-central1/",
	} {
		made := copyOf(t, project(t, "root/main.tf", text+"\nvariable \"subnet_id\" {}"))
		if got := made.Invented["subnet_id"].Value.AsString(); !strings.Contains(got, want) {
			t.Errorf("with %s it is %s", text, got)
		}
	}
}

func TestAMadeUpZoneIsOneThatItsRegionHas(t *testing.T) {
	for region, want := range map[string]string{"us-west1": "us-west1-a", "us-east1": "us-east1-b"} {
		made := copyOf(t, project(t, "root/main.tf", `variable "region" { default = "`+region+`" }`+"\nvariable \"zone\" {}"))
		if got := made.Invented["zone"].Value.AsString(); got != want {
			t.Errorf("in %s the zone is %s, want %s", region, got, want)
		}
	}
}

func TestAProviderThatNamesNoProjectGetsTheConfigurations(t *testing.T) {
	const provider = "\nprovider \"google\" { project = var.p }"
	for text, want := range map[string]string{
		`variable "p" { default = "shop" }` + provider:                                                  "shop",
		`variable "p" {}` + provider:                                                                    "from-example",
		`variable "project_id" { default = "shop" }`:                                                    "shop",
		"variable \"project_id\" {}\nresource \"google_project\" \"a\" { project_id = var.project_id }": "demo-project",
		`variable "dns_project_id" { default = "shop" }`:                                                "",
		"provider \"google\" {\nalias = \"dns\"\nproject = \"dns\"\n}":                                  "",
	} {
		if made := copyOf(t, project(t, "root/main.tf", text, "root/terraform.tfvars.example", `p = "from-example"`)); made.Project != want {
			t.Errorf("with %s it is %q", text, made.Project)
		}
	}
}

func TestAnEmptyDefaultIsMeantOnlyIfNoValueIsMissing(t *testing.T) {
	const text = "variable \"given\" {}\nvariable \"empty\" { default = \"\" }\nresource \"google_thing\" \"x\" { a = var.empty }\n"
	for more, isMeant := range map[string]bool{"": true, `variable "missing" {}`: false} {
		options := project(t, "root/main.tf", text+more)
		options.Given = map[string]bool{"given": true}

		isDoubted := slices.ContainsFunc(copyOf(t, options).Arguments, func(a Argument) bool { return len(a.EmptyVariables) > 0 })
		if isDoubted == isMeant {
			t.Errorf("with %q it is doubted: %v", more, isDoubted)
		}
	}
}

func TestADefaultThatIsAPlaceholderIsReplacedUnlessTheUserGivesValues(t *testing.T) {
	for text, isPlaceholder := range map[string]bool{
		"gcr.io/PROJECT/app:latest": true, "gcr.io/PROJECT_ID/app": true, "YOUR_IMAGE": true, "gcr.io/<project id>/app": true, "CHANGE_ME": true,
		"gcr.io/shop/App": false, "gcr.io/$PROJECT_ID/app": false, "PROJECT": false, "<p>Hello</p>": false, "yourkit": false,
	} {
		options := project(t, "root/main.tf",
			"variable \"other\" { default = 1 }\nvariable \"it\" { default = \""+text+"\" }\nresource \"google_thing\" \"x\" { image = var.it }\n")

		listed := copyOf(t, options).MadeUp
		isReplaced := slices.ContainsFunc(listed, func(m MadeUp) bool { return strings.HasPrefix(m.How, "its default is a placeholder, so it is") })
		if isReplaced != isPlaceholder {
			t.Errorf("for %s it made up %v", text, listed)
		}

		options.Given = map[string]bool{"other": true}
		if listed := copyOf(t, options).MadeUp; len(listed) > 0 {
			t.Errorf("for %s, beside a value of the user's, it made up %v", text, listed)
		}
	}
}
