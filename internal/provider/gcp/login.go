package gcp

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strings"

	"cloud.google.com/go/auth"
	"cloud.google.com/go/auth/credentials"
	"cloud.google.com/go/auth/credentials/externalaccount"
	"cloud.google.com/go/auth/credentials/impersonate"

	"steady.local/steady/internal/core/value"
)

// Login says who the client is. The first of External, AccessToken and Credentials that is set
// wins, and with none Application Default Credentials apply.
type Login struct {
	External    *ExternalLogin
	AccessToken string
	// Credentials is a file's path, or its JSON.
	Credentials string

	Impersonate       string
	Delegates, Scopes []string
	UniverseDomain    string
}

// ExternalLogin trades another identity provider's token for a service account's.
type ExternalLogin struct {
	Audience, ServiceAccount, IdentityToken string
}

// SubjectToken implements externalaccount.SubjectTokenProvider.
func (e *ExternalLogin) SubjectToken(context.Context, *externalaccount.RequestOptions) (string, error) {
	return e.IdentityToken, nil
}

type tokenSource = auth.TokenProvider

type fixedToken string

func (t fixedToken) Token(context.Context) (*auth.Token, error) {
	return &auth.Token{Value: string(t)}, nil
}

func (c *Client) token(ctx context.Context) (string, error) {
	source, err := c.tokens()
	if err != nil {
		return "", err
	}
	token, err := source.Token(ctx)
	if err == nil {
		return token.Value, nil
	}
	err = fmt.Errorf("cannot get an access token: %w", err)
	if refusal, ok := errors.AsType[*auth.Error](err); ok && refusal.Temporary() || neverConnected(err) {
		return "", &connectionError{err}
	}
	return "", err
}

func (l Login) tokenSource(client *http.Client) (tokenSource, error) {
	base, err := l.base(client)
	if err != nil || l.Impersonate == "" {
		return base, err
	}
	return impersonate.NewCredentials(&impersonate.CredentialsOptions{
		TargetPrincipal: l.Impersonate, Delegates: l.Delegates, Scopes: l.Scopes, UniverseDomain: l.UniverseDomain,
		Credentials: base, Client: &http.Client{Timeout: client.Timeout, Transport: &signedIn{base, client.Transport}},
	})
}

func (l Login) base(client *http.Client) (*auth.Credentials, error) {
	options := &credentials.DetectOptions{Scopes: l.Scopes, Client: client, UniverseDomain: l.UniverseDomain}
	switch {
	case l.External != nil:
		return externalaccount.NewCredentials(&externalaccount.Options{
			Audience: l.External.Audience, SubjectTokenType: "urn:ietf:params:oauth:token-type:jwt", SubjectTokenProvider: l.External,
			ServiceAccountImpersonationURL: address("https://iamcredentials."+l.UniverseDomain+"/v1/projects/-/serviceAccounts",
				l.External.ServiceAccount) + ":generateAccessToken",
			Scopes: l.Scopes, UniverseDomain: l.UniverseDomain, Client: client,
		})
	case l.AccessToken != "":
		token := l.AccessToken
		if text, err := os.ReadFile(token); err == nil { // hashicorp/google takes a file's path too.
			token = string(text)
		}
		return auth.NewCredentials(&auth.CredentialsOptions{TokenProvider: fixedToken(strings.TrimSpace(token))}), nil
	case l.Credentials != "":
		return fromFile(l.Credentials, options)
	}
	found, err := credentials.DetectDefault(options)
	if err != nil {
		return nil, fmt.Errorf("no credentials: run `gcloud auth application-default login`, set the provider's credentials or "+
			"access_token, or set GOOGLE_APPLICATION_CREDENTIALS, GOOGLE_CREDENTIALS or GOOGLE_OAUTH_ACCESS_TOKEN (%w)", err)
	}
	return found, nil
}

// fromFile never quotes its argument in an error, since that may be a key.
func fromFile(pathOrJSON string, options *credentials.DetectOptions) (*auth.Credentials, error) {
	text := []byte(pathOrJSON)
	if !strings.HasPrefix(strings.TrimSpace(pathOrJSON), "{") {
		if rest, inHome := strings.CutPrefix(pathOrJSON, "~/"); inHome {
			home, _ := os.UserHomeDir()
			pathOrJSON = filepath.Join(home, rest)
		}
		var err error
		if text, err = os.ReadFile(pathOrJSON); err != nil {
			return nil, fmt.Errorf("credentials is neither JSON nor the path of a file that can be read: %w", errors.Unwrap(err))
		}
	}
	file, err := value.Parse(text)
	if err != nil {
		return nil, errors.New("credentials is not valid JSON")
	}
	found, err := credentials.NewCredentialsFromJSON(credentials.CredType(file.Get("type").Text()), text, options)
	if err != nil {
		return nil, fmt.Errorf("credentials cannot be used: %w", err)
	}
	return found, nil
}

// signedIn is a transport that speaks as the base identity, to ask for another's token.
type signedIn struct {
	tokens tokenSource
	next   http.RoundTripper
}

func (s *signedIn) RoundTrip(r *http.Request) (*http.Response, error) {
	token, err := s.tokens.Token(r.Context())
	if err != nil {
		return nil, err
	}
	r = r.Clone(r.Context())
	r.Header.Set("Authorization", "Bearer "+token.Value)
	return s.next.RoundTrip(r)
}
