terraform {
  required_providers {
    google = { source = "terraform.local/steady/steady" }
  }
}
