package engine

import "runnel/internal/store"

// handOver sets where the next runner starts, and returns the writes that record it.
// A rule keeps its state until it has finished, is deleted, or is changed so that the state would mean something else.
func (d *draft) handOver(t *transition, last mark) []store.Write {
	from, finished := last.checkpoint, t.old != nil && last.complete
	switch wasRunning := t.before != nil && t.before.Running; {
	case t.after == nil || t.after.Finished:
		return []store.Write{{Bucket: store.Checkpoints, Key: t.id}}
	case finished:
	case t.next == nil:
		return nil
	case wasRunning:
		// It has work left, which the next runner takes up from the last checkpoint.
		d.startFrom(t, d.engine.lastCheckpoint(t.next), true)
		return nil
	default:
		from = d.engine.lastCheckpoint(t.next)
		from.after = d.engine.sequence.Load()
	}
	if t.next != nil {
		d.startFrom(t, from, false)
		from.state = t.next.plan.Chain.Save() // less what it did not take
	}
	return []store.Write{from.write(t.id)}
}

// startFrom gives the next runner its place and its state. With replay, its actions may have seen some of what follows.
func (d *draft) startFrom(t *transition, from checkpoint, replay bool) {
	if from.state != nil {
		if err := t.next.plan.Chain.Restore(from.state); err != nil {
			t.next, _ = d.newRunner(t.id, t.after) // it was planned a moment ago
			t.next.stateNote = "it began without its state: " + err.Error()
			d.engine.warn("restoring rule "+t.id, err)
		}
	}
	t.next.position, t.next.committed, t.next.replay = from.after, from.after, replay
}
