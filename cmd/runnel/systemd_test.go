package main

import (
	"context"
	"errors"
	"log/slog"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"testing/synctest"
	"time"
	"unicode/utf8"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"runnel/internal/testkit"
)

// notifySocket is systemd's end of the protocol.
type notifySocket struct {
	t    *testing.T
	conn *net.UnixConn
}

func listenAsSystemd(t *testing.T) *notifySocket {
	dir, err := os.MkdirTemp("", "notify") // t.TempDir can be too long for a socket's name
	require.NoError(t, err)
	t.Cleanup(func() { assert.NoError(t, os.RemoveAll(dir)) })
	path := filepath.Join(dir, "socket")
	conn, err := net.ListenUnixgram("unixgram", &net.UnixAddr{Name: path})
	require.NoError(t, err)
	t.Cleanup(func() { assert.NoError(t, conn.Close()) })
	require.NoError(t, conn.SetReadDeadline(time.Now().Add(testkit.Patience)))
	t.Setenv("NOTIFY_SOCKET", path)
	return &notifySocket{t, conn}
}

func (s *notifySocket) next() string {
	s.t.Helper()
	message := make([]byte, 64<<10)
	n, err := s.conn.Read(message)
	require.NoError(s.t, err)
	return string(message[:n])
}

// nextState passes over the watchdog's messages.
func (s *notifySocket) nextState() string {
	s.t.Helper()
	for {
		if message := s.next(); message != "WATCHDOG=1" {
			return message
		}
	}
}

func TestSystemdHearsOfStartReloadAndStop(t *testing.T) {
	systemd, rest := listenAsSystemd(t), testkit.FreeAddress(t)
	t.Setenv("WATCHDOG_USEC", "200000")
	cmd := exec.CommandContext(t.Context(), program(t), "serve", "--data", t.TempDir(), "--listen", rest, "--broker", "127.0.0.1:0")
	// Nobody reads standard error, as when journald has gone.
	stderr, err := cmd.StderrPipe()
	require.NoError(t, err)
	require.NoError(t, stderr.Close())
	require.NoError(t, cmd.Start())

	ready := "READY=1\nSTATUS=Running; REST is at http://" + rest
	require.Equal(t, ready, systemd.next())
	code, _ := call(t, "GET", "http://"+rest+"/rules", "")
	assert.Equal(t, 200, code, "ready means that REST answers")
	for range 2 {
		assert.Equal(t, "WATCHDOG=1", systemd.next())
	}

	require.NoError(t, cmd.Process.Signal(syscall.SIGHUP))
	assert.Regexp(t, `^RELOADING=1\nMONOTONIC_USEC=[1-9]\d*\n$`, systemd.nextState())
	assert.Equal(t, ready, systemd.nextState())
	assert.Equal(t, "WATCHDOG=1", systemd.next())

	require.NoError(t, cmd.Process.Signal(syscall.SIGTERM))
	assert.Regexp(t, `^STOPPING=1\n`, systemd.nextState())
	assert.NoError(t, cmd.Wait())
}

func TestAFailedReloadEndsReadyAndSaysWhy(t *testing.T) {
	systemd := listenAsSystemd(t)
	var log strings.Builder
	s := &supervisor{log: slog.New(slog.NewTextHandler(&log, nil))}
	s.reload(func() error { return errors.New("a.yaml:3: bad\nb.yaml:1: " + strings.Repeat("€", 5000)) })

	assert.Regexp(t, `^RELOADING=1\n`, systemd.next())
	message := systemd.next()
	assert.Regexp(t, `^READY=1\nSTATUS=Running, but the last reload failed: a.yaml:3: bad b.yaml:1: €+\.\.\.$`, message)
	assert.Less(t, len(message), 4096)
	assert.True(t, utf8.ValidString(message))
	assert.Contains(t, log.String(), "a.yaml:3")
}

func TestTheWatchdogIsFedOnlyWhileTheEngineMakesProgress(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		ctx, cancel := context.WithTimeout(t.Context(), 170*time.Second)
		defer cancel()
		start := time.Now()
		stuckFrom20To130 := func(ctx context.Context) error {
			if time.Since(start) < 20*time.Second {
				return nil
			}
			select {
			case <-time.After(130*time.Second - time.Since(start)):
				return nil
			case <-ctx.Done():
				return ctx.Err()
			}
		}
		var fed []float64
		feedWatchdog(ctx, time.Minute, stuckFrom20To130, func() { fed = append(fed, time.Since(start).Seconds()) }, slog.New(slog.DiscardHandler))
		assert.Equal(t, []float64{0, 15, 130, 135, 150, 165}, fed)
	})
}
