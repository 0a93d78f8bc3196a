package emulator_test

import (
	"crypto/md5"
	"encoding/base64"
	"errors"
	"io"
	"net/http"
	"strings"
	"testing"

	run "cloud.google.com/go/run/apiv2"
	"cloud.google.com/go/run/apiv2/runpb"
	"google.golang.org/api/cloudresourcemanager/v1"
	"google.golang.org/api/googleapi"
	"google.golang.org/api/option"
	runv1 "google.golang.org/api/run/v1"
	"google.golang.org/api/storage/v1"

	"steady.local/steady/emulator/emulatortest"
)

// at points one of Google's clients at a listening emulator, with no credentials to look for.
func at(endpoint string) []option.ClientOption {
	return []option.ClientOption{option.WithEndpoint(endpoint), option.WithHTTPClient(&http.Client{Transport: &http.Transport{}})}
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func statusOf(err error) int {
	if refused, ok := errors.AsType[*googleapi.Error](err); ok {
		return refused.Code
	}
	return 0
}

func TestGooglesCloudRunClients(t *testing.T) {
	ctx, cloud := t.Context(), emulatortest.Start(t)
	const parent = "projects/demo/locations/us-central1"
	v2 := must(run.NewServicesRESTClient(ctx, at(cloud.URL())...))
	created := must(must(v2.CreateService(ctx, &runpb.CreateServiceRequest{Parent: parent, ServiceId: "app", Service: &runpb.Service{
		LaunchStage: 3, Ingress: runpb.IngressTraffic_INGRESS_TRAFFIC_INTERNAL_ONLY,
		Template: &runpb.RevisionTemplate{Containers: []*runpb.Container{{Image: "example/app:1"}}},
	}})).Wait(ctx))
	if created.GetLaunchStage().String() != "GA" || created.GetIngress() != runpb.IngressTraffic_INGRESS_TRAFFIC_INTERNAL_ONLY || created.GetUri() == "" {
		t.Errorf("created %v", created)
	}

	v1 := must(runv1.NewService(ctx, at(cloud.URL()+"/regions/us-central1/")...)).Namespaces.Services
	read := must(v1.Get("namespaces/demo/services/app").Do())
	read.Spec.Template.Spec.Containers[0].Image = "example/crash:1"
	must(v1.ReplaceService("namespaces/demo/services/app", read).Do())

	if _, err := v2.UpdateService(ctx, &runpb.UpdateServiceRequest{Service: created}); statusOf(err) != http.StatusConflict {
		t.Errorf("a stale update gave %v", err)
	}
	listed := must(v2.ListServices(ctx, &runpb.ListServicesRequest{Parent: parent}).Next())
	if listed.GetTerminalCondition().GetState() != runpb.Condition_CONDITION_FAILED || listed.GetLatestReadyRevision() != created.GetLatestReadyRevision() {
		t.Errorf("listed %v", listed)
	}
	must(must(v2.DeleteService(ctx, &runpb.DeleteServiceRequest{Name: listed.GetName(), Etag: listed.GetEtag()})).Wait(ctx))
	if _, err := v1.Get("namespaces/demo/services/app").Do(); statusOf(err) != http.StatusNotFound {
		t.Errorf("after the deletion, a read gave %v", err)
	}
}

func TestGooglesStorageAndProjectClients(t *testing.T) {
	cloud := emulatortest.Start(t)
	project := must(must(cloudresourcemanager.NewService(t.Context(), at(cloud.URL())...)).Projects.Get("demo").Do())
	client := must(storage.NewService(t.Context(), at(cloud.URL()+"/storage/v1/")...))
	must(client.Buckets.Insert("demo", &storage.Bucket{Name: "data", Location: "eu", Labels: map[string]string{"a": "1", "b": ""}}).Do())
	patched := must(client.Buckets.Patch("data", &storage.Bucket{ForceSendFields: []string{"Labels"}, NullFields: []string{"Labels.a"}}).IfMetagenerationMatch(1).Do())
	if _, kept := patched.Labels["b"]; !kept || len(patched.Labels) != 1 || patched.Location != "EU" || int64(patched.ProjectNumber) != project.ProjectNumber {
		t.Errorf("patched %+v", patched)
	}
	must(client.Objects.Insert("data", &storage.Object{Name: "a/b c"}).Media(strings.NewReader("content")).Do())
	download, err := client.Objects.Get("data", "a/b c").Download()
	if err != nil {
		t.Fatal(err)
	}
	defer download.Body.Close() //nolint:errcheck // it is only read
	if content := must(io.ReadAll(download.Body)); string(content) != "content" {
		t.Errorf("downloaded %q", content)
	}
	if err := client.Buckets.Delete("data").Do(); statusOf(err) != http.StatusConflict {
		t.Errorf("deleting a full bucket gave %v", err)
	}
}

func TestGooglesStorageClientUploadsInChunks(t *testing.T) {
	client := must(storage.NewService(t.Context(), at(emulatortest.Start(t).URL()+"/storage/v1/")...))
	must(client.Buckets.Insert("demo", &storage.Bucket{Name: "data"}).Do())
	content := strings.Repeat("0123456789", googleapi.MinUploadChunkSize/4)
	object := must(client.Objects.Insert("data", &storage.Object{Name: "a/b"}).Media(strings.NewReader(content), googleapi.ChunkSize(googleapi.MinUploadChunkSize)).Do())
	if digest := md5.Sum([]byte(content)); object.Md5Hash != base64.StdEncoding.EncodeToString(digest[:]) || object.Name != "a/b" {
		t.Errorf("got %+v", object)
	}
}
