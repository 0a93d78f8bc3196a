# Annotations that the server adds never replace a domain mapping, which would cost its certificate.

variable "changed" {
  description = "Give every resource a default label."
  type        = bool
  default     = false
}

provider "google" {
  default_labels = var.changed ? { team = "web" } : {}
}

resource "google_cloud_run_service" "app" {
  name     = "domain-annotations"
  location = "us-central1"

  template {
    spec {
      containers {
        image = "example/app:1"
      }
    }
  }
}

resource "google_cloud_run_domain_mapping" "app" {
  name     = "app.example.com"
  location = "us-central1"

  metadata {
    namespace   = google_cloud_run_service.app.project
    annotations = { "run.googleapis.com/launch-stage" = "BETA" }
  }

  spec {
    route_name = google_cloud_run_service.app.name
  }
}
