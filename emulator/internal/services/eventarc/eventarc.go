// Package eventarc emulates triggers, which deliver nothing. Unless a comment says otherwise, it follows Config
// Connector's recordings of the resources EventarcTrigger and EventarcChannel.
package eventarc

import (
	"cmp"
	"fmt"
	"net/http"
	"path"
	"regexp"
	"strings"

	"steady.local/steady/emulator/internal/platform"
	"steady.local/steady/emulator/internal/platform/doc"
	"steady.local/steady/emulator/internal/platform/resource"
	"steady.local/steady/emulator/internal/services/storage"
	"steady.local/steady/emulator/journal"
)

// API is Eventarc.
var API = &resource.API{
	Name: "eventarc", Modelled: true, Covers: "triggers and channels; Eventarc Advanced is generic",
	Rules: map[string]resource.Rules{"triggers": triggerRules},
	Collections: map[string]resource.Collection{
		"triggers": {Write: writeTrigger, Created: makeTransport, Delete: removeTransport},
		"channels": {Write: func(_ *resource.Call, o *platform.Object, _ doc.Object) error {
			o.Body["pubsubTopic"] = pubsubName(o.Name, "topics", "eventarc-channel", "")
			return nil
		}},
	},
	Operation: func(c *resource.Call, operation doc.Object, target platform.Name) {
		now := platform.Timestamp(c.Now())
		operation["metadata"] = doc.Object{
			"@type": c.Type("OperationMetadata"), "apiVersion": "v1", "createTime": now, "endTime": now, "requestedCancellation": false,
			"target": target.Relative(), "verb": strings.Replace(c.Method.Name, "patch", "update", 1),
		}
		operation.Set("response.labels", nil)
		if response := operation.Object("response"); c.Method.Name == "delete" {
			for _, member := range []string{"uid", "createTime", "updateTime", "transport"} {
				delete(response, member)
			}
			if target.Collection() == "channels" {
				response["state"] = "INACTIVE"
			}
		}
	},
	Unfinished: func(operation doc.Object) { operation["done"] = false }, EchoesDeleted: true,
}

// pubsubName returns the name of a topic or a subscription that Eventarc makes for a resource.
func pubsubName(owner platform.Name, collection, prefix, suffix string) string {
	return fmt.Sprintf("projects/%s/%s/%s-%s-%s%s-%03d", owner.In("projects"), collection, prefix, owner.In("locations"), owner.ID(), suffix, platform.Hash(string(owner))%1000)
}

func ownTopic(trigger platform.Name) string { return pubsubName(trigger, "topics", "eventarc", "") }

func filter(trigger doc.Object, attribute string) string {
	for _, term := range trigger.Objects("eventFilters") {
		if term["attribute"] == attribute {
			return term.Text("value")
		}
	}
	return ""
}

var idPattern = regexp.MustCompile(`^[a-z]([-a-z0-9]{0,61}[a-z0-9])?$`)

func writeTrigger(c *resource.Call, o *platform.Object, old doc.Object) error {
	body := o.Body
	delete(body, "etag")
	body.Default("transport.pubsub.topic", cmp.Or(old.Text("transport.pubsub.topic"), ownTopic(o.Name)))
	body.Set("transport.pubsub.subscription", pubsubName(o.Name, "subscriptions", "eventarc", "-sub"))
	if topic := body.Text("transport.pubsub.topic"); !strings.Contains(topic, "/") {
		body.Set("transport.pubsub.topic", "projects/"+o.Name.In("projects")+"/topics/"+topic)
	}

	switch { // The rule is from Google's API reference.
	case !idPattern.MatchString(o.Name.ID()):
		return platform.Invalid.At("triggerId", "must be at most 63 lowercase letters, digits or hyphens, and start with a letter.")
	case filter(body, "type") == "":
		return platform.Invalid.At("trigger.eventFilters", "must have a filter for the attribute type.")
	case len(body.Object("destination")) == 0:
		return platform.Invalid.At("trigger.destination", "must be specified.")
	}

	if err := requireDestination(c, o); err != nil {
		return err
	}
	return RequireSource(c, o.Name, filter(body, "type"), filter(body, "bucket"), body.Text("serviceAccount"))
}

