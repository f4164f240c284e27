// Package sources is the contract of what feeds a stream.
package sources

import (
	"runnel/internal/health"
	"runnel/internal/journal"
	"runnel/internal/props"
	"runnel/sql"
)

// Type declares a kind of source.
type Type struct {
	Name string
	// Doc says in a sentence what it reads, and DatasourceDoc what DATASOURCE is to it.
	Doc, DatasourceDoc string
	// MetaNames are the members of the object that it gives to journal.AppendMeta.
	MetaNames []string
	// Rereadable says that its data is there to be read again, so each rule reads all of it, unless the stream is SHARED.
	Rereadable bool
	// Positioned says that it goes on from its Positions. One is then suspended before the next starts, and stopped after.
	Positioned bool
	// Declaration lists the settings that a confKey can have.
	props.Declaration
	// Preview, if it is set, has the settings under which a look at a stream takes nothing from its rules.
	Preview props.Set
	// Ends, if it is set, reports whether a stream with checked settings comes to an End.
	Ends func(stream *sql.Stream, settings props.Set) bool
	// Defaults are the settings of the confKey "default", until a user sets that.
	Defaults props.Set
	// Inherit completes a confKey's settings from those of the default one.
	Inherit func(own, defaults props.Set) props.Set
	// Check validates a stream's options and settings, and changes nothing.
	// For a table that is Rereadable, the source is to read all rows once, and End.
	Check func(stream *sql.Stream, settings props.Set) (Starter, error)
	// CheckLookup is Check for a lookup table. It is nil for a type that cannot search.
	CheckLookup func(table *sql.Stream, settings props.Set) (*Lookup, error)
	// Hears, if it is set, reports whether a stream could get what an action with that Pipe gives.
	Hears func(stream *sql.Stream, pipe string) bool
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
	// Unhurried reports whether messages may wait a few milliseconds for others, since all that comes of them goes to files.
	Unhurried() bool
	// Positions returns what had been set with a batch's SetPosition when the source was started, for it
	// to keep. They outlast a stop and a change of settings, so a key must say what it is a position in.
	Positions() (map[string][]byte, error)
	// Sync makes all that it took durable, before the other side is told to forget it.
	Sync() error
	// End says that no more will come. The rules then close their windows and stop, and the positions are forgotten.
	End()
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
