package generic

import (
	"fmt"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"steady.local/steady/emulator/internal/platform"
	"steady.local/steady/emulator/internal/platform/doc"
)

// This file has what strict mode refuses in the flags of a Cloud SQL instance (cloud.google.com/sql/docs/postgres/flags and
// mysql/flags). The tables hold only common flags, and any other passes.

const flagField = "settings.databaseFlags."

// switches lists, by database engine, flags whose value must be on or off.
var switches = map[string][]string{
	"MYSQL": strings.Fields(`cloudsql_iam_authentication cloudsql_vector general_log innodb_file_per_table innodb_print_all_deadlocks local_infile
		log_bin_trust_function_creators log_queries_not_using_indexes skip_show_database slow_query_log`),
	"POSTGRES": strings.Fields(`autovacuum cloudsql.enable_auto_explain cloudsql.enable_index_advisor cloudsql.enable_pg_cron cloudsql.enable_pg_hint_plan
		cloudsql.enable_pgaudit cloudsql.enable_pglogical cloudsql.iam_authentication cloudsql.logical_decoding hot_standby_feedback log_checkpoints
		log_disconnections log_duration log_hostname log_lock_waits track_io_timing`),
}

// wholeNumbers lists, by database engine, flags that take a bare number. The engine's own settings file would take a unit too.
var wholeNumbers = map[string][]string{
	"MYSQL": strings.Fields(`innodb_buffer_pool_size innodb_log_buffer_size innodb_log_file_size interactive_timeout join_buffer_size long_query_time
		max_allowed_packet max_heap_table_size sort_buffer_size tmp_table_size wait_timeout`),
	"POSTGRES": strings.Fields(`auto_explain.log_min_duration autovacuum_naptime autovacuum_work_mem checkpoint_timeout deadlock_timeout effective_cache_size
		idle_in_transaction_session_timeout lock_timeout log_autovacuum_min_duration log_min_duration_statement log_temp_files maintenance_work_mem
		max_slot_wal_keep_size max_standby_archive_delay max_standby_streaming_delay max_wal_size min_wal_size shared_buffers temp_buffers
		temp_file_limit wal_buffers work_mem`),
}

// flagChoices has the values of flags that take one of a few words. Case matters (wandb/terraform-google-wandb's pull request 183).
var flagChoices = map[string][]string{"binlog_row_image": {"full", "minimal", "noblob"}, "log_statement": {"none", "ddl", "mod", "all"}}

// flagPrefixes matches, by database engine, the names that no other engine's flags have.
var flagPrefixes = map[string]*regexp.Regexp{
	"MYSQL":    regexp.MustCompile(`^(innodb_|binlog_|cloudsql_|character_set_server$|sql_mode$|default_time_zone$|log_output$)`),
	"POSTGRES": regexp.MustCompile(`^(cloudsql\.|pgaudit\.|pg_stat_statements\.|autovacuum|log_connections$|log_statement$|log_min_|timezone$)`),
}

// unsettable has common settings of PostgreSQL and MySQL that Cloud SQL has no flag for. Most are ones that Google manages.
var unsettable = strings.Fields(`archive_command archive_mode archive_timeout bind_address binlog_format enforce_gtid_consistency fsync
	general_log_file gtid_mode listen_addresses log_bin log_destination log_directory log_filename log_rotation_age log_rotation_size
	logging_collector port require_secure_transport require_ssl server_id shared_preload_libraries slow_query_log_file ssl ssl_mode
	superuser_reserved_connections time_zone wal_level`)

var (
	// ofAnotherProduct matches the flags of AlloyDB, and of other clouds' databases.
	ofAnotherProduct = regexp.MustCompile(`^(alloydb|rds|azure)\.`)
	// needlessSwitch matches a flag that would enable an extension which needs none (jgough-essextec/news_research 7a4acc2).
	needlessSwitch = regexp.MustCompile(`^cloudsql\.(extensions|enable_(extensions|(pg_?)?(vector|trgm|crypto|stat_statements)|postgis|uuid_ossp|hstore|citext))$`)
	// removedFromMySQL matches the flags that only MySQL 5 has.
	removedFromMySQL = regexp.MustCompile(`^(query_cache_\w+|innodb_large_prefix|show_compatibility_56)$`)
	// settingAsFlag matches a flag that is made up for what an instance's other settings control.
	settingAsFlag = regexp.MustCompile(`^cloudsql[._](enable_|require_)?(ssl|query_insights|insights|private_ip|pgbouncer)$`)
)

// misnamedFlags maps names that people give to flags to their real names.
var misnamedFlags = map[string]string{
	"cloudsql.enable_iam_authentication": "cloudsql.iam_authentication", "cloudsql.enable_iam_login": "cloudsql.iam_authentication",
	"cloudsql.iam_auth": "cloudsql.iam_authentication", "cloudsql.enable_logical_decoding": "cloudsql.logical_decoding",
	"cloudsql.enable_pg_audit": "cloudsql.enable_pgaudit", "cloudsql.pgaudit": "cloudsql.enable_pgaudit",
	"cloudsql.enable_pgcron": "cloudsql.enable_pg_cron", "cloudsql.enable_pg_logical": "cloudsql.enable_pglogical",
}

func checkFlags(r *platform.Refusals, instance doc.Object) {
	engine, settings := engineOf(instance), instance.Object("settings")
	for _, flag := range settings.Objects("databaseFlags") {
		name := flag.Text("name")
		checkFlagName(r, instance, name)
		checkFlagValue(r, instance, name, flag.Text("value"))

		isRemoved := engine == "MYSQL" && majorVersion(instance) >= 8 && removedFromMySQL.MatchString(name)
		r.If(isRemoved, flagField+"name", "The flag %s does not exist from MySQL 8.0 on. Remove it.", name)
	}

	if engine == "POSTGRES" {
		checkRanges(r, settings)
		checkBuffers(r, settings)
	}
}

