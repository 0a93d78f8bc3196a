package rehearse

import (
	"testing"

	"steady.local/steady/emulator/journal"
	"steady.local/steady/internal/command/planjson"
)

func TestTheNewNameOfAnUpdatedResourceIsNotAssumed(t *testing.T) {
	plan, err := planjson.Read([]byte(`{"resource_changes": [{"address": "google_a_mesh.it", "mode": "managed", "type": "google_a_mesh",
		"change": {"actions": ["update"], "before": {"name": "old"}, "after": {"name": "new"}}}]}`))
	if err != nil {
		t.Fatal(err)
	}

	var a assumer
	a.expect(plan)
	for name, want := range map[string]bool{"a/meshes/new": false, "a/meshes/other": true, "a/routes/new": true} {
		if got := a.assume(journal.Need{Thing: journal.Thing{Name: name}, AddressedBy: "update"}); got != want {
			t.Errorf("%s: got %t", name, got)
		}
	}
}

func TestANamesakeInAnotherPlaceIsAssumed(t *testing.T) {
	plan, err := planjson.Read([]byte(`{"resource_changes": [{"address": "google_a_mesh.it", "mode": "managed", "type": "google_a_mesh",
		"change": {"actions": ["create"], "after": {"name": "web", "location": "US"}}}]}`))
	if err != nil {
		t.Fatal(err)
	}

	var a assumer
	a.expect(plan)
	for name, want := range map[string]bool{
		"a/locations/us/meshes/web": false, "a/locations/eu/meshes/web": true, "a/locations/-/meshes/web": false, "a/regions/eu/meshes/web": false,
	} {
		if got := a.assume(journal.Need{Thing: journal.Thing{Name: name}, AddressedBy: "get"}); got != want {
			t.Errorf("%s: got %t", name, got)
		}
	}
}
