package iam

import (
	"crypto/rand"
	"crypto/rsa"
	"crypto/sha256"
	"crypto/x509"
	"encoding/base64"
	"encoding/json"
	"encoding/pem"
	"fmt"
	"time"

	"steady.local/steady/emulator/internal/platform"
	"steady.local/steady/emulator/internal/platform/doc"
	"steady.local/steady/emulator/internal/platform/resource"
)

// mostKeys is from cloud.google.com/iam/quotas.
const mostKeys = 10

// createKey makes a real key pair, since clients parse it. As on Google, only this reply has the private half, and it
// is not stored (discovery, ServiceAccountKey). Nothing accepts the key.
func createKey(c *resource.Call) (any, error) {
	if c.Target.Dir().Collection() != "serviceAccounts" {
		return c.Create() // The keys of identity pools are generic.
	}
	account, err := c.Lookup(c.Target.Dir())
	switch {
	case err != nil:
		return nil, err
	case c.Sent.Text("privateKeyType") == "TYPE_PKCS12_FILE":
		return nil, platform.NotEmulated.Errorf("Keys in PKCS #12 files are not emulated.")
	case c.Count(c.Target) >= mostKeys:
		return nil, platform.FailedPrecondition.Errorf("Precondition check failed: a service account can have at most %d keys.", mostKeys)
	}
	now := c.Now()
	private, certificate, err := keyPair(now)
	if err != nil {
		return nil, err
	}
	id := fmt.Sprintf("%x", sha256.Sum256(certificate))[:40]
	o := &platform.Object{Name: c.Target.Child(id), Body: doc.Object{
		"name": c.Target.Child(id).Relative(), "keyAlgorithm": "KEY_ALG_RSA_2048", "keyOrigin": "GOOGLE_PROVIDED", "keyType": "USER_MANAGED",
		"validAfterTime": now.Format(time.RFC3339), "validBeforeTime": "9999-12-31T23:59:59Z", "publicKeyData": base64.StdEncoding.EncodeToString(certificate),
	}}
	c.About(o.Name)
	c.Put(o)
	file, err := json.Marshal(doc.Object{
		"type": "service_account", "project_id": account.Body["projectId"], "private_key_id": id, "private_key": string(private),
		"client_email": account.Body["email"], "client_id": account.Body["uniqueId"], "token_uri": "https://oauth2.googleapis.com/token",
	})
	reply := c.View(o)
	reply["privateKeyType"], reply["privateKeyData"] = "TYPE_GOOGLE_CREDENTIALS_FILE", base64.StdEncoding.EncodeToString(file)
	return reply, err
}

// keyPair returns a private key and its certificate, in PEM.
func keyPair(now time.Time) (private, certificate []byte, err error) {
	key, err := rsa.GenerateKey(rand.Reader, 2048)
	if err != nil {
		return nil, nil, err
	}
	if private, err = x509.MarshalPKCS8PrivateKey(key); err != nil {
		return nil, nil, err
	}
	template := &x509.Certificate{NotBefore: now, NotAfter: time.Date(9999, 12, 31, 23, 59, 59, 0, time.UTC)}
	certificate, err = x509.CreateCertificate(rand.Reader, template, template, &key.PublicKey, key)
	return pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: private}), pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: certificate}), err
}

// viewKey shows the public half only to a read that asks for it.
func viewKey(c *resource.Call, view doc.Object) {
	if kind := c.Query("publicKeyType"); kind == "" || kind == "TYPE_NONE" {
		delete(view, "publicKeyData")
	}
}
