package generic

import (
	"cmp"
	"path"
	"regexp"
	"strconv"
	"strings"

	"github.com/google/uuid"

	"steady.local/steady/emulator/internal/platform"
	"steady.local/steady/emulator/internal/platform/doc"
	"steady.local/steady/emulator/internal/platform/resource"
)

// cloudBuild serves build triggers. The server picks a trigger's id, and the name that the user gives is only a field.
var cloudBuild = &resource.API{
	Name: "cloudbuild", Covers: "a trigger's id",
	Rules: map[string]resource.Rules{
		"triggers": buildTriggerRules, "connections": buildConnectionRules, "repositories": buildRepositoryRules, "workerPools": buildPoolRules,
	},
	Collections: map[string]resource.Collection{"triggers": {
		ID: func(*resource.Call, doc.Object) string { return uuid.NewString() },
		Write: func(c *resource.Call, o *platform.Object, _ doc.Object) error {
			o.Body["id"], o.Body["resourceName"], o.Body["name"] = o.Name.ID(), o.Name.Relative(), cmp.Or(c.Sent.Text("name"), "trigger")
			return nil
		},
	}},
	Methods: map[string]resource.Method{"triggers.patch": func(c *resource.Call) (any, error) {
		if len(c.Mask()) == 0 { // The whole trigger is then replaced, as hashicorp/google's tests expect.
			c.Request.Query.Set("updateMask", "*")
		}
		return c.Update()
	}},
	// A trigger with no location is a global one.
	Resolve: func(_ *platform.World, name platform.Name) platform.Name {
		return platform.Name(strings.Replace(string(name), "/locations/global/triggers", "/triggers", 1))
	},
}

// buildTriggerRules follows the discovery document, and users' reports for the region.
func buildTriggerRules(c *resource.Call, r *platform.Refusals, o *platform.Object) {
	body, account := o.Body, o.Body.Text("serviceAccount")
	repositoryFields := body.Present("repositoryEventConfig.repository", "sourceToBuild.repository", "gitFileSource.repository")

	r.If(len(repositoryFields) > 0 && o.Name.In("locations") == "", "location", "triggers with repository resources cannot be created in the \"global\" region.")
	r.If(account != "" && !strings.HasPrefix(account, "projects/"), "serviceAccount", "must be of the form projects/PROJECT/serviceAccounts/EMAIL.")
	// The sources are cloud.google.com/build/docs/cloud-build-service-account-updates and adamfriedl/pad-lab c2deed0.
	r.If(strings.HasSuffix(account, "@cloudbuild.gserviceaccount.com"), "serviceAccount", "cannot be Cloud Build's legacy account. Give an account of your own.")
	for _, key := range body.Object("substitutions").Keys() {
		r.If(!substitutionKey.MatchString(key), "substitutions", "The key %s must match %s.", key, substitutionKey)
	}

	for _, field := range repositoryFields {
		region := platform.Name("/" + body.Text(field)).In("locations")
		r.IfMisplaced(region != "" && region != o.Name.In("locations"), "location", "must be the region of the repository, %s.", region)
	}
	for _, field := range body.Present(refPatterns...) {
		_, err := regexp.Compile(body.Text(field)) // Cloud Build takes the syntax of RE2, as Go does.
		r.If(err != nil, field, "must be a regular expression, such as .* for every name.")
	}
	for _, step := range body.Objects("build.steps") {
		r.If(step.Text("script") != "" && len(step.Present("entrypoint", "args")) > 0, "step.script", "A step with a script cannot have an entrypoint or args.")
	}

	checkTriggerName(c, r, o)
	checkTriggerEvent(c, r, body)
	for _, field := range repositoryFields {
		r.Form(body, field, "projects/PROJECT/locations/REGION/connections/CONNECTION/repositories/NAME")
		r.If(!c.Require(c.Name(c.API.Name, body.Text(field))), field, "The repository does not exist.")
	}
	if account != "" {
		r.Add(c.RequireActAs(path.Base(account)))
	}
}

var (
	substitutionKey = regexp.MustCompile(`^_[A-Z0-9_]+$`)
	triggerName     = regexp.MustCompile(`^[A-Za-z0-9]([-A-Za-z0-9]{0,62}[A-Za-z0-9])?$`)
)

