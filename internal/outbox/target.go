package outbox

import (
	"context"
	"time"

	"runnel/internal/health"
	"runnel/internal/journal"
	"runnel/sinks"
)

// Target is where a network action sends. A message's Topic is its address.
type Target interface {
	// Address says where an item goes, such as a topic or a URL. It may borrow the item.
	// It is called on the rule's goroutine, and the rest on another.
	Address(*sinks.Item) ([]byte, error)
	// Show returns an address for people to read, without its secrets.
	Show(address []byte) string
	// Send delivers the first of the messages and returns how many. It may wait for the target to come back.
	// It must not change or keep them. After an error the next one is tried again, unless that is a Refusal.
	// A message with the flag Unshaped was encoded just now, and any other when it was queued.
	Send(context.Context, []journal.Message) (int, error)
	// Status is safe beside the other calls.
	Status() health.Link
	Close()
}

// Bulk is a Target that gains from many more messages in one Send than others get.
type Bulk interface {
	// Bulk returns how many it takes at most, and how long the first may wait for that many.
	Bulk() (count int, linger time.Duration)
}

// Refusal says that the target will never take a message.
type Refusal struct{ Err error }

func (r *Refusal) Error() string { return r.Err.Error() }
func (r *Refusal) Unwrap() error { return r.Err }

// Pause is an error after which the target is left alone for a time. It may wrap a Refusal.
type Pause struct {
	Err error
	For time.Duration
}

func (p *Pause) Error() string { return p.Err.Error() }
func (p *Pause) Unwrap() error { return p.Err }
