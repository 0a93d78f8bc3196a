# Thirty resources with nothing wrong. An apply needs every grant, and every line of each depends_on.

variable "project" {}

data "google_project" "it" { project_id = var.project }
data "google_storage_project_service_account" "it" { project = var.project }

resource "google_project_service" "run" {
  project = var.project
  service = "run.googleapis.com"
}
resource "google_project_service" "secrets" {
  project = var.project
  service = "secretmanager.googleapis.com"
}
resource "google_project_service" "pubsub" {
  project = var.project
  service = "pubsub.googleapis.com"
}
resource "google_project_service" "eventarc" {
  project = var.project
  service = "eventarc.googleapis.com"
}
resource "google_project_service" "scheduler" {
  project = var.project
  service = "cloudscheduler.googleapis.com"
}

resource "google_service_account" "web" {
  project    = var.project
  account_id = "shop-web"
}
resource "google_service_account" "worker" {
  project    = var.project
  account_id = "shop-worker"
}

resource "google_artifact_registry_repository" "images" {
  project       = var.project
  location      = "us-central1"
  repository_id = "images"
  format        = "DOCKER"
}

resource "google_secret_manager_secret" "password" {
  project   = var.project
  secret_id = "password"
  replication {
    auto {}
  }
  depends_on = [
    google_project_service.secrets,
  ]
}
resource "google_secret_manager_secret_version" "password" {
  secret      = google_secret_manager_secret.password.id
  secret_data = "first-password"
}
resource "google_secret_manager_secret_iam_member" "web" {
  secret_id = google_secret_manager_secret.password.id
  role      = "roles/secretmanager.secretAccessor"
  member    = google_service_account.web.member
}

resource "google_pubsub_topic" "rotations" {
  project = google_project_service.pubsub.project
  name    = "rotations"
}
resource "google_pubsub_topic_iam_member" "rotations" {
  topic  = google_pubsub_topic.rotations.id
  role   = "roles/pubsub.publisher"
  member = "serviceAccount:service-${data.google_project.it.number}@gcp-sa-secretmanager.iam.gserviceaccount.com"
}
resource "google_secret_manager_secret" "key" {
  project   = google_project_service.secrets.project
  secret_id = "key"
  replication {
    auto {}
  }
  topics { name = google_pubsub_topic.rotations.id }
  depends_on = [
    google_pubsub_topic_iam_member.rotations,
  ]
}
resource "google_secret_manager_secret_version" "key" {
  secret      = google_secret_manager_secret.key.id
  secret_data = "first-key"
}
resource "google_project_iam_member" "worker_reads" {
  project = var.project
  role    = "roles/secretmanager.secretAccessor"
  member  = google_service_account.worker.member
}

resource "google_storage_bucket" "uploads" {
  project  = var.project
  name     = "${var.project}-uploads"
  location = "US"
}
resource "google_storage_bucket_object" "readme" {
  bucket  = google_storage_bucket.uploads.name
  name    = "README"
  content = "Uploads go here."
}
resource "google_pubsub_topic" "uploads" {
  project = google_project_service.pubsub.project
  name    = "uploads"
}
resource "google_pubsub_topic_iam_binding" "uploads" {
  topic   = google_pubsub_topic.uploads.id
  role    = "roles/pubsub.publisher"
  members = [data.google_storage_project_service_account.it.member]
}
resource "google_storage_notification" "uploads" {
  bucket         = google_storage_bucket.uploads.name
  topic          = google_pubsub_topic.uploads.id
  payload_format = "JSON_API_V1"
  depends_on = [
    google_pubsub_topic_iam_binding.uploads,
  ]
}
resource "google_pubsub_subscription" "uploads" {
  project = google_project_service.pubsub.project
  name    = "uploads"
  topic   = "projects/${var.project}/topics/uploads"
  depends_on = [
    google_pubsub_topic.uploads,
  ]
}
resource "google_pubsub_subscription" "rotations" {
  project = var.project
  name    = "rotations"
  topic   = google_pubsub_topic.rotations.id
}

resource "google_cloud_run_v2_service" "web" {
  project  = var.project
  name     = "web"
  location = "us-central1"
  template {
    service_account = google_service_account.web.email
    containers {
      image = "us-central1-docker.pkg.dev/${var.project}/images/web:1"
      env {
        name = "PASSWORD"
        value_source {
          secret_key_ref {
            secret  = google_secret_manager_secret.password.secret_id
            version = "latest"
          }
        }
      }
    }
  }
  depends_on = [
    google_project_service.run,
    google_artifact_registry_repository.images,
    google_secret_manager_secret_version.password,
    google_secret_manager_secret_iam_member.web,
  ]
}
resource "google_cloud_run_v2_job" "worker" {
  project  = google_project_service.run.project
  name     = "worker"
  location = "us-central1"
  template {
    template {
      service_account = google_service_account.worker.email
      volumes {
        name = "key"
        secret { secret = google_secret_manager_secret_version.key.secret }
      }
      containers {
        image = "example/worker:1"
        volume_mounts {
          name       = "key"
          mount_path = "/key"
        }
      }
    }
  }
  depends_on = [
    google_project_iam_member.worker_reads,
  ]
}

resource "google_project_iam_member" "worker_receives" {
  project = var.project
  role    = "roles/eventarc.eventReceiver"
  member  = google_service_account.worker.member
}
resource "google_eventarc_trigger" "audit" {
  project         = google_project_service.eventarc.project
  name            = "audit"
  location        = "us-central1"
  service_account = google_service_account.worker.email
  dynamic "matching_criteria" {
    for_each = { type = "google.cloud.audit.log.v1.written", serviceName = "storage.googleapis.com", methodName = "storage.buckets.update" }
    content {
      attribute = matching_criteria.key
      value     = matching_criteria.value
    }
  }
  destination {
    cloud_run_service {
      service = google_cloud_run_v2_service.web.name
      region  = "us-central1"
    }
  }
  depends_on = [
    google_project_iam_member.worker_receives,
  ]
}

resource "google_cloud_scheduler_job" "nightly" {
  project  = google_project_service.scheduler.project
  name     = "nightly"
  region   = "us-central1"
  schedule = "0 3 * * *"
  http_target {
    uri = "https://shop.example.com/nightly"
    oidc_token { service_account_email = "shop-worker@${var.project}.iam.gserviceaccount.com" }
  }
  depends_on = [
    google_service_account.worker,
  ]
}
resource "google_cloud_tasks_queue" "mail" {
  project  = var.project
  name     = "mail"
  location = "us-central1"
}
resource "google_project_iam_custom_role" "viewer" {
  project     = var.project
  role_id     = "shopViewer"
  title       = "Shop viewer"
  permissions = ["run.services.get"]
}
