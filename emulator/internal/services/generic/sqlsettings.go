package generic

import (
	"net/netip"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"steady.local/steady/emulator/internal/platform"
	"steady.local/steady/emulator/internal/platform/doc"
	"steady.local/steady/emulator/internal/platform/resource"
)

// This file has what Cloud SQL refuses in an instance only in strict mode. The rules are from its discovery document, from its guides to
// instance settings, editions, backups and maintenance, from hashicorp/google's tests, and from users' reports.

// These are paths in an instance.
const (
	binaryLog      = "settings.backupConfiguration.binaryLogEnabled"
	diskKey        = "diskEncryptionConfiguration.kmsKeyName"
	passwordPolicy = "settings.passwordValidationPolicy"
	privateNetwork = "settings.ipConfiguration.privateNetwork"
)

// engineOf returns MYSQL, POSTGRES or SQLSERVER.
func engineOf(instance doc.Object) string {
	engine, _, _ := strings.Cut(instance.Text("databaseVersion"), "_")
	return engine
}

func sqlInstanceRules(c *resource.Call, r *platform.Refusals, o *platform.Object) {
	body, settings, region := o.Body, o.Body.Object("settings"), o.Body.Text("region")
	r.If(len(o.Name.In("projects")+":"+o.Name.ID()) > 98, "name", "The project's id and the instance's name can have 98 characters together.")
	// The source is terraform-provider-google's pull request 8445.
	r.If(settings["activationPolicy"] == "ON_DEMAND", "settings.activationPolicy", "must be ALWAYS or NEVER: ON_DEMAND was for instances of the first generation.")

	r.Add(platform.CheckRegion("region", region))
	for _, field := range []string{"settings.locationPreference.zone", "settings.locationPreference.secondaryZone"} {
		checkZoneIn(r, field, c.Sent.Text(field), region)
	}

	// The tier comes first, since a tier of the other edition means that the edition is not the one that was meant.
	checkTier(r, settings.Text("tier"), settings.Text("edition"))
	checkEdition(r, body)
	checkBackups(c, r, o)
	checkFlags(r, body)
	checkAccess(r, settings.Object("ipConfiguration"))
	checkInsights(r, settings)
	checkDenyPeriods(r, settings.Objects("denyMaintenancePeriods"))
	if engineOf(body) == "SQLSERVER" {
		checkSQLServer(r, settings)
	}

	if c.Stored(o.Name) == nil {
		checkNewInstance(c, r, o)
	} else {
		checkChange(c, r, o)
	}
	if body.Has("masterInstanceName") {
		checkReplicaFlags(c, r, o)
	}
}

func checkNewInstance(c *resource.Call, r *platform.Refusals, o *platform.Object) {
	body := o.Body
	// The source is terraform-provider-google's issue 8874.
	r.If(body.Text("settings.activationPolicy") == "NEVER", "settings.activationPolicy", "An instance cannot be created stopped. Create it with ALWAYS, and stop it afterwards.")
	r.Add(c.RequireKey(body.Text(diskKey), c.Project.Agent("sqladmin"), body.Text("region")))

	const attachment = "settings.ipConfiguration.pscConfig.networkAttachmentUri" // The source is terraform-provider-google's issue 24239.
	r.If(body.Has(attachment), attachment, "cannot be assigned with instance creation. Create the instance first, and assign it in a later apply.")

	if body.Text(privateNetwork) != "" {
		const field = "settings.ipConfiguration.allocatedIpRange"
		vpc := network(c, o.Name, body.Text(privateNetwork))
		checkAllocatedRange(c, r, field, vpc, body.Text(field))
		// The source is cloud.google.com/sql/docs/mysql/private-ip.
		r.If(lacksRoom(c, vpc, 24), privateNetwork, "Couldn't find free blocks in allocated IP ranges. Cloud SQL needs a range of at least a /24.")
	}

	switch {
	case body.Has("masterInstanceName"):
		checkNewReplica(c, r, o)
	case c.Method.Name == "insert": // A clone has its source's password.
		password := c.Sent.Text("rootPassword")
		r.If(engineOf(body) == "SQLSERVER" && password == "", "rootPassword", "An instance of SQL Server needs a root password.")

		// The integration tests of terraform-google-sql-db make PostgreSQL instances with a password policy and no root password.
		if password != "" || engineOf(body) != "POSTGRES" {
			checkPassword(r, "rootPassword", password, body.Object(passwordPolicy))
		}
	}
}

