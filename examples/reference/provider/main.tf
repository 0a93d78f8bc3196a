terraform {
  required_providers {
    google = {
      source = "terraform.local/steady/steady"
    }
  }
}

provider "google" {
  project = "demo"
  region  = "us-central1"

  default_labels = {
    team = "web"
  }
}
