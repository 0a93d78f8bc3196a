package scratch

import (
	"slices"
	"testing"

	"steady.local/steady/internal/engine/addrs"
)

func TestAMadeUpValueSpoilsOnlyWhatItShapes(t *testing.T) {
	const others = `
variable "project_id" {}
variable "env" {}
variable "region" {}
variable "word" {}
resource "google_compute_network" "a" {
  name    = var.word
  project = var.project_id
}
resource "google_compute_subnetwork" "a" {
  name   = "a"
  region = var.region
}
`
	for argument, want := range map[[2]string]bool{
		{"table", `"${var.project_id}.${var.env}.events"`}:  false,
		{"table", `"${var.project_id}.${var.word}.events"`}: true,
		{"project", `var.project_id`}:                       true,
		{"account_id", `"${var.env}-a"`}:                    true,
		{"network", `google_compute_network.a.self_link`}:   false,
		{"network", `google_compute_network.a.name`}:        true,
		{"subnetwork", `google_compute_subnetwork.a.id`}:    true,
	} {
		name, expression := argument[0], argument[1]
		made := copyOf(t, project(t, "root/main.tf", others+"resource \"google_thing\" \"a\" {\n"+name+" = "+expression+"\n}\n"))
		if got := slices.Contains(made.Blocks[addrs.BlockOf("google_thing.a")].MadeUp, name); got != want {
			t.Errorf("%s = %s: got %t", name, expression, got)
		}
	}
}

func TestAProjectWhoseNumberWasSuppliedMayBeAnyProject(t *testing.T) {
	const text = "variable \"project_id\" { default = \"acme\" }\nvariable \"project_number\" {}"
	for example, want := range map[string]bool{"": true, "project_number = 123456789012": true, "project_number = 555555555555": false} {
		made := copyOf(t, project(t, "root/main.tf", text, "root/terraform.tfvars.example", example))
		if made.MayBeAnyPlace("demo") != want || made.MayBeAnyPlace("acme") {
			t.Errorf("with %q: %v", example, made.Invented)
		}
	}
}
