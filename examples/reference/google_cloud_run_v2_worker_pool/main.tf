resource "google_cloud_run_v2_worker_pool" "example" {
  name                = "example"
  location            = "us-central1"
  deletion_protection = false

  scaling {
    manual_instance_count = 2
  }

  template {
    containers {
      image = "us-docker.pkg.dev/cloudrun/container/worker-pool"

      env {
        name  = "QUEUE"
        value = "orders"
      }
    }
  }
}
