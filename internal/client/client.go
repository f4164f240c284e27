// Package client calls a daemon's REST API.
package client

import (
	"bytes"
	"context"
	"crypto/tls"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"strings"
	"time"

	"runnel/sql/value"
)

// The failures that callers tell apart. Any other is a Refusal.
var (
	ErrNoDaemon = errors.New("no daemon answers")
	ErrAccess   = errors.New("no access")
)

// Refusal is the daemon's own word on a request.
type Refusal struct {
	Status  int    `json:"-"`
	Message string `json:"message"`
}

func (r *Refusal) Error() string { return r.Message }

// Client is for one goroutine.
type Client struct {
	// URL holds no secret.
	URL   string
	token string
	http  *http.Client
	// identified says that what answers is known to be Runnel.
	identified bool
}

func newClient(address, token string, trust *tls.Config) *Client {
	// A reply may wait for a thousand rules to finish on a slow card, but a connection should not.
	const connectTimeout, replyTimeout = 5 * time.Second, 2 * time.Minute
	return &Client{URL: address, token: token, http: &http.Client{
		Transport: &http.Transport{
			DialContext: (&net.Dialer{Timeout: connectTimeout}).DialContext, TLSClientConfig: trust,
			TLSHandshakeTimeout: 2 * connectTimeout, ResponseHeaderTimeout: replyTimeout,
		},
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}}
}

// Path joins names into a path, whatever characters they have.
func Path(segments ...string) (path string) {
	for _, segment := range segments {
		path += "/" + url.PathEscape(segment)
	}
	return path
}

// Call returns the body of a successful reply.
func (c *Client) Call(ctx context.Context, method, path string, body []byte) ([]byte, error) {
	// eKuiper has the same port and calls, and would carry out an import that was meant as a dry run.
	if method != http.MethodGet && !c.identified {
		if _, err := c.Overview(ctx); err != nil {
			return nil, err
		}
	}
	reply, err := c.open(ctx, method, path, body)
	if err != nil {
		return nil, err
	}
	defer reply.Close()
	content, err := io.ReadAll(reply)
	if err != nil {
		return nil, c.unreachable(err)
	}
	return bytes.TrimSpace(content), nil
}

// Get returns a JSON reply.
func Get[T any](ctx context.Context, c *Client, path string) (reply T, err error) {
	content, err := c.Call(ctx, http.MethodGet, path, nil)
	if err == nil && json.Unmarshal(content, &reply) != nil {
		err = c.stranger()
	}
	return reply, err
}

func (c *Client) open(ctx context.Context, method, path string, body []byte) (io.ReadCloser, error) {
	request, err := http.NewRequestWithContext(ctx, method, c.URL+path, bytes.NewReader(body))
	if err != nil {
		return nil, err
	}
	if c.token != "" {
		request.Header.Set("Authorization", "Bearer "+c.token)
	}
	reply, err := c.http.Do(request)
	if err != nil {
		return nil, c.unreachable(err)
	} else if reply.StatusCode < http.StatusMultipleChoices {
		return reply.Body, nil
	}
	defer reply.Body.Close()
	return nil, c.refused(reply)
}

func (c *Client) refused(reply *http.Response) error {
	const longestReply = 16 << 20
	content, _ := io.ReadAll(io.LimitReader(reply.Body, longestReply)) // the status says enough without it
	refusal := &Refusal{Status: reply.StatusCode}
	if json.Unmarshal(content, refusal) != nil || refusal.Message == "" {
		refusal.Message = c.URL + " answers " + reply.Status + ": " + value.Excerpt(strings.TrimSpace(string(content)), 200)
	}
	switch {
	case reply.StatusCode == http.StatusUnauthorized && c.token == "":
		return fmt.Errorf("%w to %s: it needs a token; set RUNNEL_TOKEN or give --token-file", ErrAccess, c.URL)
	case reply.StatusCode == http.StatusUnauthorized:
		return fmt.Errorf("%w to %s: it does not accept the token", ErrAccess, c.URL)
	case reply.StatusCode == http.StatusForbidden:
		return fmt.Errorf("%w to %s: %w", ErrAccess, c.URL, refusal)
	case bytes.HasPrefix(content, []byte("Client sent an HTTP request to an HTTPS server")):
		return fmt.Errorf("%w to %s: it has TLS, so start the URL with https://", ErrAccess, c.URL)
	case reply.StatusCode == http.StatusNotFound && strings.HasPrefix(reply.Header.Get("Content-Type"), "text/html"):
		return c.stranger()
	case c.token != "":
		refusal.Message = strings.ReplaceAll(refusal.Message, "Bearer "+c.token, "Bearer ***") // a proxy's error page may quote the request
	}
	return refusal
}

func (c *Client) unreachable(err error) error {
	if errors.Is(err, context.Canceled) {
		return context.Canceled
	} else if untrusted, ok := errors.AsType[*tls.CertificateVerificationError](err); ok {
		return fmt.Errorf("%w to %s: %w; --cacert names the certificate to trust", ErrAccess, c.URL, untrusted.Err)
	}
	// The innermost cause is the plain one, such as "connection refused".
	for inner := err; inner != nil; inner = errors.Unwrap(inner) {
		err = inner
	}
	return fmt.Errorf("%w at %s (%w)", ErrNoDaemon, c.URL, err)
}

func (c *Client) stranger() error {
	return fmt.Errorf("%w at %s (what listens there is not Runnel)", ErrNoDaemon, c.URL)
}
