resource "google_cloud_run_v2_service" "api" { # Café's API
  name                = "api"
  location            = "us-central1"
  deletion_protection = false

  template {
    containers {
      image = "us-docker.pkg.dev/cloudrun/container/hello"
      dynamic "env" {
        for_each = { MODE = "live" }
        content {
          name  = env.key
          value = env.value
        }
      }
    }
  }

  lifecycle {
    ignore_changes = [client]
  }
}

resource "google_storage_bucket" "archive" {
  provider = google.eu
  name     = "demo-archive"
  location = "EU"
}

resource "google_storage_bucket" "preview" {
  name     = "demo-preview"
  location = "US"
  provider = google-beta # For a preview feature.
}

resource "google_storage_bucket_iam_policy" "archive" {
  provider    = google
  bucket      = google_storage_bucket.archive.name
  policy_data = data.google_iam_policy.readers.policy_data
}

data "google_iam_policy" "readers" {
  binding {
    role    = "roles/storage.objectViewer"
    members = ["user:jo@example.com"]
  }
}

data "google_storage_bucket_iam_policy" "preview" { bucket = google_storage_bucket.preview.name }

module "site" {
  source = "./modules/site"
  providers = {
    google        = google.eu
    google.origin = google
  }
}

module "logs" { source = "./modules/logs" }
