package mqttconn

import (
	"slices"
	"sync"

	"runnel/internal/health"
	"runnel/internal/journal"
)

// Subscription asks for a stream's messages.
type Subscription struct {
	Stream, Filter string
	QoS            byte
	// Resume keeps what the broker has queued, where otherwise the stream starts afresh.
	Resume bool
	// Append takes a batch and resets it, or fails and is tried again.
	Append func(*journal.Batch) error
	// Tail passes on the last messages that were appended. It may be nil.
	Tail func(func(*journal.Message))
	// Unhurried reports whether messages may wait a few milliseconds for others. It may be nil.
	Unhurried func() bool
}

// subscriber is a Subscription in a session. The inbox's mutex guards its fields.
type subscriber struct {
	Subscription
	session *session
	settled chan struct{}
	settle  func()

	// match is the filter less any $share prefix, or empty to take nothing. matched is the last topic that passed it.
	match   string
	matched []byte
	batch   journal.Batch
	// fresh says that it has never had the retained messages, and takesRetained that they are for it now.
	fresh, takesRetained bool
	// forgotten says that they come only because the broker has lost the session.
	forgotten bool
	active    bool
	refusal   error
	// past is read when the connection first brings something that may be a repeat.
	past *past
}

// Subscriber is a running subscription.
type Subscriber struct{ *subscriber }

// Subscribe starts a subscription for a checked configuration. It takes over
// from the same stream's on the same session. Unless the configuration names
// a client id, each stream has a session of its own, so one that is full holds up no other.
func (p *Pool) Subscribe(config Config, subscription Subscription) Subscriber {
	s := p.acquire(config, "stream "+subscription.Stream)
	added := &subscriber{Subscription: subscription, session: s, settled: make(chan struct{}), match: unshared(subscription.Filter), fresh: !subscription.Resume}
	added.settle = sync.OnceFunc(func() { close(added.settled) })

	s.routing.Lock()
	isFirst := len(s.subscribers) == 0
	if i := slices.IndexFunc(s.subscribers, func(other *subscriber) bool { return other.Stream == added.Stream }); i >= 0 {
		old := s.subscribers[i]
		added.batch, old.batch, added.fresh = old.batch, journal.Batch{}, old.fresh || old.Filter != added.Filter
		s.subscribers[i] = added
	} else {
		s.subscribers = append(s.subscribers, added)
	}
	s.routing.Unlock()

	s.mu.Lock()
	defer s.mu.Unlock()
	// If the broker was away when the stream last stopped, it has gone on queueing.
	s.persistent, s.wipe = true, s.wipe || isFirst && s.ownID && !subscription.Resume
	s.changed.Ring()
	return Subscriber{added}
}

// Settled is closed once the first attempt to subscribe has succeeded or failed.
func (s Subscriber) Settled() <-chan struct{} { return s.settled }

// Status returns the state of the connection, which counts as down while the subscription is refused.
func (s Subscriber) Status() health.Link {
	link := s.session.status()
	s.session.routing.Lock()
	defer s.session.routing.Unlock()
	switch {
	case link.State != health.Connected:
	case s.refusal != nil:
		link.State, link.Problem = health.Disconnected, s.refusal.Error()
	case !s.active:
		link.State = health.Connecting
	}
	return link
}

// remove reports whether that left the session without subscribers.
func (s Subscriber) remove() (wasLast bool) {
	in := &s.session.inbox
	in.routing.Lock()
	defer in.routing.Unlock()
	before := len(in.subscribers)
	in.subscribers = slices.DeleteFunc(in.subscribers, func(other *subscriber) bool { return other == s.subscriber })
	return before == 1 && len(in.subscribers) == 0
}

// Stop ends the subscription, and with the last one the session at the broker.
func (s Subscriber) Stop() {
	session := s.session
	if s.remove() {
		session.mu.Lock()
		session.persistent, session.wipe = false, true
		session.mu.Unlock()
	}
	if session.awaitAdjustment(); session.pool.release(session) {
		<-session.ended // until then the broker would give it a share of what is published
	}
}

// Suspend stops taking messages on the whole session, and leaves the broker to queue them.
func (s Subscriber) Suspend() {
	s.session.suspended.Store(true)
	if s.session.pool.release(s.session) {
		<-s.session.ended // what is on its way at QoS 0 still arrives
	}
	s.remove()
}

func (s *session) settleAll() {
	s.routing.Lock()
	defer s.routing.Unlock()
	for _, each := range s.subscribers {
		each.settle()
	}
}

// deactivateAll keeps the status from saying connected before a new connection has its subscriptions.
func (s *session) deactivateAll() {
	s.routing.Lock()
	defer s.routing.Unlock()
	for _, each := range s.subscribers {
		each.active = false
	}
}
