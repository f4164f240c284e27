// Package health describes how a source or an action is doing.
package health

import "time"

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
