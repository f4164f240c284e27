package engine

import (
	"encoding/binary"
	"errors"
	"maps"
	"math"
	"slices"
	"strings"
	"time"

	"runnel/internal/store"
	"runnel/planner"
)

// A source's positions travel in its journal. Those up to the floor are in the store
// as well, each under the inlet's name, positionSeparator and the source's own key.
const positionSeparator = "\x00"

// receiver is what a source sees of its inlet.
type receiver struct {
	*inlet
	positions map[string][]byte
	err       error
}

// Positions implements sources.Receiver.
func (r *receiver) Positions() (map[string][]byte, error) { return r.positions, r.err }

// newReceiver needs the engine's change, which keeps the floor where it is.
func (e *Engine) newReceiver(in *inlet) *receiver {
	r := &receiver{inlet: in}
	if in.feed.kind.Positioned {
		r.positions, r.err = e.storedPositions(in)
	}
	return r
}

func (e *Engine) storedPositions(in *inlet) (map[string][]byte, error) {
	stored, errStored := e.options.Store.WithPrefix(store.Positions, in.name+positionSeparator)
	later, errLater := in.positionsUpTo(math.MaxUint64)
	maps.Copy(stored, later)
	maps.DeleteFunc(stored, func(_ string, value []byte) bool { return value == nil })
	return stored, errors.Join(errStored, errLater)
}

// positionsUpTo returns what has been set after the floor. A key that was forgotten has nil.
func (in *inlet) positionsUpTo(seq uint64) (map[string][]byte, error) {
	latest := map[string]*[]byte{} // so that setting a key again allocates nothing
	reader := in.journal.NewReader(in.floor)
	defer reader.Close()
	batch, err := reader.Next()
	for ; batch != nil && batch.Seq <= seq; batch, err = reader.Next() {
		batch.Positions(func(key, value []byte) {
			held := latest[string(key)]
			if held == nil {
				held = new([]byte)
				latest[string(key)] = held
			}
			if *held = append((*held)[:0], value...); len(value) == 0 {
				*held = nil
			}
		})
	}
	positions := make(map[string][]byte, len(latest))
	for key, held := range latest {
		positions[key] = *held
	}
	return positions, err
}

// keepsPositions is false for a file that is read under Options.Once, which spares each checkpoint a pass over the journal.
func (in *inlet) keepsPositions() bool {
	return in.feed.kind.Positioned && (!in.once || !in.feed.kind.Rereadable || in.isTable)
}

// floorWrites returns what stores a new floor.
func (in *inlet) floorWrites(floor uint64) ([]store.Write, error) {
	writes := []store.Write{{Bucket: store.Floors, Key: in.name, Value: binary.BigEndian.AppendUint64(nil, floor)}}
	if !in.keepsPositions() {
		return writes, nil
	}
	positions, err := in.positionsUpTo(floor)
	size := 0
	for _, key := range slices.Sorted(maps.Keys(positions)) {
		writes = append(writes, store.Write{Bucket: store.Positions, Key: in.name + positionSeparator + key, Value: positions[key]})
		size += store.Footprint(writes[len(writes)-1])
	}
	in.floorDue = time.Now().Add(savePause(size))
	return writes, err
}

// holdFloors keeps the floors where they are whose positions were large, and have been stored a short while ago.
func (e *Engine) holdFloors(floors map[*inlet]uint64) {
	for in := range risen(floors) {
		if time.Now().Before(in.floorDue) {
			floors[in] = in.floor
			e.checkpoints.request(false)
		}
	}
}

// syncPositions comes before a checkpoint. Were a batch that it covers lost, its source would bring the messages again as new ones.
func (e *Engine) syncPositions() (err error) {
	for _, in := range e.inlets {
		if in.feed.kind.Positioned {
			err = errors.Join(err, in.journal.Sync())
		}
	}
	return err
}

// suspendUnwanted suspends the positioned sources that a change leaves without a rule, and returns their inlets.
// What one took after its rules' cut would be dropped here, and yet be told to the other side as read.
func (e *Engine) suspendUnwanted(transitions []*transition) (suspended []*inlet) {
	leaving, wanted := map[*runner]bool{}, map[string]bool{}
	for _, t := range transitions {
		if leaving[t.old] = true; t.next != nil {
			for _, name := range t.next.inletNames {
				wanted[name] = true
			}
		}
	}
	for _, t := range transitions {
		for i := 0; t.old != nil && i < len(t.old.worker.inlets); i++ {
			in := t.old.worker.inlets[i]
			if in.keepsPositions() && !wanted[in.name] && in.readOnlyBy(func(r *runner) bool { return leaving[r] }) {
				wanted[in.name], suspended = true, append(suspended, in)
			}
		}
	}
	concurrently(suspended, func(in *inlet) { in.source.Suspend() })
	return suspended
}

func (e *Engine) resume(suspended []*inlet) {
	e.mu.Lock()
	defer e.mu.Unlock()
	for _, in := range suspended {
		defer in.source.Stop()
		e.startSource(in, in.feed)
	}
}

// lastFloors returns the floors of the positioned inlets whose rules have all been cut, since no checkpoint may follow.
func lastFloors(marks map[*runner]mark) map[*inlet]uint64 {
	floors := lowestMarks(slices.Collect(maps.Values(marks)))
	maps.DeleteFunc(floors, func(in *inlet, _ uint64) bool {
		return !in.feed.kind.Positioned || !in.readOnlyBy(func(r *runner) bool { _, isCut := marks[r]; return isCut })
	})
	return risen(floors)
}

// inletWrites returns what a change stores of its inlets: the last floors, and the
// deletion of all that is known of those that it deletes or has read to their end.
func (d *draft) inletWrites(floors map[*inlet]uint64) (writes []store.Write, err error) {
	forgotten := func(name string) bool {
		in := d.engine.inlets[name]
		return !d.defines(name) || in != nil && in.ended.Load() && in.readOnlyBy(func(r *runner) bool { return d.finished[r.id] })
	}
	for in, floor := range floors {
		if !forgotten(in.name) {
			more, failure := in.floorWrites(floor)
			writes, err = append(writes, more...), errors.Join(err, failure)
		}
	}
	if len(d.finished) == 0 && !d.streams.deletes() && !d.rules.deletes() && !d.models.deletes() {
		return writes, err
	}
	stored, failure := d.engine.options.Store.All(store.Floors)
	for name := range stored {
		if forgotten(name) {
			positions, failure := d.engine.options.Store.WithPrefix(store.Positions, name+positionSeparator)
			writes, err = append(writes, store.Write{Bucket: store.Floors, Key: name}), errors.Join(err, failure)
			for key := range positions {
				writes = append(writes, store.Write{Bucket: store.Positions, Key: name + positionSeparator + key})
			}
		}
	}
	return writes, errors.Join(err, failure)
}

// defines reports whether the stream of an inlet exists, and the rule if it is one rule's own.
func (d *draft) defines(inletName string) bool {
	stream, id, isOwn := strings.Cut(inletName, ownerSeparator)
	return (d.Stream(stream) != nil || d.models.get(modelIn(stream)) != nil || strings.HasPrefix(stream, planner.InlineMark)) && (!isOwn || d.rules.get(id) != nil)
}
