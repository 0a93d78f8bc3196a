package tfmodule

import (
	"os"
	"path/filepath"
	"testing"
)

func TestOnlyAWholeResourceCountsAsTried(t *testing.T) {
	for expression, want := range map[string]bool{
		`try(google_x.it[0], null)`:                        true,
		`try(var.other, google_x.it[each.key])`:            true,
		`try(one(google_x.it[*]), null).name`:              true,
		`var.on ? try((values(google_x.it)[0]), null) : 1`: true,
		`try(local.whole["a"], null)`:                      true,
		`try(google_x.it[0].name, null)`:                   false,
		`try(google_x.it[each.key].name, null)`:            false,
		`try(one(google_x.it[*].name), null)`:              false,
		`try(local.whole.a.name, local.loop, local.none)`:  false,
		`try(data.google_x.it, null)`:                      false,
		`one(google_x.it)`:                                 false,
	} {
		dir := t.TempDir()
		text := "locals {\n  whole = { a = google_x.it }\n  loop = local.loop\n}\noutput \"it\" { value = " + expression + " }\n"
		if err := os.WriteFile(filepath.Join(dir, "main.tf"), []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
		if got := PassedToTry(dir, func(string) string { return "" })("google_x"); got != want {
			t.Errorf("%s: got %v", expression, got)
		}
	}
}
