resource "google_cloud_run_service" "example" {
  name     = "example"
  location = "us-central1"

  metadata {
    annotations = { "run.googleapis.com/ingress" = "internal" }
  }

  template {
    metadata {
      annotations = { "autoscaling.knative.dev/maxScale" = "10" }
    }

    spec {
      containers {
        image = "us-docker.pkg.dev/cloudrun/container/hello"
      }
    }
  }
}
