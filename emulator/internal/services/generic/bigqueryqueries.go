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

// This file has what strict mode refuses in the queries of BigQuery's views and routines. No query is parsed: patterns find the tables and
// routines that it names in full.

// sqlComment matches a comment in a query. It may also match part of a quoted text, which only means that less is checked.
var sqlComment = regexp.MustCompile(`(--|#)[^\n]*|(?s:/\*.*?\*/)`)

// tableInQuery finds a table that a query names in full.
var tableInQuery = regexp.MustCompile("(?i)\\b(?:from|join)\\s+`([-a-z0-9]+)\\.(\\w+)\\.([-\\w]+)`(\\s*\\()?")

// routineInQuery finds a call of a routine that a query names in full.
var routineInQuery = regexp.MustCompile("`([-a-z0-9]+)\\.(\\w+)\\.(\\w+)`\\s*\\(")

// tableInProject finds a table that a query names by its dataset alone.
var tableInProject = regexp.MustCompile("(?i)\\b(?:from|join)\\s+`(\\w+)\\.([-\\w]+)`(\\s*[.(])?")

// legacyTable finds a table that a query names as legacy SQL does, such as [demo:data.events].
var legacyTable = regexp.MustCompile(`(?i)\b(?:from|join)\s+\[[-a-z0-9]+:\w+\.\w+\]`)

// isLegacyView reports whether a table is a view in legacy SQL, as one is unless it says otherwise.
func isLegacyView(table doc.Object) bool {
	saysStandard := table.Get("view.useLegacySql") == false || strings.Contains(strings.ToLower(table.Text("view.query")), "#standardsql")
	return table.Has("view") && !saysStandard
}

func checkView(c *resource.Call, r *platform.Refusals, o *platform.Object) {
	const dialect = "view.useLegacySql"
	query, isLegacy := sqlComment.ReplaceAllString(o.Body.Text("view.query")+o.Body.Text("materializedView.query"), " "), isLegacyView(o.Body)
	r.If(isLegacy && tableInQuery.MatchString(query), dialect, "Invalid table name: legacy SQL, which is the default, takes none in backticks. Try using standard SQL.")
	r.If(!isLegacy && legacyTable.MatchString(query), dialect, "Standard SQL takes no table name in square brackets. Use backticks.")

	// The source is terraform-provider-google's issue 21691.
	isNewAndMaterialized := o.Body.Has("materializedView") && c.Stored(o.Name) == nil
	r.If(isNewAndMaterialized && o.Body.Bool("requirePartitionFilter"), "requirePartitionFilter", "cannot be set on a materialized view.")

	tables := requireNamed(c, r, "view.query", o.Name.Parent(), query)
	checkJSONCasts(c, r, "view.query", query, tables)
	for _, name := range tables {
		if read := configured(c, name); read != nil && !isLegacy { // The source is googleapis/java-bigquery's issue 2711.
			r.If(isLegacyView(read.Body), dialect, "Cannot reference the legacy SQL view %s in a standard SQL query.", name.ID())
		}
	}
}

// requireNamed refuses a query that names a table or a routine which is missing, or is in another location than the query's own dataset.
// It returns the tables.
func requireNamed(c *resource.Call, r *platform.Refusals, field string, home platform.Name, query string) (tables []platform.Name) {
	for _, used := range tableInQuery.FindAllStringSubmatch(query, -1) {
		dataset := c.Name("bigquery", "projects/"+used[1]).Child("datasets", used[2])
		checkSameLocation(c, r, field, home, dataset)
		if isFunction := used[4] != ""; !isFunction {
			tables = append(tables, dataset.Child("tables", used[3]))
		}
	}

	// Two names may also be an alias and a column, so they count only if the first is known to be a dataset.
	for _, used := range tableInProject.FindAllStringSubmatch(query, -1) {
		if dataset := home.Dir().Child(used[1]); used[3] == "" && configured(c, dataset) != nil {
			checkSameLocation(c, r, field, home, dataset)
			tables = append(tables, dataset.Child("tables", used[2]))
		}
	}

	for _, name := range tables {
		if !c.Require(name) {
			r.Add(c.NotFound(name))
		}
	}
	for _, called := range routineInQuery.FindAllStringSubmatch(query, -1) {
		name := c.Name("bigquery", "projects/"+called[1]).Child("datasets", called[2], "routines", called[3])
		r.If(!c.Require(name), field, "Function not found: %s.", name.ID())
	}
	return tables
}

