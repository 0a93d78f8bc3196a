resource "google_cloud_run_domain_mapping" "example" {
  name     = "app.example.com"
  location = "us-central1"

  metadata {
    namespace = google_cloud_run_v2_service.app.project
  }

  spec {
    route_name = google_cloud_run_v2_service.app.name
  }
}

resource "google_cloud_run_v2_service" "app" {
  name                = "app"
  location            = "us-central1"
  deletion_protection = false

  template {
    containers {
      image = "us-docker.pkg.dev/cloudrun/container/hello"
    }
  }
}
