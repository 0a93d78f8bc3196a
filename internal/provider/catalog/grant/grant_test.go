package grant

import (
	"testing"

	"steady.local/steady/internal/core/value"
	. "steady.local/steady/internal/provider/catalog/row"
)

func TestOnlyAnAddressIsTheSameInAnyCase(t *testing.T) {
	for pair, same := range map[[2]string]bool{
		{"user:Jo@example.com", "user:jo@example.com"}: true, {"User:jo@example.com", "user:jo@example.com"}: false,
		{"principal://pool/Jo", "principal://pool/jo"}: false,
	} {
		if got := Text("x", "", samePrincipal).Same(value.String(pair[0]), value.String(pair[1]), nil); got != same {
			t.Errorf("%q: same is %t", pair, got)
		}
	}
}
