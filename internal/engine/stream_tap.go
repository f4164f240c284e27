package engine

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"slices"
	"time"

	"runnel/internal/codec"
	"runnel/internal/journal"
	"runnel/internal/props"
	"runnel/sources"
	"runnel/sql"
	"runnel/sql/value"
)

const longestTapped = 16 << 10

type tappedMessage struct {
	Topic   string            `json:"topic"`
	Time    int64             `json:"time"`
	Size    int               `json:"size"`
	Payload string            `json:"payload"`
	Rows    []json.RawMessage `json:"rows,omitzero"`
	Error   string            `json:"error,omitempty"`
}

// streamTap gives a watcher a stream's messages, with what they decode to.
type streamTap struct {
	*Watcher
	decoder *codec.Decoder
	single  journal.Batch
	shown   tappedMessage
}

// WatchStream shows a stream's messages, as Follow gets them.
func (e *Engine) WatchStream(stream *sql.Stream, rate int64) (*Watcher, error) {
	if stream.IsTable && stream.Kind() == sql.KindLookup {
		return nil, errors.New("a lookup table has no messages to watch")
	}
	ended := make(chan struct{})
	t := &streamTap{Watcher: newWatcher(ended, rate)}
	t.decoder = codec.NewDecoder(stream, slices.Values([]*value.Column{{}}), e.options.JSONDepth, t.addRows)
	read, err := t.open(e, stream)
	if err != nil {
		return nil, err
	}
	ctx, cancel := context.WithCancelCause(context.Background())
	t.Close = func() { cancel(nil) }
	go func() {
		defer close(ended)
		failure := read(ctx)
		t.Reason = cmp.Or(failure, context.Cause(ctx), errors.New("the input has ended")).Error()
	}()
	go func() {
		for sources.Wait(ctx, time.After(time.Second)) {
			if current, _ := e.Stream(stream.Name); current != stream {
				cancel(errChanged(stream))
			}
		}
	}()
	return t.Watcher, nil
}

// open returns what reads the messages, which must be called.
func (t *streamTap) open(e *Engine, stream *sql.Stream) (read func(context.Context) error, err error) {
	start, canWait, err := e.previewer(stream)
	if err != nil {
		return nil, err
	} else if start != nil {
		return func(ctx context.Context) error {
			return readThrough(ctx, start, func(batch *journal.Batch) {
				t.take(batch, func() bool { return t.hasRoom() || canWait && t.awaitRoom(ctx) })
			})
		}, nil
	}
	f, err := e.newFollower(stream)
	return func(ctx context.Context) error {
		defer f.close()
		return f.read(ctx, func(batch *journal.Batch) {
			if t.take(batch, t.hasRoom); !t.hasRoom() {
				t.awaitRoom(ctx)
				t.missed.Add(f.skip())
			}
		})
	}, err
}

func (t *streamTap) awaitRoom(ctx context.Context) bool {
	for !t.hasRoom() {
		if !sources.Wait(ctx, t.refilled) {
			return false
		}
	}
	return true
}

func (t *streamTap) take(batch *journal.Batch, admits func() bool) {
	left, arrived := batch.Count, batch.Time
	if arrived.IsZero() {
		arrived = time.Now() // it is from no journal
	}
	for each := batch.Messages(); each.Next() && admits(); left-- {
		t.send(t.describe(&each.Message, arrived))
	}
	t.missed.Add(int64(left))
}

func (t *streamTap) describe(m *journal.Message, arrived time.Time) []byte {
	topic, _ := m.Meta()
	t.shown = tappedMessage{
		Topic: string(topic), Time: arrived.UnixMilli(), Size: len(m.Payload),
		Payload: string(m.Payload[:min(len(m.Payload), longestTapped)]),
	}
	t.single.Reset()
	t.single.Add(m)
	if t.decoder.Decode(&t.single); t.shown.Rows == nil && t.shown.Error == "" {
		t.shown.Rows = []json.RawMessage{}
	}
	return bytes.ToValidUTF8(props.JSON(t.shown), []byte("\uFFFD"))
}

func (t *streamTap) addRows(rows []value.Row) {
	for _, row := range rows {
		if row.Err == nil {
			t.shown.Rows = append(t.shown.Rows, row.Slots[0].AppendJSON(nil))
		} else if t.shown.Error == "" {
			t.shown.Error = cmp.Or(errors.Unwrap(row.Err), row.Err).Error() // without the payload again
		}
	}
}
