package broker

import (
	"context"
	"log/slog"
	"net"
	"sync"
	"time"

	"github.com/mochi-mqtt/server/v2/listeners"
)

const (
	// connectDeadline is the time that a client has for its CONNECT. After one, the broker sets its own deadlines.
	connectDeadline = 10 * time.Second
	acceptPause     = 100 * time.Millisecond
)

// door replaces mochi's listener, which stops for good at the first failure to accept,
// leaves open the sockets that have sent no CONNECT, and can deadlock while closing.
type door struct {
	net.Listener
	broker  *Broker
	closing context.Context //nolint:containedctx // it is a signal, not a request's scope
	shut    func()
	// admitting keeps a client from joining once Close waits for them.
	admitting sync.Mutex
	clients   sync.WaitGroup
}

func newDoor(listener net.Listener, b *Broker) *door {
	d := &door{Listener: listener, broker: b}
	d.closing, d.shut = context.WithCancel(context.Background())
	return d
}

func (*door) Init(*slog.Logger) error { return nil }
func (*door) ID() string              { return "tcp" }
func (*door) Protocol() string        { return "tcp" }
func (d *door) Address() string       { return d.Addr().String() }

func (d *door) Serve(establish listeners.EstablishFn) {
	for d.closing.Err() == nil {
		if socket, err := d.Accept(); err == nil {
			d.admit(&conn{Conn: socket, broker: d.broker}, establish)
		} else if d.closing.Err() == nil {
			time.Sleep(acceptPause) // out of file descriptors, most likely
		}
	}
}

func (d *door) admit(conn net.Conn, establish listeners.EstablishFn) {
	d.admitting.Lock()
	defer d.admitting.Unlock()
	if d.closing.Err() != nil {
		_ = conn.Close()
		return
	}
	d.clients.Go(func() {
		defer context.AfterFunc(d.closing, func() { _ = conn.Close() })()
		_ = conn.SetDeadline(time.Now().Add(connectDeadline)) // fails only if it is closed already
		_ = establish(d.ID(), conn)                           // how a client leaves is its own affair
	})
}

func (d *door) Close(listeners.CloseFn) {
	d.admitting.Lock()
	d.shut()
	d.admitting.Unlock()
	_ = d.Listener.Close()
	d.clients.Wait()
}
