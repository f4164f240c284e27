package main

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"

	"runnel/internal/config"
	"runnel/internal/testkit"
)

// pullSite writes what a server gives at /rows to the file "r".
func pullSite(t *testing.T, settings string, handle http.HandlerFunc) *site {
	t.Parallel()
	server := httptest.NewServer(handle)
	t.Cleanup(server.Close)
	s := newSite(t, func(c *config.Config) { c.PayloadSize = 1 << 10 })
	s.must("PUT", "/metadata/sources/httppull/confKeys/default", `{"url": "http://other.invalid", "interval": 10, "headers": {"X-Api-Key": "other"}}`)
	s.must("PUT", "/metadata/sources/httppull/confKeys/k", strings.ReplaceAll(settings, "URL", server.URL))
	s.createStream(`CREATE STREAM in1 () WITH (TYPE="httppull", DATASOURCE="/rows", CONF_KEY="k")`)
	s.must("POST", "/rules", `{"id": "r", "sql": "SELECT n FROM in1", "actions": [{"file": {"path": "r", "interval": 10}}]}`)
	return s
}

func TestHTTPPullGoesOnFromItsStatesAfterARestart(t *testing.T) {
	var newest atomic.Int64
	newest.Store(2)
	s := pullSite(t, `{"url": "URL/after/{{.n}}", "method": "get", "states": {"n": 0}}`, func(w http.ResponseWriter, r *http.Request) {
		assert.Empty(t, r.Header.Get("X-Api-Key"))
		after, _ := strconv.ParseInt(strings.Split(r.URL.Path, "/")[2], 10, 64)
		var rows []string
		for n := after + 1; n <= newest.Load(); n++ {
			rows = append(rows, fmt.Sprintf(`{"n": %d}`, n))
		}
		fmt.Fprint(w, "[", strings.Join(rows, ","), "]")
	})
	s.awaitLines("r", `{"n":1}`, `{"n":2}`)
	s.stop()
	newest.Store(4)
	s.start()
	s.awaitLines("r", `{"n":1}`, `{"n":2}`, `{"n":3}`, `{"n":4}`)
}

func TestHTTPPullTakesChangesOnlyAndOutlastsFaults(t *testing.T) {
	var reply atomic.Value
	var asked atomic.Int64
	reply.Store(`{"n": 1}`)
	settings := `{"url": "URL", "incremental": true, "headers": {"Authorization": "Bearer {{.token}}"}, "oAuth": {"access": {"url": "URL/login"}}}`
	s := pullSite(t, settings, func(w http.ResponseWriter, r *http.Request) {
		switch text := reply.Load().(string); {
		case r.URL.Path == "/login":
			fmt.Fprint(w, `{"token": "SEKRET"}`)
		case text == "" || r.Header.Get("Authorization") != "Bearer SEKRET":
			http.Error(w, "not for "+r.Header.Get("Authorization"), http.StatusForbidden)
		default:
			asked.Add(1)
			fmt.Fprint(w, text)
		}
	})
	awaitPolls := func() {
		enough := asked.Load() + 3
		testkit.Eventually(t, func(c *assert.CollectT) { assert.Greater(c, asked.Load(), enough) })
	}
	awaitPolls()
	s.stop()
	s.start()
	awaitPolls()
	reply.Store("")
	s.awaitProblem("r", `403 Forbidden: not for \*{6}`)
	reply.Store(`{"n": 0}` + strings.Repeat(" ", 1<<10))
	s.awaitProblem("r", "limits.payloadSize")
	reply.Store(`{"n": 2}`)
	s.awaitLines("r", `{"n":1}`, `{"n":2}`)

	s.converse([]exchange{
		{"PUT /metadata/sources/httppull/confKeys/x", `{"url": "http://a/{{.n}}"}`, 400, "...needs states..."},
		{"PUT /metadata/sources/httppull/confKeys/x", `{"intervall": 5}`, 400, "...interval..."},
		{"POST /streams", `{"sql": "CREATE STREAM b () WITH (TYPE='httppull', DATASOURCE='.example.com/x')"}`, 400, "...what follows the url..."},
	})
}
