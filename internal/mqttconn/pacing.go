package mqttconn

import (
	"crypto/tls"
	"net"
	"os"
	"sync/atomic"
	"syscall"
	"time"
)

const (
	// A pause lasts for as long as enoughToRead should take to come.
	shortestPause, longestPause = time.Millisecond, 20 * time.Millisecond
	enoughToRead                = 32 << 10
	// conversation is how long after a write there is no pause, since answers and acknowledgements are waited for.
	conversation = 250 * time.Millisecond
)

// pacedSocket lets messages that come close together gather in the kernel, since a wake-up costs more than a hundred of them.
type pacedSocket struct {
	net.Conn
	raw syscall.RawConn
	// unhurried reports whether nothing waits for the messages.
	unhurried func() bool
	wrote     atomic.Bool

	// The rest belongs to Read. While shut is set, it fails as at a deadline.
	shut  bool
	pause time.Duration
	// received counts the bytes since the socket was last emptied.
	received           int
	emptied, lastWrite time.Time
}

func pace(socket *net.TCPConn, unhurried func() bool) (*pacedSocket, error) {
	raw, err := socket.SyscallConn()
	return &pacedSocket{Conn: socket, raw: raw, unhurried: unhurried}, err
}

func (s *pacedSocket) Write(p []byte) (int, error) {
	s.wrote.Store(true)
	return s.Conn.Write(p)
}

func (s *pacedSocket) Read(p []byte) (int, error) {
	if s.shut {
		return 0, os.ErrDeadlineExceeded
	}
	if s.pause >= shortestPause && !s.wrote.Load() && s.unhurried() {
		// Without the mark, each packet would still wake the runtime's poller.
		s.set(syscall.SOL_SOCKET, syscall.SO_RCVLOWAT, enoughToRead)
		time.Sleep(s.pause)
		s.set(syscall.SOL_SOCKET, syscall.SO_RCVLOWAT, 1)
	}
	n, err := s.Conn.Read(p)
	if s.received += n; n < len(p) {
		s.planPause(time.Now())
	} else {
		s.pause = 0
	}
	return n, err
}

func (s *pacedSocket) planPause(now time.Time) {
	if s.wrote.Swap(false) {
		s.lastWrite = now
	}
	// A pause pays only if it brings more than one message.
	gap := now.Sub(s.emptied)
	isDense := gap < max(longestPause*2/3, s.pause*5/4)
	if s.pause = 0; isDense && now.Sub(s.lastWrite) > conversation {
		s.pause = min(longestPause, gap*enoughToRead/time.Duration(s.received+1))
	}
	s.received, s.emptied = 0, now
}

// prompter is a socket that can have TCP acknowledge at once what has come. Mosquitto by default keeps back
// its other confirmations until the first is acknowledged, for which Linux waits 40 ms when we have nothing to write.
type prompter interface{ prompt() }

func (s *pacedSocket) prompt() { s.set(syscall.IPPROTO_TCP, syscall.TCP_QUICKACK, 1) }

func (s *pacedSocket) set(level, option, to int) {
	// These fail only for a socket that is closed, which the read then reports.
	_ = s.raw.Control(func(fd uintptr) { _ = syscall.SetsockoptInt(int(fd), level, option, to) })
}

// secureSocket reads all the records that have come. TLS gives one at a time, and a broker makes one of each message.
type secureSocket struct {
	*tls.Conn
	below *pacedSocket
}

func (s secureSocket) prompt() { s.below.prompt() }

func (s secureSocket) Read(p []byte) (int, error) {
	size, err := s.Conn.Read(p)
	if err != nil {
		return size, err
	}
	s.below.shut = true
	for n := 0; size < len(p) && err == nil; size += n { // any error but ours comes again at the next read
		n, err = s.Conn.Read(p[size:])
	}
	s.below.shut = false
	return size, nil
}
