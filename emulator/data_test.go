package emulator_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"go.etcd.io/bbolt"

	"steady.local/steady/emulator"
	"steady.local/steady/emulator/internal/apitest"
)

func TestTheCloudSurvivesARestart(t *testing.T) {
	options := emulator.Options{DataDir: t.TempDir()}
	c := open(t, options)
	c.Project = "shop"
	operation := c.deploy("app", richService).Body.Text("name")
	c.Call("POST", c.V1("services"), `{"metadata":{"name":"old"},"spec":{"template":{"spec":{"containers":[{"image":"crash"}]}}}}`).OK()
	c.Call("POST", c.V2("services/app:setIamPolicy"), `{"policy":{"bindings":[{"role":"roles/run.invoker","members":["allUsers"]}]}}`).OK()
	c.Call("POST", c.V1("domainmappings"), `{"metadata":{"name":"example.com"},"spec":{"routeName":"app"}}`).OK()
	c.makeBucket(`,"labels":{"a":""}`).OK()
	c.upload("..%2F..%2Fescape").OK()
	gone := c.deploy("gone", app).Body.Text("response.uid")
	c.Finish(c.Call("DELETE", c.V2("services/gone"), nil))
	before := map[string]string{}
	for _, url := range []string{
		c.V2("services/app"), c.V1("services/old"), c.V2("services/app/revisions"), c.V2("services/app:getIamPolicy"), c.V1("domainmappings"),
		"https://run.googleapis.com/v2/" + operation, data, data + "/iam", data + "/o",
	} {
		before[url] = apitest.JSON(c.Get(url).Body)
	}
	c.cloud.SetWeather(emulator.Weather{OperationTime: time.Hour})
	pending := c.Call("POST", c.V2("services?serviceId=slow"), app).OK().Body.Text("name")
	if err := c.cloud.Close(); err != nil {
		t.Fatal(err)
	}

	c = open(t, options)
	c.Project = "shop"
	for url, want := range before {
		if got := apitest.JSON(c.Get(url).Body); got != want {
			t.Errorf("%s\n got %s\nwant %s", url, got, want)
		}
	}
	c.Get("https://run.googleapis.com/v2/" + pending).Expect(`done = true`)
	c.Call("GET", c.V2("services/gone"), nil).Refused(404, "")
	c.deploy("app", richService).Expect(`response.generation = "1"`)
	for identity, want := range map[string]bool{
		gone: true, "projects/shop/locations/us-central1/services/gone": true, "buckets/data": true,
		"projects/demo/locations/us-central1/services/gone": false, "buckets/data@2020-01-01T00:00:00.000Z": false, "": false,
	} {
		if c.cloud.Held(identity) != want {
			t.Errorf("Held(%q) is not %v", identity, want)
		}
	}
	if files, _ := os.ReadDir(options.DataDir); len(files) != 1 {
		t.Errorf("the folder holds %v", files)
	}
}

func TestAFolderThatCannotBeUsedIsRefused(t *testing.T) {
	edit := func(bucket, key, value string) func(string) error {
		return func(folder string) error {
			file, err := bbolt.Open(filepath.Join(folder, "cloud.db"), 0o600, nil)
			if err != nil {
				return err
			}
			defer file.Close() //nolint:errcheck // the update is on disk
			return file.Update(func(tx *bbolt.Tx) error {
				created, _ := tx.CreateBucket([]byte(bucket))
				return created.Put([]byte(key), []byte(value))
			})
		}
	}
	for text, prepare := range map[string]func(string) error{
		"another emulator": func(folder string) error {
			first, err := emulator.New(emulator.Options{DataDir: folder})
			t.Cleanup(func() { _ = first.Close() })
			return err
		},
		"format 2": edit("meta", "format", "2"),
		"record":   edit("buckets", "\x00data", "{"),
		"cloud.db": func(folder string) error {
			return os.WriteFile(filepath.Join(folder, "cloud.db"), []byte("text"), 0o600)
		},
	} {
		folder := t.TempDir()
		if err := prepare(folder); err != nil {
			t.Fatal(err)
		}
		if _, err := emulator.New(emulator.Options{DataDir: folder}); err == nil || !strings.Contains(err.Error(), text) {
			t.Errorf("%s: got %v", text, err)
		}
	}
}
