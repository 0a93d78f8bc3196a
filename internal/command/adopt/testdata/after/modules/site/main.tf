terraform {
  required_providers {
    steady = {
      source  = "terraform.local/steady/steady"
      version = ">= 0.1.0"

      configuration_aliases = [steady.origin]
    }

    google = {
      source                = "hashicorp/google"
      configuration_aliases = [google.origin]
    }
  }
}

resource "google_storage_bucket" "pages" {
  provider = steady

  name     = "demo-pages"
  location = "EU"
}

resource "google_storage_bucket" "origin" {
  provider = steady.origin
  name     = "demo-origin"
  location = "US"
}
