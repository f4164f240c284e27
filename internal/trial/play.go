package trial

import (
	"cmp"
	"context"
	"encoding/json"
	"time"

	"runnel/internal/journal"
	"runnel/internal/props"
	"runnel/internal/tables"
	"runnel/operators"
	"runnel/planner"
	"runnel/sql"
)

// Mock is rows that stand in for a stream's messages.
type Mock struct {
	Data     []json.RawMessage `json:"data"`
	Interval props.Duration    `json:"interval"`
	Loop     bool              `json:"loop"`
}

// Live is where the other streams' messages come from.
type Live interface {
	// Follow passes on copies of a stream's batches until it or the context ends.
	Follow(ctx context.Context, stream *sql.Stream, take func(*journal.Batch)) error
	// Feeder returns what fills the tables among some inputs, or nil if none needs it.
	Feeder(plan *planner.Plan, inputs []*planner.Input) (*tables.Feeder, error)
}

type arrival struct {
	input *planner.Input
	batch *journal.Batch
}

// Play runs a plan on the real clock until the context ends, or all of its streams have.
func Play(ctx context.Context, plan *planner.Plan, mocks map[string]Mock, live Live, jsonDepth int, output operators.Output) error {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	arrivals, ends, open := make(chan arrival), make(chan error, len(plan.Inputs)), 0
	for _, input := range plan.Inputs {
		take := func(batch *journal.Batch) {
			select {
			case arrivals <- arrival{input, batch}:
			case <-ctx.Done():
			}
		}
		mock, mocked := mocks[input.Stream.Label()]
		if mocked {
			readAsJSON(input)
		}
		if input.Tables == nil {
			open++
		}
		if stream := input.Stream; stream.Streamed() && mocked {
			go mock.play(ctx, stream.Options.Datasource, take)
		} else if stream.Streamed() {
			go func() { ends <- live.Follow(ctx, stream, take) }()
		}
	}
	run := &Run{Now: time.Now(), JSONDepth: jsonDepth, Output: output}
	run.Use(plan)
	for _, input := range plan.Inputs {
		for i, rows := 0, mocks[input.Stream.Label()].Data; !input.Stream.Streamed() && i < len(rows); i++ {
			run.Send(input.Stream.Name, journal.Message{Payload: rows[i]})
		}
	}
	filled, err := run.fillTables(live, func(input *planner.Input) bool { _, mocked := mocks[input.Stream.Label()]; return mocked })
	if err != nil {
		return err
	}
	defer filled.close()
	for open > 0 {
		next := arrival{input: plan.Inputs[0], batch: new(journal.Batch)}
		select {
		case next = <-arrivals:
		case <-run.alarm():
		case err = <-ends:
			open--
		case <-ctx.Done():
		}
		if err = cmp.Or(err, filled.await(ctx, next)); err != nil || ctx.Err() != nil {
			return err
		}
		run.Now = time.Now()
		run.SendBatch(next.input.Stream.Name, next.batch)
	}
	run.Finish()
	return nil
}

// readAsJSON lets rows stand in for messages of any format.
func readAsJSON(input *planner.Input) {
	asJSON := *input.Stream
	asJSON.Options.Format, input.Stream = sql.FormatJSON, &asJSON
}

func (m Mock) play(ctx context.Context, topic string, take func(*journal.Batch)) {
	ticker := time.NewTicker(max(cmp.Or(time.Duration(m.Interval), time.Second), time.Millisecond))
	defer ticker.Stop()
	for i := 0; i < len(m.Data) || m.Loop && len(m.Data) > 0; i++ {
		batch := new(journal.Batch)
		batch.Add(&journal.Message{Topic: []byte(topic), Payload: m.Data[i%len(m.Data)]})
		take(batch)
		select {
		case <-ticker.C:
		case <-ctx.Done():
			return
		}
	}
}
