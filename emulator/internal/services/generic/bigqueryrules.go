package generic

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"steady.local/steady/emulator/internal/platform"
	"steady.local/steady/emulator/internal/platform/doc"
	"steady.local/steady/emulator/internal/platform/resource"
)

// This file has what strict mode refuses in a table of BigQuery. The rules are from its discovery document, and from
// cloud.google.com/bigquery/docs/schemas, partitioned-tables, clustered-tables and managing-table-schemas.

// columnTypes has each type of a column, by all of its names.
var columnTypes = map[string]string{
	"STRING": "STRING", "BYTES": "BYTES", "INTEGER": "INTEGER", "INT64": "INTEGER", "FLOAT": "FLOAT", "FLOAT64": "FLOAT", "BOOLEAN": "BOOLEAN",
	"BOOL": "BOOLEAN", "TIMESTAMP": "TIMESTAMP", "DATE": "DATE", "TIME": "TIME", "DATETIME": "DATETIME", "GEOGRAPHY": "GEOGRAPHY",
	"NUMERIC": "NUMERIC", "DECIMAL": "NUMERIC", "BIGNUMERIC": "BIGNUMERIC", "BIGDECIMAL": "BIGNUMERIC", "JSON": "JSON", "RECORD": "RECORD",
	"STRUCT": "RECORD", "RANGE": "RANGE", "INTERVAL": "INTERVAL", "FOREIGN": "FOREIGN",
}

func typeOf(column doc.Object) string { return columnTypes[strings.ToUpper(column.Text("type"))] }

func modeOf(column doc.Object) string {
	return strings.ToUpper(cmp.Or(column.Text("mode"), "NULLABLE"))
}

// columnNamed returns a column, or nil. Names are not case-sensitive.
func columnNamed(columns []doc.Object, name string) doc.Object {
	for _, column := range columns {
		if strings.EqualFold(column.Text("name"), name) {
			return column
		}
	}
	return nil
}

func tableRules(c *resource.Call, r *platform.Refusals, o *platform.Object) {
	body, old, columns := o.Body, previous(c, o), o.Body.Objects("schema.fields")
	r.If(strings.ContainsAny(o.Name.ID(), ".:`"), "tableId", "Invalid table ID %q.", o.Name.ID())
	checkColumns(r, columns)
	for _, name := range body.Each("schema.fields", "name") {
		r.If(body["type"] == "TABLE" && reservedColumn.MatchString(name), "schema", "Invalid field name %q: its prefix is reserved.", name)
	}

	if old == nil {
		r.If(c.Sent.Has("materializedView") && c.Sent.Has("schema.fields"), "schema", "Schema field shouldn't be used as input with a materialized view.")
		r.Add(requireTableKey(c, o.Name, body.Text("encryptionConfiguration.kmsKeyName")))
	}

	switch body["type"] {
	case "VIEW", "MATERIALIZED_VIEW":
		checkView(c, r, o)
	case "EXTERNAL":
		checkExternalTable(r, body, old == nil)
	default:
		checkLayout(r, body)
		checkConstraints(c, r, body)
		checkAddedColumns(r, old.Objects("schema.fields"), columns)
	}
}

// requireTableKey returns an error if a table cannot use a key (cloud.google.com/bigquery/docs/customer-managed-encryption).
func requireTableKey(c *resource.Call, table platform.Name, key string) error {
	return c.RequireKey(key, bigQueryAgent(c), locationForKey(configured(c, table.Parent()), key))
}

// locationForKey returns where a dataset's key must be, or "" if any place will do. The dataset may be nil. Google's guide rules out a
// global key, but hashicorp/google's acceptance tests use one.
func locationForKey(dataset *platform.Object, key string) string {
	if dataset == nil || strings.Contains(key, "/locations/global/") {
		return ""
	}

	location := dataset.Body.Text("location")
	if strings.EqualFold(location, "EU") {
		return "europe"
	}
	return location
}

