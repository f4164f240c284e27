package mqttconn

import (
	"bytes"
	"crypto/tls"
	"io"
	"math/rand/v2"
	"net/http/httptest"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestWhenAReadIsFollowedByAPause(t *testing.T) {
	for name, c := range map[string]struct {
		gap, paused, want time.Duration
		received          int
		wrote             bool
	}{
		"close together":        {gap: time.Millisecond, received: 100, want: longestPause},
		"far apart":             {gap: longestPause, received: 100},
		"the pause paid":        {gap: longestPause, paused: longestPause, received: 100, want: longestPause},
		"the pause was in vain": {gap: 2 * longestPause, paused: longestPause, received: 100},
		"a fast flow":           {gap: time.Millisecond, received: enoughToRead/4 - 1, want: 4 * time.Millisecond},
		"acknowledging":         {gap: time.Millisecond, received: 100, wrote: true},
	} {
		now := time.Now()
		s := &pacedSocket{pause: c.paused, received: c.received, emptied: now.Add(-c.gap)}
		s.wrote.Store(c.wrote)
		s.planPause(now)
		assert.Equal(t, c.want, s.pause, name)
	}
}

func TestTLSRecordsAreReadTogetherUpToTheEnd(t *testing.T) {
	certified := httptest.NewTLSServer(nil)
	defer certified.Close()
	listener, err := tls.Listen("tcp", "127.0.0.1:0", certified.TLS)
	require.NoError(t, err)
	defer listener.Close()
	want := make([]byte, 1<<20)
	_, _ = rand.NewChaCha8([32]byte{}).Read(want)
	go func() {
		if server, err := listener.Accept(); assert.NoError(t, err) {
			defer server.Close()
			for rest, random := bytes.NewBuffer(want), rand.New(rand.NewPCG(1, 1)); rest.Len() > 0 && err == nil; {
				_, err = server.Write(rest.Next(1 + random.IntN(1<<random.IntN(15))))
			}
		}
	}()
	config := Config{Server: "ssl://" + listener.Addr().String()}
	config.InsecureSkipVerify = true
	socket, err := dial(t.Context(), config, func() bool { return true })
	require.NoError(t, err)
	defer socket.Close()
	got, err := io.ReadAll(socket)
	require.NoError(t, err)
	assert.True(t, bytes.Equal(want, got))
}
