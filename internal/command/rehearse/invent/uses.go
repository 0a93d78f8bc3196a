package invent

import (
	"regexp"
	"slices"
	"strings"

	"steady.local/steady/internal/engine/addrs"
)

// An argument's name usually says what its value must look like. This file has the arguments for which that also depends on the
// resource's type, or on the arguments beside them.

// useOf returns the name under which the tables in names.go have the values that suit an argument.
func (s *Survey) useOf(a *Argument) string {
	switch {
	case a.Name == "image" && a.Owner.Type == "initialize_params":
		return "source_image" // A disk's image is no container's.
	case a.Name == "project_id" && a.Top.Address().Type == "google_project" && a.Top.Address().Mode == addrs.Managed:
		return "new_project_id"
	case a.Name == "channel" && a.Owner.Type == "release_channel":
		return "release_channel"
	case a.Name == "tier" && a.Top.Address().Type == "google_redis_instance":
		return "redis_tier"
	case a.Name == "tier" && a.Top.Address().Type == "google_filestore_instance":
		return "filestore_tier"
	case a.Name == "start_time" && (a.Owner.Type == "backup_configuration" || a.Owner.Type == "daily_maintenance_window"):
		return "time_of_day"
	case a.Name == "machine_type" && s.beside(a, "min_cpu_platform") != nil:
		return "adjustable_machine_type" // An E2 machine has no choice of processor.
	case takesBareName(a):
		return bareName
	case a.Top.Address().Type == "google_sql_database_instance":
		return s.useInSQL(a)
	}
	return a.Name
}

// freelyNamed matches the types whose name may be a path or an email address.
var freelyNamed = regexp.MustCompile(`^google_(sql_user|storage_(bucket_object|folder|managed_folder)|logging_metric|org_policy_policy)$|_iam_`)

// takesBareName reports whether an argument names its own resource, or a secret. A variable for that is often called after what the thing
// holds, such as database_url or kms_key.
func takesBareName(a *Argument) bool {
	resource := a.Top.Address()
	if !strings.HasPrefix(resource.Type, "google_") {
		return false
	}

	isOwnName := a.Owner == a.Top && (a.Name == "name" || a.Name == "account_id") && resource.Mode == addrs.Managed && !freelyNamed.MatchString(resource.Type)
	return isOwnName || a.Name == "secret_id" || a.Name == "secret"
}

// These match the tiers of Cloud SQL's edition Enterprise Plus, and the versions that have that edition unless an instance names the other
// (cloud.google.com/sql/docs/editions-intro).
var (
	plusTier    = regexp.MustCompile(`^db-(perf-optimized|memory-optimized|c4a)-`)
	plusVersion = regexp.MustCompile(`^(POSTGRES_(1[6-9]|[2-9]\d)|MYSQL_8_4)$`)
)

// useInSQL is useOf for a Cloud SQL instance, whose edition, tier and version must suit each other.
func (s *Survey) useInSQL(a *Argument) string {
	edition, tier, version := s.beside(a, "edition"), s.beside(a, "tier"), s.beside(a, "database_version")
	lacksEdition := edition == nil || s.known.value(edition).IsNull()
	isPlusByDefault := lacksEdition && !s.SendsEdition && plusVersion.MatchString(s.known.text(version))
	hasPlusFeature := s.known.text(s.beside(a, "data_cache_enabled")) == "true" || s.known.text(s.beside(a, "connection_pooling_enabled")) == "true"

	isPlus := s.known.text(edition) == "ENTERPRISE_PLUS"
	if s.known.text(edition) == "" {
		isPlus = plusTier.MatchString(s.known.text(tier)) || (s.known.text(tier) == "" && (isPlusByDefault || hasPlusFeature))
	}
	if isPlus && (a == edition || a == tier || a == version) {
		return "plus_" + a.Name
	}
	return a.Name
}

// beside returns the argument of that name in the same resource, at any depth, or nil.
func (s *Survey) beside(a *Argument, name string) *Argument {
	others := s.graph.In(a.Module, a.Top.Address())
	if at := slices.IndexFunc(others, func(other *Argument) bool { return other.Name == name }); at >= 0 {
		return others[at]
	}
	return nil
}
