package discovery

import (
	"bytes"
	"encoding/json"
	"fmt"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"steady.local/steady/emulator/internal/platform"
	"steady.local/steady/emulator/internal/platform/doc"
	"steady.local/steady/emulator/journal"
)

// explicit reports whether Cloud Run keeps a zero value in this field, and does not treat it as unset. For example, maxRetries: 0 differs
// from no maxRetries at all (googleapis, google/cloud/run/v2).
func explicit(message, key string) bool {
	switch key {
	case "maxRetries", "manualInstanceCount", "gpuZonalRedundancyDisabled", "useDefault":
		return true
	}
	if message == "RevisionScaling" {
		return strings.HasSuffix(key, "Utilization")
	}
	return key == "value" && message == "EnvVar"
}

// launchStages lists the launch stages in the order of their numbers in google/api/launch_stage.proto. The discovery document lists them
// in another order, so it cannot be used to turn a number into a name.
var launchStages = []string{"LAUNCH_STAGE_UNSPECIFIED", "EARLY_ACCESS", "ALPHA", "BETA", "GA", "DEPRECATED", "UNIMPLEMENTED", "PRELAUNCH"}

var durationPattern = regexp.MustCompile(`^-?\d+(\.\d{1,9})?s$`)

// Decode reads a body as the named message, and drops its output-only fields.
//
// Cloud Run refuses unknown fields, and forgets nulls and zeros (gcp-local, run-service-lifecycle and run-traffic).
// Storage ignores unknown fields and keeps zeros (gcp-local, storage-lifecycle-rules). Other APIs refuse unknown
// fields (gcp-local, cloudscheduler-job-lifecycle). Outside Cloud Run, nulls and empty values are kept, since they
// delete in a PATCH; Tidy removes them. The body must have passed platform.CheckDepth.
func (a *API) Decode(message string, body []byte) (doc.Object, error) {
	return a.decode(message, body)
}

// DecodeRequest decodes the body of a call to a method. Google ignores the body of a method that takes none. It also lets a custom
// method's body repeat the name from the URL, although the discovery document has no such field (Config Connector's recording of
// SecretManagerSecretVersion).
func (a *API) DecodeRequest(m *Method, body []byte) (doc.Object, error) {
	switch {
	case m.Request == "":
		return doc.Object{}, nil
	case m.Verb != "":
		return a.decode(m.Request, body, "name", "parent", "resource")
	case a.Service == "compute":
		// hashicorp/google sends fields that the discovery document lacks, and Google accepts them: the backend with a signing key, a
		// fingerprint with a network, a name or a size with a disk's labels, a null TLS policy with each of a proxy's setters, and in 4.11
		// the project with a forwarding rule.
		return a.decode(m.Request, body, "project", "backendBucket", "backendService", "fingerprint", "name", "serverTlsPolicy", "sizeGb")
	}
	return a.decode(m.Request, body)
}

// decode checks a JSON object against a message's fields. A member that the message lacks is an error, unless it is listed in tolerated,
// in which case it is dropped.
func (a *API) decode(message string, body []byte, tolerated ...string) (doc.Object, error) {
	var raw doc.Object
	if len(bytes.TrimSpace(body)) > 0 {
		if err := json.Unmarshal(body, &raw); err != nil {
			return nil, platform.Unparsable.Errorf("Invalid JSON payload received. The body must be one JSON object: %v.", err)
		}
	}

	for _, name := range tolerated {
		if _, known := a.messages[message][name]; !known {
			delete(raw, name)
		}
	}
	return decoder{a.messages, a.Service == "run", a.Service == "storage"}.message(message, raw, "")
}

type decoder struct {
	messages                  map[string]Message
	dropZeros, ignoresUnknown bool
}

func (d decoder) message(name string, raw doc.Object, path string) (doc.Object, error) {
	fields, decoded := d.messages[name], make(doc.Object, len(raw))
	for sent, value := range raw {
		key, found, known := fields.find(sent)
		if !known && !d.ignoresUnknown {
			return nil, platform.Labelled(journal.UnknownField, platform.Invalid.Errorf("Invalid JSON payload received. Unknown name %q at '%s': Cannot find field.", sent, strings.TrimSuffix(path, ".")))
		}
		if !known || found.OutputOnly {
			continue
		}

		value, err := d.value(found.Type, value, path+key)
		if err != nil {
			return nil, err
		}

		present := value != nil && (explicit(name, key) || d.messages[found.Type] != nil)
		if !d.dropZeros || present || !doc.IsZero(value) {
			decoded[key] = value
		}
	}

	return decoded, nil
}

