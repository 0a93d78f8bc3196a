package stateguard

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"strings"
)

// attributes are what identifies a resource, in Terraform's spelling and Pulumi's.
type attributes struct {
	UID, Name, Service, Bucket, Project, Location string
	TimeCreated                                   string `json:"time_created"`
	PulumiTimeCreated                             string `json:"timeCreated"`
	// Metadata is a list of one object in Cloud Run v1, and a map on a storage object.
	Metadata json.RawMessage
}

var collections = []struct{ typePrefix, collection string }{
	{"google_cloud_run_service", "services"}, {"google_cloud_run_v2_service", "services"}, {"google_cloud_run_v2_job", "jobs"},
	{"google_cloud_run_v2_worker_pool", "workerPools"}, {"google_cloud_run_domain_mapping", "domainmappings"},
}

// identity prefers what is unique to one creation: a real resource may share its name with an emulated one.
// A grant or an object is known by what it belongs to.
func identity(resourceType string, text json.RawMessage) string {
	var a attributes
	if json.Unmarshal(text, &a) != nil {
		return ""
	}
	var metadata []struct{ UID string }
	if json.Unmarshal(a.Metadata, &metadata) == nil && len(metadata) > 0 {
		a.UID = metadata[0].UID
	}
	switch created := cmp.Or(a.TimeCreated, a.PulumiTimeCreated); {
	case a.UID != "":
		return a.UID
	case a.Bucket != "":
		return "buckets/" + path.Base(a.Bucket)
	case created != "":
		return "buckets/" + a.Name + "@" + created
	case resourceType == "google_storage_bucket":
		return "buckets/" + a.Name
	}
	for _, c := range collections {
		if strings.HasPrefix(resourceType, c.typePrefix) {
			return path.Join("projects", a.Project, "locations", a.Location, c.collection, path.Base(cmp.Or(a.Service, a.Name)))
		}
	}
	return ""
}

// checkState passes over other providers' resources, which the emulator does not answer for.
func (c Command) checkState(file string) error {
	text, err := readIfAny(file)
	if len(bytes.TrimSpace(text)) == 0 {
		return err
	}
	var state struct {
		Version   int
		Resources []struct {
			Mode, Type, Name string
			Instances        []struct{ Attributes json.RawMessage }
		}
	}
	if json.Unmarshal(text, &state) != nil || state.Version != 4 {
		return fmt.Errorf("%s cannot be checked: it is encrypted, damaged or in another format than 4", file)
	}
	for _, resource := range state.Resources {
		for _, instance := range resource.Instances {
			if resource.Mode == "managed" && strings.HasPrefix(resource.Type, "google_") && !c.Held(identity(resource.Type, instance.Attributes)) {
				return neverHeld(file, resource.Type+"."+resource.Name)
			}
		}
	}
	return nil
}

// checkPulumi wants the backend named in the environment: otherwise it is the last login's, Pulumi Cloud at first.
func (c Command) checkPulumi() error {
	address, _, _ := strings.Cut(c.Getenv("PULUMI_BACKEND_URL"), "?")
	folder, local := strings.CutPrefix(address, "file://")
	if !local {
		return errors.New("pulumi may use a remote backend: set PULUMI_BACKEND_URL to a file:// folder")
	}
	stacks := filepath.Join(c.resolve(filepath.FromSlash(folder)), ".pulumi", "stacks")
	if !exists(stacks) {
		return nil
	}
	return filepath.WalkDir(stacks, func(file string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() || strings.HasSuffix(file, ".bak") || strings.HasSuffix(file, ".attrs") {
			return err
		}
		return c.checkStack(file)
	})
}

func (c Command) checkStack(file string) error {
	text, err := os.ReadFile(file)
	if err != nil {
		return err
	}
	var stack struct {
		Checkpoint struct {
			Latest struct {
				Resources []struct {
					URN, Type string
					Custom    bool
					Outputs   json.RawMessage
				}
			}
		}
	}
	if json.Unmarshal(text, &stack) != nil {
		return fmt.Errorf("%s cannot be checked: it is compressed or damaged", file)
	}
	for _, resource := range stack.Checkpoint.Latest.Resources {
		provider, _, _ := strings.Cut(resource.Type, ":")
		if resource.Custom && (provider == "steady" || provider == "gcp" || provider == "google-native") && !c.Held(identity(terraformType(resource.Type), resource.Outputs)) {
			return neverHeld(file, resource.URN)
		}
	}
	return nil
}

// terraformType names the Cloud Run resource that a Pulumi type is, or grants access to.
func terraformType(token string) string {
	name := token[strings.LastIndexByte(token, ':')+1:]
	switch {
	case !strings.Contains(token, ":cloudrun"):
		return ""
	case strings.HasPrefix(name, "Job"):
		return "google_cloud_run_v2_job"
	case strings.HasPrefix(name, "WorkerPool"):
		return "google_cloud_run_v2_worker_pool"
	case name == "DomainMapping":
		return "google_cloud_run_domain_mapping"
	}
	return "google_cloud_run_v2_service"
}
