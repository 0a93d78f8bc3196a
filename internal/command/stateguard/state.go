package stateguard

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"steady.local/steady/internal/overlay/guard"
)

// held reports whether the emulator ever had the resource with these attributes.
func (c Command) held(resourceType string, text json.RawMessage) bool {
	var members map[string]json.RawMessage
	if json.Unmarshal(text, &members) != nil {
		return false
	}
	attributes := map[string]string{}
	for name, member := range members {
		var text string
		_ = json.Unmarshal(member, &text) // Any other kind leaves it empty.
		attributes[name] = text
	}
	var metadata []struct{ UID string } // Cloud Run v1 has its uid here.
	if json.Unmarshal(members["metadata"], &metadata) == nil && len(metadata) > 0 {
		attributes["uid"] = metadata[0].UID
	}
	return slices.ContainsFunc(guard.Identities(resourceType, attributes), c.Held)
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
			if resource.Mode == "managed" && strings.HasPrefix(resource.Type, "google_") && !c.held(resource.Type, instance.Attributes) {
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
		if resource.Custom && (provider == "steady" || provider == "gcp" || provider == "google-native") && !c.held(terraformType(resource.Type), resource.Outputs) {
			return neverHeld(file, resource.URN)
		}
	}
	return nil
}

// terraformType names the Cloud Run or Storage resource that a Pulumi type is, or is part of. Of any other type it
// tells only whether it is a grant.
func terraformType(token string) string {
	name := token[strings.LastIndexByte(token, ':')+1:]
	switch {
	case strings.Contains(token, ":storage/"):
		return "google_storage_" + strings.ToLower(name)
	case !strings.Contains(token, ":cloudrun") && strings.Contains(strings.ToLower(name), "iam"):
		return "google_iam_member"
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
