package run

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/google/uuid"

	"steady.local/steady/emulator/internal/platform"
	"steady.local/steady/emulator/internal/platform/doc"
)

const (
	mappingCollection = "domainmappings"
	// unverifiedDomain is a word that tests put in a domain's name, to have the emulator say that the caller does not own the domain.
	unverifiedDomain = "unverified"
)

var domainPattern = regexp.MustCompile(`^(?i)([a-z0-9]([-a-z0-9]*[a-z0-9])?\.)+[a-z][-a-z0-9]*[a-z0-9]$`)

// mapping is a domain mapping. It has no update (Google's API reference).
type mapping struct {
	place
	Name, UID, Operation string
	// Written holds the metadata and the spec that were sent.
	Written                  doc.Object
	Created, Settled         time.Time
	Force, Pending, Deleting bool
	Failure                  *failure
}

// slot returns the second part of a mapping's key in the store, which is its project and region. The first part is the domain, so that a
// mapping of the same domain elsewhere is easy to find: Google allows only one.
func (m *mapping) slot() string { return m.key(mappingCollection) }

func (c *Cloud) createMapping(r *platform.Request) (any, error) {
	sent, err := c.decodeKnative("DomainMapping", r)
	if err != nil {
		return nil, err
	}

	m := &mapping{
		place: placeOf(r), Name: sent.Text("metadata.name"), UID: uuid.NewString(), Operation: uuid.NewString(),
		Written: doc.Object{"metadata": sent.Object("metadata").Pick("labels", "annotations"), "spec": sent["spec"]},
		Created: c.Now(), Force: sent.Bool("spec.forceOverride"), Pending: true,
	}

	c.About(c.fullName(m.place, mappingCollection, m.Name))
	switch err := checkRegion(r.Location); {
	case err != nil:
		return nil, err
	case len(m.Name) > 253 || !domainPattern.MatchString(m.Name):
		return nil, platform.Invalid.At("metadata.name", "%q is not a domain name.", m.Name)
	case c.IsStrict() && regionPattern.MatchString(r.Location) && !slices.Contains(mappingRegions, r.Location):
		return nil, platform.Invalid.At("location", "Creating domain mappings is not allowed in %s.", r.Location)
	case c.IsStrict() && len(m.Name) > 64: // The source is cloud.google.com/run/docs/mapping-custom-domains.
		return nil, platform.Invalid.At("metadata.name", "A domain mapping is limited to 64 characters.")
	case !sent.Has("spec.routeName"):
		return nil, platform.Required.At("spec.routeName", "must be specified.")
	case c.mappings.Get(m.Name, m.slot()) != nil: // gcloud's source
		return nil, platform.Exists.Errorf("Resource '%s' already exists.", m.Name)
	}

	if c.Behavior.MappingDropsMetadata {
		delete(m.Written, "metadata")
	}
	if !c.Behavior.MappingEchoesForceOverride { // hashicorp/google never reads this back, which suggests that Google does not return it.
		m.Written.Set("spec.forceOverride", nil)
	}

	if !r.DryRun() {
		c.Made(c.fullName(m.place, mappingCollection, m.Name))
		// The mapping is accepted either way, and fails later if its service is missing.
		c.Require(c.fullName(m.place, service.collection, sent.Text("spec.routeName")))
		c.Remember(m.UID)
		c.Remember(m.slot() + "/" + m.Name)
		c.startMapping(m)
	}
	return m.view(), nil
}

// mappingRegions are the regions that have domain mappings (cloud.google.com/run/docs/mapping-custom-domains).
var mappingRegions = strings.Fields("asia-east1 asia-northeast1 asia-southeast1 europe-north1 europe-west1 europe-west4 us-central1 us-east1 us-east4 us-west1")

func (c *Cloud) startMapping(m *mapping) {
	c.mappings.Put(m.Name, m.slot(), m)
	c.Schedule(m.Operation, func() { c.settleMapping(m) })
}

// settleMapping ends a new mapping's pending state. It fails one whose service is missing or whose domain is taken (gcloud's source,
// and DomainMappingSpec in Google's API reference).
func (c *Cloud) settleMapping(m *mapping) {
	if m.Deleting {
		c.mappings.Delete(m.Name, m.slot())
		return
	}

	m.Pending, m.Settled = false, c.Now()
	c.mappings.Put(m.Name, m.slot(), m)
	defer func() {
		if m.Failure != nil {
			c.Failed(m.Failure.Message)
		}
	}()

	route := m.Written.Text("spec.routeName")
	if c.Stages(m.Name, unverifiedDomain) {
		m.Failure = &failure{Reason: "PermissionDenied", Message: fmt.Sprintf("Caller is not authorized to administer the domain '%s'.", m.Name)}
		return
	}

	if c.workloads.Get(m.key(service.collection), route) == nil && c.assume(service, m.place, route) == nil {
		m.Failure = &failure{Reason: "RouteNotFound", Message: fmt.Sprintf("Route %s does not exist.", route)}
		return
	}

	taken := &failure{Reason: "MappingAlreadyExists", Message: fmt.Sprintf("Domain '%s' is already mapped elsewhere.", m.Name)}
	for _, other := range c.mappings.List(m.Name) {
		switch {
		case other == m || other.Pending || other.Failure != nil:
			continue
		case m.Force:
			other.Failure, other.Settled = taken, m.Settled
			c.mappings.Put(other.Name, other.slot(), other)
		default:
			m.Failure = taken
		}
	}
}

