package storage

import (
	"net/netip"
	"regexp"
	"slices"
	"strings"

	"steady.local/steady/emulator/internal/platform"
	"steady.local/steady/emulator/internal/platform/doc"
)

// This file has what strict mode refuses. The rules are from the discovery document, and from cloud.google.com/storage/docs/buckets,
// locations, storage-classes, lifecycle, hns-overview, public-access-prevention and encryption/customer-managed-keys.

// topLevelDomain matches the end of a name that can be a domain's.
var topLevelDomain = regexp.MustCompile(`\.([a-z]{2,}|xn--[-a-z0-9]+)$`)

// checkNew refuses a new bucket's name or place.
func (c *Cloud) checkNew(b *bucket) error {
	if !c.IsStrict() {
		return nil
	}

	var r platform.Refusals
	s, isDomain := b.Settings, strings.Contains(b.Name, ".")
	r.If(strings.Contains(strings.ReplaceAll(b.Name, "0", "o"), "google") && !isDomain, "name", "Use of this bucket name is restricted: '%s'.", b.Name)
	r.If(isDomain && !topLevelDomain.MatchString(b.Name), "name", "Invalid bucket name: one with a dot must be a domain name that you own.")
	r.Add(platform.CheckRegion("location", s.Text("location")))

	location := s.Text("location")
	isUnknownPair := dualRegionPattern.MatchString(location) && !slices.Contains(dualRegions, location)
	r.If(isUnknownPair, "location", "%s is not a location of Cloud Storage. Give a region, US, EU or ASIA, or one of %s.", location, strings.Join(dualRegions, ", "))

	regions := dataLocations(s)
	predefined := predefinedPairs[strings.Join(slices.Sorted(slices.Values(regions)), "+")]
	r.If(predefined != "" && predefined != s["location"], "customPlacementConfig", "Please create your bucket in %s, which is made up of those regions.", predefined)
	if continent := continents[s.Text("location")]; continent != "" {
		for _, region := range regions {
			r.If(!strings.HasPrefix(region, continent), "customPlacementConfig.dataLocations", "%s is not in the location %s.", region, s["location"])
		}
	}
	return r.First()
}

// dualRegions are the pairs of regions that have a name. Firestore and Spanner have other names of that form, such as eur3 and nam5
// (moifort/vinarium 94118b1).
var dualRegions = strings.Fields("ASIA1 EUR4 EUR5 EUR7 EUR8 NAM4")

// predefinedPairs maps the pairs of regions that have a location of their own to that location. Google refuses such a pair as a custom
// placement (terraform-example-foundation's issue 1414).
var predefinedPairs = map[string]string{"US-CENTRAL1+US-EAST1": "NAM4", "EUROPE-NORTH1+EUROPE-WEST4": "EUR4", "ASIA-NORTHEAST1+ASIA-NORTHEAST2": "ASIA1"}

// continents has how the regions of each multi-region start.
var continents = map[string]string{"US": "US-", "EU": "EUROPE-", "ASIA": "ASIA-"}

// checkSettings refuses settings that break a rule. It accepts them if the old settings, which are nil for a new bucket, broke the same
// rule, so that such a bucket can still be updated.
func (c *Cloud) checkSettings(s, old doc.Object) error {
	if !c.IsStrict() {
		return nil
	}

	err := settingRules(s)
	if before := settingRules(old); err != nil && before != nil && before.Error() == err.Error() {
		return nil
	}
	return err
}

