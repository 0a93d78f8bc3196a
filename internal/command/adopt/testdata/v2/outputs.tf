output "all" {
  value = {
    id       = "locations/${google_cloud_run_v2_service.web.location}/namespaces/${google_cloud_run_v2_service.web.project}/services/${google_cloud_run_v2_service.web.name}"
    revision = basename(google_cloud_run_v2_service.web.latest_ready_revision)
    urls     = { for key, api in google_cloud_run_v2_service.api : key => api.uri }
    granted  = google_cloud_run_v2_service_iam_member.api["a"].role
  }
  depends_on = [google_cloud_run_v2_service.api]
}
