output "all" {
  value = {
    id       = google_cloud_run_service.web.id
    revision = google_cloud_run_service.web.status[0].latest_ready_revision_name
    urls     = { for key, api in google_cloud_run_service.api : key => api.status[0].url }
    granted  = google_cloud_run_service_iam_member.api["a"].role
  }
  depends_on = [google_cloud_run_service.api]
}
