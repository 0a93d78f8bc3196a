package invent

import (
	"regexp"
	"slices"
	"strings"
)

// tag is a placeholder in the strings below. It is replaced by a word that is different for each made-up value.
const tag = "{tag}"

// narrowRange and wideRange are placeholders too, for ranges of addresses. Each made-up value gets its own, so that they do not overlap.
const (
	narrowRange = "{narrow range}"
	wideRange   = "{wide range}"
)

// bareName is the use of a value that must be one segment of a name, whatever else its own name suggests.
const bareName = "bare_name"

const bucketScheme = "gs://"

// texts gives made-up strings for values that must have a certain form. An entry is chosen by the name of the value or of the argument
// that it is passed to, and the first match wins. An entry's later strings are tried if a variable's validation refuses the first.
var texts = []struct {
	name  *regexp.Regexp
	texts []string
}{
	{ending(`project_num(ber)?`), []string{"123456789012"}},
	{ending(`new_project_id`), []string{"demo-project"}}, // A project that is created needs at least six characters.
	{ending(`project(_id)?|gcp_project_name`), []string{"demo", "demo-project"}},
	{ending(`node_location`), []string{"us-central1-a"}},
	{ending(`region|location`), []string{DefaultRegion}},
	{regexp.MustCompile(`^((gcp|google|default|compute|secondary|distribution_policy)_)?zone$`), []string{"us-central1-a"}},
	{ending(`billing_account(_id)?|billing_id`), []string{"012345-6789AB-CDEF01"}},
	{ending(`(org|organization|folder|parent|parent_resource|installation|owner|github_repo|github_repository)_(id|number)`), []string{"345678901234"}},
	{ending(`member|principal|invoker`), []string{"serviceAccount:{tag}@demo.iam.gserviceaccount.com", "user:{tag}@example.com"}},
	{ending(`(service_account|sa)(_email)?`), []string{"{tag}@demo.iam.gserviceaccount.com"}},
	{ending(`service_account_id`), []string{"projects/demo/serviceAccounts/{tag}@demo.iam.gserviceaccount.com"}},
	{ending(`email(_address)?`), []string{"{tag}@example.com"}},
	{ending(`role`), []string{"roles/viewer"}},
	{ending(`api`), []string{"run.googleapis.com"}},
	{ending(`(source|boot|disk)_image`), []string{"projects/demo/global/images/{tag}"}},
	{ending(`image(_(url|uri|ref|path))?`), []string{"us-docker.pkg.dev/cloudrun/container/{tag}"}},
	{ending(`digest`), []string{"sha256:" + strings.Repeat("0", 64)}},
	{ending(`(gcs|gs|bucket)_(\w+_)?(url|uri)|gcs_(\w+_)?path|uri_prefix`), []string{bucketScheme + "{tag}/{tag}"}},
	{ending(`url|uri|endpoint|origin|audience|issuer`), []string{"https://{tag}.example.com"}},
	{ending(`dns_name`), []string{"{tag}.example.com."}},
	{ending(`domain(_name)?|host(name)?|fqdn`), []string{"{tag}.example.com"}},
	{ending(`github_repo(sitory)?`), []string{tag, "example/{tag}"}},
	{ending(`divided_range`), []string{wideRange}},
	{ending(`cidr(_(range|block))?|(ip|source|dest|destination)_range`), []string{narrowRange}},
	{ending(`ip(_address)?`), []string{"192.0.2.1"}},
	{ending(`(network|vpc)(_(id|self_link))|private_network`), []string{"projects/demo/global/networks/{tag}"}},
	{ending(`subnet(work)?_(id|self_link)`), []string{"projects/demo/regions/us-central1/subnetworks/{tag}"}},
	{ending(`connector(_id)?`), []string{"projects/demo/locations/us-central1/connectors/{tag}"}},
	{ending(`topic_id|pubsub_topic`), []string{"projects/demo/topics/{tag}"}},
	{ending(`kms_key(_(name|id))?|crypto_key(_id)?`), []string{"projects/demo/locations/us-central1/keyRings/{tag}/cryptoKeys/{tag}"}},
	{ending(`connection_name`), []string{"demo:us-central1:{tag}"}},
	{ending(`plus_database_version`), []string{"POSTGRES_16"}},
	{ending(`plus_tier`), []string{"db-perf-optimized-N-2"}},
	{ending(`plus_edition`), []string{"ENTERPRISE_PLUS"}},
	{ending(`database_version`), []string{"POSTGRES_15"}},
	{ending(`redis_tier`), []string{"BASIC"}},
	{ending(`filestore_tier`), []string{"BASIC_HDD"}},
	{ending(`network_tier`), []string{"PREMIUM"}},
	{ending(`tier`), []string{"db-custom-1-3840"}},
	{ending(`mount_path`), []string{"/mnt/{tag}"}},
	{ending(`source_contents`), []string{"- done:\n    return: {tag}\n"}},
	{ending(`runtime`), []string{"python312"}},
	{ending(`adjustable_machine_type`), []string{"n1-standard-1"}},
	{ending(`machine_type`), []string{"e2-small"}},
	{ending(`schedule|cron`), []string{"0 3 * * *"}},
	{ending(`time_of_day`), []string{"03:00"}},
	{ending(`time_?zone`), []string{"Etc/UTC"}},
	{ending(`memory(_limit)?`), []string{"512Mi"}},
	{ending(`auto_close`), []string{"1800s"}},
	{ending(`timeout|duration|deadline|ttl`), []string{"60s"}},
	{ending(`availability_type`), []string{"ZONAL"}},
	{ending(`disk_type`), []string{"PD_SSD"}},
	{ending(`edition`), []string{"ENTERPRISE"}},
	{ending(`notification_channel(_id)?`), []string{"projects/demo/notificationChannels/{tag}"}},
	{ending(`storage_class`), []string{"STANDARD"}},
	{ending(`ingress`), []string{"INGRESS_TRAFFIC_ALL"}},
	{ending(`egress`), []string{"PRIVATE_RANGES_ONLY"}},
	{ending(`execution_environment`), []string{"EXECUTION_ENVIRONMENT_GEN2"}},
	{ending(`launch_stage`), []string{"GA"}},
	{ending(`http_method`), []string{"POST"}},
	{ending(`(master|cluster|kubernetes)_version`), []string{"1.99.0-gke.1"}}, // It is so high that it is never retired.
	{ending(`release_channel`), []string{"REGULAR"}},
	{ending(`redis_version`), []string{"REDIS_7_0"}},
	{ending(`env|environment|stage`), []string{"dev", "prod"}},
	{regexp.MustCompile(`^(enable|create|use|is|allow)_|enabled$|^deletion_protection$|^force_destroy$`), []string{"true"}},
}

