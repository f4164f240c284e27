package httpconn

import (
	"context"
	"net/http"
	"net/http/httptest"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"runnel/internal/testkit"
	"runnel/internal/tlsconf"
)

func TestSlowClientsLeaveConnectionsForOthers(t *testing.T) {
	var hanging atomic.Int64
	server := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		if r.URL.Path == "/slow" {
			hanging.Add(1)
			<-r.Context().Done()
		}
	}))
	defer server.Close()
	endpoint, err := ParseEndpoint(server.URL)
	require.NoError(t, err)
	shared, senders := new(Pool), new(sync.WaitGroup)
	ctx, cancel := context.WithCancel(t.Context())
	defer senders.Wait()
	defer cancel()
	for range 2 * perServer {
		slow := shared.NewClient(tlsconf.Settings{}, 0)
		slow.callerOf(endpoint).wasSlow = true
		senders.Go(func() { _, _ = slow.Call(ctx, endpoint, "GET", "/slow", http.Header{}, nil) })
	}
	testkit.Eventually(t, func(c *assert.CollectT) { assert.EqualValues(c, perServerSlow, hanging.Load()) })
	_, err = shared.NewClient(tlsconf.Settings{}, testkit.Patience).Call(ctx, endpoint, "GET", "/quick", http.Header{}, nil)
	assert.NoError(t, err)
}

func TestATimeoutMakesAClientSlow(t *testing.T) {
	server := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) { <-r.Context().Done() }))
	defer server.Close()
	endpoint, err := ParseEndpoint(server.URL)
	require.NoError(t, err)
	client := new(Pool).NewClient(tlsconf.Settings{}, 10*time.Millisecond)
	_, err = client.Call(t.Context(), endpoint, "GET", "/", http.Header{}, nil)
	assert.ErrorContains(t, err, "no reply within")
	assert.True(t, client.callerOf(endpoint).wasSlow)
}