func (d decoder) value(kind string, value any, path string) (any, error) {
	object, isObject := value.(doc.Object)
	list, isList := value.([]any)
	switch {
	case value == nil || kind == "any":
		return value, nil
	case kind[0] == '[' && !isList && !d.dropZeros && !d.ignoresUnknown: // Google's parser takes one value for a list of one.
		return d.list(kind[1:len(kind)-1], []any{value}, path)
	case kind[0] == '[' && isList:
		return d.list(kind[1:len(kind)-1], list, path)
	case kind[0] == '{' && isObject:
		return d.entries(kind[1:len(kind)-1], object, path)
	case isObject && d.messages[kind] != nil:
		return d.message(kind, object, path+".")
	case !isObject && !isList:
		if scalar, ok := d.scalar(kind, value); ok {
			return scalar, nil
		}
		if err := refuseText(kind, value, path); err != nil {
			return nil, err
		}
	}

	// The value is left out of the message: it may be a secret.
	return nil, platform.Labelled(journal.UnknownField, platform.Invalid.Errorf("Invalid value at '%s' (%s).", path, strings.TrimPrefix(kind, "|")))
}

var digitRun = regexp.MustCompile(`\d+`)

// refuseText returns the error for a string that a field's type cannot hold. It returns nil in two cases in which the emulator's copy of
// the discovery document may just be out of date. One is a value that is not a string. The other is an unknown name that looks like a
// newer member of an enumeration, as POSTGRES_30 does after POSTGRES_17.
func refuseText(kind string, value any, path string) error {
	text, isText := value.(string)
	names := Field{Type: kind}.Enumeration()

	switch {
	case !isText:
		return nil
	case kind == "duration":
		return platform.Invalid.At(path, "Illegal duration format: it must be a number of seconds that ends in s, such as 300s.")
	case kind == "int32" || kind == "int64" || kind == "date":
		return platform.Invalid.At(path, "Invalid value: it is no %s.", kind)
	case names != nil && !continuesSeries(text, names):
		return platform.Invalid.At(path, "Invalid value: it must be one of %s.", strings.Join(names, ", "))
	}
	return nil
}

// continuesSeries reports whether a name looks like a newer member of a numbered series in names, as POSTGRES_30 does after POSTGRES_17.
func continuesSeries(name string, names []string) bool {
	numbersOf := func(text string) (numbers []int) {
		for _, found := range digitRun.FindAllString(text, -1) {
			n, _ := strconv.Atoi(found) // One that overflows counts as the largest.
			numbers = append(numbers, n)
		}
		return numbers
	}

	shape := digitRun.ReplaceAllString(name, "0")
	series := slices.DeleteFunc(slices.Clone(names), func(other string) bool { return digitRun.ReplaceAllString(other, "0") != shape })
	isLatest := len(series) > 0 && !slices.ContainsFunc(series, func(other string) bool { return slices.Compare(numbersOf(other), numbersOf(name)) > 0 })

	// POSTGRES_15_4 comes after POSTGRES_9_6, but that series ended where POSTGRES_10 began another.
	isMovedOn := slices.ContainsFunc(names, func(other string) bool {
		return strings.HasPrefix(name, other+"_") && !slices.ContainsFunc(series, func(member string) bool { return strings.HasPrefix(member, other+"_") })
	})
	return isLatest && !isMovedOn
}

func (d decoder) list(kind string, raw []any, path string) (any, error) {
	decoded := make([]any, 0, len(raw))
	for i, item := range raw {
		// Google's parser takes a list inside a list of messages as more items. hashicorp/google sends a firewall policy's predefined rules so.
		if inner, isList := item.([]any); isList && d.messages[kind] != nil && !d.dropZeros && !d.ignoresUnknown {
			return d.list(kind, slices.Concat(raw[:i], inner, raw[i+1:]), path)
		}

		item, err := d.value(kind, item, path+"["+strconv.Itoa(i)+"]")
		if err != nil {
			return nil, err
		}
		if item != nil {
			decoded = append(decoded, item)
		}
	}
	return decoded, nil
}

func (d decoder) entries(kind string, raw doc.Object, path string) (any, error) {
	decoded := make(doc.Object, len(raw))
	for key, value := range raw {
		value, err := d.value(kind, value, path+"."+key)
		if err != nil {
			return nil, err
		}
		if value != nil || !d.dropZeros {
			decoded[key] = value
		}
	}
	return decoded, nil
}