// numbers is the same table for numbers. A number with no entry is 1.
var numbers = []struct {
	name   *regexp.Regexp
	number int64
}{
	{ending(`project_num(ber)?`), 123456789012},
	{ending(`port`), 8080},
	{ending(`percent(age)?`), 100},
	{ending(`auto_close_seconds`), 1800},
	{ending(`seconds?|sec|timeout`), 60},
	{ending(`growth_factor`), 2},
	{ending(`delivery_attempts`), 5},
	{ending(`max_connections`), 100},
	{ending(`mb`), 512},
	{ending(`gb|days?|disk_size|amount|units?`), 10},
	{regexp.MustCompile(`(^|_)max_`), 3},
	{ending(`cpu(_limit)?|count|instances|concurrency|version`), 1},
}

func ending(words string) *regexp.Regexp { return regexp.MustCompile(`(^|_)(` + words + `)$`) }

var (
	mapName  = ending(`labels|annotations|limits|metadata|environment_variables|env_vars|substitutions|headers|triggers`)
	listName = regexp.MustCompile(`[^su]s$|^(command|origin|method)$`)
	// strictName matches the uses whose values also suit the looser uses of the same thing, as a project's number does for `project`.
	strictName  = ending(`project_num(ber)?|new_project_id|divided_range|adjustable_machine_type|plus_(edition|tier|database_version)`)
	projectName = ending(`project(_id)?`)
	bucketName  = ending(`bucket(_name)?`)
	notInNames  = regexp.MustCompile(`[^a-z0-9]+`)
)

func singular(name string) string {
	if listName.MatchString(name) {
		return strings.TrimSuffix(name, "s")
	}
	return name
}

// hints returns the names from which a value's meaning is guessed. Those of the arguments that it is passed to come before its own, and
// the strict ones come first of all.
func (s *Shape) hints() []string {
	var strict, hints []string
	for _, name := range append(slices.Clone(s.uses), s.name) {
		hint := notInNames.ReplaceAllString(strings.ToLower(name), "_")
		if strictName.MatchString(hint) {
			strict = append(strict, hint)
		} else {
			hints = append(hints, hint)
		}
	}
	return append(strict, hints...)
}

// isProjectID reports whether the value's own name says that it is a project's id, whatever the configuration does with it.
func (s *Shape) isProjectID() bool { return projectName.MatchString(strings.ToLower(s.name)) }

// likelyScheme returns the scheme that the value must have if it is a URI, or "". One from which the configuration cuts a bucket's name is
// one of Cloud Storage.
func (s *Shape) likelyScheme() string {
	isCut := s.separator == "/" && s.decoded.item != nil && slices.ContainsFunc(s.decoded.item.hints(), bucketName.MatchString)
	if s.scheme == "" && isCut {
		return bucketScheme
	}
	return s.scheme
}

func textsFor(hints []string) []string {
	for _, hint := range hints {
		for _, entry := range texts {
			if entry.name.MatchString(hint) {
				return entry.texts
			}
		}
	}
	return nil
}

func numberFor(hints []string) (_ int64, isKnown bool) {
	for _, hint := range hints {
		for _, entry := range numbers {
			if entry.name.MatchString(hint) {
				return entry.number, true
			}
		}
	}
	return 1, false
}

// likelyForm returns the value's form. If no expression has shown what that must be, it guesses from the names of the arguments that the
// value is passed to.
func (s *Shape) likelyForm() form {
	_, isNumber := numberFor(s.hints())
	switch {
	case s.form != anyForm:
		return s.form
	case slices.ContainsFunc(s.uses, mapName.MatchString):
		return mapForm
	case s.item != nil && listName.MatchString(s.name) && s.item.members == nil && len(s.uses) > 0:
		return listForm
	case s.item != nil:
		return mapForm
	case slices.ContainsFunc(s.uses, listName.MatchString) && !isNumber && !slices.Contains(s.uses, "source_contents"):
		return listForm
	}
	return textForm
}