// checkChange refuses an update that is stale, that takes an instance out of its private network or back to an older major version, or
// that takes away what its replicas need.
func checkChange(c *resource.Call, r *platform.Refusals, o *platform.Object) {
	before, after := previous(c, o), o.Body
	r.Add(checkSettingsVersion(c, before))

	usesPSC := after.Bool("settings.ipConfiguration.pscConfig.pscEnabled")
	r.If(before.Text(privateNetwork) != "" && after.Text(privateNetwork) == "" && !usesPSC, privateNetwork, "cannot be removed after it is set.")
	r.If(majorVersion(after) < majorVersion(before), "databaseVersion", "An instance cannot go back to an older major version.")

	losesLog := before.Bool(binaryLog) && !after.Bool(binaryLog)
	r.If(losesLog && len(replicasOf(c, o.Name)) > 0, binaryLog, "The binary log cannot be disabled while the instance has a replica.")

	const policy = "settings.activationPolicy"
	staysStopped := before.Text(policy) == "NEVER" && after.Text(policy) == "NEVER"
	r.If(staysStopped, policy, "No other setting can be updated while the instance is stopped. Start it in the same apply.")
}

func checkInsights(r *platform.Refusals, settings doc.Object) {
	const field = "insightsConfig.recordClientAddress"
	r.If(settings.Bool(field) && settings.Bool("ipConfiguration.pscConfig.pscEnabled"), "settings."+field, "is not supported for instances with PSC connectivity enabled.")
}

// checkEdition refuses what only the other edition offers (cloud.google.com/sql/docs/editions-intro).
func checkEdition(r *platform.Refusals, instance doc.Object) {
	settings, engine, version := instance.Object("settings"), engineOf(instance), instance.Text("databaseVersion")
	if settings["edition"] != "ENTERPRISE_PLUS" {
		r.If(engine != "SQLSERVER" && settings.Bool("dataCacheConfig.dataCacheEnabled"), "settings.dataCacheConfig", "Only ENTERPRISE PLUS edition supports data cache.")
		if settings.Int("insightsConfig.queryStringLength") > 0 {
			r.Add(resource.CheckNumber(instance, "settings.insightsConfig.queryStringLength", 256, 4500))
		}
		return
	}

	isTooOld := strings.HasPrefix(version, "MYSQL_5") || (engine == "POSTGRES" && majorVersion(instance) < 12)
	isTooSmall := strings.HasSuffix(version, "_EXPRESS") || strings.HasSuffix(version, "_WEB")
	r.If(isTooOld || isTooSmall, "settings.edition", "The edition ENTERPRISE_PLUS does not offer %s.", version)
	r.If(settings["dataDiskType"] == "PD_HDD", "settings.diskType", "The edition ENTERPRISE_PLUS has no hard disks. Use PD_SSD.")

	lacksLocalDisk := settings["tier"] == "db-c4a-highmem-2"
	r.If(lacksLocalDisk && settings.Bool("dataCacheConfig.dataCacheEnabled"), "settings.dataCacheConfig", "The tier db-c4a-highmem-2 has no data cache. Turn it off, or take 4 CPUs.")
}

var timeOfDay = regexp.MustCompile(`^([01]?\d|2[0-3]):[0-5]\d$`)

