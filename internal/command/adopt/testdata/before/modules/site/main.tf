terraform {
  required_providers {
    google = {
      source                = "hashicorp/google"
      configuration_aliases = [google.origin]
    }
  }
}

resource "google_storage_bucket" "pages" {
  name     = "demo-pages"
  location = "EU"
}

resource "google_storage_bucket" "origin" {
  provider = google.origin
  name     = "demo-origin"
  location = "US"
}