// checkLayout refuses partitions and clusters that do not fit a table's columns.
func checkLayout(r *platform.Refusals, body doc.Object) {
	columns := body.Objects("schema.fields")
	r.If(body.Has("timePartitioning") && body.Has("rangePartitioning"), "rangePartitioning", "A table can be partitioned by time or by a range, and not by both.")

	if name := body.Text("timePartitioning.field"); name != "" {
		column := columnNamed(columns, name)
		kind := typeOf(column)
		r.If(kind == "", "timePartitioning.field", "The field specified for partitioning cannot be found in the schema.")
		r.If(kind != "TIMESTAMP" && kind != "DATE" && kind != "DATETIME", "timePartitioning.field", "The field specified for time partitioning can only be of type TIMESTAMP, DATE or DATETIME.")
		r.If(kind == "DATE" && body.Text("timePartitioning.type") == "HOUR", "timePartitioning.type", "A field of the type DATE cannot be partitioned by the hour.")
		r.If(modeOf(column) == "REPEATED", "timePartitioning.field", "The field specified for partitioning cannot be repeated.")
	}
	if name := body.Text("rangePartitioning.field"); name != "" {
		r.If(typeOf(columnNamed(columns, name)) != "INTEGER", "rangePartitioning.field", "The field specified for range partitioning must be an INTEGER in the schema.")
		bounds := body.Object("rangePartitioning.range")
		isEmpty := wideNumber(bounds, "end") <= wideNumber(bounds, "start") || wideNumber(bounds, "interval") <= 0
		r.If(bounds != nil && isEmpty, "rangePartitioning.range", "must end after it starts, and have an interval above zero.")
	}

	for _, name := range body.Texts("clustering.fields") {
		column := columnNamed(columns, name)
		r.If(column == nil, "clustering", "The field specified for clustering cannot be found in the schema: %s.", name)
		isUnordered := slices.Contains([]string{"FLOAT", "RECORD", "JSON", "BYTES", "TIME"}, typeOf(column)) || modeOf(column) == "REPEATED"
		r.If(isUnordered, "clustering", "The field %s has a type or a mode that is not supported for clustering.", name)
	}

	isPartitioned := body.Has("timePartitioning") || body.Has("rangePartitioning")
	r.If(body.Bool("requirePartitionFilter") && !isPartitioned, "requirePartitionFilter", "is only for a partitioned table.")
}

// checkConstraints refuses a key on a column that the table lacks, and a foreign key to a table that is missing.
func checkConstraints(c *resource.Call, r *platform.Refusals, table doc.Object) {
	keyed := table.Texts("tableConstraints.primaryKey.columns")
	for _, key := range table.Objects("tableConstraints.foreignKeys") {
		keyed = append(keyed, key.Each("columnReferences", "referencingColumn")...)

		other := key.Object("referencedTable")
		name := datasetName(c, other).Child("tables", other.Text("tableId"))
		r.If(!c.Require(name), "tableConstraints.referencedTable", "Table %s not found.", bigQueryID(name))
	}

	for _, name := range keyed {
		r.If(columnNamed(table.Objects("schema.fields"), name) == nil, "tableConstraints", "The key's column %s cannot be found in the schema.", name)
	}
}

// checkAddedColumns refuses an update that makes a column required, in the table itself or in a record that it has already
// (snowplow-bigquery-loader's pull request 403).
func checkAddedColumns(r *platform.Refusals, before, after []doc.Object) {
	if len(before) == 0 {
		return
	}

	for _, column := range after {
		was := columnNamed(before, column.Text("name"))
		isNewlyRequired := modeOf(column) == "REQUIRED" && modeOf(was) != "REQUIRED"
		r.If(isNewlyRequired, "schema", "Provided Schema does not match Table: cannot add the required field %s to an existing schema.", column.Text("name"))
		checkAddedColumns(r, was.Objects("fields"), column.Objects("fields"))
	}
}

