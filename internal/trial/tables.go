package trial

import (
	"context"
	"slices"
	"time"

	"runnel/internal/bell"
	"runnel/internal/journal"
	"runnel/internal/tables"
	"runnel/planner"
	"runnel/sql"
	"runnel/sql/value"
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

// keyedTables has the samples of each memory lookup table, where a row replaces the one that had its KEY.
type keyedTables map[*planner.Input]*keyedRows

type keyedRows struct {
	places  map[string]int
	rows    []journal.Message
	changed bool
}

// keep reports whether a sample is for such a table.
func (k keyedTables) keep(input *planner.Input, payload []byte) bool {
	if stream := input.Stream; stream.Kind() != sql.KindLookup || stream.SourceType() != "memory" {
		return false
	}
	if k[input] == nil {
		k[input] = &keyedRows{places: map[string]int{}}
	}
	table, arena := k[input], new(value.Arena)
	row, _ := value.ParseJSON(payload, deepest, arena) // the table's decoder reports a fault
	key := string(row.Member(input.Stream.Options.Key, arena).AppendKey(nil, arena))
	if _, had := table.places[key]; !had {
		table.places[key], table.rows = len(table.rows), append(table.rows, journal.Message{})
	}
	table.rows[table.places[key]].Payload, table.changed = payload, true
	return true
}

func (k keyedTables) feed(run *Run) {
	for input, table := range k {
		if table.changed {
			for _, joined := range input.Tables {
				joined.Clear()
			}
			run.Send(input.Stream.Name, table.rows...)
			table.changed = false
		}
	}
}
