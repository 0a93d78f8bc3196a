resource "google_storage_bucket" "logs" {
  count    = 2
  name     = "demo-logs-${count.index}"
  location = "US"
}

resource "google_storage_bucket" "traces" {
  provider = google-beta
  name     = "demo-traces"
  location = "US"
}

resource "google_storage_bucket_object" "readme" {
  bucket  = google_storage_bucket.logs[0].name
  name    = "README"
  content = "Logs."
}