func checkBackups(c *resource.Call, r *platform.Refusals, o *platform.Object) {
	const at, logDays, retained = "settings.backupConfiguration.", "transactionLogRetentionDays", "backupRetentionSettings.retainedBackups"
	body, backups := o.Body, o.Body.Object("settings.backupConfiguration")
	isPrimary, isPlus := !body.Has("masterInstanceName"), body.Text("settings.edition") == "ENTERPRISE_PLUS"

	isHighlyAvailable := isPrimary && body.Text("settings.availabilityType") == "REGIONAL"
	r.If(engineOf(body) == "MYSQL" && isHighlyAvailable && !body.Bool(binaryLog), "settings.availabilityType", "A highly available MySQL instance needs backups and the binary log.")
	r.If(isPrimary && backups.Bool("pointInTimeRecoveryEnabled") && !backups.Bool("enabled"), at+"enabled", "Point-in-time recovery must be disabled when backup is disabled.")
	r.If(!timeOfDay.MatchString(backups.Text("startTime")), at+"startTime", "must be a time of the form HH:MM.")
	r.Add(platform.CheckRegion(at+"location", backups.Text("location")))

	days, count := backups.Int(logDays), backups.Int(retained)
	r.If(!isPlus && days > 7, at+logDays, "must be between 1 and 7 in the Enterprise edition.")
	r.If(days > 35, at+logDays, "must be between 1 and 35.")
	r.If(count > 365, at+retained, "must be between 1 and 365.")

	// The source is terraform-google-sql-db's pull request 785. The defaults that fill in either number differ by edition, so only numbers
	// that this request sets are compared.
	old := previous(c, o)
	isSent := c.Sent.Has(at+logDays) && c.Sent.Has(at+retained)
	isSetNow := isSent && count != old.Int(at+retained)
	keepsLogs := body.Bool(binaryLog) || backups.Bool("pointInTimeRecoveryEnabled")
	r.If(isSetNow && keepsLogs && count < days, at+retained, "Backup retention must be at least the transaction log's, which is %d days.", days)
}

func checkSQLServer(r *platform.Refusals, settings doc.Object) {
	const at, privatePath = "settings.ipConfiguration.", "enablePrivatePathForGoogleCloudServices"
	access := settings.Object("ipConfiguration")
	r.If(sharedCore.MatchString(settings.Text("tier")), "settings.tier", "SQL Server takes no shared-core tier.")
	r.If(access["sslMode"] == "TRUSTED_CLIENT_CERTIFICATE_REQUIRED", at+"sslMode", "SQL Server checks no client certificates. Use ENCRYPTED_ONLY.")
	r.If(access.Bool(privatePath), at+privatePath, "is not supported for SQL Server.")
}

// checkDenyPeriods refuses a period with no maintenance that is longer than 90 days, or that has a year at one end alone.
func checkDenyPeriods(r *platform.Refusals, periods []doc.Object) {
	const field, layout = "settings.denyMaintenancePeriod", "2006-1-2"
	for _, period := range periods {
		first, last := period.Text("startDate"), period.Text("endDate")
		r.If(strings.Count(first, "-") != strings.Count(last, "-"), field, "Both dates must have a year, or neither.")

		start, badStart := time.Parse(layout, first)
		end, badEnd := time.Parse(layout, last)
		if badStart == nil && badEnd == nil {
			r.If(end.Before(start) || end.Sub(start) > 90*resource.Day, field, "must end after it starts, and last at most 90 days.")
		}
	}
}

// majorVersion returns the first number in an instance's version, such as 15 for POSTGRES_15.
func majorVersion(instance doc.Object) int {
	_, version, _ := strings.Cut(instance.Text("databaseVersion"), "_")
	major, _, _ := strings.Cut(version, "_")
	number, _ := strconv.Atoi(major) // A version with no number gives zero.
	return number
}