// checkSameLocation refuses a query whose dataset is in another location than a dataset that it reads
// (cloud.google.com/bigquery/docs/views-intro).
func checkSameLocation(c *resource.Call, r *platform.Refusals, field string, own, read platform.Name) {
	if home := configured(c, own); home != nil {
		checkDatasetIn(c, r, field, read, home.Body.Text("location"))
	}
}

// routineRules refuses a function whose parts do not fit, by the discovery document. A procedure's body is not checked, since it may make
// the tables that it reads.
func routineRules(c *resource.Call, r *platform.Refusals, o *platform.Object) {
	body, kind := o.Body, o.Body.Text("routineType")
	isTable, isSQL := kind == "TABLE_VALUED_FUNCTION", cmp.Or(body.Text("language"), "SQL") == "SQL"
	r.If(isTable && body.Has("returnType"), "returnType", "cannot be set for a table function. Use returnTableType.")
	r.If(!isTable && body.Has("returnTableType"), "returnTableType", "is only for a table function.")
	r.If(kind == "SCALAR_FUNCTION" && body["language"] == "JAVASCRIPT" && !body.Has("returnType"), "returnType", "is required for a function in JavaScript.")

	query := sqlComment.ReplaceAllString(body.Text("definitionBody"), " ")
	if isSQL && kind != "PROCEDURE" {
		checkJSONCasts(c, r, "definitionBody", query, requireNamed(c, r, "definitionBody", o.Name.Parent(), query))
	}
	if isSQL {
		checkArgumentNames(r, body.Each("arguments", "name"), query)
	}

	// The source is github-metrics-aggregator's pull 158.
	for _, used := range tableInProject.FindAllStringSubmatch(query, -1) {
		lacksProject := used[3] == "" && configured(c, o.Name.Parent().Dir().Child(used[1])) != nil
		r.If(isTable && lacksProject, "definitionBody", "In a table function, the table %s.%s needs its project's id before it.", used[1], used[2])
	}
}

// reservedWords are those of GoogleSQL's reserved keywords that users take for names, and that cannot start a value
// (cloud.google.com/bigquery/docs/reference/standard-sql/lexical).
var reservedWords = strings.Fields("desc end from group groups hash limit lookup order partition rows set to window")

// checkArgumentNames refuses an argument that is named by a reserved keyword, if the body compares something with it and has no
// backticks around it (github-metrics-aggregator's commit 6e9d1d4).
func checkArgumentNames(r *platform.Refusals, names []string, query string) {
	for _, name := range names {
		if slices.Contains(reservedWords, strings.ToLower(name)) {
			isBare := regexp.MustCompile(`(?i)(=|<|\s>)\s*` + name + `\b`).MatchString(quotedText.ReplaceAllString(query, "x"))
			r.If(isBare, "arguments.name", "%s is a reserved keyword. Rename the argument, or put it in backticks.", name)
		}
	}
}

// jsonCast finds the column in a cast of a part of a JSON value to a scalar.
var jsonCast = regexp.MustCompile(`(?i)CAST\(\s*JSON_(?:QUERY|EXTRACT)\(\s*(\w+)\s*,[^()]*\)\s+AS\s+(?:INT64|FLOAT64|NUMERIC|BOOL|STRING|TIMESTAMP|DATE)\b`)

// checkJSONCasts refuses such a cast if the query reads one table, in which the column has the type JSON. No cast takes that type
// (github-metrics-aggregator's commit 1e32f26).
func checkJSONCasts(c *resource.Call, r *platform.Refusals, field, query string, tables []platform.Name) {
	if len(tables) != 1 || configured(c, tables[0]) == nil {
		return
	}

	columns := c.Stored(tables[0]).Body.Objects("schema.fields")
	for _, cast := range jsonCast.FindAllStringSubmatch(query, -1) {
		r.If(typeOf(columnNamed(columns, cast[1])) == "JSON", field, "Invalid cast from JSON: take a scalar out of %s with JSON_VALUE.", cast[1])
	}
}
