package mqttconn

import (
	"io"
	"log/slog"
	"net"
	"slices"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"runnel/internal/health"
	"runnel/internal/testkit"
)

// rig is a pool that reaches a Mosquitto through a link that can be cut, and a client that reaches it directly.
type rig struct {
	*testkit.Client
	t      *testing.T
	broker *testkit.Server
	link   *relay
	pool   *Pool
	config Config
}

func newRig(t *testing.T, clientID string, settings ...string) *rig {
	t.Parallel()
	r := &rig{t: t, broker: testkit.Mosquitto(t, settings...)}
	r.Client, r.link = testkit.Connect(t, r.broker.Address), newRelay(t, r.broker.Address)
	r.config = Config{Server: r.link.Addr().String(), ClientID: clientID}
	require.NoError(t, r.config.Check())
	r.newPool()
	r.pool.Start()
	return r
}

func (r *rig) newPool() {
	r.pool = NewPool("test", 1000, slog.New(slog.DiscardHandler))
	r.t.Cleanup(r.pool.Wait)
}

// stream is a subscriber and what it has received.
type stream struct {
	Subscriber
	recorder
	t     *testing.T
	ended sync.Once
}

func (r *rig) begin(subscription Subscription) *stream {
	s := &stream{t: r.t}
	subscription.Append = s.Append
	s.Subscriber = r.pool.Subscribe(r.config, subscription)
	r.t.Cleanup(s.stop)
	return s
}

func (r *rig) subscribe(name, filter string, qos byte) *stream {
	r.t.Helper()
	s := r.begin(Subscription{Stream: name, Filter: filter, QoS: qos})
	s.awaitState(health.Connected)
	return s
}

func (s *stream) stop()    { s.ended.Do(s.Stop) }
func (s *stream) suspend() { s.ended.Do(s.Suspend) }

func (s *stream) awaitState(want health.State) {
	s.t.Helper()
	testkit.Eventually(s.t, func(c *assert.CollectT) { assert.Equal(c, want, s.Status().State, s.Status().Problem) })
}

func (s *stream) received() []string {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.messages)
}

func (s *stream) await(want ...string) {
	s.t.Helper()
	testkit.Eventually(s.t, func(c *assert.CollectT) { assert.GreaterOrEqual(c, len(s.received()), len(want)) })
	require.Equal(s.t, want, s.received())
}

func (s *stream) setFull(full bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.full = full
}

func (s *stream) awaitRefusal() {
	s.t.Helper()
	testkit.Eventually(s.t, func(c *assert.CollectT) {
		s.mu.Lock()
		defer s.mu.Unlock()
		assert.Positive(c, s.refused)
	})
}

// relay forwards connections while it is up.
type relay struct {
	net.Listener
	mu      sync.Mutex
	down    bool
	sockets []net.Conn
	// mute drops what clients send, such as their acknowledgements.
	mute atomic.Bool
}

func newRelay(t *testing.T, target string) *relay {
	listener, err := new(net.ListenConfig).Listen(t.Context(), "tcp", "127.0.0.1:0")
	require.NoError(t, err)
	r := &relay{Listener: listener}
	t.Cleanup(func() {
		r.setDown(true)
		assert.NoError(t, r.Close())
	})
	go func() {
		for near, err := r.Accept(); err == nil; near, err = r.Accept() {
			r.forward(near, target)
		}
	}()
	return r
}

func (r *relay) forward(near net.Conn, target string) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if !r.down {
		if far, err := net.Dial("tcp", target); err == nil { //nolint:noctx // sessions say goodbye after the test's context has ended
			r.sockets = append(r.sockets, near, far)
			go pipe(near, far, new(atomic.Bool))
			go pipe(far, near, &r.mute)
			return
		}
	}
	_ = near.Close()
}

// mutable is a writer that can be muted.
type mutable struct {
	io.Writer
	mute *atomic.Bool
}

func (m mutable) Write(data []byte) (int, error) {
	if m.mute.Load() {
		return len(data), nil
	}
	return m.Writer.Write(data)
}

func pipe(to, from net.Conn, mute *atomic.Bool) {
	_, _ = io.Copy(mutable{to, mute}, from)
	_ = to.(*net.TCPConn).CloseWrite()
}

func (r *relay) setDown(down bool) {
	r.mu.Lock()
	defer r.mu.Unlock()
	for _, socket := range r.sockets {
		_ = socket.Close()
	}
	r.down, r.sockets = down, nil
}
