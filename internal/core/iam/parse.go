package iam

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"steady.local/steady/internal/core/value"
)

// shape is what one place in a policy's JSON may hold.
type shape struct {
	kind     value.Kind
	item     *shape
	members  map[string]*shape
	required []string
	nullable bool
}

var (
	text         = &shape{kind: value.StringKind}
	optionalText = &shape{kind: value.StringKind, nullable: true}
	// A binding may lack members, because the google_iam_policy data source leaves out an empty list.
	bindingShape = &shape{kind: value.ObjectKind, required: []string{"role"}, members: map[string]*shape{
		"role": text, "members": {kind: value.ListKind, item: text},
		"condition": {kind: value.ObjectKind, nullable: true, required: []string{"expression"}, members: map[string]*shape{
			"title": optionalText, "expression": text, "description": optionalText,
		}},
	}}
	auditShape = &shape{kind: value.ObjectKind, members: map[string]*shape{
		"service": text, "auditLogConfigs": {kind: value.ListKind, nullable: true, item: &shape{kind: value.ObjectKind, members: map[string]*shape{
			"logType": text, "exemptedMembers": {kind: value.ListKind, nullable: true, item: text},
		}}},
	}}
	policyShape = &shape{kind: value.ObjectKind, members: map[string]*shape{
		"bindings":     {kind: value.ListKind, item: bindingShape},
		"auditConfigs": {kind: value.ListKind, nullable: true, item: auditShape},
		// A policy that was exported from Google has these too. They grant nothing.
		"etag": optionalText, "kind": optionalText, "resourceId": optionalText, "version": {kind: value.NumberKind, nullable: true},
	}}
	kindNames = map[value.Kind]string{value.StringKind: "a string", value.NumberKind: "a number", value.ListKind: "a list", value.ObjectKind: "an object"}
)

// Parse reads a policy that a user wrote. It is strict, because a misspelt key would otherwise read
// as an empty policy and revoke every grant. Its errors quote nothing of the text.
func Parse(data string) (Policy, error) {
	document, err := value.Parse([]byte(data))
	if err != nil {
		return Policy{}, errors.New(`it is not one JSON value, such as {"bindings": [{"role": ..., "members": [...]}]}`)
	}
	if err := policyShape.check(document, "policy"); err != nil {
		return Policy{}, err
	}
	if countTokens(data) != countTokens(document.String()) {
		return Policy{}, errors.New("an object in the policy has the same key twice")
	}
	return Policy{document}, nil
}

func (s *shape) check(v value.Value, path string) error {
	if v.IsNull() && s.nullable {
		return nil
	}
	if v.Kind() != s.kind {
		return fmt.Errorf("the value of %s must be %s", path, kindNames[s.kind])
	}
	for i, item := range v.Items() {
		if err := s.item.check(item, fmt.Sprintf("%s[%d]", path, i)); err != nil {
			return err
		}
	}
	for _, name := range v.Names() {
		if s.members[name] == nil {
			return fmt.Errorf("a key of %s is none of %s (case matters)", path, strings.Join(slices.Sorted(maps.Keys(s.members)), ", "))
		}
		if err := s.members[name].check(v.Get(name), path+"."+name); err != nil {
			return err
		}
	}
	for _, name := range s.required {
		if v.Get(name).IsZero() {
			return fmt.Errorf("a value for %s.%s is required", path, name)
		}
	}
	return nil
}

// countTokens measures valid JSON. Decoding keeps only the last of two equal keys, so a text that
// repeats one has more tokens than its decoded value.
func countTokens(data string) (count int) {
	decoder := json.NewDecoder(strings.NewReader(data))
	decoder.UseNumber()
	for ; ; count++ {
		if _, err := decoder.Token(); err != nil {
			return count
		}
	}
}
