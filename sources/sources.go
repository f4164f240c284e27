// Package sources is the contract of what feeds a stream.
package sources

import (
	"runnel/internal/health"
	"runnel/internal/journal"
	"runnel/internal/props"
)

// Type declares a kind of source.
type Type struct {
	Name string
	// Declaration lists the settings that a confKey can have.
	props.Declaration
	// Defaults are the settings of the confKey "default", until a user sets that.
	Defaults props.Set
	// Inherit completes a confKey's settings from those of the default one.
	Inherit func(own, defaults props.Set) props.Set
	// Check validates a stream's datasource and settings, and changes nothing.
	Check func(stream, datasource string, settings props.Set) (Starter, error)
	// CheckSettings validates a confKey or a named connection alone.
	CheckSettings func(settings props.Set) error
	// ConnectionProps are the properties that a named connection decides for those who select it.
	ConnectionProps []string
	// Connect opens a named connection, whose settings have been checked. It is nil for a type that has none.
	Connect func(settings props.Set) (Connection, error)
}

// Starter starts a checked source. With resume it picks up what was kept for
// it while the daemon was down. It takes over from a running source of the
// same stream without a gap where it can; that one is stopped afterwards.
type Starter func(to Receiver, resume bool) Source

// Receiver is a stream's journal.
type Receiver interface {
	// Append takes a batch and resets it. Only then may its messages be
	// acknowledged. After an error the source holds the batch, and tries again.
	Append(*journal.Batch) error
	// Tail passes on the last messages that it took, the oldest first, so that a source can know one that comes again.
	Tail(func(*journal.Message))
}

// TailLength is how many messages a Tail has at least, unless there have been fewer or they are large.
// Mosquitto 2.0.11 ignores its limit of messages in flight while it works off a queue, and then sends thousands again.
const TailLength = 32 << 10

// Source is a running source. After Stop or Suspend it calls its Receiver no more.
type Source interface {
	// Settled is closed once the first attempt to start receiving has succeeded or failed.
	Settled() <-chan struct{}
	Status() health.Link
	// Stop also tells the other side to keep nothing for it.
	Stop()
	// Suspend leaves the other side to keep what comes until it is resumed.
	Suspend()
}

// SettledAtOnce is part of a Source that nobody need wait for.
type SettledAtOnce struct{}

// Settled implements Source.
func (SettledAtOnce) Settled() <-chan struct{} {
	settled := make(chan struct{})
	close(settled)
	return settled
}

// Connection is a named connection.
type Connection interface {
	Status() health.Link
	Close()
}
