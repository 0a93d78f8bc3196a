package lifecycle

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"

	"steady.local/steady/internal/core/iam"
	"steady.local/steady/internal/core/value"
	"steady.local/steady/internal/provider/catalog/release"
)

// Google deletes an object's IAM policy with the object, and an engine sees no reason to touch a grant
// whose arguments stay the same. This file keeps the configuration's grants when their parent is
// replaced under the same name. A grant that is planned after its parent plans a write of its own. One
// that is planned before it, as it may be with no reference between them, is put back by the parent.

// HandOver is the list of grants that a create has to put back, as JSON. It is for engines that plan
// in one process and apply in another, and that show the second only the resources that change.
type HandOver string

// planCreate notes that an object is to be made, and returns the grants on it that were planned earlier.
func (s target) planCreate() HandOver {
	s.provider.ledger.noteCreate(s)
	var earlier []value.Value
	for _, e := range s.provider.ledger.beside(s) {
		if e.standing == held {
			earlier = append(earlier, value.Object(value.Members{"type": value.String(e.Name), "state": e.state}))
		}
	}
	return HandOver(value.List(earlier...).String())
}

// takeOver enters what the plan of a replacement handed over. An empty text comes from a plain delete.
func (s target) takeOver(grants HandOver) {
	if grants == "" {
		return
	}
	s.provider.ledger.noteCreate(s)
	list, _ := value.Parse([]byte(grants))
	for _, item := range list.Items() {
		if t := release.Named(item.Get("type").Text()); t != nil {
			s.provider.ledger.note(s.provider.grantOf(t, item.Get("state")), held)
		}
	}
}

// restoreGrants gives a new object the grants that this run has seen for it. A failure is only a
// warning, since an error would have the engine replace the object again.
func (s target) restoreGrants(ctx context.Context) Diagnostics {
	var writes errgroup.Group
	for _, e := range s.provider.ledger.beside(s) {
		if e.standing == revoked {
			continue
		}
		writes.Go(func() error {
			_, err := e.collection.EditPolicy(ctx, e.ref, func(policy iam.Policy) iam.Policy {
				if s.provider.ledger.isRevoked(e.grant) {
					return policy // Its destroy has overtaken this write.
				}
				return e.edit(policy, e.state, e.wanted)
			})
			return err
		})
	}
	if err := writes.Wait(); err != nil {
		return Diagnostics{{Warning: true, Summary: fmt.Sprintf("Not all grants are back on %s %q", s.Noun, s.ref.Name),
			Detail: sentence(err.Error()) + "\n\nRefresh, and apply again to make them."}}
	}
	return nil
}

// warnOfLostGrants says what a policy holds that its object's replacement takes away. It cannot leave
// out all that the configuration holds, since most grants are planned after their parent.
func (s target) warnOfLostGrants(ctx context.Context) Diagnostics {
	if !s.provider.connectable() {
		return nil
	}
	ctx, cancel := context.WithTimeout(ctx, readTimeout)
	defer cancel()
	policy, err := s.collection.Policy(ctx, s.ref)
	if err != nil {
		return nil // Replacing an object takes no right to read its policy.
	}
	var kept iam.Policy
	for _, e := range s.provider.ledger.beside(s) {
		kept = kept.Add(e.wanted)
	}
	var roles []string
	for _, role := range policy.Roles() {
		members := slices.DeleteFunc(policy.Members(role), func(member string) bool {
			// Every new bucket gets the grants to projectOwner and its like.
			return iam.Holds(kept.Members(role), member) || iam.IsDeleted(member) || strings.HasPrefix(member, "project")
		})
		if len(members) > 0 {
			roles = append(roles, fmt.Sprintf("%d of %s", len(members), role.Name))
		}
	}
	if len(roles) == 0 {
		return nil
	}
	return Diagnostics{{Warning: true, Summary: fmt.Sprintf("Replacing the %s drops the grants that this configuration does not hold", s.Noun),
		Detail: fmt.Sprintf("Google deletes the IAM policy of %q with it. Its grants include %s. Those that this configuration holds are made again "+
			"in the same apply. Any that the run destroys, or that was made elsewhere, is lost.", s.ref.Name, strings.Join(roles, ", "))}}
}
