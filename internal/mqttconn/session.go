package mqttconn

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	paho "github.com/eclipse/paho.mqtt.golang"

	"runnel/internal/bell"
	"runnel/internal/health"
)

const (
	firstRetry, slowestRetry = 100 * time.Millisecond, 5 * time.Second
	connectTimeout           = 10 * time.Second
	keepAlive, pingTimeout   = 30 * time.Second, 15 * time.Second
	// farewellTimeout bounds each step of leaving, so that a dead link delays no shutdown.
	farewellTimeout = time.Second
)

// session is a client id at a broker. It outlives its connections, each of which is a new paho client.
type session struct {
	pool *Pool
	// ownID says that we made the client id up, so nothing that the broker has under it is anyone else's.
	ownID bool
	// users is guarded by the pool's mutex.
	users  int
	cancel func()
	ended  chan struct{}
	// changed tells run to compare the connection with what is wanted.
	changed        bell.Bell
	publishingQoS2 sync.Mutex
	inbox

	mu     sync.Mutex
	config Config
	// persistent says that the broker is to keep messages for us, and wipe that it is first to forget what it has.
	persistent, wipe bool
	link             health.Link
	live             *connection
	// connected is closed when live is set.
	connected chan struct{}
	// adjusted is closed when the next round of subscribing has ended.
	adjusted chan struct{}

	// subscribed has the filters that the broker may hold. Only run uses it.
	subscribed map[string]bool
}

func newSession(pool *Pool, config Config, ownID bool) *session {
	return &session{
		pool: pool, config: config, ownID: ownID, subscribed: map[string]bool{},
		ended: make(chan struct{}), changed: bell.New(), connected: make(chan struct{}), adjusted: make(chan struct{}),
		inbox: inbox{maxPayload: pool.maxPayload, unreleased: map[uint16]bool{}},
	}
}

// connection is one life of a session's socket.
type connection struct {
	client paho.Client
	wire   *conn
	config Config
	clean  bool
	// lost is cancelled, with the cause, when the connection ends.
	lost context.Context //nolint:containedctx // it is a signal, not a request's scope
	lose context.CancelCauseFunc
}

func (c *connection) wait(ctx context.Context, token paho.Token) error {
	select {
	case <-token.Done():
	case <-c.lost.Done():
	case <-ctx.Done():
	}
	select {
	case <-token.Done():
		return token.Error()
	default:
		return c.interruption(ctx)
	}
}

func (c *connection) interruption(ctx context.Context) error {
	return cmp.Or(context.Cause(c.lost), ctx.Err())
}

func lostBy(err error) error { return fmt.Errorf("connection lost: %w", err) }

// request makes count calls to paho in order, up to the first that fails. paho takes no context, and
// holds a caller for its whole write timeout if the broker does not read or the connection ends just then.
func (c *connection) request(ctx context.Context, count int, call func(i int) paho.Token) ([]paho.Token, error) {
	tokens, done := make([]paho.Token, count), make(chan struct{})
	go func() {
		for i := range tokens {
			if c.interruption(ctx) != nil {
				return
			}
			if tokens[i] = call(i); tokens[i].Error() != nil {
				tokens = tokens[:i+1] // a later call would overtake this one
				break
			}
		}
		close(done)
	}()
	select {
	case <-done:
		return tokens, nil
	case <-c.lost.Done():
	case <-ctx.Done():
	}
	return nil, c.interruption(ctx)
}

func (s *session) reconfigure(config Config) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if config != s.config {
		s.config = config
		s.changed.Ring()
	}
}

func (s *session) status() health.Link {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.link
}

func (s *session) waitForConnection(ctx context.Context) (*connection, error) {
	for {
		s.mu.Lock()
		live, connected := s.live, s.connected
		s.mu.Unlock()
		if live != nil {
			return live, nil
		}
		select {
		case <-connected:
		case <-ctx.Done():
			return nil, ctx.Err()
		}
	}
}

// wanted returns the configuration to connect with, and whether the session is to be a clean one.
func (s *session) wanted() (config Config, clean, wipe bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.config, s.wipe || !s.persistent, s.wipe
}

