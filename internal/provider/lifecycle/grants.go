package lifecycle

import (
	"context"
	"slices"
	"sync"

	"steady.local/steady/internal/core/iam"
	"steady.local/steady/internal/core/value"
	"steady.local/steady/internal/provider/catalog"
	"steady.local/steady/internal/provider/gcp"
)

// grants is the store of the IAM types. A grant's document is its share of the parent's policy.
type grants struct{ target }

func (g grants) read(ctx context.Context, state value.Value) (value.Value, error) {
	policy, err := g.collection.Policy(ctx, g.ref)
	if gcp.IsNotFound(err) {
		return value.Null, nil
	}
	if err != nil || g.Grant == catalog.Member && !iam.Holds(policy.Members(iam.RoleOf(state)), state.Get("member").Text()) {
		return value.Null, err
	}
	return g.share(policy, state), nil
}

func (g grants) share(policy iam.Policy, state value.Value) value.Value {
	role, known := iam.RoleOf(state), state.Get("members").Texts()
	// A deleted principal is nobody's to remove, so it is in state only if it was configured.
	members := slices.DeleteFunc(policy.Members(role), func(member string) bool { return iam.IsDeleted(member) && !iam.Holds(known, member) })
	return role.Binding(members).Set(state.Get("member"), "member").
		Set(policy.Document.Get("etag"), "etag").Set(value.String(policy.Data()), "policyData")
}

func (g grants) write(ctx context.Context, c change) (value.Value, error) {
	wanted, err := g.wanted(c.planned)
	if err != nil {
		return value.Null, err
	}
	g.provider.granted.add(g.parent(), wanted)
	policy, err := g.collection.EditPolicy(ctx, g.ref, func(policy iam.Policy) iam.Policy { return g.edit(policy, c.prior.Or(c.planned), wanted) })
	if err != nil {
		return value.Null, err
	}
	return g.share(policy, c.planned), nil
}

// remove spares what this run has granted. A grant that passes from one resource to another is
// created and destroyed in either order.
func (g grants) remove(ctx context.Context, state value.Value) error {
	_, err := g.collection.EditPolicy(ctx, g.ref, func(policy iam.Policy) iam.Policy {
		return g.edit(policy, state, iam.Policy{}).Add(g.provider.granted.on(g.parent()).Within(policy))
	})
	if gcp.IsNotFound(err) {
		return nil
	}
	return err
}

// wanted returns what a state grants, as a policy.
func (g grants) wanted(state value.Value) (iam.Policy, error) {
	members := state.Get("members").Texts()
	switch g.Grant {
	case catalog.Policy:
		return iam.Parse(state.Get("policy_data").Text())
	case catalog.Member:
		members = []string{state.Get("member").Text()}
	}
	return iam.Policy{}.With(iam.RoleOf(state), members), nil
}

// edit puts what is wanted in the place of all that a state owns.
func (g grants) edit(policy iam.Policy, state value.Value, wanted iam.Policy) iam.Policy {
	if g.Grant == catalog.Policy {
		return policy.Replace(wanted)
	}
	role, named := iam.RoleOf(state), append(state.Get("members").Texts(), state.Get("member").Text())
	others := slices.DeleteFunc(policy.Members(role), func(member string) bool {
		return iam.Holds(named, member) || iam.Holds(wanted.Members(role), member) || g.Grant == catalog.Binding && !iam.IsDeleted(member)
	})
	return policy.With(role, append(others, wanted.Members(role)...))
}

// parent is an object with a policy. A service is the same one in both versions of the API.
type parent struct {
	noun string
	ref  gcp.Ref
}

func (g grants) parent() parent { return parent{g.Parent.Noun, g.ref} }

// ledger holds what one run has granted on each parent.
type ledger struct {
	mutex    sync.Mutex
	policies map[parent]iam.Policy
}

func (l *ledger) add(on parent, granted iam.Policy) {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	l.policies[on] = l.policies[on].Add(granted)
}

func (l *ledger) on(parent parent) iam.Policy {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	return l.policies[parent]
}
