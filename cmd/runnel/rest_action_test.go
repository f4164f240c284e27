package main

import (
	"fmt"
	"io"
	"io/fs"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"runnel/internal/engine"
	"runnel/internal/testkit"
)

func TestRESTActionsBacklogFollowsAnUpdateAndHoldsNoSecret(t *testing.T) {
	t.Parallel()
	var seen screen
	hook := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		if _, password, _ := r.BasicAuth(); r.URL.Path == "/bad" {
			http.Error(w, "no good: "+r.Header.Get("X-Api-Key"), 400)
		} else {
			fmt.Fprintln(&seen, r.RequestURI, password, r.Header.Get("X-Api-Key"), string(body))
		}
	}))
	defer hook.Close()
	s, dead := newSite(t), testkit.FreeAddress(t)
	s.subscribe("up", "a", `{}`, "d", `{"rest": {"url": "http://me:hush1@`+dead+`/{{.d}}?token=hush2&d={{.d}}", "method": "post",
		"headers": {"X-Api-Key": "hush3"}, "compression": "gzip"}}`)
	testkit.Connect(t, s.broker.URL()).Send("a", `{"d":"a"}`, `{"d":"bad"}`, `{"d":"b"}`)
	s.awaitProblem("up", "connection refused")
	shown := s.must("GET", "/rules/up", "")
	assert.NotContains(t, shown+s.must("GET", "/rules/up/status", ""), "hush")

	s.must("PUT", "/rules/up", strings.NewReplacer(dead, hook.Listener.Addr().String(), "gzip", "").Replace(shown))
	testkit.Eventually(t, func(c *assert.CollectT) {
		assert.Equal(c, "/a?token=hush2&d=a hush1 hush3 [{\"d\":\"a\"}]\n/b?token=hush2&d=b hush1 hush3 [{\"d\":\"b\"}]\n", seen.String())
	})
	s.stop()
	var kept []byte
	require.NoError(t, filepath.WalkDir(filepath.Join(s.config.Data, engine.ActionsDir), func(path string, _ fs.DirEntry, err error) error {
		content, _ := os.ReadFile(path)
		kept = append(kept, content...)
		return err
	}))
	assert.Contains(t, string(kept), "400 Bad Request: no good: ******")
	assert.NotContains(t, string(kept), "hush")
}

func TestSixHundredRulesPostToOneServerWithFewDescriptors(t *testing.T) {
	t.Parallel()
	const rules, connections = 600, 64
	var requests, opened atomic.Int64
	release := make(chan struct{})
	hook := httptest.NewUnstartedServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) {
		requests.Add(1)
		select {
		case <-release:
		case <-t.Context().Done():
		}
	}))
	hook.Config.ConnState = func(_ net.Conn, state http.ConnState) {
		if state == http.StateNew {
			opened.Add(1)
		}
	}
	hook.Start()
	t.Cleanup(hook.Close)
	rest, broker := testkit.FreeAddress(t), testkit.FreeAddress(t)
	server := testkit.StartServer(t, rest, testkit.Program(t, "prlimit"), "--nofile=1024", program(t), "serve", "--data", t.TempDir(), "--listen", rest, "--broker", broker)
	s := &site{daemon: &daemon{url: "http://" + rest}, t: t}
	s.createStream(`CREATE STREAM demo () WITH (DATASOURCE="in")`)
	for i := range rules {
		s.must("POST", "/rules", fmt.Sprintf(`{"id": "r%d", "sql": "SELECT n FROM demo", "actions": [{"rest": {"url": "%s/%[1]d", "method": "post", "timeout": "5m"}}]}`, i, hook.URL))
	}
	testkit.Connect(t, broker).Send("in", testkit.Numbered(0, 3)...)
	testkit.Eventually(t, func(c *assert.CollectT) { assert.EqualValues(c, connections, requests.Load()) })
	assert.Equal(t, "running", s.status("r599")["status"])
	close(release)
	testkit.Eventually(t, func(c *assert.CollectT) { assert.EqualValues(c, 3*rules, requests.Load()) })
	assert.Less(t, opened.Load(), int64(rules), "connections are used again")
	assert.Zero(t, server.Stop(syscall.SIGTERM))
}
