package iam

import (
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"steady.local/steady/emulator/internal/platform"
	"steady.local/steady/emulator/internal/platform/doc"
	"steady.local/steady/emulator/internal/platform/resource"
)

var poolIDPattern = regexp.MustCompile(`^[-a-z0-9]{4,32}$`)

// writePool checks a workload identity pool or its provider by the discovery document. It spells the name with the project's
// number, from which users build principals (cloud.google.com/iam/docs/workload-identity-federation).
func writePool(c *resource.Call, o *platform.Object, old doc.Object) error {
	if o.Name.In("projects") == "" { // Workforce pools have providers too, and no project.
		hideClientSecrets(o.Body)
		return nil
	}
	o.Body["name"] = c.Numbered(o.Name)
	if o.Assumed {
		return nil
	}

	if old == nil && c.Prerequisites && c.Noted(deletedPools.Child(o.Name.Relative())) != nil {
		return platform.Exists.Errorf("Requested entity already exists. A deleted pool or provider keeps its id for 30 days.")
	}

	var r platform.Refusals
	id := o.Name.ID()
	r.If(!poolIDPattern.MatchString(id) || strings.HasPrefix(id, "gcp-"), "id", "The id must be 4 to 32 lowercase letters, digits or hyphens, and must not start with gcp-.")
	r.If(utf8.RuneCountInString(o.Body.Text("displayName")) > 32, "displayName", "must be less than or equal to 32 characters.")
	r.If(utf8.RuneCountInString(o.Body.Text("description")) > 256, "description", "must be less than or equal to 256 characters.")
	if o.Body.Has("oidc") {
		r.Add(checkOIDC(o.Body))
	}
	return r.First()
}

// hideClientSecrets replaces each client secret of a workforce pool's provider by a thumbprint, as the discovery document describes.
// hashicorp/google crashes on a secret that has none.
func hideClientSecrets(provider doc.Object) {
	for _, client := range []string{"oidc", "extraAttributesOauth2Client", "extendedAttributesOauth2Client"} {
		path := client + ".clientSecret.value"
		if secret := provider.Text(path + ".plainText"); secret != "" {
			provider.Set(path, doc.Object{"thumbprint": strconv.FormatUint(platform.Hash(secret), 16)})
		}
	}
}

// sharedIssuers serve many customers, so Google wants a condition that tells them apart (terraform-infra-common's issue 672).
var sharedIssuers = []string{"https://token.actions.githubusercontent.com", "https://gitlab.com", "https://app.terraform.io"}

func checkOIDC(provider doc.Object) error {
	var r platform.Refusals
	issuer := strings.TrimSuffix(provider.Text("oidc.issuerUri"), "/")

	r.If(provider.Object("attributeMapping")["google.subject"] == nil, "attributeMapping", "must have a mapping for google.subject.")
	r.If(!strings.HasPrefix(issuer, "https://"), "oidc.issuerUri", "must be an HTTPS address.")
	r.If(len(provider.Texts("oidc.allowedAudiences")) > 10, "oidc.allowedAudiences", "may have at most 10 entries.")
	r.If(slices.Contains(sharedIssuers, issuer) && provider.Text("attributeCondition") == "", "attributeCondition", "The attribute condition must reference one of the provider's claims.")
	return r.First()
}

var (
	mappingKey = regexp.MustCompile(`^(google\.\w+|attribute\.[a-z0-9_]{1,100})$`)
	// bareClaim matches an expression that is one word, which names nothing.
	bareClaim = regexp.MustCompile(`^[a-z_]+$`)
	// claim matches what an attribute condition refers to: the token itself (assertion), or a key of the attribute mapping.
	claim = regexp.MustCompile(`\b(assertion\b|google\b|attribute(\.\w+)?)`)
)

func providerRules(_ *resource.Call, r *platform.Refusals, o *platform.Object) {
	mapping, condition := o.Body.Object("attributeMapping"), o.Body.Text("attributeCondition")
	for _, key := range mapping.Keys() {
		expression, _ := mapping[key].(string)
		r.If(!mappingKey.MatchString(key), "attributeMapping", "Invalid attribute mapping key %s: it must be google.NAME or attribute.NAME, in lower case.", key)
		r.Add(platform.CheckCEL("attributeMapping", expression))
		r.If(bareClaim.MatchString(expression), "attributeMapping", "The mapping of %s reads a claim, so it starts with assertion and a dot.", key)
	}

	r.Add(platform.CheckCEL("attributeCondition", condition))
	claims := claim.FindAllString(platform.Unquoted(condition), -1)
	isUnmapped := func(name string) bool {
		return strings.HasPrefix(name, "attribute.") && o.Body.Has("oidc") && mapping[name] == nil
	}
	r.If(slices.ContainsFunc(claims, isUnmapped), "attributeCondition", "The attribute condition must reference one of the provider's claims: it reads an attribute that is not mapped.")

	// The discovery document says that a condition can read nothing else.
	readsOther := len(claims) == 0 && strings.Contains(platform.Unquoted(condition), "==")
	r.If(readsOther, "attributeCondition", "The attribute condition must reference one of the provider's claims: start the claim's name with assertion and a dot.")

	isShared := slices.Contains(sharedIssuers, strings.TrimSuffix(o.Body.Text("oidc.issuerUri"), "/"))
	r.If(isShared && condition == "true", "attributeCondition", "The attribute condition must reference one of the provider's claims: true lets in every customer of the issuer.")
}

// deletedPools is the collection of notes on the pools and providers that have been deleted.
const deletedPools platform.Name = "iam.googleapis.com/deletedPools"

func deletePool(c *resource.Call, o *platform.Object) error {
	c.Note(deletedPools.Child(o.Name.Relative()), doc.Object{"time": platform.Timestamp(c.Now())})
	return nil
}

// listAttestationRules returns a pool's attestation rules. hashicorp/google asks for them whenever it reads a pool.
func listAttestationRules(c *resource.Call) (any, error) {
	o, err := c.Lookup(c.Target)
	if err != nil {
		return nil, err
	}
	return o.Private.Pick("attestationRules"), nil
}

func setAttestationRules(c *resource.Call) (any, error) {
	o, err := c.Lookup(c.Target)
	if err != nil {
		return nil, err
	}
	o.Private = c.Sent
	c.Put(o)
	return c.Operation(o.Name, "", nil), nil
}
