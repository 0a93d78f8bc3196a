// Package iam emulates service accounts, their keys and custom roles. Unless a comment says otherwise, it follows
// Config Connector's recordings of the resource IAMServiceAccount, and the discovery document for limits.
package iam

import (
	"cmp"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"steady.local/steady/emulator/internal/discovery"
	"steady.local/steady/emulator/internal/platform"
	"steady.local/steady/emulator/internal/platform/doc"
	"steady.local/steady/emulator/internal/platform/resource"
	"steady.local/steady/emulator/roles"
)

// API is Identity and Access Management. It counts as always enabled. Google checks whether this API is enabled in the project of the
// caller's credentials, and the emulator does not know which project that is.
var API = &resource.API{
	Name: "iam", Modelled: true, AlwaysEnabled: true, Errors: platform.WithBoth,
	Covers: "service accounts, keys, custom roles; identity pools are generic", Generic: []string{"workloadIdentityPools", "providers", "managedIdentities"},
	Rules: map[string]resource.Rules{"roles": roleRules, "providers": providerRules},
	Collections: map[string]resource.Collection{
		"serviceAccounts": {
			ID: func(c *resource.Call, _ doc.Object) string {
				return c.Sent.Text("accountId") + "@" + c.Project.ID + ".iam.gserviceaccount.com"
			},
			Write: writeAccount, Implicit: defaultAccount, View: viewAccount, Delete: deleteAccount,
			NotFound: func(c *resource.Call, name platform.Name) error {
				if c.Project.Called == "" {
					return platform.Denial("iam.serviceAccounts."+c.Method.Name, name.Relative())
				}
				return platform.NotFound.Errorf("Unknown service account")
			},
			Exists: func(c *resource.Call, _ platform.Name) error {
				return platform.AlreadyExists.Errorf("Service account %s already exists within project projects/%s.", c.Sent.Text("accountId"), c.Project.ID)
			},
		},
		"keys":                  {View: viewKey},
		"roles":                 {Write: writeRole},
		"workloadIdentityPools": {Write: writePool, Delete: deletePool}, "providers": {Write: writePool, Delete: deletePool},
	},
	Methods: map[string]resource.Method{
		"serviceAccounts.disable": resource.Setting("disabled", true), "serviceAccounts.enable": resource.Setting("disabled", false),
		"keys.create": createKey, "keys.disable": resource.Setting("disabled", true), "keys.enable": resource.Setting("disabled", false),
		// A deleted role stays, and its id cannot be used again (cloud.google.com/iam/docs/creating-custom-roles).
		"roles.delete": resource.Setting("deleted", true), "roles.undelete": resource.Setting("deleted", false), "roles.list": listRoles,
		"workloadIdentityPools.listAttestationRules": listAttestationRules, "workloadIdentityPools.setAttestationRules": setAttestationRules,
		"managedIdentities.listAttestationRules": listAttestationRules, "managedIdentities.setAttestationRules": setAttestationRules,
	},
	Resolve: resolve,
	Operation: func(c *resource.Call, operation doc.Object, target platform.Name) { // A pool's operations are named as the pool is.
		if target.In("projects") != "" {
			operation["name"] = c.Numbered(target.Child("operations", platform.Name(operation.Text("name")).ID()))
		}
	},
}

// uniqueIDs is the collection that leads from an account's unique id to its name.
const uniqueIDs platform.Name = "iam.googleapis.com/uniqueIds"

const appEngineDomain = "@appspot.gserviceaccount.com"

// resolve returns the stored name of a service account. A request may use "-" for the project, and the account's unique id in place of
// its address.
func resolve(w *platform.World, name platform.Name) platform.Name {
	id := name.In("serviceAccounts")
	account := w.AccountName(id)
	if link := w.Noted(uniqueIDs.Child(id)); link != nil {
		account = platform.Name(link.Text("name"))
	} else if number, isDefault := strings.CutSuffix(id, platform.Project{}.DefaultAccount()); isDefault {
		account = w.Name("iam", "projects/"+number).Child("serviceAccounts", id)
	} else if project, isDefault := strings.CutSuffix(id, appEngineDomain); isDefault {
		account = w.Name("iam", "projects/"+project).Child("serviceAccounts", id)
	}

	if account == "" {
		return name
	}

	_, rest, _ := strings.Cut(string(name), "/serviceAccounts/"+id)
	return account + platform.Name(rest)
}

func identity(name platform.Name, uniqueID string) doc.Object {
	return doc.Object{
		"name": name.Relative(), "projectId": name.In("projects"), "email": name.ID(), "uniqueId": uniqueID, "oauth2ClientId": uniqueID,
		"etag": "MDEwMjE5MjA=", // Recordings show this same etag on unrelated accounts.
	}
}

// defaultAccount returns the default service account of Compute Engine or of App Engine, which exist in every project. For any other name
// it returns nil (cloud.google.com/iam/docs/service-account-types).
func defaultAccount(w *platform.World, name platform.Name) *platform.Object {
	if project := w.Project(name.In("projects")); name.ID() != project.DefaultAccount() && name.ID() != project.ID+appEngineDomain {
		return nil
	}
	return &platform.Object{Body: identity(name, fmt.Sprintf("1%020d", platform.Hash(name.ID())))}
}

