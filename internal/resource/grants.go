package resource

import (
	"context"
	"slices"

	"steady.local/steady/internal/catalog"
	"steady.local/steady/internal/gcp"
	"steady.local/steady/internal/iam"
	"steady.local/steady/internal/value"
)

// grants is the store of the IAM types. A grant's document is its share of the parent's policy.
type grants struct{ subject }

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
	policy, err := g.edit(ctx, c.prior, c.planned)
	if err != nil {
		return value.Null, err
	}
	return g.share(policy, c.planned), nil
}

func (g grants) remove(ctx context.Context, state value.Value) error {
	if _, err := g.edit(ctx, state, value.Null); !gcp.IsNotFound(err) {
		return err
	}
	return nil
}

// edit takes the policy from one state of the grant to another. Either may be null.
func (g grants) edit(ctx context.Context, prior, next value.Value) (iam.Policy, error) {
	role, member := iam.RoleOf(next.Or(prior)), next.Or(prior).Get("member").Text()
	wanted, err := iam.Parse(next.Get("policy_data").Or(value.String("{}")).Text())
	if err != nil {
		return iam.Policy{}, err
	}
	return g.collection.EditPolicy(ctx, g.ref, func(policy iam.Policy) iam.Policy {
		held := policy.Members(role)
		switch {
		case g.Grant == catalog.Policy:
			return policy.Replace(wanted)
		case g.Grant == catalog.Binding:
			unclaimed := slices.DeleteFunc(held, func(m string) bool { return !iam.IsDeleted(m) || iam.Holds(prior.Get("members").Texts(), m) })
			return policy.With(role, iam.KeepDeleted(next.Get("members").Texts(), unclaimed))
		case next.IsNull():
			return policy.With(role, slices.DeleteFunc(held, func(m string) bool { return iam.Canonical(m) == iam.Canonical(member) }))
		}
		return policy.With(role, append(held, member))
	})
}