func settingRules(s doc.Object) error {
	var r platform.Refusals
	r.If(!fitsLocation(s.Text("storageClass"), s), "storageClass", "The combination of locationConstraint and storageClass you provided is not supported for your project.")
	isCold := slices.Contains([]string{"NEARLINE", "COLDLINE", "ARCHIVE"}, s.Text("storageClass"))
	r.If(isCold && s.Bool("autoclass.enabled"), "storageClass", "Cannot set default storage class on bucket with Autoclass enabled to storage class other than STANDARD.")
	r.BareBucket(s, "logging.logBucket")
	checkKeyPlace(&r, s, "encryption.defaultKmsKeyName", s.Text("encryption.defaultKmsKeyName"))

	if s.Bool("hierarchicalNamespace.enabled") {
		r.If(s.Bool("versioning.enabled"), "versioning", "Versioning is not supported for hierarchical namespace buckets.")
		r.If(s.Has("retentionPolicy"), "retentionPolicy", "A retention policy is not supported for hierarchical namespace buckets.")
		r.If(s.Has("objectRetention"), "enableObjectRetention", "Object retention is not supported for hierarchical namespace buckets.")
		r.If(s.Bool("defaultEventBasedHold"), "defaultEventBasedHold", "Holds are not supported for hierarchical namespace buckets.")
	}

	for _, block := range s.Texts("ipFilter.publicNetworkSource.allowedIpCidrRanges") {
		address, _, _ := strings.Cut(block, "/")
		_, err := netip.ParseAddr(address)
		r.If(err != nil, "ipFilter.allowedIpCidrRanges", "must be ranges such as 192.0.2.0/24.")
	}
	for _, source := range s.Objects("ipFilter.vpcNetworkSources") {
		r.Form(source, "network", "projects/PROJECT/global/networks/NAME")
	}

	for _, rule := range s.Objects("lifecycle.rule") {
		lifecycleRules(&r, rule)
	}
	return r.First()
}

// fitsLocation reports whether a bucket can have objects of a storage class. Two of the legacy classes are each for one kind of location.
func fitsLocation(class string, s doc.Object) bool {
	if s["locationType"] == "region" {
		return class != "MULTI_REGIONAL"
	}
	return class != "REGIONAL"
}

// checkKeyPlace refuses a key that is malformed, or is not in the location of a bucket that spans regions.
func checkKeyPlace(r *platform.Refusals, s doc.Object, field, key string) {
	location := platform.Name("/" + key).In("locations")
	r.If(key != "" && !platform.HasForm(key, platform.CryptoKeyForm) && !strings.Contains(key, "/cryptoKeyVersions/"), field, "must be of the form %s.", platform.CryptoKeyForm)

	spansRegions := s["locationType"] != "region" && s["locationType"] != "zone"
	wanted := strings.ToLower(s.Text("location"))
	if wanted == "eu" {
		wanted = "europe"
	}
	isElsewhere := location == "global" || strings.Contains(location, "-") || (s["locationType"] == "multi-region" && location != wanted)
	r.If(location != "" && spansRegions && isElsewhere, field, "The key's location, %s, must be the bucket's.", location)
}

func lifecycleRules(r *platform.Refusals, rule doc.Object) {
	const at = "lifecycleRule.condition."
	action, condition := rule.Text("action.type"), rule.Object("condition")

	// The source of this one is terraform-google-cloud-storage's issue 51.
	r.If(action != "SetStorageClass" && rule.Text("action.storageClass") != "", "lifecycleRule.action.storageClass", "is only for the action SetStorageClass.")

	if action == "AbortIncompleteMultipartUpload" {
		for _, name := range condition.Keys() {
			fits := name == "age" || name == "matchesPrefix" || name == "matchesSuffix"
			r.If(!fits, at+name, "The action AbortIncompleteMultipartUpload takes only the conditions age, matchesPrefix and matchesSuffix.")
		}
	}

	for _, class := range condition.Texts("matchesStorageClass") {
		class = strings.ToUpper(class)
		r.If(class != "" && !slices.Contains(storageClasses, class), at+"matchesStorageClass", "Invalid storage class %q.", class)
	}
	for _, name := range []string{"matchesPrefix", "matchesSuffix"} {
		r.If(platform.HasRepeats(condition.Texts(name)), at+name, "must not have a value twice.")
	}
}

