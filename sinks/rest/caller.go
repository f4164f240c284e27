package rest

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"time"

	"runnel/internal/outbox"
)

// longestReply is what is read of a reply. A longer one costs its connection.
const longestReply = 64 << 10

// caller makes one action's requests to one server, one at a time.
type caller struct {
	*server
	timeout time.Duration
	wasSlow bool
}

// call sends a request. Its timeout starts once it has a turn, or else an action could time out in the queue for ever.
func (c *caller) call(ctx context.Context, method, resource string, header http.Header, body []byte) (*reply, error) {
	client, err := c.client()
	if err != nil {
		return nil, err
	}
	if c.wasSlow {
		if err := take(ctx, c.slow); err != nil {
			return nil, err
		}
		defer func() { <-c.slow }()
	}
	if err := take(ctx, c.all); err != nil {
		return nil, err
	}
	ctx, cancel := context.WithTimeout(ctx, c.timeout)
	defer func(start time.Time) {
		c.wasSlow = time.Since(start) >= min(slowRequest, c.timeout)
		cancel()
		<-c.all
	}(time.Now())

	request, err := http.NewRequestWithContext(ctx, method, c.origin+escapeURL(resource), bytes.NewReader(body))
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
	text, _ := io.ReadAll(io.LimitReader(response.Body, longestReply)) // the status has decided
	return &reply{status: response.StatusCode, header: response.Header, body: text}, nil
}

// withoutURL leaves out the path and the query, which can hold secrets.
func withoutURL(err error) error {
	if failure, ok := errors.AsType[*url.Error](err); ok {
		return failure.Err
	}
	return err
}
