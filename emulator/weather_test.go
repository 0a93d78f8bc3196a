package emulator_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"steady.local/steady/emulator"
	"steady.local/steady/emulator/emulatortest"
	"steady.local/steady/emulator/settings"
)

func TestFaultsComeInOrderAndOnlyLateOnesTakeEffect(t *testing.T) {
	c := open(t, emulator.Options{Weather: emulator.Weather{Faults: []emulator.Fault{"429", "503", "late-429"}, ReadFaults: []emulator.Fault{"ok", "500"}}})
	c.makeBucket("").Refused(429, "usageLimits")
	c.Call("GET", data, nil).Refused(404, "notFound")
	c.Call("GET", data, nil).Refused(500, "backendError")
	c.Call("POST", c.V2("services?serviceId=app&validateOnly=true"), app).OK()
	c.makeBucket("").Refused(503, "")
	c.makeBucket("").Refused(429, "")
	c.makeBucket("").Refused(409, "you already own it")
}

func TestALostReplyComesAfterTheWrite(t *testing.T) {
	cloud := emulatortest.Start(t)
	for name, transport := range map[string]http.RoundTripper{"in-process": cloud, "socket": &http.Transport{}} {
		cloud.SetWeather(emulator.Weather{Faults: []emulator.Fault{settings.LostReply}})
		for _, want := range []int{0, http.StatusConflict} {
			got := 0
			if response, err := (&http.Client{Transport: transport}).Post(cloud.URL()+"/storage/v1/b?project=demo", "", strings.NewReader(`{"name":"`+name+`"}`)); err == nil {
				got = response.StatusCode
				_ = response.Body.Close()
			}
			if got != want {
				t.Errorf("%s: got status %d, want %d", name, got, want)
			}
		}
	}
}

func TestRandomFaultsFollowTheSeed(t *testing.T) {
	run := func(seed uint64) (statuses []int) {
		client := http.Client{Transport: open(t, emulator.Options{Weather: emulator.Weather{FaultRate: 0.5, Seed: seed}}).cloud}
		for range 100 {
			if response, err := client.Get(data); err == nil {
				statuses = append(statuses, response.StatusCode)
				_ = response.Body.Close()
			}
		}
		return statuses
	}
	if first := run(1); !slices.Equal(first, run(1)) || slices.Equal(first, run(2)) || !slices.Contains(first, 404) || !slices.Contains(first, 503) {
		t.Errorf("seed 1 gave %v", first)
	}
}

func TestSlowOperations(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		c := open(t, emulator.Options{Weather: emulator.Weather{Latency: time.Second, OperationTime: 15 * time.Second, NameLinger: time.Minute}})
		start := time.Now()
		operation := "https://run.googleapis.com/v2/" + c.Call("POST", c.V2("services?serviceId=app"), app).Body.Text("name")
		if took := time.Since(start); took != time.Second {
			t.Errorf("a request took %v", took)
		}
		c.Get(c.V2("services/app")).Expect(`reconciling = true`)
		c.Call("POST", operation+":wait", `{}`).Expect(`done = null`)
		c.Call("POST", operation+":wait", `{}`).Expect(`done = true`)

		c.Call("DELETE", c.V1("services/app"), nil).OK()
		c.Get(c.V1("services/app")).Expect(`metadata.deletionTimestamp has T`)
		c.Call("PATCH", c.V2("services/app"), app).Refused(409, "being deleted")
		time.Sleep(15 * time.Second)
		c.Call("GET", c.V2("services/app"), nil).Refused(404, "")
		c.Call("POST", c.V2("services?serviceId=app"), app).Refused(409, "already exists")
		time.Sleep(time.Minute)
		c.Call("POST", c.V2("services?serviceId=app"), app).OK()

		c.Call("DELETE", c.V2("services/app"), nil).OK()
		time.Sleep(75 * time.Second) // the name is freed though nobody looks
		c.Call("POST", c.V2("services?serviceId=app"), app).OK()
	})
}

func TestSlowOperationsEndInOrder(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		c := open(t, emulator.Options{Weather: emulator.Weather{OperationTime: time.Second, FailRollouts: 5}})
		for i := range 20 {
			c.Call("POST", c.V2(fmt.Sprint("services?serviceId=s", i)), app).OK()
		}
		time.Sleep(time.Second)
		for i := range 5 {
			c.Get(c.V2(fmt.Sprint("services/s", i))).Expect(`terminalCondition.state = "CONDITION_FAILED"`)
		}
	})
}

func TestQuotas(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		c := open(t, emulator.Options{Weather: emulator.Weather{Quotas: settings.GoogleQuotas()}})
		for i := range 180 {
			c.Call("POST", c.V2(fmt.Sprint("services?serviceId=s", i)), app).OK()
		}
		c.Call("POST", c.V2("services?serviceId=app"), app).Refused(429, "'Write requests'")
		c.Get(c.V2("services/s0"))
		time.Sleep(time.Minute)
		c.Call("POST", c.V2("services?serviceId=app"), app).OK()

		c.makeBucket("").OK()
		c.Call("DELETE", data, nil).Refused(429, "creating and deleting buckets")
		c.Call("PATCH", data, `{"labels":{"a":"1"}}`).OK()
		c.Call("PUT", data+"/iam", `{}`).Refused(429, "rateLimitExceeded")
		time.Sleep(2 * time.Second)
		c.Call("DELETE", data, nil).OK()

		c.cloud.SetWeather(emulator.Weather{Quotas: emulator.Quotas{Resources: 181, ReadsPerMinute: 1}})
		c.Call("POST", c.V2("services?serviceId=more"), app).Refused(429, "at most 181")
		c.Get(c.V2("services/app"))
		c.Call("GET", c.V2("services/app"), nil).Refused(429, "'Read requests'")
	})
}

