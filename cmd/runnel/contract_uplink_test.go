package main

import (
	"io"
	"net"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/require"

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

func (u *uplink) mend() {
	listener, err := new(net.ListenConfig).Listen(u.t.Context(), "tcp", u.address)
	require.NoError(u.t, err)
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
