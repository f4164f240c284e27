package httppull

import (
	"bytes"
	"context"
	"crypto/sha256"
	"encoding/binary"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"time"

	"runnel/internal/httpconn"
	"runnel/internal/journal"
	"runnel/internal/outbox"
	"runnel/internal/props"
	"runnel/sources"
	"runnel/sql/value"
)

// poller is a running source. What it remembers follows from its replies in the journal, so the two always agree.
// Positions would outlast its rules, and so let a preview move the states past rows that no rule has had.
type poller struct {
	*settings
	topic     []byte
	client    *httpconn.Client
	to        *sources.Pump
	jsonDepth int

	// id marks its messages, so that it learns nothing from those of other settings.
	id     uint16
	states props.Set
	last   [sha256.Size]byte
	arena  value.Arena
	batch  journal.Batch
}

func (p *poller) run(ctx context.Context, to *sources.Pump) {
	sum := sha256.Sum256(fmt.Append(nil, p.endpoint.Origin, p.endpoint.Resource, p.Body, string(props.JSON(p.States))))
	p.to, p.id, p.states = to, binary.BigEndian.Uint16(sum[:]), maps.Clone(p.States)
	defer p.client.Close()
	p.to.Tail(func(m *journal.Message) {
		if m.ID == p.id && bytes.Equal(m.Topic, p.topic) {
			p.remember(m.Payload)
		}
	})
	ticker := time.NewTicker(time.Duration(p.Interval))
	defer ticker.Stop()
	for ctx.Err() == nil {
		err := p.poll(ctx)
		to.Report(err)
		if pause, asked := errors.AsType[*outbox.Pause](err); asked {
			sources.Wait(ctx, time.After(pause.For))
		}
		sources.Wait(ctx, ticker.C)
	}
}

func (p *poller) poll(ctx context.Context) error {
	payload, err := p.ask(ctx)
	if err != nil || !p.remember(payload) {
		return err
	}
	if len(payload) == 0 || string(bytes.TrimSpace(payload)) == "[]" {
		return nil // the flash is spared
	}
	p.batch.Add(&journal.Message{Topic: p.topic, Payload: payload, ID: p.id, Flags: journal.WithQoS(1)})
	return p.to.Deliver(ctx, &p.batch)
}

func (p *poller) ask(ctx context.Context) ([]byte, error) {
	header, err := p.header(ctx)
	if err != nil {
		return nil, err
	}
	defer p.arena.Reset()
	var states value.Value
	if len(p.states) > 0 {
		states, _ = value.ParseJSON(props.JSON(p.states), p.jsonDepth, &p.arena) // it has just been written
	}
	resource, err := p.resource(states, &p.arena)
	if err != nil {
		return nil, err
	}
	var body []byte
	if p.BodyType != bodyNone && p.Method != http.MethodGet {
		body = []byte(p.Body)
	}
	origin := p.endpoint.Origin
	hidden := func() httpconn.Secrets { return httpconn.SecretsOf(origin+resource, header, nil) }
	switch reply, err := p.client.Call(ctx, p.endpoint, p.Method, resource, header, body); {
	case err != nil:
		return nil, fmt.Errorf("%s: %w", origin, hidden().HideIn(err))
	case !reply.Succeeded():
		if p.oauth != nil && reply.Status == http.StatusUnauthorized {
			p.oauth.Expire()
		}
		return nil, reply.Obey(fmt.Errorf("%s answered %s", origin, reply.Describe(hidden(), 200)))
	case errors.Is(reply.Cut, httpconn.ErrTooLong):
		return nil, fmt.Errorf("%s: the reply is larger than limits.payloadSize", origin)
	case reply.Cut != nil:
		return nil, fmt.Errorf("%s: the reply is cut short: %w", origin, reply.Cut)
	default:
		return reply.Body, nil
	}
}

func (p *poller) header(ctx context.Context) (http.Header, error) {
	header := p.endpoint.Header.Clone()
	if header.Set("Accept", "application/json"); p.BodyType != bodyNone && p.Method != http.MethodGet {
		header.Set("Content-Type", httpconn.ContentTypes[p.BodyType])
	}
	if p.oauth != nil {
		signed, err := p.oauth.Headers(ctx, p.client)
		maps.Copy(header, signed)
		return header, err
	}
	for name, text := range p.Headers {
		header.Set(name, text)
	}
	return header, nil
}

// remember reports whether a reply is to be taken.
func (p *poller) remember(payload []byte) bool {
	if p.Incremental {
		last := p.last
		if p.last = sha256.Sum256(payload); p.last == last {
			return false
		}
	}
	if len(p.states) > 0 {
		p.advance(payload)
	}
	return true
}

// advance gives each state the last value that a row of the reply has under its name.
func (p *poller) advance(payload []byte) {
	defer p.arena.Reset()
	reply, err := value.ParseJSON(bytes.TrimPrefix(payload, []byte("\uFEFF")), p.jsonDepth, &p.arena)
	if err != nil {
		return // the rules count it
	}
	rows := []value.Value{reply}
	if reply.Kind() == value.Array {
		rows = reply.Elements(&p.arena)
	}
	for _, row := range rows {
		for name := range p.states {
			if v := row.Member(name, &p.arena); !v.IsNull() {
				p.states[name] = v.AppendJSON(nil)
			}
		}
	}
}
