// Package httpconn makes the HTTP requests of connectors: pooled connections, URL templates, oAuth and secrets.
package httpconn

import (
	"context"
	"crypto/tls"
	"net"
	"net/http"
	"sync"
	"time"

	"runnel/internal/tlsconf"
)

const (
	// perServer bounds the connections to a server. Actions whose last request was slow share only perServerSlow of them.
	perServer, perServerSlow = 64, 48
	slowRequest              = time.Second
	idleTime, connectTime    = 30 * time.Second, 30 * time.Second
	mostRedirects            = 5
)

// Pool has the servers that running connectors use.
type Pool struct {
	mu      sync.Mutex
	servers map[serverKey]*server
}

type serverKey struct {
	origin string
	tls    tlsconf.Settings
}

// server is the connections to one origin.
type server struct {
	serverKey
	users int
	// A request holds a place in all, and a slow action's in slow too. Channels serve those who wait in order.
	all, slow chan struct{}
	// http is made on first use, since loading certificates can fail.
	mu   sync.Mutex
	http *http.Client
}

func (p *Pool) join(key serverKey) *server {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.servers == nil {
		p.servers = map[serverKey]*server{}
	}
	if p.servers[key] == nil {
		p.servers[key] = &server{serverKey: key, all: make(chan struct{}, perServer), slow: make(chan struct{}, perServerSlow)}
	}
	p.servers[key].users++
	return p.servers[key]
}

func (p *Pool) leave(s *server) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if s.users--; s.users == 0 {
		if delete(p.servers, s.serverKey); s.http != nil {
			s.http.CloseIdleConnections()
		}
	}
}

// client speaks only HTTP/1.1, in which a timeout closes a connection that a dead uplink has left hanging.
func (s *server) client() (*http.Client, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.http != nil {
		return s.http, nil
	}
	throughProxy, err := s.tls.Load()
	if err != nil {
		return nil, err
	}
	dialer := &net.Dialer{Timeout: connectTime}
	s.http = &http.Client{CheckRedirect: checkRedirect, Transport: &http.Transport{
		Proxy: http.ProxyFromEnvironment, TLSClientConfig: throughProxy, TLSHandshakeTimeout: connectTime,
		MaxConnsPerHost: perServer, MaxIdleConnsPerHost: perServer, IdleConnTimeout: idleTime, MaxResponseHeaderBytes: LongestReply,
		DialContext: dialer.DialContext,
		DialTLSContext: func(ctx context.Context, network, address string) (net.Conn, error) {
			secure, err := s.tls.Load()
			if err != nil {
				return nil, err
			}
			return (&tls.Dialer{NetDialer: dialer, Config: secure}).DialContext(ctx, network, address)
		},
	}}
	return s.http, nil
}

// checkRedirect follows only those that keep the method and the body, and give no one else the credentials.
func checkRedirect(next *http.Request, before []*http.Request) error {
	status, last := next.Response.StatusCode, before[len(before)-1].URL
	keepsBody := status == http.StatusTemporaryRedirect || status == http.StatusPermanentRedirect
	if !keepsBody || next.URL.Host != last.Host || next.URL.Scheme != last.Scheme && next.URL.Scheme != "https" || len(before) > mostRedirects {
		return http.ErrUseLastResponse
	}
	return nil
}

// take waits for a place in a queue.
func take(ctx context.Context, places chan<- struct{}) error {
	select {
	case places <- struct{}{}:
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}
