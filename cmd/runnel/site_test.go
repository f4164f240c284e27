package main

import (
	"encoding/json"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"runnel/internal/config"
	"runnel/internal/testkit"
)

// site is a daemon in the test's own process. Rules write beneath files.
type site struct {
	*daemon
	t     *testing.T
	files string
}

// newSite starts a daemon with the embedded broker, unless adjust names another.
func newSite(t *testing.T, adjust ...func(*config.Config)) *site {
	t.Helper()
	c := config.Default()
	c.Data, c.FileRoots, c.Listen = t.TempDir(), []string{t.TempDir()}, "127.0.0.1:0"
	for _, change := range adjust {
		change(c)
	}
	if c.MQTTServer == "" && c.BrokerListen == "" {
		c.BrokerListen = "127.0.0.1:0"
	}
	s := &site{daemon: &daemon{config: c}, t: t, files: c.FileRoots[0]}
	s.start()
	t.Cleanup(s.stop)
	return s
}

func (s *site) start() {
	s.t.Helper()
	started, err := startDaemon(s.config, io.Discard)
	require.NoError(s.t, err)
	s.daemon = started
}

func (s *site) stop() {
	s.t.Helper()
	assert.NoError(s.t, s.close())
	s.closers = nil
}

// call returns the status and the body. Headers come in pairs of name and value.
func (s *site) call(method, path, body string, headers ...string) (int, string) {
	s.t.Helper()
	return call(s.t, method, s.url+path, body, headers...)
}

func call(t *testing.T, method, url, body string, headers ...string) (int, string) {
	t.Helper()
	request, err := http.NewRequestWithContext(t.Context(), method, url, strings.NewReader(body))
	require.NoError(t, err)
	for i := 0; i < len(headers); i += 2 {
		if request.Header.Set(headers[i], headers[i+1]); headers[i] == "Host" {
			request.Host = headers[i+1]
		}
	}
	request.Close = true
	reply, err := http.DefaultClient.Do(request)
	require.NoError(t, err)
	defer reply.Body.Close()
	text, err := io.ReadAll(reply.Body)
	require.NoError(t, err)
	checkDocumented(t, reply, text)
	return reply.StatusCode, strings.TrimSpace(string(text))
}

// must makes a call that has to succeed, and returns the body.
func (s *site) must(method, path, body string) string {
	s.t.Helper()
	status, reply := s.call(method, path, body)
	require.Less(s.t, status, 300, reply)
	return reply
}

func (s *site) createStream(statement string) {
	s.t.Helper()
	body, err := json.Marshal(map[string]string{"sql": statement})
	require.NoError(s.t, err)
	s.must("POST", "/streams", string(body))
}

// status returns a rule's status. Its numbers are float64.
func (s *site) status(id string) (status map[string]any) {
	s.t.Helper()
	require.NoError(s.t, json.Unmarshal([]byte(s.must("GET", "/rules/"+id+"/status", "")), &status))
	return status
}

// awaitLines waits until a file beneath the file root holds just these lines.
func (s *site) awaitLines(name string, want ...string) {
	s.t.Helper()
	awaitLines(s.t, filepath.Join(s.files, name), want...)
}

func awaitLines(t *testing.T, path string, want ...string) {
	t.Helper()
	testkit.Eventually(t, func(c *assert.CollectT) {
		content, err := os.ReadFile(path)
		require.NoError(c, err)
		assert.Equal(c, want, strings.Split(strings.TrimSuffix(string(content), "\n"), "\n"))
	})
}
