package generic

import (
	"regexp"
	"slices"
	"strings"

	"steady.local/steady/emulator/internal/platform"
	"steady.local/steady/emulator/internal/platform/doc"
	"steady.local/steady/emulator/internal/platform/resource"
)

// This file has what strict mode refuses in a dataset of BigQuery, and in the jobs and transfers that write to one. The rules are from
// their discovery documents and from users' reports.

// datasetName returns the name of the dataset in a reference to a dataset, a table or a routine.
func datasetName(c *resource.Call, reference doc.Object) platform.Name {
	return c.Name("bigquery", "projects/"+reference.Text("projectId")).Child("datasets", reference.Text("datasetId"))
}

// checkDatasetIn refuses a dataset that is known to be in another location.
func checkDatasetIn(c *resource.Call, r *platform.Refusals, field string, name platform.Name, location string) {
	if dataset := configured(c, name); dataset != nil && location != "" {
		r.IfMisplaced(!strings.EqualFold(dataset.Body.Text("location"), location), field, "Not found: Dataset %s was not found in location %s.", bigQueryID(name), location)
	}
}

func datasetRules(c *resource.Call, r *platform.Refusals, o *platform.Object) {
	location, hours := o.Body.Text("location"), wideNumber(o.Body, "maxTimeTravelHours")
	r.Add(platform.CheckRegion("location", location))
	r.If(slices.Contains([]string{"europe", "asia", "global"}, strings.ToLower(location)), "location", "Location %s is not found. The locations of several regions are US and EU.", location)
	r.If(hours < 48 || hours > 168 || hours%24 != 0, "maxTimeTravelHours", "must be a multiple of 24 between 48 and 168.")
	checkAmong(r, "defaultCollation", o.Body.Text("defaultCollation"), "und:ci")

	key := o.Body.Text("defaultEncryptionConfiguration.kmsKeyName") // The source is Bigbadlonewolf/SecureVault fa2953a.
	r.Add(platform.CheckKeyLocation(key, locationForKey(o, key)))

	hasOwner := func(dataset *platform.Object) bool {
		return slices.Contains(dataset.Body.Each("access", "role"), "OWNER")
	}
	if old := configured(c, o.Name); old != nil && c.Sent.Has("access") { // The source is terraform-provider-google's issue 5152.
		r.If(hasOwner(old) && !hasOwner(o), "access", "Cannot remove all owners from a dataset.")
	}

	for _, entry := range o.Body.Objects("access") {
		checkAccessEntry(r, entry)
		requireGrantee(c, r, entry)
	}
}

// checkAccessEntry refuses an entry that does not give one role to one member, or authorize one resource (googleapis/google-cloud-ruby's
// issue 785, and terraform-google-bigquery's issue 428).
func checkAccessEntry(r *platform.Refusals, entry doc.Object) {
	members, resources := entry.Present("userByEmail", "groupByEmail", "domain", "specialGroup", "iamMember"), entry.Present("view", "routine", "dataset")
	r.If(len(members)+len(resources) != 1, "access", "An entry must name whom it gives its role to: exactly one user, group, domain, member, view, routine or dataset.")

	role := entry.Text("role")
	isBasic := slices.Contains([]string{"OWNER", "WRITER", "READER"}, strings.ToUpper(role))
	r.If(entry.Has("view") && role != "", "access.role", "An access entry for a view needs an empty role.")
	r.If(len(members) > 0 && !isBasic && !strings.Contains(role, "roles/"), "access.role", "must be OWNER, WRITER, READER, or a role's full name.")
	r.If(role == "roles/bigquery.jobUser", "access.role", "%s is not supported for a dataset. Grant it on the project.", role)

	checkAmong(r, "access.specialGroup", entry.Text("specialGroup"), "projectOwners", "projectWriters", "projectReaders", "allAuthenticatedUsers", "allUsers")
	member := entry.Text("iamMember")
	r.If(strings.Contains(member, "@") && !strings.Contains(member, ":"), "access.iamMember", "Unparseable iamMember: %s needs a prefix such as serviceAccount: or user:.", member)
	for _, field := range entry.Present("userByEmail", "groupByEmail") {
		r.If(strings.Contains(entry.Text(field), ":"), "access."+field, "%s must be an email address, with no prefix.", entry.Text(field))
	}
}