func (d decoder) scalar(kind string, value any) (any, bool) {
	text, isText := value.(string)
	if value == "" && !d.dropZeros && !d.ignoresUnknown { // hashicorp/google sends this for what is unset.
		return value, kind[0] != '{' && d.messages[kind] == nil
	}

	switch kind {
	case "string":
		return value, isText
	case "boolean":
		if text == "true" || text == "false" {
			return text == "true", true
		}
		_, ok := value.(bool)
		return value, ok
	case "uint64":
		n, err := strconv.ParseUint(numeral(value), 10, 64)
		return strconv.FormatUint(n, 10), err == nil
	case "int32":
		n, err := strconv.ParseInt(numeral(value), 10, 32)
		return int(n), err == nil
	case "int64":
		n, err := strconv.ParseInt(numeral(value), 10, 64)
		if n == 0 && d.dropZeros {
			return nil, err == nil
		}
		return strconv.FormatInt(n, 10), err == nil
	case "float":
		n, err := strconv.ParseFloat(numeral(value), 64)
		if n == math.Trunc(n) && math.Abs(n) <= math.MaxInt32 {
			return int(n), err == nil
		}
		return n, err == nil && !math.IsNaN(n) && !math.IsInf(n, 0)
	case "date":
		_, err := time.Parse(time.DateOnly, text)
		return text, err == nil
	case "duration":
		return duration(text)
	}

	if kind[0] != '|' {
		return nil, false
	}
	return d.enumeration(strings.Split(kind[1:], "|"), value)
}

func numeral(value any) string {
	if n, ok := value.(float64); ok {
		return strconv.FormatFloat(n, 'f', -1, 64)
	}
	return fmt.Sprint(value)
}

// duration respells seconds with 0, 3, 6 or 9 decimals (protobuf.dev/programming-guides/json).
func duration(text string) (any, bool) {
	d, err := time.ParseDuration(text)
	if err != nil || !durationPattern.MatchString(text) {
		return nil, false
	}

	digits := fmt.Sprintf("%d.%09d", d.Abs()/time.Second, d.Abs()%time.Second)
	for strings.Contains(digits, ".") && strings.HasSuffix(digits, "000") {
		digits = strings.TrimSuffix(digits[:len(digits)-3], ".")
	}

	if d < 0 {
		digits = "-" + digits
	}
	return digits + "s", true
}

func (d decoder) enumeration(names []string, value any) (any, bool) {
	if names[0] == launchStages[0] {
		names = launchStages
	}

	number, isNumber := value.(int)
	if !isNumber {
		text, _ := value.(string)
		number = slices.Index(names, text)
		if number < 0 && !d.dropZeros && !d.ignoresUnknown {
			// Lower case is accepted, since hashicorp/google's own examples use it for Cloud Scheduler and Cloud SQL.
			number = slices.Index(names, strings.ToUpper(strings.ReplaceAll(text, "-", "_")))
		}
	}

	switch {
	case number < 0 || number >= len(names):
		return nil, false
	case number == 0 && d.dropZeros:
		return nil, true
	}
	return names[number], true
}

// Tidy removes from a decoded message what a server does not return: nulls, empty strings, lists and maps, and unspecified enumerations.
// An empty message stays. If zeros is set it also removes false and 0, for APIs that cannot tell them from unset.
func (a *API) Tidy(message string, object doc.Object, zeros bool) {
	for key, value := range object {
		field := a.messages[message][key]
		inner := strings.Trim(field.Type, "[]{}")
		switch {
		case a.messages[field.Type] != nil && value != nil:
			a.Tidy(inner, object.Object(key), zeros)
			continue
		case a.messages[inner] != nil:
			for _, item := range object.Objects(key) {
				a.Tidy(inner, item, zeros)
			}
			for _, entry := range object.Object(key) {
				child, _ := entry.(doc.Object)
				a.Tidy(inner, child, zeros)
			}
		}

		text, _ := value.(string)
		unspecified := strings.HasPrefix(field.Type, "|") && strings.HasSuffix(text, "_UNSPECIFIED")
		isZero := value == false || value == 0 || (text == "0" && field.Type == "int64")
		if unspecified || (isZero && zeros) || (!isZero && doc.IsZero(value)) {
			delete(object, key)
		}
	}
}
