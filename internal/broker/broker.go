// Package broker is the embedded MQTT broker. What is published to it enters
// the streams' journals before it is acknowledged, without a second connection.
package broker

import (
	"context"
	"errors"
	"log/slog"
	"net"
	"slices"
	"sync"
	"sync/atomic"

	mochi "github.com/mochi-mqtt/server/v2"
)

const mostClients = 1000

// Options configure the broker.
type Options struct {
	Address string
	// Password, if set, must be given by every client, with any username.
	Password   string
	MaxPayload int
	Log        *slog.Logger
}

// Broker is the embedded broker.
type Broker struct {
	options  Options
	listener net.Listener
	server   *mochi.Server
	audience audience

	mu          sync.RWMutex
	subscribers []*Subscriber
	// suspended has the filters of the streams that take no more. Publishers are left to keep those messages.
	suspended []string
	closed    atomic.Bool
}

// Listen takes the address. Clients are served from Start on.
func Listen(options Options) (*Broker, error) {
	listener, err := new(net.ListenConfig).Listen(context.Background(), "tcp", options.Address)
	if err != nil {
		return nil, err
	}
	capabilities := mochi.NewDefaultServerCapabilities()
	capabilities.MaximumClients = mostClients
	// The broker reads a packet whole, so there has to be a size at which it hangs up instead.
	capabilities.MaximumPacketSize = uint32(min(4*int64(options.MaxPayload)+1<<16, 1<<28))
	capabilities.MaximumClientWritesPending = 2048
	// Retained messages stay, as with other brokers, and an abandoned session does not.
	capabilities.MaximumMessageExpiryInterval = 0
	capabilities.MaximumSessionExpiryInterval = 7 * 24 * 60 * 60
	b := &Broker{options: options, listener: listener, audience: audience{unheard: map[string]bool{}}}
	b.server = mochi.New(&mochi.Options{Capabilities: capabilities, SysTopicResendInterval: 60, Logger: slog.New(errorsOnly{options.Log.Handler()})})
	err = errors.Join(b.server.AddHook(&hook{broker: b}, nil), b.server.AddListener(newDoor(listener, b)))
	if err != nil {
		return nil, errors.Join(err, listener.Close())
	}
	return b, nil
}

// URL is where the daemon's own clients reach the broker.
func (b *Broker) URL() string {
	address := *b.listener.Addr().(*net.TCPAddr)
	if address.IP.IsUnspecified() {
		address.IP = net.IPv4(127, 0, 0, 1)
	}
	return "tcp://" + address.String()
}

// Start serves clients. Call it once every stream has subscribed.
func (b *Broker) Start() error { return b.server.Serve() }

// Close disconnects all clients.
func (b *Broker) Close() error {
	b.closed.Store(true)
	return b.server.Close()
}

func (b *Broker) remove(s *Subscriber, suspend bool) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if suspend {
		b.suspended = append(b.suspended, s.Filter)
	}
	b.subscribers = slices.DeleteFunc(b.subscribers, func(other *Subscriber) bool { return other == s })
}

// errorsOnly silences the broker's notes on each client, which include whole packets with their passwords.
type errorsOnly struct{ slog.Handler }

func (h errorsOnly) Enabled(_ context.Context, level slog.Level) bool {
	return level >= slog.LevelError
}

func (h errorsOnly) WithAttrs([]slog.Attr) slog.Handler { return h }

func (h errorsOnly) Handle(ctx context.Context, record slog.Record) error {
	return h.Handler.Handle(ctx, slog.NewRecord(record.Time, record.Level, "embedded broker: "+record.Message, 0))
}
