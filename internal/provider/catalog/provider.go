package catalog

import (
	"sync"

	"steady.local/steady/internal/core/schema"
)

// Settings returns the provider's own arguments.
var Settings = sync.OnceValue(func() schema.Fields {
	return schema.Fields{
		text("project", "The project of resources that name none."),
		text("region", "The region of grants and data sources that name none."),
		text("zone", "A zone whose region stands in when `region` is not set."),
		textMap("default_labels", "Labels for every resource. A resource's own labels win.", nil, entriesCheckedBy(checkRunLabel)),
		flag("add_terraform_attribution_label", "Whether resources get the label `"+AttributionLabel+"`. Defaults to true.", zeroIsValue),
		text("terraform_attribution_label_addition_strategy", "Whether only new resources get that label, which is the default, or all.",
			oneOf("CREATION_ONLY", "PROACTIVE")),
		text("deletion_policy", "The `deletion_policy` of resources that set none.", oneOf(Delete, Prevent, Abandon)),
		text("unconfigured", "What becomes of a server-defaulted setting that someone else changed. Defaults to `keep`.",
			oneOf("keep", "reset")),

		text("credentials", "A credentials file's path, or its JSON.", sensitive, excludes("access_token", "external_credentials")),
		text("access_token", "An OAuth 2.0 access token, or the path of a file that holds one. It is not renewed.", sensitive,
			excludes("external_credentials")),
		blocks("external_credentials", "Workload identity federation with a token from another identity provider.", schema.Fields{
			text("audience", "The full name of the workload identity pool provider.", required),
			text("identity_token", "The other provider's JWT.", required, sensitive),
			text("service_account_email", "The service account to act as.", required),
		}),
		text("impersonate_service_account", "A service account to act as, by way of the credentials."),
		texts("impersonate_service_account_delegates", "The chain of service accounts that leads to it."),
		texts("scopes", "The OAuth scopes to ask for. Defaults to `cloud-platform` and `userinfo.email`."),
		flag("user_project_override", "Whether requests count against `billing_project`, or else the resource's project.", zeroIsValue),
		text("billing_project", "The project for quota and billing under `user_project_override`."),
		text("universe_domain", "The domain of Google's APIs. Defaults to `googleapis.com`."),

		text("request_reason", "A reason that every request carries into audit logs."),
		text("request_timeout", "How long one HTTP request may take. Defaults to `2m`.", timeSpan),
		text("poll_interval", "The longest pause between two looks at an operation. Defaults to `2s`.", timeSpan),
		blocks("batching", "How IAM changes to one resource are merged.", schema.Fields{
			flag("enable_batching", "Whether they are merged. Defaults to true.", zeroIsValue),
			text("send_after", "How long a change waits for others. Defaults to `100ms`.", timeSpan),
		}),
		text("cloud_run_custom_endpoint", "The base URL of the Cloud Run v1 API. It may hold `{{location}}`.", endpoint),
		text("cloud_run_v2_custom_endpoint", "The base URL of the Cloud Run v2 API.", endpoint),
		text("storage_custom_endpoint", "The base URL of the Cloud Storage JSON API.", endpoint),
		text("resource_manager_custom_endpoint", "The base URL of the Resource Manager v1 API.", endpoint),
	}
})

var endpoint = matching(`^https?://[^/]+(/.*)?$`, "a URL that starts with http:// or https://")
