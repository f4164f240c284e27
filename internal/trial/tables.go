package trial

import (
	"context"
	"slices"
	"time"

	"runnel/internal/bell"
	"runnel/internal/tables"
	"runnel/planner"
)

// liveTables are those of a run that it has no rows for. The feeder is nil if there are none.
type liveTables struct {
	run    *Run
	feeder *tables.Feeder
	fed    bell.Bell
}

// fillTables follows Use. The live source may be nil.
func (r *Run) fillTables(live Live, given func(*planner.Input) bool) (t *liveTables, err error) {
	if t = (&liveTables{run: r, fed: bell.New()}); live == nil {
		return t, nil
	}
	wanted := slices.DeleteFunc(slices.Clone(r.plan.Inputs), func(input *planner.Input) bool { return input.Stream.Streamed() || given(input) })
	if t.feeder, err = live.Feeder(r.plan, wanted); t.feeder != nil {
		t.feeder.Open(t.fed.Ring)
	}
	return t, err
}

func (t *liveTables) close() {
	if t.feeder != nil {
		t.feeder.Close()
	}
}

// await returns once the tables are ready for a batch, or the context has ended.
func (t *liveTables) await(ctx context.Context, next arrival) error {
	const look = 100 * time.Millisecond // a source does not say when it fails
	for t.feeder != nil && ctx.Err() == nil && !t.feeder.Ready(next.input, t.run.batch.Seq+1, next.batch, t.run.decoders[next.input.Stream.Name]) {
		if err := t.feeder.Problem(); err != nil {
			return err
		}
		select {
		case <-t.fed:
		case <-time.After(look):
		}
	}
	return nil
}