func TestDeniedPermissions(t *testing.T) {
	c := open(t, emulator.Options{Weather: emulator.Weather{Deny: []string{"run.operations.get", "run.jobs.*", "storage.buckets.list"}}})
	operation := c.Call("POST", c.V2("services?serviceId=app"), app).OK().Body.Text("name")
	c.Call("GET", "https://run.googleapis.com/v2/"+operation, nil).Refused(403, "'run.operations.get' denied on resource '"+operation+"'")
	c.Call("GET", c.V2("jobs/none"), nil).Refused(403, "PERMISSION_DENIED")
	c.Call("GET", buckets+"?project=demo", nil).Refused(403, "forbidden")
	c.Call("POST", c.V2("services/app:testIamPermissions"), `{"permissions":["run.jobs.get","run.services.get"]}`).Expect(`permissions = ["run.services.get"]`)
	c.cloud.SetWeather(emulator.Weather{Deny: []string{"iam.serviceAccounts.actAs"}})
	c.Call("PATCH", c.V2("services/app"), app).Refused(403, "actAs")
}

func TestARolloutCanFailOnce(t *testing.T) {
	c := open(t, emulator.Options{Weather: emulator.Weather{FailRollouts: 1}})
	c.deploy("app", app).Expect(`error.code = 9`)
	c.deploy("app", app).Expect(`response.terminalCondition.state = "CONDITION_FAILED"`)
	c.Finish(c.Call("PATCH", c.V2("services/app?forceNewRevision=true"), app)).Expect(`response.latestReadyRevision has -00002-`)
}

func TestPagesSkipNothingWhenItemsGo(t *testing.T) {
	c := open(t, emulator.Options{Weather: emulator.Weather{PageSize: 2}})
	for _, name := range []string{"aaa", "bbb", "ccc"} {
		c.deploy(name, app)
		c.Call("POST", buckets+"?project=demo", `{"name":"`+name+`"}`).OK()
	}
	v2 := c.Get(c.V2("services?pageSize=-1")).Expect(`services.0.name has /ccc`, `services.2 = null`)
	v1 := c.Get("https://run.googleapis.com/v1/projects/demo/locations/-/services?limit=1").Expect(`items.1 = null`)
	storage := c.Get(buckets + "?project=demo").Expect(`items.0.name = "aaa"`)
	c.Call("DELETE", c.V2("services/ccc"), nil).OK()
	c.Get(c.V2("services?pageToken="+v2.Body.Text("nextPageToken"))).Expect(`services.0.name has /aaa`, `nextPageToken = null`)
	c.Get(c.V1("services?continue=" + v1.Body.Text("metadata.continue"))).Expect(`items.0.metadata.name = "bbb"`)
	c.Get(buckets + "?project=demo&pageToken=" + storage.Body.Text("nextPageToken")).Expect(`items.0.name = "ccc"`)
	c.Get(buckets + "?project=demo&pageToken=nonsense").Expect(`items = null`)
}

func TestAListCanMissABucketThatExists(t *testing.T) {
	c := open(t, emulator.Options{Weather: emulator.Weather{Unreachable: []string{"eu"}}})
	c.makeBucket(`,"location":"EU"`).OK()
	c.Call("GET", buckets+"?project=demo", nil).Refused(503, "cannot be reached")
	c.Get(buckets+"?project=demo&returnPartialSuccess=true").Expect(`items = null`, `unreachable = ["projects/_/buckets/data"]`)
	c.Get(data)
}

func TestARefusalCanSayWhenToRetry(t *testing.T) {
	cloud := open(t, emulator.Options{Weather: emulator.Weather{ReadFaults: []emulator.Fault{"429"}, RetryAfter: 1500 * time.Millisecond}}).cloud
	for _, want := range []string{"2", ""} {
		recorder := httptest.NewRecorder()
		cloud.ServeHTTP(recorder, httptest.NewRequest(http.MethodGet, data, nil))
		if got := recorder.Header().Get("Retry-After"); got != want {
			t.Errorf("status %d has Retry-After %q", recorder.Code, got)
		}
	}
}

func TestBadOptionsAreRefused(t *testing.T) {
	for text, options := range map[string]emulator.Options{
		"418":        {Weather: emulator.Weather{Faults: []emulator.Fault{"418"}}},
		"fault rate": {Weather: emulator.Weather{FaultRate: 2}},
		"latency -1": {Weather: emulator.Weather{Latency: -1}},
		"run.[":      {Weather: emulator.Weather{Deny: []string{"run.["}}},
		"lots":       {Behavior: emulator.Behavior{DefaultMemory: "lots"}},
		"any list":   {Behavior: emulator.Behavior{PreviewField: "template.containers.readinessProbe"}},
		"iap_":       {Behavior: emulator.Behavior{PreviewField: "iap_enabled"}},
	} {
		if _, err := emulator.New(options); err == nil || !strings.Contains(err.Error(), text) {
			t.Errorf("%s: got %v", text, err)
		}
	}
}
