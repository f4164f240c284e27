// Package health describes how a source or an action is doing.
package health

import (
	"sync"
	"time"
)

// State is the state of a connection, numbered as the REST API shows it.
type State int

// The states.
const (
	Disconnected State = -1
	Connecting   State = 0
	Connected    State = 1
)

func (s State) String() string { return [...]string{"disconnected", "connecting", "connected"}[s+1] }

// Link is the state of the way to a broker, a disk or any other counterpart.
type Link struct {
	State                        State
	Tried, Established, LastLost time.Time
	// Problem is why it was last lost. It stays after the link is back.
	Problem string
}

// Up notes that the link works.
func (l *Link) Up() {
	if l.State != Connected {
		l.State, l.Established = Connected, time.Now()
	}
}

// Down notes a failure.
func (l *Link) Down(err error) {
	if l.Problem = err.Error(); l.State != Disconnected {
		l.State, l.LastLost = Disconnected, time.Now()
	}
}

// Monitor is a Link that is safe for concurrent use.
type Monitor struct {
	mu   sync.Mutex
	link Link
}

// Report notes how an attempt went.
func (m *Monitor) Report(err error) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.link.Tried = time.Now(); err == nil {
		m.link.Up()
	} else {
		m.link.Down(err)
	}
}

// Status returns the state.
func (m *Monitor) Status() Link {
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.link
}

// Failures counts what went wrong, with the last example.
type Failures struct {
	Count   int64
	Example string
	Time    time.Time
}

// Add counts some more, which happened just now.
func (f *Failures) Add(count int64, example string) {
	if count > 0 {
		f.Merge(Failures{count, example, time.Now()})
	}
}

// Merge counts others in, and keeps the later example.
func (f *Failures) Merge(other Failures) {
	if f.Count += other.Count; other.Count > 0 && !other.Time.Before(f.Time) {
		f.Example, f.Time = other.Example, other.Time
	}
}
