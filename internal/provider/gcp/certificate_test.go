package gcp_test

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"encoding/pem"
	"fmt"
	"io"
	"math/big"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"testing"
	"time"

	"steady.local/steady/internal/core/value"
	"steady.local/steady/internal/provider/lifecycle"
)

// TestClientCertificates uses the real network stack, on loopback. A process reads its trusted roots and its
// default certificate only once, so the cases share one server and one certificate.
func TestClientCertificates(t *testing.T) {
	if runtime.GOOS != "linux" {
		t.Skip("only Linux takes its trusted roots from SSL_CERT_FILE")
	}
	var seen []string
	server := httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		seen = append(seen, fmt.Sprint(r.URL.Path, " ", len(r.TLS.PeerCertificates)))
		_, _ = io.WriteString(w, `{"name": "data", "access_token": "federated", "token_type": "Bearer", "expires_in": 3600}`)
	}))
	server.TLS = &tls.Config{ClientAuth: tls.RequestClientCert}
	server.StartTLS()
	defer server.Close()

	folder := t.TempDir()
	write := func(name, format string, arguments ...any) string {
		if err := os.WriteFile(filepath.Join(folder, name), fmt.Appendf(nil, format, arguments...), 0o600); err != nil {
			t.Fatal(err)
		}
		return filepath.Join(folder, name)
	}
	writePEM := func(name, kind string, der []byte) string {
		return write(name, "%s", pem.EncodeToMemory(&pem.Block{Type: kind, Bytes: der}))
	}
	key, _ := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	template := &x509.Certificate{SerialNumber: big.NewInt(1), NotAfter: time.Now().Add(time.Hour)}
	certificate, _ := x509.CreateCertificate(rand.Reader, template, template, &key.PublicKey, key)
	keyDER, _ := x509.MarshalECPrivateKey(key)
	t.Setenv("HOME", folder)
	t.Setenv("SSL_CERT_FILE", writePEM("roots", "CERTIFICATE", server.Certificate().Raw))
	t.Setenv("GOOGLE_API_CERTIFICATE_CONFIG", write("config", `{"cert_configs": {"workload": {"cert_path": %q, "key_path": %q}}}`,
		writePEM("certificate", "CERTIFICATE", certificate), writePEM("key", "EC PRIVATE KEY", keyDER)))
	federation := write("federation", `{"type": "external_account", "audience": "pool", "subject_token_type": "urn:ietf:params:oauth:token-type:mtls",
		"token_url": %q, "credential_source": {"certificate": {"use_default_certificate_config": true}}}`, server.URL+"/token")

	for _, c := range []struct {
		setting, given, useCertificate string
		want                           []string
	}{
		{"access_token", "t", "", []string{"/b/data 0"}},
		{"access_token", "t", "true", []string{"/b/data 1"}},
		{"credentials", federation, "", []string{"/token 1", "/b/data 0"}},
	} {
		seen = nil
		t.Setenv("GOOGLE_API_USE_CLIENT_CERTIFICATE", c.useCertificate)
		settings := value.Null.Set(value.String(c.given), c.setting).Set(value.String(server.URL), "storage_custom_endpoint")
		provider, diagnostics := lifecycle.Configure(settings, lifecycle.Host{Second: time.Millisecond, Getenv: func(name string) string {
			return map[string]string{"GOOGLE_API_USE_CLIENT_CERTIFICATE": c.useCertificate}[name]
		}})
		if diagnostics.Failed() {
			t.Fatal(diagnostics)
		}
		if diagnostics = readBucket(t, provider); diagnostics.Failed() || !slices.Equal(seen, c.want) {
			t.Errorf("with %s and %q the server saw %q: %v", c.setting, c.useCertificate, seen, diagnostics)
		}
	}
}