func checkExternalTable(r *platform.Refusals, table doc.Object, isNew bool) {
	const at = "externalDataConfiguration."
	source := table.Object("externalDataConfiguration")
	for _, uri := range source.Texts("sourceUris") {
		r.If(!strings.Contains(uri, "://"), at+"sourceUris", "%s must be a URI, such as gs://BUCKET/PATH.", uri)
		r.If(strings.HasPrefix(uri, "gs://") && strings.Count(uri, "*") > 1, at+"sourceUris", "%s can have only one wildcard.", uri)
	}

	isText := source["sourceFormat"] == "CSV" || source["sourceFormat"] == "NEWLINE_DELIMITED_JSON"
	r.If(isNew && isText && !source.Bool("autodetect") && !table.Has("schema.fields"), at+"schema", "A table of CSV or JSON files needs a schema, or autodetect.")
	r.If(source.Has("objectMetadata") && !source.Has("connectionId"), at+"connectionId", "An object table needs a connection.")

	// The source is govuk-infrastructure's pull 2727. Once the table exists, its schema has the keys too.
	for _, key := range hiveKey.FindAllStringSubmatch(source.Text("hivePartitioningOptions.sourceUriPrefix"), -1) {
		isColumn := columnNamed(table.Objects("schema.fields"), key[1]) != nil
		r.If(isNew && isColumn, at+"schema", "The field %s is in both the schema and the Hive partition's keys. Take it out of the schema.", key[1])
	}
}

// hiveKey finds a key in the prefix of a table with Hive partitions, such as {day:DATE}.
var hiveKey = regexp.MustCompile(`\{(\w+):\w+\}`)

// reservedColumn matches the names that BigQuery keeps for its own columns.
var reservedColumn = regexp.MustCompile(`(?i)^(_TABLE_|_FILE_|_PARTITION|_ROW_TIMESTAMP|__ROOT__|_COLIDENTIFIER)`)

func checkColumns(r *platform.Refusals, columns []doc.Object) {
	for i, column := range columns {
		name := column.Text("name")
		r.If(name == "" || strings.ContainsAny(name, "!\"$()*,./;?@[\\]^`{}~"), "schema", "Invalid field name %q.", name)
		r.If(columnNamed(columns[:i], name) != nil, "schema", "Field %s already exists in schema.", name)
		r.If(column.Has("type") && typeOf(column) == "", "schema", "Invalid value for type: %s is not a valid value.", column.Text("type"))
		r.If(!slices.Contains([]string{"NULLABLE", "REQUIRED", "REPEATED"}, modeOf(column)), "schema", "Invalid value for mode: %s is not a valid value.", column.Text("mode"))
		r.If(typeOf(column) == "RECORD" && !column.Has("fields"), "schema", "Field %s is type RECORD but has no schema.", name)
		checkColumnOptions(r, column)
		checkColumns(r, column.Objects("fields"))
	}
}

// checkColumnOptions refuses an option that a column's type does not have.
func checkColumnOptions(r *platform.Refusals, column doc.Object) {
	name, kind := column.Text("name"), typeOf(column)
	hasDigits := wideNumber(column, "precision") > 0 || wideNumber(column, "scale") > 0

	r.If(hasDigits && !strings.HasSuffix(kind, "NUMERIC"), "schema", "Field %s has a precision or a scale, which only NUMERIC and BIGNUMERIC have.", name)
	r.If(wideNumber(column, "scale") > 0 && !column.Has("precision"), "schema", "Field %s has a scale, and so needs a precision.", name)
	r.If(kind == "NUMERIC" && wideNumber(column, "scale") > 9, "schema", "Field %s is NUMERIC, whose scale is at most 9. Use BIGNUMERIC.", name)
	r.If(wideNumber(column, "maxLength") > 0 && kind != "STRING" && kind != "BYTES", "schema", "Field %s has a maximum length, which only STRING and BYTES have.", name)
	r.If(column.Has("collation") && kind != "STRING", "schema", "Field %s has a collation, which only STRING has.", name)
	r.If(len(column.Texts("policyTags.names")) > 1, "schema", "Field %s can have only one policy tag.", name)
}
