package discovery

import (
	"encoding/base64"
	"fmt"
	"net/url"
	"path"
	"regexp"
	"strconv"
	"strings"
	"time"
	"unicode/utf8"

	"steady.local/steady/emulator/internal/platform"
	"steady.local/steady/emulator/internal/platform/doc"
)

// This file checks requests against the rules that an API's discovery document states. No refusal quotes the value, which may be a
// secret.

// CheckParameters refuses a query whose id for a new resource breaks a rule.
func (a *API) CheckParameters(m *Method, query url.Values) error {
	var r platform.Refusals
	for _, line := range a.rules[m.Resource+"."+m.Name] {
		if name, rule, _ := strings.Cut(line, " "); query.Get(name) != "" {
			r.Add(checkRule(name, rule, query.Get(name)))
		}
	}
	return r.First()
}

// CheckMessage refuses a decoded message that breaks a rule, at any depth. Required fields are checked only if isWhole is set, since an
// update may leave them out.
func (a *API) CheckMessage(message string, object doc.Object, isWhole bool) error {
	c := ruleChecker{api: a, isWhole: isWhole}
	c.message(message, object, "")
	return c.First()
}

type ruleChecker struct {
	platform.Refusals
	api     *API
	isWhole bool
}

func (c *ruleChecker) message(name string, object doc.Object, at string) {
	for _, line := range c.api.rules[name] {
		key, rule, _ := strings.Cut(line, " ")
		value := object[key]
		if text, isText := value.(string); isText && key == "name" && text != "" && !strings.Contains(rule, "/") {
			value = path.Base(text) // The rule is for the id, which a full name ends in.
		}

		if !doc.IsZero(value) && object.Texts(key) == nil {
			c.Add(checkRule(at+key, rule, value))
		}
		for _, item := range object.Texts(key) { // A list's pattern is for its items.
			c.Add(checkRule(at+key, rule, item))
		}
		c.If(rule == "required" && c.isWhole && (value == nil || value == ""), at+key, "is required.")
	}

	c.checkUnions(name, object, at)
	for _, key := range object.Keys() {
		kind := c.api.messages[name][key].Type
		if kind == "string" {
			c.Add(checkReference(at+key, key, object.Text(key)))
		}
		if child := object.Object(key); c.api.messages[kind] != nil && len(child) > 0 { // hashicorp/google sends empty messages for what is unset.
			c.message(kind, child, at+key+".")
		}
		for i, item := range object.Objects(key) {
			c.message(strings.Trim(kind, "[]"), item, fmt.Sprintf("%s%s[%d].", at, key, i))
		}
	}
}

// These match the fields that hold a Cloud KMS key, and a service account, in whichever API.
var (
	keyField     = regexp.MustCompile(`^(kms|defaultKms|crypto)KeyName$`)
	accountField = regexp.MustCompile(`[sS]erviceAccount(Email|Name)?$`)
)

// checkReference refuses the wrong attribute of a key or an account: the key's name for its id, or the account's member for its address.
func checkReference(field, key, text string) error {
	// Every string of a request comes here, so the cheap tests of the text go before the patterns.
	switch {
	case text != "" && !strings.Contains(text, "/") && keyField.MatchString(key):
		return platform.CheckKeyName(field, text)
	case strings.HasPrefix(text, "serviceAccount:") && accountField.MatchString(key):
		return platform.Invalid.At(field, "That account does not exist: give its address without serviceAccount: before it.")
	}
	return nil
}

// checkRule refuses a value that is set and breaks a rule.
func checkRule(field, rule string, value any) error {
	var r platform.Refusals
	kind, argument, _ := strings.Cut(rule, " ")
	text := numeral(value)

	switch kind {
	case "length":
		r.If(!isWithin(argument, float64(utf8.RuneCountInString(text))), field, "must be %s characters long.", strings.Replace(argument, " ", " to ", 1))
	case "range":
		n, _ := strconv.ParseFloat(text, 64) // The decoder has checked it.
		r.If(n != 0 && !isWithin(argument, n), field, "must be between %s.", strings.Replace(argument, " ", " and ", 1))
	case "pattern":
		r.If(!regexp.MustCompile("^(?:"+argument+")$").MatchString(text), field, "must match the regular expression %s.", argument)
	case "timestamp":
		_, err := time.Parse(time.RFC3339, text)
		r.If(err != nil, field, "must be a time in the format of RFC 3339, such as 2030-01-31T12:00:00Z.")
	case "base64": // Either alphabet will do, with or without padding (protobuf.dev/programming-guides/json).
		_, err := base64.RawStdEncoding.DecodeString(strings.NewReplacer("-", "+", "_", "/", "=", "", " ", "").Replace(text))
		r.If(err != nil, field, "Base64 decoding failed: the value must be encoded, as by base64encode().")
	}
	return r.First()
}

// isWithin reports whether a number lies within bounds, which is a rule's "LEAST MOST".
func isWithin(bounds string, n float64) bool {
	var least, most float64
	_, _ = fmt.Sscan(bounds, &least, &most) // The table's generator wrote them.
	return least <= n && n <= most
}
