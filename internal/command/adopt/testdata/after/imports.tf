import {
  provider = steady.eu
  to       = google_storage_bucket.archive
  id       = "demo-archive"
}

import {
  to = google_cloud_run_v2_service.api
  id = "demo/us-central1/api"
}
