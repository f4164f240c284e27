// Package rows is the source whose rows are in its settings.
package rows

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"hash/crc32"
	"strconv"
	"time"

	"runnel/internal/journal"
	"runnel/internal/props"
	"runnel/sources"
	"runnel/sql"
)

const batchSize = 128 << 10

type settings struct {
	Rows     []json.RawMessage `json:"rows" doc:"The rows, as a list of objects."`
	Repeat   uint32            `json:"repeat" default:"1" doc:"How many times the list is given."`
	Interval props.Duration    `json:"interval" doc:"The time after which all of that is given again, without end."`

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
		Name: "rows", Doc: "Gives the rows that are in its settings, once or at an interval.", DatasourceDoc: "Nothing but the topic in the rows' metadata.",
		Rereadable: true, Positioned: true, Declaration: props.Declared[settings](), Defaults: props.Set{}, Inherit: props.Set.Over,
		Ends: func(stream *sql.Stream, set props.Set) bool {
			s, err := parse(set)
			return err != nil || s.Interval == 0 || stream.IsTable
		},
		CheckSettings: func(set props.Set) error {
			_, err := parse(set)
			return err
		},
		Check: func(stream *sql.Stream, set props.Set) (sources.Starter, error) {
			s, err := parse(set)
			return func(to sources.Receiver, _ bool) sources.Source {
				return sources.StartPump(to, func(ctx context.Context, pump *sources.Pump) {
					if s.Interval > 0 && !stream.IsTable {
						s.giveAtInterval(ctx, pump, stream.Options.Datasource)
					} else {
						s.giveOnce(ctx, pump, stream.Options.Datasource)
					}
				})
			}, err
		},
	}
}

// giveOnce goes on after the rows that it gave before a restart, unless the list has changed.
func (s *settings) giveOnce(ctx context.Context, pump *sources.Pump, topic string) {
	positions, err := pump.Positions()
	if pump.Report(err); err != nil {
		return
	}
	key := fmt.Sprintf("rows %x", crc32.ChecksumIEEE(props.JSON(s.Rows)))
	given, _ := strconv.ParseUint(string(positions[key]), 10, 64) // at first there is none
	if s.give(ctx, pump, topic, key, given) {
		pump.End()
	}
}

func (s *settings) giveAtInterval(ctx context.Context, pump *sources.Pump, topic string) {
	pump.Report(nil)
	ticker := time.NewTicker(time.Duration(s.Interval))
	defer ticker.Stop()
	for s.give(ctx, pump, topic, "round", 0) && sources.Wait(ctx, ticker.C) {
	}
}

// give passes over the rows already given, notes its position under a key, and reports whether it got to the end.
func (s *settings) give(ctx context.Context, pump *sources.Pump, topic, key string, given uint64) bool {
	count, message := uint64(len(s.Rows)), journal.Message{Topic: []byte(topic), Flags: journal.WithQoS(1) | journal.Unshaped}
	var batch journal.Batch
	for total := count * uint64(s.Repeat); given < total; {
		for ; given < total && batch.Size() < batchSize; given++ {
			message.Payload = s.Rows[given%count]
			batch.Add(&message)
		}
		if batch.SetPosition(key, strconv.AppendUint(nil, given, 10)); pump.Deliver(ctx, &batch) != nil || ctx.Err() != nil {
			return false
		}
	}
	return true
}
