package trial

import (
	"cmp"
	"context"
	"encoding/json"
	"time"

	"runnel/internal/journal"
	"runnel/internal/props"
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
}

// Play runs a plan on the real clock until the context ends.
func Play(ctx context.Context, plan *planner.Plan, mocks map[string]Mock, live Live, jsonDepth int, output operators.Output) error {
	type arrival struct {
		stream string
		batch  *journal.Batch
	}
	arrivals, failures := make(chan arrival), make(chan error, len(plan.Inputs))
	for _, input := range plan.Inputs {
		name := input.Stream.Name
		take := func(batch *journal.Batch) {
			select {
			case arrivals <- arrival{name, batch}:
			case <-ctx.Done():
			}
		}
		if mock, mocked := mocks[name]; mocked {
			readAsJSON(input)
			go mock.play(ctx, input.Stream.Options.Datasource, take)
		} else {
			go func() { failures <- live.Follow(ctx, name, take) }()
		}
	}
	run := &Run{JSONDepth: jsonDepth, Output: output}
	for run.Use(plan); ; {
		next := arrival{batch: new(journal.Batch)}
		select {
		case next = <-arrivals:
		case <-run.alarm():
		case err := <-failures:
			return err
		case <-ctx.Done():
			return nil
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
