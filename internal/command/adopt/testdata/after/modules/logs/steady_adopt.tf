terraform {
  required_providers {
    steady = {
      source  = "terraform.local/steady/steady"
      version = ">= 0.1.0"

      configuration_aliases = [steady.google_beta]
    }
  }
}
