package engine

import (
	"context"
	"encoding/json"
	"errors"
	"slices"
	"strconv"
	"sync"
	"time"

	"runnel/internal/journal"
	"runnel/internal/props"
	"runnel/sources"
	"runnel/sql"
	"runnel/sql/value"
)

// register stands where a database would: a list of rows that can be read from a position, a row a second, and searched by id.
type register struct {
	mu    sync.Mutex
	rows  []string
	down  bool
	asked [][]int64
}

func (g *register) set(down bool, rows ...string) {
	g.mu.Lock()
	defer g.mu.Unlock()
	g.down, g.rows = down, rows
}

func (g *register) read() ([]string, error) {
	g.mu.Lock()
	defer g.mu.Unlock()
	if g.down {
		return nil, errors.New("the register is down")
	}
	return g.rows, nil
}

func (g *register) questions() [][]int64 {
	g.mu.Lock()
	defer g.mu.Unlock()
	return g.asked
}

func (g *register) run(ctx context.Context, p *sources.Pump) {
	positions, _ := p.Positions()
	next, _ := strconv.Atoi(string(positions["next"]))
	for sources.Wait(ctx, time.After(time.Second)) {
		rows, err := g.read()
		if p.Report(err); err != nil {
			continue
		} else if next >= len(rows) {
			p.End()
			return
		}
		var batch journal.Batch
		batch.Add(&journal.Message{Payload: []byte(rows[next]), Flags: journal.WithQoS(1)})
		next++
		batch.SetPosition("next", []byte(strconv.Itoa(next)))
		_ = p.Deliver(ctx, &batch)
	}
}

func (g *register) Find(_ context.Context, _ []string, keys [][]value.Value, found func([]byte)) error {
	rows, err := g.read()
	if err != nil {
		return err
	}
	var ids []int64
	for _, key := range keys {
		ids = append(ids, key[0].Int())
	}
	for _, row := range rows {
		var parsed struct{ ID int64 }
		if json.Unmarshal([]byte(row), &parsed) == nil && slices.Contains(ids, parsed.ID) {
			found([]byte(row))
		}
	}
	g.mu.Lock()
	defer g.mu.Unlock()
	g.asked = append(g.asked, ids)
	return nil
}

func (*register) Close() {}

func (g *register) sourceType() sources.Type {
	return sources.Type{
		Name: "sql", Inherit: props.Set.Over, Rereadable: true, Positioned: true, CheckSettings: func(props.Set) error { return nil },
		Check: func(*sql.Stream, props.Set) (sources.Starter, error) {
			return func(to sources.Receiver, _ bool) sources.Source { return sources.StartPump(to, g.run) }, nil
		},
		Ends: func(*sql.Stream, props.Set) bool { return true },
		CheckLookup: func(_ *sql.Stream, settings props.Set) (*sources.Lookup, error) {
			lookup := &sources.Lookup{Open: func() sources.Finder { return g }}
			return lookup, props.Decode(settings, &lookup.Cache)
		},
	}
}
