package main

import (
	"context"
	"errors"
	"log/slog"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"syscall"
	"testing"
	"testing/synctest"
	"time"
	"unicode/utf8"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"runnel/internal/config"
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
	rules := t.TempDir()
	require.NoError(t, os.WriteFile(filepath.Join(rules, "demo.sql"), []byte(`CREATE STREAM demo () WITH (DATASOURCE="in")`), 0o600))
	require.NoError(t, os.WriteFile(filepath.Join(rules, "hot.json"), []byte("{"), 0o600))
	cmd := exec.CommandContext(t.Context(), program(t), "serve", "--data", t.TempDir(), "--rules-dir", rules, "--listen", rest, "--broker", "127.0.0.1:0")
	// Nobody reads standard error, as when journald has gone.
	stderr, err := cmd.StderrPipe()
	require.NoError(t, err)
	require.NoError(t, stderr.Close())
	require.NoError(t, cmd.Start())

	const broken = `^READY=1\nSTATUS=Running, but .*hot\.json:1: `
	require.Regexp(t, broken, systemd.next())
	code, _ := call(t, "GET", "http://"+rest+"/rules", "")
	assert.Equal(t, 200, code, "ready means that REST answers")
	for range 2 {
		assert.Equal(t, "WATCHDOG=1", systemd.next())
	}

	reload := func(rule string) string {
		require.NoError(t, os.WriteFile(filepath.Join(rules, "hot.json"), []byte(rule), 0o600))
		require.NoError(t, cmd.Process.Signal(syscall.SIGHUP))
		assert.Regexp(t, `^RELOADING=1\nMONOTONIC_USEC=[1-9]\d*\n$`, systemd.nextState())
		state := systemd.nextState()
		_, status := call(t, "GET", "http://"+rest+"/rules/hot/status", "")
		assert.Contains(t, status, `"running"`)
		assert.Equal(t, "WATCHDOG=1", systemd.next())
		return state
	}
	assert.Equal(t, "READY=1\nSTATUS=Running; REST is at http://"+rest, reload(`{"sql": "SELECT * FROM demo", "actions": [{"nop": {}}]}`))
	assert.Regexp(t, broken, reload("{"))

	require.NoError(t, cmd.Process.Signal(syscall.SIGTERM))
	assert.Regexp(t, `^STOPPING=1\n`, systemd.nextState())
	assert.NoError(t, cmd.Wait())
}

func TestALongFaultFitsInOneStatus(t *testing.T) {
	systemd := listenAsSystemd(t)
	new(supervisor).ready(errors.New("a.yaml:3: bad\nb.yaml:1: " + strings.Repeat("€", 5000)))

	message := systemd.next()
	assert.Regexp(t, `^READY=1\nSTATUS=.*: a.yaml:3: bad b.yaml:1: €+\.\.\.$`, message)
	assert.Less(t, len(message), 4096)
	assert.True(t, utf8.ValidString(message))
}

func TestThePackagedSettingsLoad(t *testing.T) {
	packaged, err := os.ReadFile("../../etc/packaging/runnel.yaml")
	require.NoError(t, err)
	offered := regexp.MustCompile(`(?m)^#(\w.*)$`).FindAllStringSubmatch(string(packaged), -1)
	require.NotEmpty(t, offered)
	for _, line := range offered {
		file := filepath.Join(t.TempDir(), "runnel.yaml")
		require.NoError(t, os.WriteFile(file, []byte(strings.Replace(string(packaged), line[0], line[1], 1)), 0o600))
		c, err := config.Load(file, func(string) string { return "" }, nil)
		require.NoError(t, err, line[1])
		assert.Equal(t, "/var/lib/runnel", c.Data)
		assert.Equal(t, "/etc/runnel/rules.d", c.RulesDir)
	}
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
