// Package rows is the source whose rows are in its settings.
package rows

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"hash/crc32"
	"strconv"

	"runnel/internal/journal"
	"runnel/internal/props"
	"runnel/sources"
	"runnel/sql"
)

const batchSize = 128 << 10

type settings struct {
	Rows   []json.RawMessage `json:"rows" doc:"The rows, as a list of objects."`
	Repeat uint32            `json:"repeat" default:"1" doc:"How many times the list is given."`

	_ struct{} `ignore:"bufferLength concurrency"`
}

func parse(set props.Set) (*settings, error) {
	s := new(settings)
	if err := props.Decode(set, s); err != nil {
		return nil, err
	}
	for i, row := range s.Rows {
		var compact bytes.Buffer
		if json.Compact(&compact, row) != nil || row[0] != '{' {
			return nil, fmt.Errorf(`rows: row %d is no object, such as {"id": 1}`, i+1)
		}
		s.Rows[i] = compact.Bytes()
	}
	return s, nil
}

// Type declares the source.
func Type() sources.Type {
	return sources.Type{
		Name: "rows", Doc: "Gives the rows that are in its settings, and ends.", DatasourceDoc: "Nothing but the topic in the rows' metadata.",
		Rereadable: true, Positioned: true, Declaration: props.Declared[settings](), Defaults: props.Set{}, Inherit: props.Set.Over,
		Ends: func(*sql.Stream, props.Set) bool { return true },
		CheckSettings: func(set props.Set) error {
			_, err := parse(set)
			return err
		},
		Check: func(stream *sql.Stream, set props.Set) (sources.Starter, error) {
			s, err := parse(set)
			return func(to sources.Receiver, _ bool) sources.Source {
				return sources.StartPump(to, func(ctx context.Context, pump *sources.Pump) { s.give(ctx, pump, stream.Options.Datasource) })
			}, err
		},
	}
}

// give goes on after the rows that it gave before a restart, unless the list has changed.
func (s *settings) give(ctx context.Context, pump *sources.Pump, topic string) {
	positions, err := pump.Positions()
	if pump.Report(err); err != nil {
		return
	}
	key := fmt.Sprintf("rows %x", crc32.ChecksumIEEE(props.JSON(s.Rows)))
	given, _ := strconv.ParseUint(string(positions[key]), 10, 64) // at first there is none
	count, message := uint64(len(s.Rows)), journal.Message{Topic: []byte(topic), Flags: journal.WithQoS(1) | journal.Unshaped}
	var batch journal.Batch
	for total := count * uint64(s.Repeat); given < total; {
		for ; given < total && batch.Size() < batchSize; given++ {
			message.Payload = s.Rows[given%count]
			batch.Add(&message)
		}
		if batch.SetPosition(key, strconv.AppendUint(nil, given, 10)); pump.Deliver(ctx, &batch) != nil || ctx.Err() != nil {
			return
		}
	}
	pump.End()
}
