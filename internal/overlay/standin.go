package overlay

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"github.com/hashicorp/terraform-plugin-go/tfprotov5"

	"steady.local/steady/internal/provider/catalog"
)

// standIn is what it takes for Steady to serve one type in the installed schema.
type standIn struct {
	*bridge
	// unprotected is set where the incumbent has no deletion_protection, and so deletes freely.
	unprotected bool
	// sharesIdentity is set where the engine expects the resource identity that Steady gives.
	sharesIdentity bool
}

// newStandIn fails, with the reason, if Steady can serve no resource of the type.
func newStandIn(t *catalog.Type, incumbent Incumbent, installed typeSchema, identity []string) (standIn, error) {
	if installed.Version > t.Version {
		return standIn{}, fmt.Errorf("its state is of version %d, and Steady knows up to %d", installed.Version, t.Version)
	}
	if installed.Members == nil {
		return standIn{}, errors.New("its schema does not have the type")
	}
	b, err := newBridge(t.Fields, installed.Members, "")
	if err != nil {
		return standIn{}, err
	}
	if t.Fields.Named("lifecycle_rule") != nil && incumbent.Major() < 6 {
		// 5.x sends an age of zero unless told not to, which changes what gets deleted.
		b = cmp.Or(b, &bridge{})
		b.unlike = []string{"lifecycle_rule"}
	}
	return standIn{
		bridge:         b,
		unprotected:    b != nil && slices.Contains(b.missing, "deletion_protection"),
		sharesIdentity: t.Identity && slices.Equal(identity, []string{"location", "name", "project"}),
	}, nil
}

// objection names something in a configuration or a state that Steady would drop, or returns "".
func (s standIn) objection(config, state *tfprotov5.DynamicValue) string {
	return cmp.Or(s.unserved(rawOf(config), isUnset), s.unserved(rawOf(state), isZero))
}

// inward adds to a value what the installed version implies by lacking a member.
func (s standIn) inward(object *tfprotov5.DynamicValue) *tfprotov5.DynamicValue {
	if !s.unprotected {
		return object
	}
	return withFalse(object, "deletion_protection")
}

// identity returns Steady's where the engine expects it, and else the one that the engine sent.
func (s standIn) identity(own, sent *tfprotov5.ResourceIdentityData) *tfprotov5.ResourceIdentityData {
	if s.sharesIdentity {
		return own
	}
	return sent
}