func (s *session) run(ctx context.Context) {
	select {
	case <-s.pool.started:
	case <-ctx.Done():
	}
	for pause := firstRetry; ctx.Err() == nil; {
		began := time.Now()
		err := s.connectAndServe(ctx)
		if err == nil || ctx.Err() != nil {
			continue
		}
		if s.fail(err); time.Since(began) > connectTimeout+slowestRetry {
			pause = firstRetry
		}
		select {
		case <-time.After(pause):
		case <-s.changed:
		case <-ctx.Done():
		}
		pause = min(2*pause, slowestRetry)
	}
	if config, _, wipe := s.wanted(); wipe {
		farewell, cancel := context.WithTimeout(context.Background(), farewellTimeout)
		defer cancel()
		if live, err := s.connect(farewell, config, true); err == nil {
			live.disconnect()
		}
	}
}

func (s *session) fail(err error) {
	s.mu.Lock()
	err = problem(s.config.Server, err)
	isNews := s.link.State != health.Disconnected || s.link.Problem != err.Error()
	s.link.Down(err)
	s.mu.Unlock()
	if s.settleAll(); isNews {
		s.pool.log.Warn("no connection to the MQTT broker; trying again", "error", err)
	}
}

// connectAndServe returns nil when the connection has been left on purpose.
func (s *session) connectAndServe(ctx context.Context) error {
	s.mu.Lock()
	config, clean := s.config, s.wipe || !s.persistent
	wiping := s.wipe
	s.wipe, s.link.Tried = false, time.Now()
	s.mu.Unlock()
	live, err := s.connect(ctx, config, clean)
	if err != nil {
		s.mu.Lock()
		s.wipe = s.wipe || wiping
		s.mu.Unlock()
		return err
	}
	defer s.leave(live)
	if clean {
		clear(s.subscribed)
	}
	for first := true; ; first = false {
		if config, clean, wipe := s.wanted(); wipe || config != live.config || clean != live.clean {
			return nil
		}
		if first {
			s.deactivateAll()
			s.announce(live)
		}
		var retry <-chan time.Time
		if !live.clean {
			refused, err := s.subscribe(ctx, live, first)
			if err != nil {
				return err
			} else if refused {
				retry = time.After(slowestRetry)
			}
		}
		select {
		case <-s.changed:
		case <-retry:
		case <-live.lost.Done():
			return context.Cause(live.lost)
		case <-ctx.Done():
			return nil
		}
	}
}

func (s *session) announce(live *connection) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.link.State == health.Disconnected {
		s.pool.log.Info("connected to the MQTT broker", "server", live.config.Server)
	}
	s.link.Up()
	s.live = live
	close(s.connected)
}

func (s *session) leave(live *connection) {
	s.mu.Lock()
	if s.live != nil {
		s.live, s.connected = nil, make(chan struct{})
	}
	s.mu.Unlock()
	live.disconnect()
}

func (s *session) connect(ctx context.Context, config Config, clean bool) (*connection, error) {
	socket, err := dial(ctx, config, s.unhurried)
	if err != nil {
		return nil, err
	}
	live := &connection{wire: newConn(socket, &s.inbox), config: config, clean: clean}
	live.lost, live.lose = context.WithCancelCause(context.Background())
	protocol := uint(4)
	if config.ProtocolVersion == "3.1" {
		protocol = 3
		// MQTT 3.1 does not say whether the broker has kept the session.
		live.wire.sessionPresent.Store(!clean)
	}
	live.client = paho.NewClient(paho.NewClientOptions().
		AddBroker(config.Server).SetCustomOpenConnectionFn(live.wire.handOver).
		SetClientID(config.ClientID).SetUsername(config.Username).SetPassword(config.Password).
		SetProtocolVersion(protocol).SetCleanSession(clean).
		SetKeepAlive(keepAlive).SetPingTimeout(pingTimeout).SetConnectTimeout(connectTimeout).SetWriteTimeout(keepAlive).
		// paho's own reconnect reports publishes as done that the broker never confirmed.
		SetAutoReconnect(false).
		SetConnectionLostHandler(func(_ paho.Client, err error) { live.lose(lostBy(err)) }))
	connecting := live.client.Connect()
	if err := live.wait(ctx, connecting); err != nil {
		live.wire.abandon()
		<-connecting.Done()
		live.disconnect()
		return nil, explainRefusal(config, err)
	}
	return live, nil
}

func (c *connection) disconnect() {
	c.lose(errors.New("disconnected"))
	if c.client.IsConnectionOpen() {
		c.client.Disconnect(uint(farewellTimeout.Milliseconds()))
	}
	c.wire.abandon()
}
