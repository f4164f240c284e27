package engine

import (
	"fmt"
	"path/filepath"
	"time"

	"runnel/internal/assets"
	"runnel/sinks"
)

// action is one of a runner's actions.
type action struct {
	*sinks.Action
	runner *runner
	// name is its type and index, as in the status.
	name, dir            string
	typeName, connection string
	index                int

	// sink is nil until it has been opened, and again when it is closed. Then last is its status, if it has one.
	sink sinks.Sink
	last *sinks.Status

	results, items int64
	// unshaped counts the results that made no item, and unwritten the items that the sink refused.
	unshaped, unwritten *tally
}

// Write implements sinks.Receiver.
func (a *action) Write(item *sinks.Item) {
	a.items++
	if err := a.sink.Write(item); err != nil {
		a.unwritten = a.drop(a.unwritten, err)
	}
}

// Lost implements sinks.Receiver.
func (a *action) Lost(err error) { a.unshaped = a.drop(a.unshaped, err) }

func (a *action) drop(own *tally, err error) *tally {
	r := a.runner
	r.haltAt(a.name, nil, err)
	r.drops[dropAction] = r.drops[dropAction].plus(a.fault(err), r.lane.arrived)
	return own.plus(err, r.lane.arrived)
}

func (a *action) fault(err error) error { return fmt.Errorf("action %s: %w", a.name, err) }

func (a *action) flush(now time.Time) (time.Time, error) {
	if r := a.runner; a.sink == nil {
		e := r.worker.engine
		sink, err := a.Open(sinks.Env{
			Rule: r.id, Log: r.log, Dir: a.dir, Home: e.options.Dir, Files: e.options.Files,
			After: r.committed, Replay: r.replay, PowerLost: r.replay && e.powerLost.Load(),
			CanWait: r.canWait, Acknowledged: r.acknowledged, SyncInput: r.syncInput,
		})
		if err != nil {
			a.last = new(a.status())
			a.last.Down(err)
			return time.Time{}, err
		}
		if setter, setsAssets := sink.(assets.Setter); setsAssets {
			setter.UseWriter(e.assetHub.NewWriter(r.id, filepath.Base(a.dir)))
		}
		a.sink = sink
	}
	return a.sink.Flush(now)
}

func (a *action) status() sinks.Status {
	switch {
	case a.sink != nil:
		return a.sink.Status()
	case a.last != nil:
		return *a.last
	}
	return sinks.Status{}
}
