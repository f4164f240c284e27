package httppush

import (
	"errors"
	"net/http"
	"sync"
	"time"

	"runnel/internal/health"
	"runnel/internal/webserver"
	"runnel/sources"
)

const listenRetry = 2 * time.Second

// server listens while it has an endpoint.
type server struct {
	Options
	largeBodies chan struct{}

	// mu is held for reading while a message is appended, so that an endpoint that has gone gets no more.
	mu sync.RWMutex
	// endpoints are by stream, so that a new one takes over from the old at one instant.
	endpoints map[string]*endpoint
	link      health.Link
	// stop is nil unless it listens.
	stop func() error
}

// endpoint is a running source.
type endpoint struct {
	*server
	sources.SettledAtOnce
	stream, method, path string
	to                   sources.Receiver
}

func (s *server) add(e *endpoint) *endpoint {
	s.mu.Lock()
	s.endpoints[e.stream] = e
	s.mu.Unlock()
	s.listen()
	return e
}

// listen tries again by itself, as the address may be in use or not be up yet.
func (s *server) listen() {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.stop != nil || len(s.endpoints) == 0 {
		return
	}
	listener, _, err := webserver.Listen(s.Address, s.TLSCert, s.TLSKey)
	if s.link.Tried = time.Now(); err != nil {
		s.retry(err)
		return
	}
	s.link.Up()
	s.stop = webserver.Serve(listener, s, s.Log, func(err error) {
		if !errors.Is(err, http.ErrServerClosed) {
			s.mu.Lock()
			defer s.mu.Unlock()
			s.retry(err)
		}
	})
}

func (s *server) retry(err error) {
	s.link.Down(err)
	s.stop = nil
	time.AfterFunc(listenRetry, s.listen)
}

// Status implements sources.Source.
func (e *endpoint) Status() health.Link {
	e.mu.RLock()
	defer e.mu.RUnlock()
	return e.link
}

// Suspend implements sources.Source. A sender that is refused keeps its message.
func (e *endpoint) Suspend() { e.Stop() }

// Stop implements sources.Source.
func (e *endpoint) Stop() {
	var stop func() error
	e.mu.Lock()
	if e.endpoints[e.stream] == e {
		delete(e.endpoints, e.stream)
	}
	if len(e.endpoints) == 0 {
		stop, e.stop = e.stop, nil
	}
	e.mu.Unlock()
	if stop != nil {
		_ = stop() // nothing more can be done about a socket that does not close
	}
}
