# A memory limit taken out of the configuration goes back to the default.

variable "changed" {
  description = "Take the resources block out."
  type        = bool
  default     = false
}

resource "google_cloud_run_service" "app" {
  name     = "memory-reset"
  location = "us-central1"

  template {
    spec {
      containers {
        image = "example/app:1"

        dynamic "resources" {
          for_each = var.changed ? [] : [1]
          content {
            limits = { cpu = "1000m", memory = "2Gi" }
          }
        }
      }
    }
  }
}