// view returns a mapping as the API shows it. It follows gcloud's output for real mappings, in which certificateMode gets no default.
func (m *mapping) view() doc.Object {
	v, version := m.Written.Clone(), m.Created
	v["status"] = doc.Object{}
	if !m.Settled.IsZero() {
		version, v["status"] = m.Settled, m.status()
		v.Ensure("metadata.labels")[runPrefix+"overrideAt"] = m.Settled.Format("2006-01-02T15:04:05.000Z")
	}
	addServerMetadata(v, "DomainMapping", knativeIdentity{m.place, m.Name, m.UID, 1, m.Created, version})
	maps.Copy(v.Object("metadata.annotations"), doc.Object{modifierKey: platform.Caller, operationKey: m.Operation})
	return v
}

// status returns a mapping's status. Its certificate stays pending for ever, as on Google until DNS is set up.
func (m *mapping) status() doc.Object {
	ready, routable := knativeCondition("Ready", m.Settled, m.Failure), knativeCondition("DomainRoutable", m.Settled, m.Failure)
	status := doc.Object{"observedGeneration": 1, "conditions": []any{ready, routable}}
	if m.Failure != nil {
		return status
	}

	status["mappedRouteName"], status["resourceRecords"] = m.Written.Text("spec.routeName"), records(m.Name)
	if m.Written.Text("spec.certificateMode") == "NONE" {
		return status
	}

	maps.Copy(ready, doc.Object{
		"status": "Unknown", "reason": "CertificatePending",
		"message": "Waiting for certificate provisioning. You must configure your DNS records for certificate issuance to begin.",
	})

	certificate, retry := knativeCondition("CertificateProvisioned", m.Settled, nil), knativeCondition("Retry", m.Settled, nil)
	certificate["status"] = "Unknown"
	maps.Copy(retry, doc.Object{
		"reason": "WaitingForOperation", "severity": "Info",
		"message": "System will retry after 01:00 from lastTransitionTime for polling interval",
	})

	status["conditions"] = []any{ready, certificate, routable, retry}
	return status
}

// records returns the DNS records for a domain, as gcloud shows them for real mappings. A domain of two labels counts as an apex, and any
// longer one as a subdomain.
func records(domain string) []any {
	if labels := strings.Split(domain, "."); len(labels) > 2 {
		return []any{doc.Object{"name": strings.Join(labels[:len(labels)-2], "."), "type": "CNAME", "rrdata": "ghs.googlehosted.com."}}
	}
	var all []any
	for _, family := range [][2]string{{"A", "216.239.%d.21"}, {"AAAA", "2001:4860:4802:%d::15"}} {
		for n := 32; n <= 38; n += 2 {
			all = append(all, doc.Object{"type": family[0], "rrdata": fmt.Sprintf(family[1], n)})
		}
	}
	return all
}

func (c *Cloud) findMapping(r *platform.Request) (*mapping, error) {
	m := c.mappings.Get(r.Name, placeOf(r).key(mappingCollection))
	if m == nil {
		return nil, placeOf(r).missing("DOMAIN_MAPPING", placeOf(r).key(mappingCollection), r.Name)
	}
	return m, nil
}

func (c *Cloud) getMapping(r *platform.Request) (any, error) {
	m, err := c.findMapping(r)
	if err != nil {
		return nil, err
	}
	return m.view(), nil
}

func (c *Cloud) listMappings(r *platform.Request) (any, error) {
	var all []*mapping
	for _, m := range c.mappings.Under("") {
		if m.Project.Number == r.Project.Number && (m.Location == r.Location || placeOf(r).everywhere()) {
			all = append(all, m)
		}
	}
	return knativeList(c, r, "DomainMapping", all, func(m *mapping) string { return newestFirst(m.Created) }, (*mapping).view)
}

func (c *Cloud) deleteMapping(r *platform.Request) (any, error) {
	m, err := c.findMapping(r)
	if err == nil && !r.DryRun() && !m.Deleting {
		m.Deleting, m.Pending = true, true
		c.startMapping(m)
	}
	return knativeSuccess(), err
}
