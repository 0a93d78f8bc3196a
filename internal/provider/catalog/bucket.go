package catalog

import (
	"slices"
	"strings"
	"time"

	"steady.local/steady/internal/core/schema"
	"steady.local/steady/internal/core/value"
)

const (
	day                = 24 * 60 * 60
	defaultSoftDeletes = 7 * day
	maxLabels          = 64
)

var storageClass = oneOfAnyCase("STANDARD", "NEARLINE", "COLDLINE", "ARCHIVE", "RAPID", "MULTI_REGIONAL", "REGIONAL", "DURABLE_REDUCED_AVAILABILITY")

func bucket() *Type {
	return &Type{
		Name: "google_storage_bucket", Noun: "bucket", Doc: "A Cloud Storage bucket.",
		Version: 4, API: Buckets, NameField: "name", GlobalName: true, Timeout: 10 * time.Minute,
		ID: "{name}", Imports: []string{"{project}/{name}", "{name}"}, Retired: []string{"bucket_policy_only", "no_age"},
		Lint: lintLifecycle, Check: checkBucket, Finish: finishBucket, Current: sameUpdateTime, SetLater: []string{"retention_policy", "is_locked"},
		Loss: "The bucket is deleted: with force_destroy its objects too, and without it the apply fails unless it is empty. " +
			"Its IAM grants go with it: apply again to restore those that Steady manages.",
		Fields: slices.Concat(bucketBasics(), labels(nil, entriesCheckedBy(checkLabel), addedByGoogle), bucketAccess(), bucketData()),
	}
}

func bucketBasics() schema.Fields {
	return schema.Fields{
		id(),
		text("name", "The bucket's name, which is unique in all of Google Cloud.", required, immutable, matching(
			`^[a-z0-9]([a-z0-9_-]{1,61}|[a-z0-9_-]{0,62}\.[a-z0-9._-]{0,219})[a-z0-9]$`,
			"a name of 3 to 63 lower-case letters, digits, hyphens and underscores (222 with dots) that starts and ends with a letter or digit")),
		text("location", "A region, dual-region or multi-region, such as `US`.", required, immutable, anyCase,
			matching(`^[A-Za-z][A-Za-z0-9+-]*$`, "a location such as US or europe-west1")),
		project(),
		block("custom_placement_config", "The two regions of a dual-region bucket.", schema.Fields{
			texts("data_locations", "The regions.", required, set, anyCase),
		}, immutable),
		block("hierarchical_namespace", "Real folders. It needs uniform access.", schema.Fields{enabled()}, immutable),
		flag("enable_object_retention", "Whether objects may have retention periods of their own.", immutable, at("objectRetention", "mode"),
			readBy(func(bucket, _ value.Value) value.Value {
				return value.Bool(bucket.Get("objectRetention", "mode").Text() == "Enabled")
			}),
			writtenBy(func(bucket, planned value.Value) value.Value {
				if !planned.Get("enable_object_retention").True() {
					return bucket
				}
				return bucket.Set(value.String("Enabled"), "objectRetention", "mode")
			})),
		flag("force_destroy", "Whether a destroy first deletes every object, old versions included.", local, byDefault("false")),
		deletionPolicy(),
		timeouts("create", "read", "update"),
		number("project_number", "The number of the bucket's project.", output, quoted),
		text("self_link", "The bucket's address in the API.", output),
		text("url", "Its `gs://` address.", output, at("name"),
			readBy(func(bucket, _ value.Value) value.Value { return value.String("gs://" + bucket.Get("name").Text()) })),
		text("time_created", "When it was created.", output),
		text("updated", "When it last changed.", volatile),
	}
}

func enabled() *schema.Field { return flag("enabled", "Whether it is on.", required, zeroIsSent) }

