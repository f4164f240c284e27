// Package testkit starts the real parts that tests use.
package testkit

import (
	"fmt"
	"math/rand/v2"
	"net"
	"os"
	"os/exec"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// Patience is how long a test waits for something that should happen at once.
const Patience = 30 * time.Second

// Program returns the path of a program. Without it the test is skipped or, in CI, fails.
func Program(t testing.TB, name string) string {
	t.Helper()
	for _, candidate := range []string{name, "/usr/sbin/" + name} {
		if path, err := exec.LookPath(candidate); err == nil {
			return path
		}
	}
	if os.Getenv("CI") == "true" {
		t.Fatalf("%s is not installed", name)
	}
	t.Skipf("%s is not installed", name)
	return ""
}

// Eventually waits until the checks pass. It is for what another process or a socket does, where no virtual clock reaches.
func Eventually(t testing.TB, check func(*assert.CollectT)) {
	t.Helper()
	require.EventuallyWithT(t, check, Patience, 5*time.Millisecond)
}

// lastPort starts at random, since the tests of other packages run at the same time.
var lastPort = rand.Uint32() //nolint:gosec // no secret

// FreeAddress returns a loopback address on which nothing listens.
// Its port is below those that the kernel hands out, so no connection takes it before its server does.
func FreeAddress(t testing.TB) string {
	t.Helper()
	const firstPort, ports = 10_000, 22_000
	// A process that another test starts meanwhile would hold the probe's socket until its exec.
	syscall.ForkLock.RLock()
	defer syscall.ForkLock.RUnlock()
	for range 100 {
		address := fmt.Sprint("127.0.0.1:", firstPort+atomic.AddUint32(&lastPort, 1)%ports)
		if listener, err := new(net.ListenConfig).Listen(t.Context(), "tcp", address); err == nil {
			require.NoError(t, listener.Close())
			return address
		}
	}
	t.Fatal("there is no free port")
	return ""
}

// Server is a program that listens on a loopback address until the test ends.
type Server struct {
	Address string
	t       testing.TB
	argv    []string
	process *exec.Cmd
}

// StartServer runs a program and waits until it listens.
func StartServer(t testing.TB, address string, argv ...string) *Server {
	t.Helper()
	s := &Server{Address: address, t: t, argv: argv}
	t.Cleanup(func() { s.Stop(os.Kill) })
	s.Start()
	return s
}

// Start starts a server again after Stop.
func (s *Server) Start() {
	s.t.Helper()
	s.process = exec.Command(s.argv[0], s.argv[1:]...) //nolint:gosec,noctx // the test's own program, which Stop ends
	require.NoError(s.t, s.process.Start())
	Eventually(s.t, func(c *assert.CollectT) {
		conn, err := new(net.Dialer).DialContext(s.t.Context(), "tcp", s.Address)
		require.NoError(c, err)
		require.NoError(c, conn.Close())
	})
}

// Stop sends a signal, and returns the exit code once the server has ended.
func (s *Server) Stop(signal os.Signal) int {
	if s.process.Process != nil && s.process.ProcessState == nil {
		_ = s.process.Process.Signal(signal) // it may have ended by itself
		_ = s.process.Wait()                 // the exit code says it all
	}
	return s.process.ProcessState.ExitCode()
}
