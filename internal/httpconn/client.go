package httpconn

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"time"

	"runnel/internal/outbox"
	"runnel/internal/tlsconf"
)

// LongestReply is what a Client reads of a reply, unless it is told otherwise. A longer one costs its connection.
const LongestReply = 64 << 10

// mostKept bounds the memory that a Client keeps for its next reply.
const mostKept = 512 << 10

// untimed stands in for a timeout of 0, since a request that never ends would keep its connection from others.
const untimed = 5 * time.Minute

// ErrTooLong is the Cut of a reply that is longer than what is read.
var ErrTooLong = errors.New("the reply is too long")

// Client makes one connector's requests, one at a time.
type Client struct {
	LongestReply int64

	pool    *Pool
	tls     tlsconf.Settings
	timeout time.Duration
	// callers has one for the connector's server, and for each that gives tokens.
	callers map[string]*caller
	// body has that of the last reply.
	body bytes.Buffer
}

// caller is a Client's share of one server.
type caller struct {
	*server
	wasSlow bool
}

// NewClient returns a client, which must be closed.
func (p *Pool) NewClient(tls tlsconf.Settings, timeout time.Duration) *Client {
	return &Client{LongestReply: LongestReply, pool: p, tls: tls, timeout: cmp.Or(timeout, untimed), callers: map[string]*caller{}}
}

// Close gives up its connections.
func (c *Client) Close() {
	for _, each := range c.callers {
		c.pool.leave(each.server)
	}
}

func (c *Client) callerOf(e *Endpoint) *caller {
	if c.callers[e.Origin] == nil {
		c.callers[e.Origin] = &caller{server: c.pool.join(serverKey{e.Origin, c.tls})}
	}
	return c.callers[e.Origin]
}

// Call sends a request. Its timeout starts once it has a turn, or else it could time out in the queue for ever.
func (c *Client) Call(ctx context.Context, e *Endpoint, method, resource string, header http.Header, body []byte) (*Reply, error) {
	to := c.callerOf(e)
	client, err := to.client()
	if err != nil {
		return nil, err
	}
	if to.wasSlow {
		if err := take(ctx, to.slow); err != nil {
			return nil, err
		}
		defer func() { <-to.slow }()
	}
	if err := take(ctx, to.all); err != nil {
		return nil, err
	}
	ctx, cancel := context.WithTimeout(ctx, c.timeout)
	defer func(start time.Time) {
		to.wasSlow = time.Since(start) >= min(slowRequest, c.timeout)
		cancel()
		<-to.all
	}(time.Now())

	request, err := http.NewRequestWithContext(ctx, method, e.Origin+escapeURL(resource), bytes.NewReader(body))
	if err != nil {
		return nil, &outbox.Refusal{Err: withoutURL(err)}
	}
	if request.Header = header; header.Get("Host") != "" {
		request.Host = header.Get("Host")
	}
	response, err := client.Do(request)
	if errors.Is(err, context.DeadlineExceeded) && ctx.Err() != nil {
		return nil, fmt.Errorf("no reply within the timeout of %v", c.timeout)
	} else if err != nil {
		return nil, withoutURL(err)
	}
	defer response.Body.Close()
	if c.body.Reset(); c.body.Cap() > mostKept {
		c.body = bytes.Buffer{}
	}
	size, cut := c.body.ReadFrom(io.LimitReader(response.Body, c.LongestReply+1))
	if size > c.LongestReply {
		cut = ErrTooLong
	}
	return &Reply{Status: response.StatusCode, Body: c.body.Bytes(), Cut: cut, header: response.Header}, nil
}

// withoutURL leaves out the path and the query, which can hold secrets.
func withoutURL(err error) error {
	if failure, ok := errors.AsType[*url.Error](err); ok {
		return failure.Err
	}
	return err
}
