package trial

import (
	"cmp"
	"context"
	"encoding/json"
	"time"

	"runnel/internal/bell"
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
	// Follow passes on copies of a stream's batches until the context ends.
	Follow(ctx context.Context, stream string, take func(*journal.Batch)) error
	// Feeder returns what fills the tables among some inputs, or nil if none needs it.
	Feeder(plan *planner.Plan, inputs []*planner.Input) (*tables.Feeder, error)
}

// Play runs a plan on the real clock until the context ends.
func Play(ctx context.Context, plan *planner.Plan, mocks map[string]Mock, live Live, jsonDepth int, output operators.Output) error {
	type arrival struct {
		stream string
		batch  *journal.Batch
	}
	arrivals, failures := make(chan arrival), make(chan error, len(plan.Inputs))
	var unmocked []*planner.Input
	for _, input := range plan.Inputs {
		name := input.Stream.Name
		take := func(batch *journal.Batch) {
			select {
			case arrivals <- arrival{name, batch}:
			case <-ctx.Done():
			}
		}
		switch mock, mocked := mocks[name]; {
		case mocked && input.Stream.Streamed():
			readAsJSON(input)
			go mock.play(ctx, input.Stream.Options.Datasource, take)
		case mocked:
			readAsJSON(input)
		case input.Stream.Streamed():
			go func() { failures <- live.Follow(ctx, name, take) }()
		default:
			unmocked = append(unmocked, input)
		}
	}
	run := &Run{Now: time.Now(), JSONDepth: jsonDepth, Output: output}
	run.Use(plan)
	for _, input := range plan.Inputs {
		for i, rows := 0, mocks[input.Stream.Name].Data; !input.Stream.Streamed() && i < len(rows); i++ {
			run.Send(input.Stream.Name, journal.Message{Payload: rows[i]})
		}
	}
	feeder, err := live.Feeder(plan, unmocked)
	fed := bell.New()
	if err != nil {
		return err
	} else if feeder != nil {
		feeder.Open(fed.Ring)
		defer feeder.Close()
	}
	for {
		next := arrival{batch: new(journal.Batch)}
		select {
		case next = <-arrivals:
		case <-run.alarm():
		case err := <-failures:
			return err
		case <-ctx.Done():
			return nil
		}
		for feeder != nil && next.stream == plan.Probed.Stream.Name && !feeder.Ready(run.batch.Seq+1, next.batch, run.decoders[next.stream]) {
			if err := feeder.Problem(); err != nil {
				return err
			}
			select {
			case <-fed:
			case <-time.After(time.Second): // a source does not say when it fails
			case <-ctx.Done():
				return nil
			}
		}
		run.Now = time.Now()
		run.SendBatch(next.stream, next.batch)
	}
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
