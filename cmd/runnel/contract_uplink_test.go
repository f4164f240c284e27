package main

import (
	"io"
	"net"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"

	"runnel/internal/testkit"
)

// uplink stands between the daemon and a server, which keeps running when the link is cut.
type uplink struct {
	t               *testing.T
	address, server string
	listener        net.Listener
	isCut           chan struct{}
	relays          sync.WaitGroup
}

// through returns a counterpart behind an uplink. Its properties get that in place of ADDRESS, and the password in place of SECRET.
func through(t *testing.T, server, properties string) counterpart {
	u := &uplink{t: t, address: testkit.FreeAddress(t), server: server}
	u.mend()
	t.Cleanup(u.cut)
	return counterpart{strings.NewReplacer("ADDRESS", u.address, "SECRET", contractSecret).Replace(properties), u.cut, u.mend}
}

// listenOn waits for an address that has just been given up: a process that another test is starting holds its socket until it runs.
func listenOn(t *testing.T, address string) (listener net.Listener) {
	testkit.Eventually(t, func(c *assert.CollectT) {
		var err error
		listener, err = new(net.ListenConfig).Listen(t.Context(), "tcp", address)
		assert.NoError(c, err)
	})
	return listener
}

func (u *uplink) mend() {
	listener := listenOn(u.t, u.address)
	u.listener, u.isCut = listener, make(chan struct{})
	u.relays.Go(func() {
		for near, err := listener.Accept(); err == nil; near, err = listener.Accept() {
			u.relays.Go(func() { u.relay(near) })
		}
	})
}

func (u *uplink) relay(near net.Conn) {
	defer near.Close()
	far, err := new(net.Dialer).DialContext(u.t.Context(), "tcp", u.server)
	if err != nil {
		return
	}
	defer far.Close()
	ended := make(chan struct{}, 2)
	for _, ends := range [][2]net.Conn{{near, far}, {far, near}} {
		go func() {
			_, _ = io.Copy(struct{ io.Writer }{ends[0]}, struct{ io.Reader }{ends[1]}) // splicing would leave pipes open
			ended <- struct{}{}
		}()
	}
	select {
	case <-ended:
	case <-u.isCut:
	}
}

func (u *uplink) cut() {
	if u.listener.Close() == nil {
		close(u.isCut)
		u.relays.Wait()
	}
}