func checkFlagName(r *platform.Refusals, instance doc.Object, name string) {
	const field = flagField + "name"
	engine := engineOf(instance)

	r.If(isAnotherEngines(name, engine), field, "The flag %s does not exist for this database engine, %s.", name, instance.Text("databaseVersion"))
	r.If(slices.Contains(unsettable, name) || ofAnotherProduct.MatchString(name), field, "The flag %s does not exist in Cloud SQL.", name)
	r.If(name == "statement_timeout", field, "The flag %s does not exist in Cloud SQL. Set it with ALTER DATABASE or ALTER ROLE.", name)
	r.If(needlessSwitch.MatchString(name), field, "The flag %s does not exist. Remove it: CREATE EXTENSION is enough.", name)
	r.If(settingAsFlag.MatchString(name), field, "The flag %s does not exist. The instance has a setting for that.", name)
	r.If(misnamedFlags[name] != "", field, "The flag %s does not exist. There is a flag %s.", name, misnamedFlags[name])
	r.If(engine != "SQLSERVER" && strings.Contains(name, "-"), field, "The flag %s must be spelt with underscores, and not hyphens.", name)
}

func checkFlagValue(r *platform.Refusals, instance doc.Object, name, value string) {
	const field = flagField + "value"
	engine := engineOf(instance)

	_, notANumber := strconv.ParseFloat(value, 64)
	takesNumber := slices.Contains(wholeNumbers[engine], name) || name == "max_connections"
	r.If(takesNumber && notANumber != nil, field, "The flag %s must be a number with no unit.", name)

	// From PostgreSQL 18, log_connections takes a list of what to log.
	isSwitch := slices.Contains(switches[engine], name) || (name == "log_connections" && majorVersion(instance) < 18)
	r.If(isSwitch && !isSwitchValue(engine, value), field, "The flag %s must be on or off in %s.", name, instance.Text("databaseVersion"))

	if choices := flagChoices[name]; choices != nil {
		r.If(!slices.Contains(choices, value), field, "The flag %s must be one of %s.", name, strings.Join(choices, ", "))
	}
}

// checkRanges refuses a flag of PostgreSQL that is outside its range.
func checkRanges(r *platform.Refusals, settings doc.Object) {
	checkFlagRange(r, settings, "max_connections", 14, 262143, "")
	checkFlagRange(r, settings, "work_mem", 64, math.MaxInt32, "It counts kB.")
	checkFlagRange(r, settings, "maintenance_work_mem", 1024, math.MaxInt32, "It counts kB.")
	checkFlagRange(r, settings, "checkpoint_timeout", 30, 86400, "It counts seconds.")
}

func checkFlagRange(r *platform.Refusals, settings doc.Object, name string, least, most int, hint string) {
	number := flagNumber(settings, name)
	rule := fmt.Sprintf("The flag %s must be between %d and %d on this instance. %s", name, least, most, hint)
	r.If(number != 0 && (number < least || number > most), flagField+"value", "%s", strings.TrimSpace(rule))
}

func isAnotherEngines(flag, engine string) bool {
	for owner, prefixes := range flagPrefixes {
		isOwners := prefixes.MatchString(flag) || slices.Contains(switches[owner], flag) || slices.Contains(wholeNumbers[owner], flag)
		if isOwners && owner != engine {
			return true
		}
	}
	return false
}

// isSwitchValue reports whether a value switches a flag on or off. PostgreSQL also takes true and false (sassoftware/viya4-iac-gcp's pull
// request 242).
func isSwitchValue(engine, value string) bool {
	switch strings.ToLower(value) {
	case "on", "off":
		return true
	case "true", "false":
		return engine == "POSTGRES"
	}
	return false
}

// checkBuffers refuses a buffer that is too small or too large a share of the tier's memory, as it is when someone gives its size in bytes
// or kB. The shares are those in Cloud SQL's refusals, such as "with 1024MB RAM, shared_buffers must be between 13107 and 78643".
func checkBuffers(r *platform.Refusals, settings doc.Object) {
	const pagesInMegabyte = 128
	hint := "It counts pages of 8 kB, and the tier is " + settings.Text("tier") + "."
	least, most := tierMemory(settings.Text("tier"))
	if most == 0 {
		return
	}

	tenth := least * pagesInMegabyte / 10
	checkFlagRange(r, settings, "shared_buffers", tenth, most*pagesInMegabyte*6/10, hint)
	checkFlagRange(r, settings, "effective_cache_size", tenth, most*pagesInMegabyte*7/10, hint)
}

// tierMemory returns bounds on the megabytes that Cloud SQL counts for a tier of the Enterprise edition, or zeros if they are not known.
func tierMemory(tier string) (least, most int) {
	switch tier {
	case "db-f1-micro":
		return 1024, 1024
	case "db-g1-small": // It is sold with 1.7 GB, and may count as the e2-small that it runs on, as db-f1-micro counts as an e2-micro.
		return 1700, 2048
	}

	size := customTier.FindStringSubmatch(tier)
	if size == nil {
		return 0, 0
	}
	megabytes, _ := strconv.Atoi(size[2]) // The pattern has checked it.
	return megabytes, megabytes
}

// flagValue returns the value of a flag, or nothing if it is not set.
func flagValue(settings doc.Object, name string) string {
	for _, flag := range settings.Objects("databaseFlags") {
		if flag["name"] == name {
			return flag.Text("value")
		}
	}
	return ""
}

func flagNumber(settings doc.Object, name string) int {
	number, _ := strconv.Atoi(flagValue(settings, name)) // A flag that is not set gives zero.
	return number
}
