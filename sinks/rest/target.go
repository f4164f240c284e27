package rest

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"sync"
	"time"

	"runnel/internal/health"
	"runnel/internal/httpconn"
	"runnel/internal/journal"
	"runnel/internal/outbox"
	"runnel/internal/props"
	"runnel/sinks"
)

// longestAddress spares servers a request at which many hang up, so that it would be tried for ever.
const longestAddress = 32 << 10

type target struct {
	*config
	client *httpconn.Client
	env    sinks.Env
	misses misses
	// address is scratch space for the rule's goroutine.
	address []byte
	// parsed is the address of the last message, parsedFrom.
	parsed     address
	parsedFrom string

	mu   sync.Mutex
	link health.Link
}

func newTarget(c *config, shared *httpconn.Pool, env sinks.Env) *target {
	t := &target{config: c, client: shared.NewClient(c.Settings, time.Duration(c.Timeout)), env: env}
	t.link.Up() // nothing is known to be wrong until there is something to send
	return t
}

func (t *target) Address(item *sinks.Item) ([]byte, error) {
	if len(item.Place) > longestAddress {
		return nil, errors.New("the row's values make the url, headers and formData longer than 32 KiB")
	}
	t.address = appendTyped(t.address[:0], item.Place, t.payloadType())
	return t.address, nil
}

func (t *target) Show(stored []byte) string {
	a, _ := parseAddress(stored) // what cannot be read cannot be masked either
	if delete(a, typeKey); len(a) == 0 {
		return ""
	}
	return string(props.JSON(a.masked()))
}

func (t *target) Send(ctx context.Context, messages []journal.Message) (int, error) {
	tried, err := time.Now(), t.deliver(ctx, &messages[0], messages[1:])
	_, refused := errors.AsType[*outbox.Refusal](err)
	_, paused := errors.AsType[*outbox.Pause](err)
	t.mu.Lock()
	defer t.mu.Unlock()
	switch t.link.Tried = tried; {
	case err == nil:
		t.link.Up()
		return 1, nil
	case refused && !paused:
		t.link.Up()
	case ctx.Err() == nil:
		t.link.Down(err)
	}
	return 0, err
}

func (t *target) deliver(ctx context.Context, message *journal.Message, waiting []journal.Message) error {
	if string(message.Topic) != t.parsedFrom {
		parsed, err := parseAddress(message.Topic)
		if err != nil {
			return &outbox.Refusal{Err: err}
		}
		t.parsed, t.parsedFrom = parsed, string(message.Topic)
	}
	stored := t.parsed
	header := t.endpoint.Header.Clone()
	body := t.body(message, stored, header)
	for _, p := range t.layout.headers {
		header.Set(p.name, stored.text(p))
	}
	if t.oauth != nil {
		signed, err := t.oauth.Headers(ctx, t.client)
		if err != nil {
			return err
		}
		maps.Copy(header, signed)
	}
	resource := t.layout.resource(stored)
	hidden := func() httpconn.Secrets {
		return httpconn.SecretsOf(t.endpoint.Origin+resource, header, t.layout.form(stored))
	}
	answer, err := t.client.Call(ctx, t.endpoint, t.Method, resource, header, body)
	if err != nil {
		return fmt.Errorf("%s: %w", t.endpoint.Origin, hidden().HideIn(err))
	}
	describe := func(limit int) string { return answer.Describe(hidden(), limit) }
	if t.DebugResp {
		t.env.Log.Info("reply", "rule", t.env.Rule, "reply", describe(4<<10))
	}
	at := t.layout.placeOf(stored)
	if answer.Succeeded() {
		t.misses.hit(at)
		return nil
	}
	return t.judge(answer, fmt.Errorf("%s answered %s", t.endpoint.Origin, describe(200)), at, waiting)
}

// judge says what is to follow a reply that is no success.
func (t *target) judge(answer *httpconn.Reply, err error, at place, waiting []journal.Message) error {
	if t.oauth != nil && answer.Status == http.StatusUnauthorized {
		t.oauth.Expire()
	}
	if !answer.Refuses() {
		return answer.Obey(err)
	}
	if err = (&outbox.Refusal{Err: err}); !isMiss(answer.Status) {
		t.misses.hit(at)
		return err
	}
	var next []place
	for _, m := range waiting {
		if stored, err := parseAddress(m.Topic); err == nil {
			next = append(next, t.layout.placeOf(stored))
		}
	}
	if pause := t.misses.miss(at, next); pause > 0 {
		return &outbox.Pause{Err: err, For: pause}
	}
	return err
}

func (t *target) Status() health.Link {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.link
}

func (t *target) Close() { t.client.Close() }
