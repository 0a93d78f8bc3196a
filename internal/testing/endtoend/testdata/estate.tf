provider "google" {
  default_labels = { org = "shop" }
}

resource "google_cloud_run_v2_service" "it" {
  name                = "app"
  location            = "us-central1"
  deletion_protection = false
  labels              = { team = "web", release = local.release }
  template {
    labels = { release = local.release }
    scaling {
      min_instance_count = local.release
      max_instance_count = 5
    }
    containers {
      name  = "main"
      image = "example/app:${local.release}"
      ports {
        container_port = 3000 + local.release
      }
      resources {
        limits   = { cpu = "1000m", memory = "${local.release}Gi" }
        cpu_idle = true
      }
      env {
        name  = "MODE"
        value = "fast-${local.release}"
      }
      env {
        name = "KEY"
        value_source {
          secret_key_ref {
            secret  = "key"
            version = local.release
          }
        }
      }
      liveness_probe {
        http_get {
          path = "/up"
        }
      }
      volume_mounts {
        name       = "scratch"
        mount_path = "/scratch"
      }
    }
    containers {
      name  = "side"
      image = "example/side:1"
    }
    volumes {
      name = "scratch"
      empty_dir {
        size_limit = "64Mi"
      }
    }
  }
  traffic {
    type    = "TRAFFIC_TARGET_ALLOCATION_TYPE_LATEST"
    percent = 100
  }
}

resource "google_cloud_run_service" "it" {
  name     = "old"
  location = "us-central1"
  metadata {
    annotations = { "run.googleapis.com/ingress" = "internal" }
  }
  template {
    metadata {
      annotations = { "autoscaling.knative.dev/maxScale" = "5" }
    }
    spec {
      containers {
        image = "example/app:${local.release}"
        env {
          name  = "MODE_${local.release}"
          value = "fast-1"
        }
      }
    }
  }
}

resource "google_cloud_run_domain_mapping" "it" {
  name     = "app.example.com"
  location = "us-central1"
  metadata {
    namespace = google_cloud_run_service.it.project
  }
  spec {
    route_name = google_cloud_run_service.it.name
  }
}

resource "google_cloud_run_v2_job" "it" {
  name                = "app"
  location            = "us-central1"
  deletion_protection = false
  template {
    template {
      max_retries = 0
      containers {
        image = "example/app:${local.release}"
      }
    }
  }
}

resource "google_cloud_run_v2_worker_pool" "it" {
  name                = "pool"
  location            = "us-central1"
  deletion_protection = false
  scaling {
    manual_instance_count = 2
  }
  template {
    containers {
      image = "example/app:${local.release}"
    }
  }
}

resource "google_storage_bucket" "it" {
  name     = "data"
  location = "us"
  labels   = { team = "data" }
  versioning {
    enabled = true
  }
  cors {
    origin = [google_cloud_run_v2_service.it.uri]
    method = ["GET"]
  }
  lifecycle_rule {
    action {
      type = "Delete"
    }
    condition {
      age        = 30 * local.release
      with_state = "ARCHIVED"
    }
  }
  timeouts {
    create = "5m"
  }
}

resource "google_cloud_run_v2_service_iam_member" "it" {
  name     = google_cloud_run_v2_service.it.name
  location = google_cloud_run_v2_service.it.location
  role     = "roles/run.invoker"
  member   = "allUsers"
}

resource "google_cloud_run_service_iam_binding" "it" {
  service  = google_cloud_run_service.it.name
  location = google_cloud_run_service.it.location
  role     = "roles/run.invoker"
  members  = ["user:jo@example.com", "group:ops@example.com"]
}

resource "google_cloud_run_v2_job_iam_policy" "it" {
  name        = google_cloud_run_v2_job.it.id
  policy_data = jsonencode({ bindings = [{ role = "roles/run.invoker", members = ["user:jo@example.com"] }] })
}

resource "google_storage_bucket_iam_member" "it" {
  bucket = google_storage_bucket.it.name
  role   = "roles/storage.objectViewer"
  member = "user:jo@example.com"
}
