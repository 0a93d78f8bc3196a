// Package resource is the one life cycle of every type under every engine: validate, read, plan,
// apply, import. Engines' adapters decode, call it, and encode.
package resource

import (
	"cmp"
	"net/http"
	"strconv"
	"strings"
	"time"

	"steady.local/steady/internal/catalog"
	"steady.local/steady/internal/gcp"
	"steady.local/steady/internal/value"
	"steady.local/steady/internal/version"
)

// Provider is a configured provider. It is safe for concurrent use.
type Provider struct {
	settings value.Value
	client   *gcp.Client
	// attribution is the key of the label that says which engine made a resource.
	attribution string
}

// Host is what a provider takes from the process that it runs in.
type Host struct {
	Getenv func(string) string
	// Engine goes into the User-Agent, as in "Terraform/1.11.4".
	Engine string
	// AttributionLabel is the engine's, if that is not catalog.AttributionLabel.
	AttributionLabel string
	// Transport and Second are for tests: see gcp.Config.
	Transport http.RoundTripper
	Second    time.Duration
}

// Variables are the environment variables that stand in for each setting, in order of precedence.
var Variables = map[string][]string{
	"project":                          {"GOOGLE_PROJECT", "GOOGLE_CLOUD_PROJECT", "GCLOUD_PROJECT", "CLOUDSDK_CORE_PROJECT"},
	"region":                           {"GOOGLE_REGION", "GCLOUD_REGION", "CLOUDSDK_COMPUTE_REGION"},
	"zone":                             {"GOOGLE_ZONE", "GCLOUD_ZONE", "CLOUDSDK_COMPUTE_ZONE"},
	"credentials":                      {"GOOGLE_CREDENTIALS", "GOOGLE_CLOUD_KEYFILE_JSON", "GCLOUD_KEYFILE_JSON"},
	"access_token":                     {"GOOGLE_OAUTH_ACCESS_TOKEN"},
	"impersonate_service_account":      {"GOOGLE_IMPERSONATE_SERVICE_ACCOUNT"},
	"billing_project":                  {"GOOGLE_BILLING_PROJECT"},
	"user_project_override":            {"USER_PROJECT_OVERRIDE"},
	"request_reason":                   {"CLOUDSDK_CORE_REQUEST_REASON"},
	"unconfigured":                     {"STEADY_UNCONFIGURED"},
	"cloud_run_custom_endpoint":        {"GOOGLE_CLOUD_RUN_CUSTOM_ENDPOINT"},
	"cloud_run_v2_custom_endpoint":     {"GOOGLE_CLOUD_RUN_V2_CUSTOM_ENDPOINT"},
	"storage_custom_endpoint":          {"GOOGLE_STORAGE_CUSTOM_ENDPOINT"},
	"resource_manager_custom_endpoint": {"GOOGLE_RESOURCE_MANAGER_CUSTOM_ENDPOINT"},
}

// ValidateSettings checks what is known of the provider's arguments.
func ValidateSettings(settings value.Value) Diagnostics {
	return problems(catalog.Settings(), settings)
}

// Configure makes a provider from its arguments, by the rows of catalog.Settings. It does no I/O.
func Configure(settings value.Value, host Host) (*Provider, Diagnostics) {
	settings, diagnostics := withVariables(settings, host.Getenv)
	if diagnostics.Failed() {
		return nil, diagnostics
	}
	text := func(name string) string { return settings.Get(name).Text() }
	domain := cmp.Or(text("universe_domain"), "googleapis.com")
	batching := settings.Get("batching").At(0)
	config := gcp.Config{
		Endpoints: gcp.Endpoints{
			RunV1:           cmp.Or(text("cloud_run_custom_endpoint"), "https://{{location}}-run."+domain+"/"),
			RunV2:           cmp.Or(text("cloud_run_v2_custom_endpoint"), "https://run."+domain+"/v2/"),
			Storage:         cmp.Or(text("storage_custom_endpoint"), "https://storage."+domain+"/storage/v1/"),
			ResourceManager: cmp.Or(text("resource_manager_custom_endpoint"), "https://cloudresourcemanager."+domain+"/v1/"),
		},
		Login:               login(settings, domain),
		UserProjectOverride: settings.Get("user_project_override").True(),
		BillingProject:      text("billing_project"),
		UserAgent:           strings.Join(strings.Fields("steady/"+version.Number+" "+host.Engine+" "+host.Getenv("GOOGLE_TERRAFORM_USERAGENT_EXTENSION")), " "),
		RequestReason:       text("request_reason"),
		RequestTimeout:      span(settings.Get("request_timeout"), 2*time.Minute),
		PollPause:           span(settings.Get("poll_interval"), 2*time.Second),
		MergeGrants:         !batching.Get("enable_batching").Equal(value.Bool(false)),
		Second:              cmp.Or(host.Second, time.Second),
		Transport:           host.Transport,
	}
	config.GrantPause = span(batching.Get("send_after"), config.Second/10)
	return &Provider{settings: settings, client: gcp.New(config), attribution: cmp.Or(host.AttributionLabel, catalog.AttributionLabel)}, diagnostics
}