// requireDestination returns an error if the service or the workflow that a trigger delivers to is missing. No such refusal has been
// recorded, so the wording is made up.
func requireDestination(c *resource.Call, o *platform.Object) error {
	var needed []platform.Name
	if run := o.Body.Object("destination.cloudRun"); run != nil {
		region := cmp.Or(run.Text("region"), o.Name.In("locations"))
		needed = append(needed, c.Name("run", "projects/"+o.Name.In("projects")).Child("locations", region, "services", path.Base(run.Text("service"))))
	}

	if workflow := o.Body.Text("destination.workflow"); strings.HasPrefix(workflow, "projects/") {
		needed = append(needed, c.Name("workflows", workflow))
	}
	if topic := o.Body.Text("transport.pubsub.topic"); topic != ownTopic(o.Name) {
		needed = append(needed, c.Name("pubsub", topic))
	}

	for _, name := range needed {
		if !c.Require(name) {
			return platform.Invalid.Errorf("The request was invalid: resource %q does not exist.", name.Relative())
		}
	}
	return nil
}

// RequireSource returns an error if a trigger lacks something that it needs in order to receive its events, such as its account or a
// grant. The wording is from GoogleCloudPlatform/eventarc-samples issue 94, google-github-actions/deploy-cloud-functions issue 461 and
// other reports.
func RequireSource(c *resource.Call, name platform.Name, eventType, bucket, account string) error {
	project := c.ProjectName(name.In("projects"))
	if account != "" {
		account = path.Base(account)
		if err := c.RequireActAs(account); err != nil {
			return err
		}
		// The account of a Pub/Sub trigger does not need roles/eventarc.eventReceiver (cloud.google.com/eventarc/docs/roles-permissions).
		if !strings.HasPrefix(eventType, "google.cloud.pubsub.") && !c.RequireGrant(account, platform.ReceiveEvent, project) {
			return platform.Forbidden.Errorf("Permission %q denied on %q", platform.ReceiveEvent.Name, account)
		}
	}

	if !strings.HasPrefix(eventType, "google.cloud.storage.") {
		return nil
	}

	source := c.Name("storage", "buckets").Child(bucket)
	if !c.Require(source) {
		return platform.Forbidden.Errorf("Bucket %q could not be validated. Please verify that the bucket exists and that the Eventarc service account has permission to it.", bucket)
	}

	if found := c.Find(source); c.Prerequisites && found != nil && !found.Assumed {
		// The source is cloud.google.com/functions/docs/troubleshooting.
		if storage.Owner(c.World, bucket) != c.Project.Number {
			return platform.Invalid.At("project", "The bucket %q is in another project. A trigger must be in the project of its bucket.", bucket)
		}
		if location := strings.ToLower(found.Body.Text("location")); !strings.EqualFold(location, name.In("locations")) {
			err := platform.Invalid.Errorf("The request was invalid: Bucket %q location %q does not match trigger location %q. Try again by creating the trigger in %[2]q.", bucket, location, name.In("locations"))
			if found.Body["locationType"] == "region" {
				return platform.Labelled(journal.Misplaced, err)
			}
			return err
		}
	}

	if !c.RequireGrant(c.Project.Agent("storage"), platform.Publish, project) {
		return platform.FailedPrecondition.Errorf("The Cloud Storage service account for your bucket is unable to publish to Cloud Pub/Sub topics in the specified project.")
	}
	return nil
}

// makeTransport creates the Pub/Sub resources that carry a trigger's events: a subscription, and a topic unless the user gave one
// (Google's API reference, Pubsub).
func makeTransport(c *resource.Call, o *platform.Object) error {
	topic := o.Body.Text("transport.pubsub.topic")
	if topic == ownTopic(o.Name) && c.Find(c.Name("pubsub", topic)) == nil {
		if _, err := c.Call("pubsub", http.MethodPut, "v1/"+topic, nil); err != nil {
			return err
		}
	}

	_, err := c.Call("pubsub", http.MethodPut, "v1/"+o.Body.Text("transport.pubsub.subscription"), doc.Object{"topic": topic})
	if platform.NotFound.Caused(err) || platform.Exists.Caused(err) { // A topic that is missing was not required.
		return nil
	}
	return err
}

// removeTransport deletes a trigger's subscription, and the topic if Eventarc made it. A topic that the user gave stays.
func removeTransport(c *resource.Call, o *platform.Object) error {
	for _, name := range []string{o.Body.Text("transport.pubsub.subscription"), ownTopic(o.Name)} {
		if c.Find(c.Name("pubsub", name)) != nil {
			if _, err := c.Call("pubsub", http.MethodDelete, "v1/"+name, nil); err != nil {
				return err
			}
		}
	}
	return nil
}
