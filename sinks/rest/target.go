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
	"runnel/internal/journal"
	"runnel/internal/outbox"
	"runnel/internal/props"
	"runnel/sinks"
)

// longestAddress spares servers a request at which many hang up, so that it would be tried for ever.
const longestAddress = 32 << 10

type target struct {
	*config
	pool *pool
	env  sinks.Env
	// callers has one for the action's server, and for each that gives tokens.
	callers map[string]*caller
	misses  misses
	// address is scratch space for the rule's goroutine.
	address []byte

	mu   sync.Mutex
	link health.Link
}

func newTarget(c *config, shared *pool, env sinks.Env) *target {
	t := &target{config: c, pool: shared, env: env, callers: map[string]*caller{}}
	t.link.Up() // nothing is known to be wrong until there is something to send
	return t
}

func (t *target) callerOf(e *endpoint) *caller {
	if t.callers[e.origin] == nil {
		t.callers[e.origin] = &caller{server: t.pool.join(serverKey{e.origin, t.Settings}), timeout: time.Duration(t.Timeout)}
	}
	return t.callers[e.origin]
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
	stored, err := parseAddress(message.Topic)
	if err != nil {
		return &outbox.Refusal{Err: err}
	}
	header := t.endpoint.header.Clone()
	body := t.body(message, stored, header)
	for _, p := range t.layout.headers {
		header.Set(p.name, stored.text(p))
	}
	if t.oauth != nil {
		signed, err := t.oauth.headers(ctx, t.callerOf)
		if err != nil {
			return err
		}
		maps.Copy(header, signed)
	}
	resource := t.layout.resource(stored)
	hidden := func() secrets { return secretsOf(t.endpoint.origin+resource, header, t.layout.form(stored)) }
	answer, err := t.callerOf(t.endpoint).call(ctx, t.Method, resource, header, body)
	if err != nil {
		return fmt.Errorf("%s: %w", t.endpoint.origin, hidden().hideIn(err))
	}
	describe := func(limit int) string { return answer.describe(hidden(), limit) }
	if t.DebugResp {
		t.env.Log.Info("reply", "rule", t.env.Rule, "reply", describe(4<<10))
	}
	at := t.layout.placeOf(stored)
	if answer.succeeded() {
		t.misses.hit(at)
		return nil
	}
	return t.judge(answer, fmt.Errorf("%s answered %s", t.endpoint.origin, describe(200)), at, waiting)
}

// judge says what is to follow a reply that is no success.
func (t *target) judge(answer *reply, err error, at place, waiting []journal.Message) error {
	if t.oauth != nil && answer.status == http.StatusUnauthorized {
		t.oauth.expire()
	}
	if !answer.refuses() {
		return answer.obey(err)
	}
	if err = (&outbox.Refusal{Err: err}); !isMiss(answer.status) {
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

func (t *target) Close() {
	for _, c := range t.callers {
		t.pool.leave(c.server)
	}
}
