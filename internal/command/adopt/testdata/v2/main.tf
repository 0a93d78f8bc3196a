variable "ingress" { default = "internal" }
variable "timeout" { default = 60 }
variable "settings" { default = { MODE = "fast" } }

# The shop's front.
resource "google_cloud_run_v2_service" "web" {
  name     = "web"
  location = "us-central1"
  labels = {
    team = "shop"
  }
  annotations = {
    "example.com/owner" = "jo" # On call.
  }

  deletion_protection = false
  # Only the balancer may call it.
  ingress = var.ingress == null ? null : {
    all                               = "INGRESS_TRAFFIC_ALL"
    internal                          = "INGRESS_TRAFFIC_INTERNAL_ONLY"
    internal-and-cloud-load-balancing = "INGRESS_TRAFFIC_INTERNAL_LOAD_BALANCER"
  }[var.ingress]
  custom_audiences = ["$${shop}"]

  template {
    // What runs.
    service_account                  = "web@demo.iam.gserviceaccount.com"
    max_instance_request_concurrency = 20
    timeout                          = var.timeout == null ? null : "${var.timeout}s"
    execution_environment            = "EXECUTION_ENVIRONMENT_GEN2"

    containers {
      name  = "app"
      image = "example/app:1"
      args = [<<-EOT
          two
            lines
        EOT
      ]
      ports {
        container_port = 3000
      }
      resources {
        limits            = { cpu = "1", memory = "1Gi" }
        startup_cpu_boost = true
        cpu_idle          = true
      }
      dynamic "env" {
        for_each = var.settings
        content {
          name  = env.key
          value = env.value
        }
      }
      env {
        name  = "API"
        value = "${google_cloud_run_v2_service.api["a"].uri}/v1"
      }
      env {
        name = "KEY"
        dynamic "value_source" {
          for_each = ["latest"]
          iterator = value_from
          content {
            secret_key_ref {
              secret  = "projects/987654321098/secrets/key"
              version = value_from.value
            }
          }
        }
      }
      volume_mounts {
        name       = "files"
        mount_path = "/files"
      }
      depends_on = ["proxy"]
    }

    containers {
      name  = "proxy"
      image = "example/proxy:1"
      startup_probe {
        tcp_socket {
          port = 9000
        }
      }

      resources {
        startup_cpu_boost = true
        cpu_idle          = true
      }
    }

    volumes {
      name = "files"
      gcs {
        read_only     = true
        bucket        = "files"
        mount_options = ["implicit-dirs"]
      }
    }

    scaling {
      max_instance_count = 7
    }

    volumes {
      name = "cloudsql"

      cloud_sql_instance {
        instances = ["demo:us-central1:db"]
      }
    }

    vpc_access {
      egress = "ALL_TRAFFIC"
      network_interfaces {
        network    = "main"
        subnetwork = "run"
      }
    }
  }

  traffic {
    percent = 100
    type    = "TRAFFIC_TARGET_ALLOCATION_TYPE_LATEST"
  }

  lifecycle {
    ignore_changes = [
      template[0].containers[0].image, # The pipeline's.
      template[0].scaling[0].max_instance_count,
    ]
    postcondition {
      condition     = self.uri != ""
      error_message = "It has no address."
    }
  }
}

moved {
  from = google_cloud_run_service.web
  to   = google_cloud_run_v2_service.web
}

resource "google_cloud_run_v2_service" "api" {
  for_each = toset(["a", "b"])
  name     = "api-${each.key}"
  location = "us-central1"

  deletion_protection = false

  template {
    containers {
      image = "example/api:1"
    }
  }
}

moved {
  from = google_cloud_run_service.api
  to   = google_cloud_run_v2_service.api
}

resource "google_cloud_run_v2_service_iam_member" "api" {
  for_each = google_cloud_run_v2_service.api
  name     = each.value.name
  location = each.value.location
  role     = "roles/run.invoker"
  member   = "serviceAccount:${google_cloud_run_v2_service.web.template[0].service_account}"
}

moved {
  from = google_cloud_run_service_iam_member.api
  to   = google_cloud_run_v2_service_iam_member.api
}
