package run

import (
	"cmp"
	"encoding/base64"
	"encoding/binary"
	"strings"

	"steady.local/steady/emulator/internal/discovery"
	"steady.local/steady/emulator/internal/platform"
	"steady.local/steady/emulator/internal/platform/doc"
)

// freshEtag is all there is of a policy that was never set (gcp-local, run-service-lifecycle).
const freshEtag = "ACAB"

func (w *workload) policyEtag() string {
	if w.PolicyWritten.IsZero() {
		return freshEtag
	}
	return base64.StdEncoding.EncodeToString(binary.BigEndian.AppendUint64(nil, 0x07<<56|uint64(w.PolicyWritten.UnixMicro())))
}

func (w *workload) policy(version string) (any, error) {
	policy, err := w.Bindings.View(version)
	if err != nil {
		return nil, err
	}
	if w.PolicyWritten.IsZero() {
		clear(policy)
	}
	policy["etag"] = w.policyEtag()
	policy.Put("auditConfigs", doc.List(w.AuditConfigs))
	return policy, nil
}

func (k *kind) getPolicy(c *Cloud, r *platform.Request) (any, error) {
	w, err := c.find(k, r)
	if err != nil {
		return nil, err
	}
	return w.policy(r.Query.Get("options.requestedPolicyVersion"))
}

// setPolicy overwrites when it has no etag (cloud.google.com/iam/docs/allow-policies), and writes audit
// configurations only when the mask names them (discovery, SetIamPolicyRequest).
func (k *kind) setPolicy(c *Cloud, r *platform.Request) (any, error) {
	sent, err := discovery.Decode("v2.GoogleIamV1SetIamPolicyRequest", r.Body)
	if err != nil {
		return nil, err
	}
	w, err := c.find(k, r)
	if err != nil {
		return nil, err
	}
	if !sent.Has("policy") {
		return nil, platform.Required.At("policy", "must be specified.")
	}
	bindings, err := platform.NormalizeBindings(sent.Object("policy"), c.Behavior.KeepMemberCase)
	if err != nil {
		return nil, err
	}
	if k != service && c.Behavior.ServiceConditionsOnly && bindings.Conditional() {
		return nil, platform.Invalid.Errorf("Conditions are not supported on %s.", k.collection)
	}
	// Bytes may come in either base64 alphabet, with or without padding.
	etag := strings.NewReplacer("-", "+", "_", "/", "=", "").Replace(sent.Text("policy.etag"))
	if etag != "" && etag != strings.TrimRight(w.policyEtag(), "=") {
		return nil, platform.Aborted.Errorf("There were concurrent policy changes. Please retry the whole read-modify-write with exponential backoff.")
	}
	mask := cmp.Or(sent.Text("updateMask"), "bindings")
	if strings.Contains(mask, "bindings") {
		w.Bindings = bindings
	}
	if strings.Contains(mask, "audit") {
		w.AuditConfigs = sent.Objects("policy.auditConfigs")
	}
	w.PolicyWritten = c.Now()
	c.workloads.Put(w.parent(), w.Name, w)
	return w.policy("3")
}

func (c *Cloud) testPermissions(r *platform.Request) (any, error) {
	sent, err := discovery.Decode("v2.GoogleIamV1TestIamPermissionsRequest", r.Body)
	reply := doc.Object{}
	reply.Put("permissions", c.Granted(sent.Texts("permissions")))
	return reply, err
}