// requireGrantee refuses an entry whose account, view or routine is missing.
func requireGrantee(c *resource.Call, r *platform.Refusals, entry doc.Object) {
	email := entry.Text("userByEmail")
	r.If(!c.RequireAccount(email), "access.userByEmail", "Service account %s does not exist.", email)

	if view := entry.Object("view"); view != nil {
		name := datasetName(c, view).Child("tables", view.Text("tableId"))
		r.If(!c.Require(name), "access.view", "View %s not found.", bigQueryID(name))
	}
	if routine := entry.Object("routine"); routine != nil {
		name := datasetName(c, routine).Child("routines", routine.Text("routineId"))
		r.If(!c.Require(name), "access.routine", "Routine %s not found.", name.ID())
	}
}

// bigQueryJobRules refuses a job that runs in another location than the dataset that it writes to (terraform-google-bigquery's issue 122).
func bigQueryJobRules(c *resource.Call, r *platform.Refusals, o *platform.Object) {
	for _, kind := range []string{"query", "load", "copy"} {
		table := o.Body.Object("configuration." + kind + ".destinationTable")
		checkDatasetIn(c, r, "location", datasetName(c, table), o.Body.Text("jobReference.location"))
	}
}

var bigQueryTransfer = &resource.API{Name: "bigquerydatatransfer", Rules: map[string]resource.Rules{"transferConfigs": dataTransferRules}}

var (
	cronSchedule  = regexp.MustCompile(`^[-*\d,/]+ [-*\d,/]+ \S+ \S+ \S+$`)
	tooFewMinutes = regexp.MustCompile(`^every [0-4] min`)
)

// dataTransferRules refuses a transfer whose schedule, dataset or account does not fit (cloud.google.com/bigquery/docs/scheduling-queries and
// dts-locations).
func dataTransferRules(c *resource.Call, r *platform.Refusals, o *platform.Object) {
	body, account := o.Body, c.Query("serviceAccountName")
	r.If(cronSchedule.MatchString(body.Text("schedule")), "schedule", "is not in the form of cron. Write it as in \"every day 03:00\".")
	r.If(tooFewMinutes.MatchString(body.Text("schedule")), "schedule", "Runs must be at least 5 minutes apart.")

	// The source is terraform-provider-google's pull 10640.
	r.If(strings.Contains(account, "/"), "serviceAccountName", "must be the account's email address, and not its full name.")
	r.If(!c.RequireAccount(account), "serviceAccountName", "Service account %s does not exist.", account)

	if body["dataSourceId"] == "scheduled_query" {
		r.If(!body.Has("params.query"), "params", "A scheduled query needs the parameter query.")
		// The source is terraform-provider-google's issue 5929.
		r.If(body.Has("params.service_account_name"), "params", "The data source has no parameter service_account_name. It is an argument of the transfer itself.")
	}

	if id := body.Text("destinationDatasetId"); id != "" {
		dataset := c.Name("bigquery", "projects/"+o.Name.In("projects")).Child("datasets", id)
		r.If(!c.Require(dataset), "destinationDatasetId", "Dataset %s was not found. Give the dataset's short id.", id)
		checkDatasetIn(c, r, "location", dataset, o.Name.In("locations"))
	}
}

// bigQueryConnectionRules refuses a connection that does not name its Cloud SQL instance by its connection name.
func bigQueryConnectionRules(_ *resource.Call, r *platform.Refusals, o *platform.Object) {
	instance := o.Body.Text("cloudSql.instanceId")
	r.If(instance != "" && strings.Count(instance, ":") < 2, "cloudSql.instanceId", "must be the instance's connection name, PROJECT:REGION:INSTANCE.")
}
