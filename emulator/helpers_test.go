package emulator_test

import (
	"testing"

	"steady.local/steady/emulator"
	"steady.local/steady/emulator/internal/apitest"
)

const (
	app     = `{"template":{"containers":[{"image":"example/app:1"}]}}`
	buckets = apitest.Buckets
	data    = buckets + "/data"
)

// client calls an emulator in process.
type client struct {
	apitest.Client
	cloud *emulator.Emulator
}

func open(t testing.TB, options ...emulator.Options) client {
	t.Helper()
	cloud, err := emulator.New(append(options, emulator.Options{})[0])
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = cloud.Close() })
	return client{apitest.Client{T: t, Transport: cloud, Project: "demo", Region: "us-central1"}, cloud}
}

// deploy creates or replaces the service of that name, and returns the finished operation.
func (c client) deploy(name, body string) apitest.Reply {
	c.T.Helper()
	return c.Finish(c.Call("PATCH", c.V2("services/"+name+"?allowMissing=true"), body))
}

// makeBucket creates the bucket "data", with these further members.
func (c client) makeBucket(members string) apitest.Reply {
	c.T.Helper()
	return c.Call("POST", buckets+"?project="+c.Project, `{"name":"data"`+members+`}`)
}

func (c client) upload(name string) apitest.Reply {
	c.T.Helper()
	return c.Call("POST", "https://storage.googleapis.com/upload/storage/v1/b/data/o?uploadType=media&name="+name, "content")
}
