# A new environment variable is a new revision of the same service.

variable "changed" {
  description = "Add the variable MODE."
  type        = bool
  default     = false
}

resource "google_cloud_run_service" "app" {
  name     = "add-env"
  location = "us-central1"

  template {
    spec {
      containers {
        image = "example/app:1"

        dynamic "env" {
          for_each = merge({ LEVEL = "info" }, var.changed ? { MODE = "fast" } : {})
          content {
            name  = env.key
            value = env.value
          }
        }
      }
    }
  }
}
