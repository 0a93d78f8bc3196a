# One resource of each API that is modelled, and of some that are generic.

data "google_project" "it" {}

data "google_storage_project_service_account" "it" {}

resource "google_project_service" "it" {
  service            = "run.googleapis.com"
  disable_on_destroy = true
}

resource "google_service_account" "it" {
  account_id = "run-app"
}

resource "google_secret_manager_secret" "it" {
  secret_id = "token"
  replication {
    auto {}
  }
}

resource "google_secret_manager_secret_version" "it" {
  secret      = google_secret_manager_secret.it.id
  secret_data = "hush"
}

resource "google_secret_manager_regional_secret" "it" {
  secret_id = "token"
  location  = "us-central1"
}

resource "google_artifact_registry_repository" "it" {
  repository_id = "images"
  location      = "us-central1"
  format        = "DOCKER"
}

resource "google_pubsub_topic" "it" {
  name = "events"
}

resource "google_pubsub_subscription" "it" {
  name  = "worker"
  topic = google_pubsub_topic.it.id
}

resource "google_pubsub_subscription_iam_member" "it" {
  subscription = google_pubsub_subscription.it.name
  role         = "roles/pubsub.subscriber"
  member       = data.google_storage_project_service_account.it.member
}

resource "google_cloud_scheduler_job" "it" {
  name     = "nightly"
  region   = "us-central1"
  schedule = "0 3 * * *"
  http_target {
    uri         = "https://example.com"
    http_method = "POST"
  }
}

resource "google_cloud_tasks_queue" "it" {
  name     = "work"
  location = "us-central1"
}

resource "google_storage_bucket" "it" {
  name     = "data"
  location = "US"
}

resource "google_storage_bucket_object" "it" {
  bucket  = google_storage_bucket.it.name
  name    = "source/app.zip"
  content = "content"
}

resource "google_storage_notification" "it" {
  bucket         = google_storage_bucket.it.name
  topic          = google_pubsub_topic.it.id
  payload_format = "JSON_API_V1"
}

resource "google_eventarc_trigger" "it" {
  name     = "published"
  location = "us-central1"
  matching_criteria {
    attribute = "type"
    value     = "google.cloud.pubsub.topic.v1.messagePublished"
  }
  destination {
    cloud_run_service {
      service = "app"
      region  = "us-central1"
    }
  }
}

resource "google_compute_network" "it" {
  name = "private"
}

resource "google_dns_managed_zone" "it" {
  name     = "main"
  dns_name = "example.com."
}

resource "google_bigquery_dataset" "it" {
  dataset_id = "logs"
}

resource "google_logging_project_sink" "it" {
  name        = "logs"
  destination = "storage.googleapis.com/${google_storage_bucket.it.name}"
}

resource "google_monitoring_notification_channel" "it" {
  type   = "email"
  labels = { email_address = "team@example.com" }
}
