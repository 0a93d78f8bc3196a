package emulator_test

import (
	"crypto/x509"
	"encoding/base64"
	"encoding/json"
	"encoding/pem"
	"strings"
	"testing"
)

func TestAServiceAccount(t *testing.T) {
	c := open(t)
	one := accounts + "/" + account
	c.Call("GET", one, nil).Refused(404, "Unknown service account")
	c.Call("GET", api("iam", "v1/projects/-/serviceAccounts/"+account), nil).Refused(403, "iam.serviceAccounts.get")
	for _, id := range []string{"short", "Upper-case", "trailing-", strings.Repeat("a", 31)} {
		c.Call("POST", accounts, `{"accountId":"`+id+`"}`).Refused(400, "accountId")
	}
	id := c.makeAccount().Expect(`email = "`+account+`"`, `projectId = "demo"`).Body.Text("uniqueId")
	if len(id) != 21 {
		t.Errorf("the unique id is %q", id)
	}
	c.makeAccount().Refused(409, "Service account run-app already exists within project projects/demo.")
	c.Call("PATCH", one, `{"serviceAccount":{"displayName":"App","description":"unmasked"},"updateMask":"display_name"}`).Expect(`displayName = "App"`, `email = null`)
	c.Call("POST", one+":disable", nil).OK()
	c.Get(api("iam", "v1/projects/-/serviceAccounts/"+id)).Expect(`displayName = "App"`, `description = null`, `disabled = true`)
	c.Get(accounts + "/123456789012-compute@developer.gserviceaccount.com").Expect(`projectId = "demo"`)
	c.Get(api("iam", "v1/projects/-/serviceAccounts/demo@appspot.gserviceaccount.com")).Expect(`projectId = "demo"`)
}

func TestADeletedAccountsGrantsChangeNameAndNotEtag(t *testing.T) {
	c := open(t)
	id := c.makeAccount().OK().Body.Text("uniqueId")
	c.makeSecret("").OK()
	etag := c.grant(secret, accessor, "serviceAccount:"+account).OK().At("etag")
	c.Call("DELETE", accounts+"/"+account, nil).OK()
	policy := c.Get(secret+":getIamPolicy").Expect(`etag = `+etag, `bindings.0.members = ["deleted:serviceAccount:`+account+`?uid=`+id+`"]`)
	c.Call("POST", secret+":setIamPolicy", map[string]any{"policy": policy.Body}).OK()
}

func TestAKeyIsRealAndShownOnce(t *testing.T) {
	c := open(t)
	keys := accounts + "/" + account + "/keys"
	c.Call("POST", keys, nil).Refused(404, "")
	c.makeAccount().OK()
	key := c.Call("POST", keys, nil).OK().Body
	var file map[string]string
	if err := json.Unmarshal(must(base64.StdEncoding.DecodeString(key.Text("privateKeyData"))), &file); err != nil || file["client_email"] != account {
		t.Fatalf("the key is for %q: %v", file["client_email"], err)
	}
	block, _ := pem.Decode([]byte(file["private_key"]))
	must(x509.ParsePKCS8PrivateKey(block.Bytes))
	one := api("iam", "v1/"+key.Text("name"))
	c.Get(one).Expect(`privateKeyData = null`, `publicKeyData = null`)
	c.Get(one + "?publicKeyType=TYPE_X509_PEM_FILE").Expect(`publicKeyData has LS0t`)
	c.Call("DELETE", one, nil).OK()
	c.Get(keys).Expect(`keys = null`)
}

func TestADeletedRoleKeepsItsID(t *testing.T) {
	c := open(t)
	roles := api("iam", "v1/projects/demo/roles")
	const reader = `{"roleId":"reader","role":{"includedPermissions":["b.c.get","a.b.get"],"stage":"GA"}}`
	c.Call("POST", roles, reader).Expect(`name = "projects/demo/roles/reader"`, `includedPermissions = ["a.b.get","b.c.get"]`)
	c.Call("POST", roles, `{"roleId":"no-hyphens","role":{}}`).Refused(400, "roleId")
	c.Call("DELETE", roles+"/reader", nil).Expect(`deleted = true`)
	c.Get(roles).Expect(`roles = null`)
	c.Call("POST", roles, reader).Refused(409, "")
	c.Call("POST", roles+"/reader:undelete", nil).Expect(`deleted = null`)
	c.Get(roles).Expect(`roles.0.stage = "GA"`)
}

func TestAnIdentityPoolIsNamedByItsProjectsNumber(t *testing.T) {
	c, pools := open(t), api("iam", "v1/projects/demo/locations/global/workloadIdentityPools")
	c.Call("POST", pools+"?workloadIdentityPoolId=github", nil).OK()
	c.Call("POST", pools+"/github/providers?workloadIdentityPoolProviderId=actions", nil).OK()
	c.Get(pools+"/github/providers/actions").Expect(`name has projects/123456789012/locations/`, `state = "ACTIVE"`)
	c.Get(pools + "/github:listAttestationRules").Expect(`attestationRules = null`)
	c.Call("POST", pools+"/github:setAttestationRules", `{"attestationRules":[{"googleCloudResource":"//a"}]}`).OK()
	c.Get(pools + "/github:listAttestationRules").Expect(`attestationRules.0.googleCloudResource = "//a"`)
}

func TestAWorkforceProvidersSecretIsShownAsAThumbprint(t *testing.T) {
	c, pools := open(t), api("iam", "v1/locations/global/workforcePools")
	c.Call("POST", pools+"?workforcePoolId=staff", `{"parent":"organizations/123"}`).OK()
	c.Call("POST", pools+"/staff/providers?workforcePoolProviderId=okta", `{"oidc":{"clientSecret":{"value":{"plainText":"one"}}}}`).OK()
	first := c.Get(pools + "/staff/providers/okta").Expect(`oidc.clientSecret.value.plainText = null`).At("oidc.clientSecret.value.thumbprint")

	c.Call("PATCH", pools+"/staff/providers/okta?updateMask=oidc", `{"oidc":{"clientSecret":{"value":{"plainText":"two"}}}}`).OK()
	if second := c.Get(pools + "/staff/providers/okta").At("oidc.clientSecret.value.thumbprint"); first == second {
		t.Errorf("two secrets have the thumbprint %s", first)
	}
}
