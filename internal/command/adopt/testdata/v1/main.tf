variable "ingress" { default = "internal" }
variable "timeout" { default = 60 }
variable "settings" { default = { MODE = "fast" } }

# The shop's front.
resource "google_cloud_run_service" "web" {
  name                       = "web"
  location                   = "us-central1"
  autogenerate_revision_name = true

  metadata {
    namespace = "demo"
    labels    = { team = "shop" }
    annotations = {
      # Only the balancer may call it.
      "run.googleapis.com/ingress"          = var.ingress
      "run.googleapis.com/custom-audiences" = "[\"$${shop}\"]"
      "example.com/owner"                   = "jo" # On call.
    }
  }

  template {
    metadata {
      annotations = {
        "autoscaling.knative.dev/maxScale"          = "7"
        "run.googleapis.com/client-name"            = "terraform"
        "run.googleapis.com/cloudsql-instances"     = "demo:us-central1:db"
        "run.googleapis.com/execution-environment"  = "gen2"
        "run.googleapis.com/startup-cpu-boost"      = true
        "run.googleapis.com/vpc-access-egress"      = "all-traffic"
        "run.googleapis.com/network-interfaces"     = jsonencode([{ network = "main", subnetwork = "run" }])
        "run.googleapis.com/container-dependencies" = jsonencode({ app = ["proxy"] })
        "run.googleapis.com/secrets"                = "far:projects/987654321098/secrets/key"
      }
    }

    // What runs.
    spec {
      service_account_name  = "web@demo.iam.gserviceaccount.com"
      container_concurrency = 20
      timeout_seconds       = var.timeout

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
          protocol       = "TCP"
        }
        resources {
          limits = { cpu = "1", memory = "1Gi" }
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
          value = "${google_cloud_run_service.api["a"].status.0.url}/v1"
        }
        env {
          name = "KEY"
          dynamic "value_from" {
            for_each = ["latest"]
            content {
              secret_key_ref {
                name = "far"
                key  = value_from.value
              }
            }
          }
        }
        volume_mounts {
          name       = "files"
          mount_path = "/files"
        }
      }

      containers {
        name  = "proxy"
        image = "example/proxy:1"
        startup_probe {
          tcp_socket { port = 9000 }
        }
      }

      volumes {
        name = "files"
        csi {
          driver            = "gcsfuse.run.googleapis.com"
          read_only         = true
          volume_attributes = { bucketName = "files", mountOptions = "implicit-dirs" }
        }
      }
    }
  }

  traffic {
    percent         = 100
    latest_revision = true
  }

  lifecycle {
    ignore_changes = [
      template[0].spec[0].containers[0].image, # The pipeline's.
      template.0.metadata.0.annotations["autoscaling.knative.dev/maxScale"],
      metadata[0].annotations["run.googleapis.com/operation-id"],
    ]
    postcondition {
      condition     = self.status[0].url != ""
      error_message = "It has no address."
    }
  }
}

resource "google_cloud_run_service" "api" {
  for_each = toset(["a", "b"])
  name     = "api-${each.key}"
  location = "us-central1"
  template {
    spec {
      containers { image = "example/api:1" }
    }
  }
}

resource "google_cloud_run_service_iam_member" "api" {
  for_each = google_cloud_run_service.api
  service  = each.value.name
  location = each.value.location
  role     = "roles/run.invoker"
  member   = "serviceAccount:${google_cloud_run_service.web.template[0].spec[0].service_account_name}"
}
