package generic

import (
	"cmp"
	"regexp"

	"steady.local/steady/emulator/internal/platform"
	"steady.local/steady/emulator/internal/platform/doc"
	"steady.local/steady/emulator/internal/platform/resource"
	"steady.local/steady/emulator/journal"
)

var firestore = &resource.API{
	Name: "firestore", Permissions: "datastore", Package: "google.firestore.admin", Covers: "databases, indexes and fields",
	Rules: map[string]resource.Rules{"databases": firestoreRules, "indexes": indexRules, "fields": firestoreFieldRules, "backupSchedules": firestoreBackupRules},
	Collections: map[string]resource.Collection{
		"databases": {
			Defaults: doc.Object{
				"concurrencyMode": "PESSIMISTIC", "appEngineIntegrationMode": "DISABLED", "versionRetentionPeriod": "3600s", "databaseEdition": "STANDARD",
				"pointInTimeRecoveryEnablement": "POINT_IN_TIME_RECOVERY_DISABLED", "deleteProtectionState": "DELETE_PROTECTION_DISABLED",
			},
			Delete: func(_ *resource.Call, o *platform.Object) error {
				if o.Body["deleteProtectionState"] == "DELETE_PROTECTION_ENABLED" {
					return platform.Labelled(journal.Protected, platform.FailedPrecondition.Errorf("The database has delete protection enabled."))
				}
				return nil
			},
			// The default database always exists: most projects get it from the console, and configurations add indexes without creating
			// it.
			Implicit: func(_ *platform.World, name platform.Name) *platform.Object {
				if name.ID() != "(default)" {
					return nil
				}
				return &platform.Object{Body: doc.Object{"name": name.Relative(), "type": "FIRESTORE_NATIVE"}}
			},
		},
		"userCreds": setting(func(_ *resource.Call, o *platform.Object) doc.Object {
			return doc.Object{"securePassword": derivedSecret(o.Name)}
		}),
	},
	// hashicorp/google reads a new index's name from the operation's metadata.
	Operation: func(c *resource.Call, operation doc.Object, target platform.Name) {
		if target.Collection() == "indexes" {
			operation["metadata"] = doc.Object{"@type": c.Type("IndexOperationMetadata"), "index": target.Relative()}
		}
	},
}

var databaseID = regexp.MustCompile(`^(\(default\)|[a-z][-a-z0-9]{2,61}[a-z0-9])$`)

func firestoreRules(_ *resource.Call, r *platform.Refusals, o *platform.Object) {
	location := o.Body.Text("locationId")
	r.If(!databaseID.MatchString(o.Name.ID()), "name", "A database's id is (default), or 4 to 63 lowercase letters, digits and hyphens.")
	r.If(location == "us" || location == "eu", "locationId", "The locations of several regions are such as nam5 and eur3.")
	r.Add(platform.CheckRegion("locationId", location))
	r.If(o.Body["databaseEdition"] == "ENTERPRISE" && o.Body["type"] == "DATASTORE_MODE", "type", "The Enterprise edition needs the type FIRESTORE_NATIVE.")
}

// indexRules refuses an index on one field, which a standard database makes by itself, one whose fields do not fit, and a duplicate. The
// wording is from users' reports.
func indexRules(c *resource.Call, r *platform.Refusals, o *platform.Object) {
	fields := o.Body.Objects("fields")
	database := c.Stored(o.Name.Parent().Parent())
	isStandard := database == nil || database.Body["databaseEdition"] != "ENTERPRISE"
	isPlain := len(fields) == 1 && fields[0]["fieldPath"] != "__name__" && !fields[0].Has("vectorConfig")
	r.If(isStandard && (isPlain || isOrderedByNameAlike(fields)), "fields", "this index is not necessary, configure using single field index controls.")

	for _, field := range fields {
		ways := field.Present("order", "arrayConfig", "vectorConfig", "searchConfig")
		r.If(field.Int("vectorConfig.dimension") > 2048, "fields.dimension", "must be at most 2048.") // The source is cloud.google.com/firestore/docs/vector-search.
		r.If(isStandard && len(ways) != 1, "fields", "The field %s needs exactly one of an order, an array config and a vector config.", field.Text("fieldPath"))
	}
	r.If(isStandard && len(o.Body.Each("fields", "arrayConfig")) > 1, "fields", "An index can have at most one field with an array config.")

	// The source is firebase-tools' issue 1483.
	for _, other := range c.List(o.Name.Dir()) {
		if doc.Equal(indexDefinition(other.Body), indexDefinition(o.Body)) {
			r.Add(platform.AlreadyExists.Errorf("index already exists: the collection has one with the same fields and scope."))
		}
	}
}

// isOrderedByNameAlike reports whether an index has one field and then the document's name, in the order that the field's own index ends in.
func isOrderedByNameAlike(fields []doc.Object) bool {
	if len(fields) != 2 || fields[1]["fieldPath"] != "__name__" || fields[0].Has("vectorConfig") {
		return false
	}
	return fields[1].Text("order") == cmp.Or(fields[0].Text("order"), "ASCENDING")
}

func indexDefinition(index doc.Object) doc.Object {
	return index.Pick("fields", "queryScope", "apiScope", "density", "multikey", "unique")
}

// firestoreFieldRules refuses a second field with a time to live in one collection group (cloud.google.com/firestore/docs/ttl).
func firestoreFieldRules(c *resource.Call, r *platform.Refusals, o *platform.Object) {
	for _, other := range c.List(o.Name.Dir()) {
		isRival := other.Name != o.Name && other.Body.Has("ttlConfig")
		r.If(isRival && o.Body.Has("ttlConfig"), "ttlConfig", "A collection group can have one field with a time to live, and has %s already.", other.Name.ID())
	}
}

// firestoreBackupRules refuses a second daily or weekly schedule, and backups that are kept too long (cloud.google.com/firestore/docs/backups).
func firestoreBackupRules(c *resource.Call, r *platform.Refusals, o *platform.Object) {
	r.If(resource.Duration(o.Body, "retention") > 14*7*resource.Day, "retention", "must be at most 14 weeks.")
	for _, other := range c.List(o.Name.Dir()) {
		isRival := other.Name != o.Name && other.Body.Has("dailyRecurrence") == o.Body.Has("dailyRecurrence")
		r.If(isRival, "", "A database can have one daily and one weekly backup schedule.")
	}
}
