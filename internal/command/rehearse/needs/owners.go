package needs

import (
	"net/url"
	"path"
	"regexp"
	"slices"
	"strings"

	"steady.local/steady/emulator"
	"steady.local/steady/emulator/journal"
	"steady.local/steady/internal/core/iam"
	"steady.local/steady/internal/core/value"
	"steady.local/steady/internal/provider/grants"
)

// A request does not say which resource it is for, so this file matches the names in the journal with the ids in state. If the match is
// in doubt, no resource is taken to own the request, and so there is no finding.

// owners is an index from the names of objects and grants to the resources that manage them.
type owners struct {
	// objects has the resources by the last segment of their names, and grants has those of IAM by role and member.
	objects map[string][]named
	grants  map[[2]string][]*Resource
}

// named is a resource with the segments of one of its names.
type named struct {
	*Resource
	segments []string
}

// spellings gives, for each type whose id is not its resource name, a template for that name. Attributes are in braces.
var spellings = map[string]string{
	"google_storage_bucket": "buckets/{name}", "google_storage_bucket_object": "buckets/{bucket}/objects/{name}",
	"google_storage_bucket_object_content": "buckets/{bucket}/objects/{name}", "google_storage_notification": "buckets/{id}",
	"google_project_service": "services/{service}", "google_sql_database_instance": "instances/{name}",
	"google_sql_user": "instances/{instance}/users/{name}", "google_service_networking_connection": "{network}/connections/{service}",
	"google_storage_hmac_key": "hmacKeys/{access_id}", "google_logging_metric": "metrics/{name}", "google_app_engine_application": "apps/{id}",
}

var placeholder = regexp.MustCompile(`\{\w+\}`)

func newOwners(resources []Resource) owners {
	o := owners{map[string][]named{}, map[[2]string][]*Resource{}}
	for i := range resources {
		r := &resources[i]
		if r.isGrant() {
			for _, key := range r.grants() {
				o.grants[key] = append(o.grants[key], r)
			}
			continue
		}
		for _, spelling := range []string{spellings[r.Type], "{id}", "{name}", "{self_link}"} {
			segments := segmentsOf(placeholder.ReplaceAllStringFunc(spelling, func(name string) string { return r.Values.Get(strings.Trim(name, "{}")).Text() }))
			if last := len(segments) - 1; last > 0 {
				o.objects[segments[last]] = append(o.objects[segments[last]], named{r, segments})
			}
		}
	}
	return o
}

func segmentsOf(name string) []string {
	if unescaped, err := url.PathUnescape(name); err == nil {
		name = unescaped
	}
	return strings.Split(strings.ToLower(name), "/")
}

// inProject matches the start of a name, up to its project.
var inProject = regexp.MustCompile(`^([^./]+)[^/]*/(?:projects/([^/]+)(?:/|$))?`)

// parts splits a name into its service, its project if it has one, and the rest.
func parts(name string) (service, project, rest string) {
	match := inProject.FindStringSubmatch(name)
	if match == nil {
		return "", "", name
	}
	return match[1], match[2], name[len(match[0]):]
}

// aboveProjects are the first segments of the names that are in no project.
var aboveProjects = []string{"folders", "organizations", "billingaccounts"}

// isAt reports whether a resource is the object that the journal names. The resource's name must have every segment of
// that name, in any order, since ids differ in how they spell a place.
func (n named) isAt(name string) bool {
	_, project, rest := parts(name)
	own := n.Values.Get("project").Text()
	if at := slices.Index(n.segments, "projects"); own == "" && at >= 0 && at+1 < len(n.segments) {
		own = n.segments[at+1]
	}
	if rest == "" {
		// Only the project itself, or a grant on it, matches a project's name. Another resource may happen to have the project's id as its
		// own.
		if len(n.segments) > 2 || (n.Type != "google_project" && !n.isGrant()) {
			return false
		}
		rest = "projects/" + project
	}

	if isAbove := slices.Contains(aboveProjects, n.segments[0]); isAbove && project != "" {
		return false
	}

	own = path.Base("/" + own)
	areBothKnown := project != "" && own != "/"
	if areBothKnown && !strings.EqualFold(own, project) && own != emulator.ProjectNumber(project) {
		return false
	}
	return !slices.ContainsFunc(segmentsOf(rest), func(segment string) bool { return !slices.Contains(n.segments, segment) })
}

// of returns the managed resources that are the named object. If data is set, it returns the data sources that read it.
func (o owners) of(name string, data bool) (found []*Resource) {
	segments := segmentsOf(name)
	for _, candidate := range o.objects[segments[len(segments)-1]] {
		if candidate.Data == data && candidate.isAt(name) && !slices.Contains(found, candidate.Resource) {
			found = append(found, candidate.Resource)
		}
	}

	if !slices.ContainsFunc(found, func(r *Resource) bool { return r.Type != found[0].Type }) {
		return found
	}

	// Two APIs may have a collection of the same name, as Cloud Run and Cloud Scheduler both have jobs.
	service, _, _ := parts(name)
	return slices.DeleteFunc(found, func(r *Resource) bool { return !strings.Contains(strings.ReplaceAll(r.Type, "_", ""), service) })
}

// ofGrant returns the resources that make a grant.
func (o owners) ofGrant(grant journal.Thing) (found []*Resource) {
	for _, r := range o.grants[[2]string{grant.Role, strings.ToLower(grant.Member)}] {
		// A grant's id starts with the id of its parent.
		on, _, _ := strings.Cut(r.Values.Get("id").Text(), "/"+grant.Role)
		switch {
		case strings.HasPrefix(r.Type, "google_project_iam_"):
			on = "projects/" + path.Base(on)
		case strings.HasPrefix(r.Type, "google_storage_bucket_iam_"):
			on = "buckets/" + path.Base(on)
		}
		if segments := segmentsOf(on); segments[len(segments)-1] == strings.ToLower(path.Base(grant.Name)) && (named{r, segments}).isAt(grant.Name) {
			found = append(found, r)
		}
	}
	return found
}

func (r Resource) isGrant() bool { return !r.Data && grants.IsGrant(r.Type) }

// grants returns the role and the member of each grant that a resource makes.
func (r Resource) grants() (pairs [][2]string) {
	bindings := []value.Value{r.Values}
	if policy, err := iam.Parse(r.Values.Get("policy_data").Text()); err == nil && !r.Values.Get("role").Exists() {
		bindings = policy.Document.Get("bindings").Items()
	}

	for _, binding := range bindings {
		for _, member := range append(binding.Get("members").Texts(), binding.Get("member").Text()) {
			if member != "" {
				pairs = append(pairs, [2]string{binding.Get("role").Text(), strings.ToLower(member)})
			}
		}
	}
	return pairs
}

// Caller returns the address of a resource that a request may have been made for, or "" if there is no telling.
func Caller(resources []Resource, entry journal.Entry) string {
	o := newOwners(resources)
	var found []*Resource
	for _, made := range entry.Made {
		if made.Kind == journal.Grant {
			found = append(found, o.ofGrant(made)...)
		} else {
			found = append(found, o.of(made.Name, false)...)
		}
	}

	found = slices.Concat(found, o.of(entry.Object, false), o.of(entry.Object, true))
	if len(found) == 0 {
		return ""
	}
	return found[0].Address
}
