data "google_cloud_run_v2_service" "it" {
  name     = "app"
  location = "us-central1"
}

data "google_cloud_run_service" "it" {
  name     = "old"
  location = "us-central1"
}

data "google_cloud_run_v2_job" "it" {
  name     = "app"
  location = "us-central1"
}

data "google_cloud_run_v2_worker_pool" "it" {
  name     = "pool"
  location = "us-central1"
}

data "google_storage_bucket" "it" {
  name = "data"
}

data "google_storage_bucket_iam_policy" "it" {
  bucket = "data"
}

data "google_cloud_run_locations" "it" {}

output "found" {
  value = [
    data.google_cloud_run_v2_service.it.template[0].containers[0].image,
    data.google_cloud_run_v2_service.it.labels.team,
    data.google_cloud_run_v2_service.it.description,
    data.google_cloud_run_service.it.template[0].metadata[0].annotations["autoscaling.knative.dev/maxScale"],
    data.google_cloud_run_v2_job.it.template[0].template[0].max_retries,
    data.google_cloud_run_v2_worker_pool.it.scaling[0].manual_instance_count,
    data.google_storage_bucket.it.url,
    data.google_storage_bucket.it.project,
    strcontains(data.google_storage_bucket_iam_policy.it.policy_data, "user:jo@example.com"),
    contains(data.google_cloud_run_locations.it.locations, "us-central1"),
  ]
}