func bucketAccess() schema.Fields {
	ranges := func() *schema.Field {
		return texts("allowed_ip_cidr_ranges", "Address ranges, in CIDR form.", required)
	}
	enforcement := func(kind, who string) *schema.Field {
		return block(kind+"_encryption_enforcement_config", "Whether new objects may use keys that "+who+".", schema.Fields{
			text("restriction_mode", "The rule.", required, oneOf("NotRestricted", "FullyRestricted")),
			text("effective_time", "Since when it holds.", output, follows(field("restriction_mode"))),
		})
	}
	return schema.Fields{
		flag("uniform_bucket_level_access", "Whether IAM alone decides access, with no object ACLs.", resetsTo("false"), zeroIsSent, protection,
			at("iamConfiguration", "uniformBucketLevelAccess", "enabled"), costs("Object ACLs grant access again. Google refuses this after 90 days.")),
		text("public_access_prevention", "Whether public grants are refused.", resetsTo(`"inherited"`), protection,
			sameText(func(mode string) string { return strings.Replace(mode, "unspecified", "inherited", 1) }),
			oneOf("inherited", "enforced", "unspecified"), at("iamConfiguration", "publicAccessPrevention"),
			costs("Objects can be made public, unless an organization policy forbids it.")),
		flag("requester_pays", "Whether readers pay for their requests.", zeroIsSent, at("billing", "requesterPays")),
		block("ip_filter", "The networks that requests may come from.", schema.Fields{
			text("mode", "Whether the filter applies.", required, oneOf("Enabled", "Disabled")),
			flag("allow_cross_org_vpcs", "Whether other organizations' networks may be listed.", zeroIsSent),
			flag("allow_all_service_agent_access", "Whether Google's service agents pass the filter.", zeroIsSent),
			block("public_network_source", "Public addresses that pass.", schema.Fields{ranges()}),
			blocks("vpc_network_sources", "A VPC network that passes.", schema.Fields{text("network", "The network's full name.", required), ranges()}),
		}, equalBy(func(want, have value.Value, _ schema.Facts) bool {
			return want.IsNull() && have.Get("mode").Text() == "Disabled" // gcloud clears a filter so.
		})),
		blocks("cors", "What pages from other origins may do.", schema.Fields{
			texts("origin", "The origins, or `*`."),
			texts("method", "The HTTP methods, or `*`."),
			texts("response_header", "The headers that pages may read."),
			number("max_age_seconds", "How long a browser may keep the answer.", count),
		}, sameButForEmptyRules),
		block("website", "Pages for serving the bucket as a site.", schema.Fields{
			text("main_page_suffix", "The object that stands for a directory, such as `index.html`."),
			text("not_found_page", "The object for a path that does not exist."),
		}, resetsTo("null"), costs("The site loses its index and error pages.")),
		block("logging", "Access logs.", schema.Fields{
			text("log_bucket", "The bucket that gets the logs.", required),
			text("log_object_prefix", "A prefix for their names. Defaults to this bucket's name.", serverDerives(field("name"))),
		}),
		block("encryption", "How new objects are encrypted.", schema.Fields{
			text("default_kms_key_name", "The full name of the Cloud KMS key for objects that name none.", fullName),
			enforcement("google_managed", "Google manages"),
			enforcement("customer_managed", "you keep in Cloud KMS"),
			enforcement("customer_supplied", "come with the request"),
		}),
	}
}

// sameButForEmptyRules passes over CORS rules that allow nothing, which Google is reported to drop.
func sameButForEmptyRules(f *schema.Field) {
	f.Equal = func(want, have value.Value, facts schema.Facts) bool {
		telling := func(rules value.Value) []value.Value {
			return slices.DeleteFunc(slices.Clone(rules.Items()), func(rule value.Value) bool { return f.Fields.Same(rule, value.Null, facts) })
		}
		return slices.EqualFunc(telling(want), telling(have), func(a, b value.Value) bool { return f.Fields.Same(a, b, facts) })
	}
}

func bucketData() schema.Fields {
	return schema.Fields{
		text("storage_class", "The class of new objects.", byDefault(`"STANDARD"`), storageClass),
		block("autoclass", "Moves objects between classes by their use.", schema.Fields{
			enabled(),
			text("terminal_storage_class", "The coldest class to use.", resetsTo(`"NEARLINE"`), follows(field("enabled")), oneOf("NEARLINE", "ARCHIVE"),
				costs("Objects in colder classes move to Nearline, which costs more to keep.")),
		}, zeroIsSent, equalBy(func(want, have value.Value, _ schema.Facts) bool {
			return !want.Get("enabled").True() && !have.Get("enabled").True()
		})),
		text("rpo", "How fast a bucket in several regions is replicated.", resetsTo(`"DEFAULT"`), absentMeans("DEFAULT"), oneOf("DEFAULT", "ASYNC_TURBO"),
			costs("New objects may take hours to reach the second region.")),
		block("versioning", "Keeps overwritten and deleted objects.", schema.Fields{enabled()}, resetsTo(`{"enabled": false}`), protection,
			costs("Overwritten and deleted objects are no longer kept.")),
		block("soft_delete_policy", "Keeps deleted objects restorable.", schema.Fields{
			number("retention_duration_seconds", "For how long: 0, or 7 to 90 days.", byDefault("604800"), zeroIsValue, quoted, checkedBy(checkSoftDeletes)),
			text("effective_time", "Since when it holds.", output, follows(field("retention_duration_seconds"))),
		}, resetsTo(`{"retention_duration_seconds": 604800}`), zeroIsValue, costs("Deleted objects are kept, and billed, for seven days."),
			func(f *schema.Field) {
				f.Protects = func(policy value.Value) bool {
					return policy.Get("retention_duration_seconds").Int() > defaultSoftDeletes
				}
			}),
		block("retention_policy", "Forbids deleting young objects.", schema.Fields{
			text("retention_period", "Their least age, in seconds.", required, matching(`^[1-9]\d{0,9}$`, "a positive number of seconds")),
			flag("is_locked", "Whether the policy is locked. That cannot be undone.", byDefault("false")),
		}),
		flag("default_event_based_hold", "Whether new objects are held until released.", zeroIsSent),
		blocks("lifecycle_rule", "Something to do to objects that meet a condition.", lifecycleRule(), atMost(100), at("lifecycle", "rule")),
	}
}