// CheckLogin fails if the provider has no credentials, without waiting for a request to need them.
func (p *Provider) CheckLogin() Diagnostics {
	if !p.connectable() {
		return nil
	}
	return failure("Cannot sign in to Google Cloud", p.client.CheckLogin())
}

// connectable is false in a plan where it is not known yet who the provider is or whom it calls.
// Falling back to the defaults then would act as someone else.
func (p *Provider) connectable() bool {
	for name, setting := range p.settings.Members() {
		decidesConnection := strings.HasSuffix(name, "credentials") || strings.HasPrefix(name, "impersonate_") ||
			strings.HasSuffix(name, "_endpoint") || name == "access_token" || name == "universe_domain"
		if decidesConnection && setting.HasUnknown() {
			return false
		}
	}
	return true
}

func withVariables(settings value.Value, getenv func(string) string) (value.Value, Diagnostics) {
	diagnostics := ValidateSettings(settings)
	members := settings.Copy()
	// A way of signing in that is configured shuts out the others' variables.
	signedIn := !settings.Get("credentials").IsZero() || !settings.Get("access_token").IsZero()
	for _, f := range catalog.Settings() {
		for _, variable := range Variables[f.Name] {
			text := getenv(variable)
			if text == "" || !f.Unset(members[f.Name]) || signedIn && (f.Name == "credentials" || f.Name == "access_token") {
				continue
			}
			members[f.Name] = value.String(text)
			var err error
			if f.Name == "user_project_override" {
				var on bool
				on, err = strconv.ParseBool(text)
				members[f.Name] = value.Bool(on)
			} else if f.Check != nil {
				err = f.Check(members[f.Name])
			}
			diagnostics = append(diagnostics, failure("Invalid "+variable, err)...)
		}
	}
	return value.Object(members), diagnostics
}

func login(settings value.Value, domain string) gcp.Login {
	login := gcp.Login{
		AccessToken: settings.Get("access_token").Text(), Credentials: settings.Get("credentials").Text(),
		Impersonate: settings.Get("impersonate_service_account").Text(), Delegates: settings.Get("impersonate_service_account_delegates").Texts(),
		Scopes: settings.Get("scopes").Texts(), UniverseDomain: domain,
	}
	if len(login.Scopes) == 0 {
		login.Scopes = []string{"https://www.googleapis.com/auth/cloud-platform", "https://www.googleapis.com/auth/userinfo.email"}
	}
	if external := settings.Get("external_credentials").At(0); external.Exists() {
		login.External = &gcp.ExternalLogin{
			Audience: external.Get("audience").Text(), IdentityToken: external.Get("identity_token").Text(),
			ServiceAccount: external.Get("service_account_email").Text(),
		}
	}
	return login
}

// span reads a length of time that validation has passed. Zero is none.
func span(text value.Value, fallback time.Duration) time.Duration {
	given, _ := time.ParseDuration(text.Text())
	return cmp.Or(given, fallback)
}

// region is the provider's, or else that of its zone.
func (p *Provider) region() value.Value {
	region, zone := p.settings.Get("region"), p.settings.Get("zone")
	if end := strings.LastIndex(zone.Text(), "-"); region.IsZero() && end > 0 {
		return value.String(zone.Text()[:end])
	}
	return region.Or(zone)
}

func (p *Provider) collection(t *catalog.Type) gcp.Collection {
	switch t.API {
	case catalog.Buckets:
		return p.client.Buckets()
	case catalog.ServicesV1:
		return p.client.ServicesV1()
	case catalog.DomainMappings:
		return p.client.DomainMappings()
	default:
		return p.client.RunV2(string(t.API))
	}
}
