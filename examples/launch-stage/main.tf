# Cloud Run reports the stage of the features in use, not the one asked for, and drops zeros.
# Neither is a change.

variable "changed" {
  description = "Allow ALPHA features instead of BETA ones."
  type        = bool
  default     = false
}

resource "google_cloud_run_v2_service" "app" {
  name                = "launch-stage"
  location            = "us-central1"
  deletion_protection = false
  launch_stage        = var.changed ? "ALPHA" : "BETA"

  scaling {
    min_instance_count = 0
  }

  template {
    containers {
      image = "example/app:1"
    }
  }
}
