# The plan is fine, and the first apply fails: nothing lets the service's account read the secret.

resource "google_service_account" "app" {
  account_id = "web-app"
}

resource "google_secret_manager_secret" "token" {
  secret_id = "token"
  replication {
    auto {}
  }
}

resource "google_secret_manager_secret_version" "token" {
  secret      = google_secret_manager_secret.token.id
  secret_data = "first-token"
}

resource "google_cloud_run_v2_service" "app" {
  name     = "app"
  location = "us-central1"

  template {
    service_account = google_service_account.app.email
    containers {
      image = "example/app:1"
      env {
        name = "TOKEN"
        value_source {
          secret_key_ref {
            secret  = google_secret_manager_secret.token.secret_id
            version = google_secret_manager_secret_version.token.version
          }
        }
      }
    }
  }
}