var (
	enterpriseTier = regexp.MustCompile(`^db-(f1|g1|n1|custom)-`)
	sharedCore     = regexp.MustCompile(`^db-(f1|g1)-`)
	inventedTier   = regexp.MustCompile(`^db-((e2|n2|n2d|t[234]g?|standard|highmem)-|(micro|small|medium|large)$|f1-(small|medium)$|g1-(micro|medium|large)$|custom-\d+$)`)
	customTier     = regexp.MustCompile(`^db-custom-(\d+)-(\d+)$`)
)

var optimizedSizes = strings.Fields("2 4 8 16 32 48 64 80 96 128")

// checkTier refuses a machine tier that does not belong to the instance's edition, Enterprise or Enterprise Plus (magic-modules' issue
// 18014). It also refuses a tier whose name or size Cloud SQL does not offer.
func checkTier(r *platform.Refusals, tier, edition string) {
	const field = "settings.tier"
	isPlus := edition == "ENTERPRISE_PLUS"
	isOtherEditions := (isPlus && enterpriseTier.MatchString(tier)) || (!isPlus && strings.HasPrefix(tier, "db-perf-optimized-"))

	r.If(isOtherEditions, "tier.edition", "Invalid Tier (%s) for (%s) Edition.", tier, edition)
	r.If(tier != "" && !strings.HasPrefix(tier, "db-"), field, "Invalid Tier (%s): a tier starts with db-.", tier)
	r.If(inventedTier.MatchString(tier), field, "Invalid Tier (%s). Take db-f1-micro, db-g1-small or db-custom-CPUS-MEGABYTES.", tier)

	if cpus, isOptimized := strings.CutPrefix(tier, "db-perf-optimized-N-"); isOptimized {
		r.If(!slices.Contains(optimizedSizes, cpus), field, "Invalid Tier (%s): the number of CPUs must be one of %s.", tier, strings.Join(optimizedSizes, ", "))
	}

	if size := customTier.FindStringSubmatch(tier); size != nil {
		cpus, _ := strconv.Atoi(size[1]) // The pattern has checked both.
		megabytes, _ := strconv.Atoi(size[2])
		r.If(cpus > 1 && cpus%2 == 1, field, "Invalid Tier (%s): the number of CPUs must be 1 or even.", tier)
		r.If(megabytes%256 != 0 || megabytes < 3840, field, "Invalid Tier (%s): the memory must be a multiple of 256 MB, and at least 3840 MB.", tier)
		r.If(megabytes < 921*cpus || megabytes > 6656*cpus, field, "Invalid Tier (%s): the memory must be 0.9 to 6.5 GB for each CPU.", tier)
	}
}

func checkAccess(r *platform.Refusals, network doc.Object) {
	const at = "settings.ipConfiguration."
	for _, text := range network.Each("authorizedNetworks", "value") {
		first, _, _ := strings.Cut(text, "/")
		address, err := netip.ParseAddr(first)
		r.If(err != nil, at+"authorizedNetworks.value", "'%s' is not an IP address or a CIDR range.", text)
		r.If(address.IsPrivate(), at+"authorizedNetworks.value", "Non-routable or private authorized network (%s).", text)
		r.If(address.Is6(), at+"authorizedNetworks.value", "Cloud SQL does not support IPv6 networks (%s).", text)
	}

	isOnlyPublic := network.Bool("ipv4Enabled") && !network.Has("privateNetwork")
	r.If(isOnlyPublic && network.Bool("pscConfig.pscEnabled"), at+"ipv4Enabled", "PSC connectivity cannot be enabled together with only public IP.")

	authority := network.Text("serverCaMode")
	isRotated := network["serverCertificateRotationMode"] == "AUTOMATIC_ROTATION_DURING_MAINTENANCE"
	r.If(authority == "CUSTOMER_MANAGED_CAS_CA" && network.Text("serverCaPool") == "", at+"serverCaPool", "is required with CUSTOMER_MANAGED_CAS_CA.")
	r.If(isRotated && authority == "GOOGLE_MANAGED_INTERNAL_CA", at+"serverCertificateRotationMode", "needs a server CA mode that ends in CAS_CA.")
}