var accountPattern = regexp.MustCompile(`^[a-z][-a-z0-9]{4,28}[a-z0-9]@`)

func writeAccount(c *resource.Call, o *platform.Object, old doc.Object) error {
	uniqueID := cmp.Or(old.Text("uniqueId"), fmt.Sprintf("1%020d", platform.Hash(c.Serial())))
	maps.Copy(o.Body, identity(o.Name, uniqueID))
	switch {
	case old == nil && !accountPattern.MatchString(o.Name.ID()):
		return platform.Invalid.At("accountId", "must be 6 to 30 lowercase letters, digits or hyphens, start with a letter, and not end with a hyphen.")
	case len(o.Body.Text("displayName")) > 100:
		return platform.Invalid.At("displayName", "must be at most 100 bytes.")
	case len(o.Body.Text("description")) > 256:
		return platform.Invalid.At("description", "must be at most 256 bytes.")
	}

	c.Note(uniqueIDs.Child(uniqueID), doc.Object{"name": string(o.Name)})
	return nil
}

// viewAccount cuts the reply to a PATCH down to the account's name and the patched fields, as Google does.
func viewAccount(c *resource.Call, view doc.Object) {
	if c.Method.Name == "patch" {
		maps.DeleteFunc(view, func(key string, _ any) bool {
			return key != "name" && !slices.ContainsFunc(c.Mask(), func(path string) bool { return discovery.JSONName(path) == key })
		})
	}
}

func deleteAccount(c *resource.Call, o *platform.Object) error {
	c.AccountDeleted(o.Name.ID(), o.Body.Text("uniqueId"))
	c.Delete(uniqueIDs.Child(o.Body.Text("uniqueId")))
	return nil
}

var rolePattern = regexp.MustCompile(`^[\w.]{3,64}$`)

func writeRole(_ *resource.Call, o *platform.Object, _ doc.Object) error {
	if !rolePattern.MatchString(o.Name.ID()) {
		return platform.Invalid.At("roleId", "must be 3 to 64 letters, digits, underscores or periods.")
	}
	o.Body["name"] = o.Name.Relative()
	o.Body.Put("includedPermissions", doc.List(slices.Compact(slices.Sorted(slices.Values(o.Body.Texts("includedPermissions"))))))
	if o.Body["stage"] == "ALPHA" { // It is the enumeration's zero, and is left out.
		delete(o.Body, "stage")
	}
	return nil
}

var (
	permissionPattern = regexp.MustCompile(`^\w+(\.googleapis\.com/|\.[-\w.]+/|\.)\w+(\.\w+)+$`)
	// aboveProjects matches the permissions that have no meaning in a project.
	aboveProjects = regexp.MustCompile(`^(resourcemanager\.(projects\.(list|create)|(folders|organizations)\.\w+)|billing\.accounts\.\w+|iam\.googleapis\.com/workforcePool.+)$`)
	// onlyPredefined matches the commonest permissions that queryTestablePermissions marks NOT_SUPPORTED (gcp-local's recording of
	// October 2026).
	onlyPredefined = regexp.MustCompile(`^(orgpolicy\.(policy\.set|policies\.(create|update|delete))|iam\.(googleapis\.com/)?denypolicies\.(create|update|replace|delete)|` +
		`appengine\.runtimes\.actAsAdmin|dataplex\.assets\.(own|read|write)Data|source\.repos\.update|stackdriver\.projects\.edit|` +
		`domains\.registrations\.(get|list|create|update|delete)|(cloudonefs\.isiloncloud|gcp\.redisenterprise)\.com/.+)$`)
)

// roleRules follows cloud.google.com/iam/docs/creating-custom-roles, and users' reports.
func roleRules(_ *resource.Call, r *platform.Refusals, o *platform.Object) {
	for _, permission := range o.Body.Texts("includedPermissions") {
		isMisplaced := o.Name.In("projects") != "" && aboveProjects.MatchString(permission)
		r.If(!permissionPattern.MatchString(permission), "permissions", "Permission %s is not valid.", permission)
		meant := roles.PermissionMeantBy(permission)
		r.If(meant != "", "permissions", "Permission %s is not valid. Its collection is spelt as in %s.", permission, meant)
		r.If(roles.IsInventedPermission(permission), "permissions", "Permission %s is not valid. Copy its name from a predefined role that has it.", permission)
		r.If(isMisplaced, "permissions", "Permission %s is not valid in a project's role.", permission)
		r.If(onlyPredefined.MatchString(permission), "permissions", "Permission %s is not supported in custom roles. Grant a predefined role that has it.", permission)
		r.If(strings.HasPrefix(permission, "run.workerPools."), "permissions", "Permission %s is not valid. Its collection is spelt workerpools.", permission)
	}
	r.If(len(o.Body.Text("title")) > 100, "title", "must be at most 100 bytes.")
}

func listRoles(c *resource.Call) (any, error) {
	if c.Method.Resource == "roles" {
		return nil, platform.NotEmulated.Errorf("Predefined roles are not emulated.")
	}
	return c.Page(slices.DeleteFunc(c.List(c.Target), func(o *platform.Object) bool { return o.Body.Bool("deleted") && !c.Request.Flag("showDeleted") }))
}
