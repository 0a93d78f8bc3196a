package emulator_test

import (
	"os"
	"testing"

	"steady.local/steady/emulator"
)

func TestA404SaysWhetherTheObjectWasEverHeld(t *testing.T) {
	c := open(t, emulator.Options{DataDir: folderWith(t, string(must(os.ReadFile("testdata/format-1.txt"))))})
	c.Project = "shop"
	c.Call("POST", buckets+"?project=shop", `{"name":"brief"}`).OK()
	c.Call("DELETE", buckets+"/brief", nil).OK()
	for url, want := range map[string]string{
		c.V2("jobs/gone"): "", c.V2("jobs/gone:getIamPolicy"): "", buckets + "/brief": "", buckets + "/brief/iam": "",
		c.V2("jobs/real"): "1", c.V2("services/gone:getIamPolicy"): "1", c.V1("services/real"): "1", c.V1("domainmappings/real.example"): "1",
		buckets + "/real": "1", buckets + "/real/iam": "1", data + "/o/real": "1",
	} {
		header := c.Call("GET", url, nil).Refused(404, "").Header
		if header.Get("Steady-Emulator") != "1" || header.Get("Steady-Never-Held") != want {
			t.Errorf("%s: got %v", url, header)
		}
	}
	c.cloud.SetWeather(emulator.Weather{FaultRate: 1})
	for name, want := range map[string]string{"gone": "true", "brief": "true", "app": "true", "real": "false", "": "false"} {
		c.Get(c.cloud.URL() + "/steady/v1/held?identity=other&identity=*/" + name).Expect("held = " + want)
	}
}
