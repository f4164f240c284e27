// Package sinks is the contract of actions, and what all of them share: shaping results and encoding them.
package sinks

import (
	"log/slog"
	"time"

	"runnel/internal/disk"
	"runnel/internal/health"
	"runnel/internal/props"
	"runnel/internal/template"
	"runnel/sql/value"
)

// Type declares a kind of action.
type Type struct {
	Name string
	// Doc says in a sentence what it does.
	Doc string
	// Declaration lists its properties.
	props.Declaration
	// Check validates properties, and changes nothing.
	Check func(props.Set) (*Action, error)
	// Files is nil for a type that writes none.
	Files Files
}

// Files tells of the files of a type's actions, and changes nothing. It is safe beside a running action.
type Files interface {
	// Written returns those that exist of the action that has this Env.Dir.
	Written(dir string) ([]WrittenFile, error)
	// Tail returns the end of such a file, up to a size.
	Tail(path string, size int) ([]byte, error)
	// Targets returns the names that an action would now give some rows, or without rows the pattern of those.
	Targets(set props.Set, rows []value.Value) ([]Target, error)
}

// WrittenFile is a file that an action wrote.
type WrittenFile struct {
	Path     string
	Size     int64
	Modified time.Time
	// Open says that the action adds to it.
	Open bool
}

// Target is a name that a file would have, with a note on when.
type Target struct {
	Path string `json:"path"`
	Note string `json:"note"`
}

// Action is a checked action. It serves one run of its rule.
type Action struct {
	Shaper *Shaper
	// Exclusive, if set, names something that only one running action may write to.
	Exclusive string
	// Pipe, if set, is a topic filter that covers all that it gives to other rules.
	Pipe string
	// Unhurried says that nothing waits for its output, as with a file.
	Unhurried bool
	Open      func(Env) (Sink, error)
}

// NewAction checks the format and returns an action. The template of its path or topic may be nil.
func NewAction(format *Format, place *template.Template, open func(Env) (Sink, error)) (*Action, error) {
	if err := format.check(); err != nil {
		return nil, err
	}
	shaper, err := newShaper(format, place)
	return &Action{Shaper: shaper, Open: open}, err
}

// NewUnhurriedAction is NewAction for one that is Unhurried.
func NewUnhurriedAction(format *Format, place *template.Template, open func(Env) (Sink, error)) (*Action, error) {
	action, err := NewAction(format, place, open)
	if err == nil {
		action.Unhurried = true
	}
	return action, err
}

// Env is what an action gets from the daemon.
type Env struct {
	Rule string
	Log  *slog.Logger
	// Dir is for the action's own state, which it changes through Files. It may
	// not exist yet, and lasts until the action is deleted. It lies beneath Home, which is durable.
	Dir, Home string
	Files     disk.FS
	// After is the batch that the rule goes on from. The output up to it is durable.
	After uint64
	// Replay says that this was a checkpoint, so that items since then come again.
	// PowerLost says that, besides, any write since then may have been lost or torn.
	Replay, PowerLost bool
	// CanWait says that the rule's input stays where it is for as long as the rule is held up.
	CanWait bool
	// Acknowledged reports whether the rule's messages come with a promise that they are kept.
	Acknowledged func() bool
	// SyncInput makes such messages durable, since output that no rollback undoes must not outlast them.
	SyncInput func() error
}

// Item is one message or record. It borrows everything until Write returns.
type Item struct {
	// Batch is the sequence number of the journal's batch that caused it. A
	// replay gives the same items under the same number, so a sink can skip what it has.
	Batch uint64
	// Place is the rendered path or topic.
	Place []byte
	// Data is the result after shaping. If Templated is set, it is the text that the dataTemplate wrote.
	Data      value.Value
	Templated bool
	// Row is the result's first row, before shaping.
	Row   value.Value
	Arena *value.Arena
}

// Sink is an open action. One goroutine at a time calls it.
type Sink interface {
	// Write takes an item, and may buffer it. An error means that the item can never be delivered.
	Write(*Item) error
	// Flush does the work that is due, and returns when more will be, if ever.
	// It is called after each batch that gave items. After an error the sink still has
	// all that it took, and gets no more items until a Flush succeeds.
	Flush(now time.Time) (due time.Time, err error)
	// Checkpoint passes on all that is buffered, and returns a function that makes it
	// durable, which may run beside other calls. Batches up to committed never come again.
	Checkpoint(committed uint64) (sync func() error, err error)
	Status() Status
	// Close follows a last Checkpoint, and releases everything.
	Close() error
}

// Batcher is a Sink whose items can wait for more to make up their batch.
type Batcher interface {
	// EndBatches says that no more will come.
	EndBatches()
}

// Status is how a sink is doing.
type Status struct {
	health.Link
	// Backlog counts the items that wait for the target, and Unsaved those of them that are only in memory.
	Backlog, Unsaved int64
	// Notices counts troubles that the sink has got round.
	Notices health.Failures
	// These count items that it took and will never deliver.
	Refused, GivenUp, Damaged health.Failures
}

// Immediate is the rest of a Sink whose Write does all the work.
type Immediate struct{}

// Flush implements Sink.
func (Immediate) Flush(time.Time) (time.Time, error) { return time.Time{}, nil }

// Checkpoint implements Sink.
func (Immediate) Checkpoint(uint64) (func() error, error) { return func() error { return nil }, nil }

// Status implements Sink.
func (Immediate) Status() Status { return Status{Link: health.Link{State: health.Connected}} }

// Close implements Sink.
func (Immediate) Close() error { return nil }

// Earliest returns the earlier of two due times, where the zero time means never.
func Earliest(a, b time.Time) time.Time {
	if a.IsZero() || !b.IsZero() && b.Before(a) {
		return b
	}
	return a
}
