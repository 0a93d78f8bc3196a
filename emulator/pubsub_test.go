package emulator_test

import "testing"

var subscription = api("pubsub", "v1/projects/demo/subscriptions/worker")

// subscribe returns the body of a subscription to the topic "events", with these further members.
func subscribe(members string) string {
	return `{"topic":"projects/demo/topics/events"` + members + `}`
}

func TestATopic(t *testing.T) {
	c := open(t)
	c.Call("GET", topics+"/events", nil).Refused(404, "Resource not found (resource=events).")
	c.Call("PUT", topics+"/events", `{"labels":{"a":"b"},"messageStoragePolicy":null}`).Expect(`name = "projects/demo/topics/events"`, `state = null`)
	c.Call("PUT", topics+"/events", nil).Refused(409, "(resource=events)")
	c.Call("PUT", topics+"/ab", nil).Refused(400, "Invalid [topics] name")
	c.Call("PATCH", topics+"/events?updateMask=labels", `{"topic":{}}`).Expect(`labels = null`)
	c.Get(topics+"/events:getIamPolicy").Expect(`etag = "ACAB"`, `version = null`)
}

func TestASubscriptionsDefaultsAndLimits(t *testing.T) {
	c := open(t)
	c.Call("PUT", subscription, subscribe("")).Refused(404, "(resource=events)")
	c.Call("PUT", topics+"/events", nil).OK()
	for members, field := range map[string]string{
		`,"ackDeadlineSeconds":601`: "ackDeadlineSeconds", `,"messageRetentionDuration":"60s"`: "messageRetentionDuration",
		`,"expirationPolicy":{"ttl":"3600s"}`: "ttl", `,"deadLetterPolicy":{"maxDeliveryAttempts":4}`: "maxDeliveryAttempts",
		`,"retryPolicy":{"maximumBackoff":"601s"}`: "maximumBackoff",
	} {
		c.Call("PUT", subscription, subscribe(members)).Refused(400, field)
	}
	c.Call("PUT", subscription, subscribe(`,"retryPolicy":{},"pushConfig":{"pushEndpoint":"https://example.com","noWrapper":{"writeMetadata":false}}`)).
		Expect(`pushConfig.attributes = {"x-goog-version":"v1"}`)
	c.Get(subscription).Expect(`ackDeadlineSeconds = 10`, `messageRetentionDuration = "604800s"`, `expirationPolicy.ttl = "2678400s"`, `state = "ACTIVE"`,
		`retryPolicy = {"minimumBackoff":"10s","maximumBackoff":"600s"}`, `pushConfig = {"pushEndpoint":"https://example.com","noWrapper":{}}`)
	c.Call("PATCH", subscription+"?updateMask=expirationPolicy", `{"subscription":{"expirationPolicy":{}}}`).Expect(`expirationPolicy = {}`)
}

func TestASubscriptionOutlivesItsTopic(t *testing.T) {
	c := open(t)
	c.Call("PUT", topics+"/events", nil).OK()
	c.Call("PUT", subscription, subscribe("")).OK()
	c.Get(topics + "/events/subscriptions").Expect(`subscriptions = ["projects/demo/subscriptions/worker"]`)
	c.Call("DELETE", topics+"/events", nil).OK()
	c.Call("PUT", topics+"/events", nil).OK()
	c.Get(subscription).Expect(`topic = "_deleted-topic_"`)
	c.Get(topics + "/events/subscriptions").Expect(`subscriptions = null`)
	c.Call("DELETE", subscription, nil).OK()
}

func TestATriggerMakesItsTransportAndLeavesAGivenTopic(t *testing.T) {
	c, base := open(t), api("eventarc", "v1/")
	const published = `{"attribute":"type","value":"google.cloud.pubsub.topic.v1.messagePublished"}`
	trigger := base + inRegion + "triggers/it"
	c.makeTrigger("", "").Refused(400, "attribute type")
	c.finishAt(base, c.makeTrigger("", published).Expect(`done = false`, `metadata.verb = "create"`))
	transport := c.Get(trigger).Expect(`uid has -`, `etag = null`).Body.Object("transport.pubsub")
	c.Get(api("pubsub", "v1/"+transport.Text("subscription"))).Expect(`topic = "` + transport.Text("topic") + `"`)
	c.finishAt(base, c.Call("DELETE", trigger, nil))
	c.Get(topics).Expect(`topics = null`)

	c.Call("PUT", topics+"/events", nil).OK()
	c.finishAt(base, c.Call("POST", base+inRegion+"triggers?triggerId=it", `{"labels":{"a":"b"},"destination":{"cloudRun":{"service":"app"}},
		"eventFilters":[`+published+`],"transport":{"pubsub":{"topic":"projects/demo/topics/events"}}}`)).Expect(`response.labels = null`)
	c.finishAt(base, c.Call("DELETE", trigger, nil))
	c.Get(topics + "/events/subscriptions").Expect(`subscriptions = null`)
}
