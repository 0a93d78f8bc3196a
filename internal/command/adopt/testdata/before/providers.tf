terraform {
  required_providers {
    google      = { source = "hashicorp/google" }
    google-beta = { source = "hashicorp/google-beta" }
  }
}

provider "google" {
  project = "demo" # Überall gleich
  region  = "us-central1"

  default_labels = {
    team = "web"
  }
  compute_custom_endpoint = "http://127.0.0.1:1/compute/v1/"
}

provider "google" {
  alias          = "eu"
  project        = "demo"
  default_labels = { team = "europe" }
} # Data that must stay in Europe.

provider "google-beta" {
  project        = "demo"
  default_labels = { team = "preview" }
}