// checkObject refuses an upload whose name or settings do not fit its bucket. The key is the one that it is to be encrypted with, if any.
func (c *Cloud) checkObject(b *bucket, name, key string, sent doc.Object) error {
	if !c.IsStrict() {
		return nil
	}

	var r platform.Refusals
	class, isHeld := strings.ToUpper(sent.Text("storageClass")), sent.Bool("eventBasedHold") || sent.Bool("temporaryHold")
	r.If(name == "." || name == ".." || strings.HasPrefix(name, ".well-known/acme-challenge/"), "name", "An object cannot be named . or .., or be below .well-known/acme-challenge/.")
	r.If(class != "" && class != "RAPID" && !slices.Contains(storageClasses, class), "storageClass", "Invalid storage class %q.", class)
	r.If(isHeld && b.Settings.Bool("hierarchicalNamespace.enabled"), "temporaryHold.eventBasedHold", "Holds are not supported for hierarchical namespace buckets.")
	r.If(sent.Has("retention.mode") && !b.Assumed && !b.Settings.Has("objectRetention"), "retention", "needs a bucket that was created with object retention enabled.")

	if key != "" && !b.Assumed {
		checkKeyPlace(&r, b.Settings, "kmsKeyName", key)
		r.Add(c.RequireKey(key, b.Project.Agent("storage"), b.region()))
	}
	return r.First()
}

// region returns the bucket's region, or "" if it is not in a single one.
func (b *bucket) region() string {
	if b.Settings["locationType"] != "region" {
		return ""
	}
	return b.Settings.Text("location")
}

// entityPattern matches the forms of an entity that the discovery document lists.
var entityPattern = regexp.MustCompile(`^((user|group|domain|project)-.+|allUsers|allAuthenticatedUsers)$`)

// checkEntry refuses an entry for an access control list. The message is the schema of the list's entries.
func (c *Cloud) checkEntry(b *bucket, message, entity, role string) error {
	if !c.IsStrict() {
		return nil
	}

	var r platform.Refusals
	r.If(!entityPattern.MatchString(entity), "entity", "%q must start with user-, group-, domain- or project-, or be allUsers or allAuthenticatedUsers.", entity)
	r.If(message == "ObjectAccessControl" && role == "WRITER", "role", "An object has only the roles OWNER and READER.")
	if strings.HasPrefix(entity, "all") && b.Settings.Text(accessPrevention) == "enforced" {
		r.Add(platform.ConditionNotMet.At("entity", "allUsers and allAuthenticatedUsers are not allowed since public access prevention is enforced."))
	}
	return r.First()
}

// These are the predefined access control lists of buckets, and of objects.
var (
	bucketLists = []string{"authenticatedRead", "private", "projectPrivate", "publicRead", "publicReadWrite"}
	objectLists = []string{"authenticatedRead", "bucketOwnerFullControl", "bucketOwnerRead", "private", "projectPrivate", "publicRead"}
)

// checkPredefined refuses an update that asks for a predefined access control list which does not exist, or which the bucket rules out.
// The argument own has the lists of what is updated. Case does not count, since hashicorp/google's examples are in lower case.
func (c *Cloud) checkPredefined(b *bucket, request *platform.Request, own []string) error {
	if !c.IsStrict() {
		return nil
	}

	var r platform.Refusals
	check := func(field, given string, lists []string) {
		if given == "" {
			return
		}

		isKnown := slices.ContainsFunc(lists, func(list string) bool { return strings.EqualFold(list, given) })
		isPublic := strings.HasPrefix(given, "public") || strings.HasPrefix(given, "authenticated")
		r.If(!isKnown, field, "must be one of %s.", strings.Join(lists, ", "))
		r.If(b.Settings.Bool(uniformAccess), field, "Cannot use legacy ACLs for a bucket that has uniform bucket-level access.")
		r.If(isPublic && b.Settings.Text(accessPrevention) == "enforced", field, "cannot be public since public access prevention is enforced.")
	}

	check("predefinedAcl", request.Query.Get("predefinedAcl"), own)
	check("defaultAcl", request.Query.Get("predefinedDefaultObjectAcl"), objectLists)
	return r.First()
}
