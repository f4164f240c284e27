package kafkaconn

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"strconv"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"

	"runnel/internal/health"
)

// ProbeInterval is how often a cluster that is in order is asked whether it still is.
const ProbeInterval = 10 * time.Second

// Link is the state of the way to a cluster. It is safe for concurrent use.
type Link struct{ health.Monitor }

// Report shows how an attempt went, unless we ended it ourselves.
func (l *Link) Report(err error) {
	if errors.Is(err, context.Canceled) || errors.Is(err, kgo.ErrClientClosed) {
		return
	}
	if errors.Is(err, io.EOF) {
		err = fmt.Errorf("the broker hung up, as one does if TLS or the login is not what it expects: %w", err)
	}
	l.Monitor.Report(err)
}

// OnBrokerConnect implements kgo.HookBrokerConnect. The client tries again by itself, and so returns no such error.
func (l *Link) OnBrokerConnect(broker kgo.BrokerMetadata, _ time.Duration, _ net.Conn, err error) {
	if err != nil {
		l.Report(fmt.Errorf("broker %s: %w", net.JoinHostPort(broker.Host, strconv.Itoa(int(broker.Port))), err))
	}
}

// Backoff is the pause between attempts that fail. The zero value is for the first.
type Backoff time.Duration

// Next returns a channel that delivers after the next pause.
func (b *Backoff) Next() <-chan time.Time {
	const shortest, longest = Backoff(100 * time.Millisecond), Backoff(5 * time.Second)
	*b = min(max(2**b, shortest), longest)
	return time.After(time.Duration(*b))
}

// Probe keeps a link up to date while nothing else uses it.
type Probe struct {
	*Link
	cancel context.CancelFunc
	done   chan struct{}
}

// StartProbe connects, and goes on checking until Close.
func (c *Config) StartProbe() *Probe {
	ctx, cancel := context.WithCancel(context.Background())
	p := &Probe{Link: new(Link), cancel: cancel, done: make(chan struct{})}
	go func() {
		defer close(p.done)
		client, err := c.NewClient(ctx, p.Link)
		if err != nil {
			p.Report(err)
			return
		}
		defer client.Close()
		for backoff := Backoff(0); ctx.Err() == nil; {
			err, next := client.Ping(ctx), time.After(ProbeInterval)
			if p.Report(err); err != nil {
				next = backoff.Next()
			}
			select {
			case <-next:
			case <-ctx.Done():
			}
		}
	}()
	return p
}

// Close ends the checks. The link can still be used.
func (p *Probe) Close() {
	p.cancel()
	<-p.done
}
