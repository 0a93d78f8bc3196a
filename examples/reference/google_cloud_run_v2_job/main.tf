resource "google_cloud_run_v2_job" "example" {
  name                = "example"
  location            = "us-central1"
  deletion_protection = false

  template {
    task_count  = 4
    parallelism = 2

    template {
      timeout     = "1800s"
      max_retries = 0

      containers {
        image = "us-docker.pkg.dev/cloudrun/container/job"
        args  = ["--nightly"]
      }
    }
  }
}
