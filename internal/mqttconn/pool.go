package mqttconn

import (
	"context"
	"crypto/sha256"
	"fmt"
	"log/slog"
	"sync"

	"runnel/internal/health"
)

// Pool holds the sessions. There is one for each broker and client id, since two would evict each other.
type Pool struct {
	installation string
	maxPayload   int
	log          *slog.Logger
	started      chan struct{}
	running      sync.WaitGroup

	mu       sync.Mutex
	sessions map[string]*session
}

// NewPool returns a pool that connects nothing before Start. The client ids
// that it makes up depend on the installation's id, and so outlast a restart.
func NewPool(installation string, maxPayload int, log *slog.Logger) *Pool {
	return &Pool{installation: installation, maxPayload: maxPayload, log: log, started: make(chan struct{}), sessions: map[string]*session{}}
}

// Start lets the sessions connect. Call it once every stream has subscribed:
// a resumed session delivers at once, and what nobody wants is discarded.
func (p *Pool) Start() { close(p.started) }

// Wait returns when all sessions have been released and have said goodbye.
func (p *Pool) Wait() { p.running.Wait() }

// clientID has the 23 characters that every broker must take.
func (p *Pool) clientID(purpose string) string {
	sum := sha256.Sum256([]byte(p.installation + purpose))
	return fmt.Sprintf("runnel%x", sum)[:23]
}

// acquire returns the session for a configuration. If its settings differ, the new ones win.
func (p *Pool) acquire(config Config, purpose string) *session {
	ownID := config.ClientID == ""
	if ownID {
		config.ClientID = p.clientID(purpose)
	}
	key := config.Server + " " + config.ClientID
	p.mu.Lock()
	defer p.mu.Unlock()
	s := p.sessions[key]
	if s != nil && s.users > 0 {
		s.users++
		s.reconfigure(config)
		return s
	}
	predecessor := s
	s = newSession(p, config, ownID)
	p.sessions[key] = s
	ctx, cancel := context.WithCancel(context.Background())
	s.users, s.cancel = 1, cancel
	p.running.Go(func() {
		if predecessor != nil {
			<-predecessor.ended
		}
		s.run(ctx)
		p.mu.Lock()
		defer p.mu.Unlock()
		if close(s.ended); p.sessions[key] == s {
			delete(p.sessions, key)
		}
	})
	return s
}

// release gives up a session, and reports whether that ends it.
func (p *Pool) release(s *session) bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	if s.users--; s.users == 0 {
		s.cancel()
	}
	return s.users == 0
}

// Publisher publishes on a session that it shares with all that have the same configuration.
type Publisher struct {
	session *session
	// spare is the last flight, if nothing else holds it.
	spare *flight
}

// NewPublisher returns a publisher for a checked configuration.
func (p *Pool) NewPublisher(config Config) *Publisher {
	return &Publisher{session: p.acquire(config, fmt.Sprintf("publish %#v", config))}
}

// Status returns the state of the connection.
func (p *Publisher) Status() health.Link { return p.session.status() }

// Close releases the session.
func (p *Publisher) Close() { p.session.pool.release(p.session) }
