package teaext

import (
	"bytes"
	"context"
	"crypto/tls"
	"errors"
	"net/http"
	"sync"

	"gh-monitor/cycle/forge"
)

const maxRedirects = 5

var (
	verifyingClient = sync.OnceValue(func() *http.Client { return newHTTPClient(false) })
	insecureClient  = sync.OnceValue(func() *http.Client { return newHTTPClient(true) })
)

// newHTTPClient returns the client for requests that are sent without tea. insecure turns off
// certificate checks.
func newHTTPClient(insecure bool) *http.Client {
	return &http.Client{
		Transport: &http.Transport{
			Proxy:           http.ProxyFromEnvironment,
			TLSClientConfig: &tls.Config{InsecureSkipVerify: insecure},
			// A write on a connection that the server has since closed would have an unknown outcome.
			DisableKeepAlives: true,
		},
		// The token stays with its host, and a write never turns into a GET.
		CheckRedirect: func(next *http.Request, via []*http.Request) error {
			first := via[0]
			sameOrigin := next.URL.Scheme == first.URL.Scheme && next.URL.Host == first.URL.Host
			if first.Method != http.MethodGet || !sameOrigin || len(via) > maxRedirects {
				return http.ErrUseLastResponse
			}
			return nil
		},
	}
}

// sendDirect sends a request over HTTP with the login's token, without tea.
func (c *client) sendDirect(ctx context.Context, login savedLogin, req request, body []byte) (response, error) {
	address := c.login.URL + "/api/v1/" + req.endpoint()
	out, err := http.NewRequestWithContext(ctx, req.method, address, bytes.NewReader(body))
	if err != nil {
		return response{}, err
	}

	out.Header.Set("Authorization", "token "+login.Token)
	out.Header.Set("User-Agent", "gh-monitor")
	if body != nil {
		out.Header.Set("Content-Type", "application/json")
	}

	httpClient := verifyingClient
	if login.Insecure {
		httpClient = insecureClient
	}

	got, err := forge.Exchange(c.env.Clock, httpClient(), out)
	if errors.Is(err, forge.ErrTooLarge) {
		return response{}, errTooLarge
	}
	if err != nil {
		return response{}, err
	}
	return response{status: got.Status, header: got.Header, body: got.Body}, nil
}
