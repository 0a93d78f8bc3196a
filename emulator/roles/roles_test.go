package roles

import (
	"compress/gzip"
	"encoding/json"
	"os"
	"slices"
	"strings"
	"testing"
)

func TestNearMisses(t *testing.T) {
	for name, meant := range map[string]string{
		"roles/cloudsql.clent":                "roles/cloudsql.client",
		"roles/cloudrun.invoker":              "roles/run.invoker",
		"roles/sql.client":                    "roles/cloudsql.client",
		"roles/secretsmanager.secretAccessor": "roles/secretmanager.secretAccessor",
		"roles/storage.objectviewer":          "roles/storage.objectViewer",
		"roles/run.invoker":                   "",
		"roles/run.invokerV2":                 "",
		"roles/run.somethingNew":              "",
		"roles/dns.admin":                     "",
		"projects/demo/roles/run.invokr":      "",
	} {
		if got := MeantBy(name); got != meant {
			t.Errorf("%s: got %q", name, got)
		}
	}
}

func TestAnUnlistedRoleFitsWhereItsServiceReaches(t *testing.T) {
	for name, want := range map[string]bool{"roles/appengine.deployer": false, "roles/appengine.serviceAgent": true, "roles/somethingnew.user": true} {
		if got := FitsService(name, "iam"); got != want {
			t.Errorf("%s: got %t", name, got)
		}
	}
}

func TestTheNarrowestRoleGivesNoOtherPower(t *testing.T) {
	for permission, want := range map[string]string{
		"iam.serviceAccounts.get":      "roles/iam.serviceAccountViewer",
		"resourcemanager.projects.get": "roles/browser",
		"serviceusage.operations.get":  "roles/serviceusage.serviceUsageViewer",
	} {
		if got := Narrowest(permission); got != want {
			t.Errorf("%s: got %s", permission, got)
		}
	}
}

func TestCoveringRolesAreEnoughAndEachIsNeeded(t *testing.T) {
	permissions := []string{
		"run.services.create", "run.services.get", "run.services.setIamPolicy", "iam.serviceAccounts.actAs", "iam.serviceAccounts.create",
		"iam.serviceAccounts.get", "secretmanager.versions.access", "storage.buckets.get",
	}
	chosen := Covering(permissions)
	if left := notGiven(permissions, chosen...); len(left) > 0 || len(chosen) > 5 {
		t.Errorf("%q leave %q", chosen, left)
	}
	for i := range chosen {
		if len(notGiven(permissions, slices.Delete(slices.Clone(chosen), i, i+1)...)) == 0 {
			t.Errorf("%s is not needed", chosen[i])
		}
	}
}

// The reference is a list of all of Google's roles, which is not part of the project.
func TestTheTableAgreesWithGooglesRoles(t *testing.T) {
	file, err := os.Open("../../../shared/reference/iam/roles.json.gz")
	if err != nil {
		t.Skip("there is no reference to compare with")
	}
	defer func() { _ = file.Close() }()

	var reference map[string]struct{ Permissions []string }
	unpacked, err := gzip.NewReader(file)
	if err == nil {
		err = json.NewDecoder(unpacked).Decode(&reference)
	}
	if err != nil {
		t.Fatal(err)
	}

	modelled := []string{"run", "storage", "pubsub", "secretmanager", "cloudfunctions", "artifactregistry", "cloudtasks", "cloudkms", "iam"}
	known, permissions := load(), set{}
	for name, real := range reference {
		if CannotBePredefined(name) || IsInvented(name) {
			t.Errorf("%s exists", name)
		}
		for _, permission := range real.Permissions {
			permissions[permission] = true
			if service := serviceOf(permission); slices.Contains(modelled, service) && !FitsService(name, service) {
				t.Errorf("%s has %s, and is taken not to fit that service", name, permission)
			}
		}
		if meant := MeantBy(name); meant != "" || (known.complete[serviceOf(name)] && !IsKnown(name)) {
			t.Errorf("%s exists, and is missing or taken for %q", name, meant)
		}
		if !IsKnown(name) {
			continue
		}

		held := set{}
		for _, permission := range real.Permissions {
			held[strings.Replace(permission, ".googleapis.com/", ".", 1)] = true
		}
		for permission := range known.asked {
			if known.roles[name].permissions[permission] != held[permission] {
				t.Errorf("%s: %s should be %t", name, permission, held[permission])
			}
		}
	}

	checkPermissionsPass(t, permissions)
}

// checkPermissionsPass fails the test if a real permission is taken for a mistake.
func checkPermissionsPass(t *testing.T, permissions set) {
	t.Helper()
	for permission := range permissions {
		if meant := PermissionMeantBy(permission); meant != "" {
			t.Errorf("%s exists, and is taken for %s", permission, meant)
		}
		if IsInventedPermission(permission) {
			t.Errorf("%s exists", permission)
		}
	}
}

func TestAnUnlistedRoleMayReachBuckets(t *testing.T) {
	for permission, want := range map[string]bool{"storage.objects.get": true, "dataproc.jobs.get": true, "secretmanager.versions.access": false} {
		if got := MayGive("roles/dataproc.worker", permission); got != want {
			t.Errorf("%s: got %t", permission, got)
		}
	}
}
