# An empty label is a label: it is stored, and it is no change.

variable "changed" {
  description = "Empty the label team too."
  type        = bool
  default     = false
}

provider "google" {
  default_labels = { unit = "" }
}

resource "google_storage_bucket" "data" {
  name     = "steady-empty-label"
  location = "US"
  labels   = { owner = "", team = var.changed ? "" : "data" }
}