func checkTriggerName(c *resource.Call, r *platform.Refusals, o *platform.Object) {
	name := c.Sent.Text("name")
	if name == "" {
		return
	}

	r.If(!triggerName.MatchString(name), "name", "must be at most 64 letters, digits and hyphens, with a letter or a digit at each end.")
	for _, other := range c.List(o.Name.Dir()) {
		if other.Name != o.Name && other.Body["name"] == name {
			r.Add(platform.AlreadyExists.At("name", "A trigger named %s already exists.", name))
		}
	}
}

// checkTriggerEvent checks what starts a trigger. The form of the topic is from k8s-config-connector's issue 605.
func checkTriggerEvent(c *resource.Call, r *platform.Refusals, trigger doc.Object) {
	isOfOtherKind := len(trigger.Present("triggerTemplate", "pubsubConfig", "webhookConfig")) > 0
	r.If(trigger["includeBuildLogs"] == "INCLUDE_BUILD_LOGS_WITH_STATUS" && isOfOtherKind, "includeBuildLogs", "is only for triggers of GitHub.")
	r.If(len(trigger.Present("github", "triggerTemplate")) == 2, "triggerTemplate", "cannot be set together with github.")
	r.Add(platform.CheckCEL("filter", trigger.Text("filter")))

	r.Form(trigger, "pubsubConfig.topic", platform.TopicForm)
	if topic := trigger.Text("pubsubConfig.topic"); topic != "" {
		r.If(!c.Require(c.Name("pubsub", topic)), "pubsubConfig.topic", "The topic %s was not found.", topic)
	}
	r.Form(trigger, "webhookConfig.secret", platform.SecretVersionForm)
}

// buildConnectionRules refuses a connection to a Git host if Cloud Build's agent cannot read its tokens
// (cloud.google.com/build/docs/automating-builds/github/connect-repo-github).
func buildConnectionRules(c *resource.Call, r *platform.Refusals, o *platform.Object) {
	r.Offered("a connection of Cloud Build", o.Name.In("locations"))

	secrets := []string{
		"authorizerCredential.oauthTokenSecretVersion", "authorizerCredential.userTokenSecretVersion", "readAuthorizerCredential.userTokenSecretVersion",
		"privateKeySecretVersion",
	}
	for _, host := range o.Body.Keys() {
		config := o.Body.Object(host)
		for _, field := range config.Present(secrets...) {
			r.Form(config, field, platform.SecretVersionForm, "projects/PROJECT/locations/LOCATION/secrets/NAME/versions/VERSION")
			r.Add(c.RequireSecretVersion(config.Text(field), c.Project.Agent("cloudbuild")))
		}
	}
}

func buildRepositoryRules(_ *resource.Call, r *platform.Refusals, o *platform.Object) {
	address := o.Body.Text("remoteUri")
	r.If(address != "" && !strings.HasPrefix(address, "https://"), "remoteUri", "must be the address for a clone over HTTPS, such as https://github.com/OWNER/NAME.git.")
}

// buildPoolRules follows the discovery document, and cloud.google.com/build/docs/private-pools/set-up-private-pool-to-use-in-vpc-network.
func buildPoolRules(c *resource.Call, r *platform.Refusals, o *platform.Object) {
	const peered = "privatePoolV1Config.networkConfig.peeredNetwork"
	r.Offered("a private pool", o.Name.In("locations"))

	size, _ := strconv.Atoi(o.Body.Text("privatePoolV1Config.workerConfig.diskSizeGb")) // It is zero if it is not set.
	r.If(size > 4000, "workerConfig.diskSizeGb", "must be at most 4000.")

	if vpc := o.Body.Text(peered); vpc != "" && c.Stored(o.Name) == nil {
		isConnected := c.Require(connection(c, network(c, o.Name, vpc), googleServices))
		r.If(!isConnected, peered, "The network is not peered to the service producer network. Give it a private services connection.")
	}
}

// refPatterns are the members of a trigger that pick branches or tags by a regular expression.
var refPatterns = []string{
	"triggerTemplate.branchName", "triggerTemplate.tagName", "github.push.branch", "github.push.tag", "github.pullRequest.branch",
	"repositoryEventConfig.push.branch", "repositoryEventConfig.push.tag", "repositoryEventConfig.pullRequest.branch",
}
