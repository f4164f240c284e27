package main

import (
	"fmt"
	"io"
	"net/http"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"runnel/internal/compress"
	"runnel/internal/config"
	"runnel/internal/testkit"
)

func pushSite(t *testing.T, address string) *site {
	s := newSite(t, func(c *config.Config) { c.PushListen, c.PushToken, c.PayloadSize = address, "sesame", 1<<10 })
	s.createStream(`CREATE STREAM in1 () WITH (TYPE="httppush", DATASOURCE="/in")`)
	s.must("POST", "/rules", `{"id": "r", "sql": "SELECT n FROM in1", "actions": [{"file": {"path": "r"}}]}`)
	return s
}

func (s *site) push(method, path, body string, headers ...string) string {
	request, err := http.NewRequestWithContext(s.t.Context(), method, "http://"+s.config.PushListen+path, strings.NewReader(body))
	require.NoError(s.t, err)
	request.Close, headers = true, append([]string{"Authorization", "Bearer sesame"}, headers...)
	for i := 0; i < len(headers); i += 2 {
		request.Header.Set(headers[i], headers[i+1])
	}
	reply, err := http.DefaultClient.Do(request)
	if err != nil {
		return err.Error()
	}
	defer reply.Body.Close()
	text, _ := io.ReadAll(reply.Body)
	return fmt.Sprint(reply.StatusCode, " ", string(text))
}

func TestHTTPPushTakesOnlyWhatItSaysOkTo(t *testing.T) {
	s := pushSite(t, testkit.FreeAddress(t))
	gzipped := func(text string) string { return string(compress.Append("gzip", nil, []byte(text))) }
	large := `{"n": 0}` + strings.Repeat(" ", 1<<10)
	assert.Equal(t, "200 ok", s.push("POST", "/in?from=scale", `{"n": 1}`))
	assert.Equal(t, "200 ok", s.push("POST", "/in", gzipped(`{"n": 2}`), "Content-Encoding", "gzip"))
	assert.Regexp(t, "^401", s.push("POST", "/in", `{"n": 0}`, "Authorization", "Bearer other"))
	assert.Regexp(t, "^404", s.push("POST", "/out", `{"n": 0}`))
	assert.Regexp(t, "^405 .*POST", s.push("PUT", "/in", `{"n": 0}`))
	assert.Regexp(t, "^413 .*limits.payloadSize", s.push("POST", "/in", large))
	assert.Regexp(t, "^413", s.push("POST", "/in", gzipped(large), "Content-Encoding", "gzip"))
	assert.Regexp(t, "^400", s.push("POST", "/in", `{"n": 0}`, "Content-Encoding", "gzip"))
	assert.Regexp(t, "^415", s.push("POST", "/in", `{"n": 0}`, "Content-Encoding", "br"))

	s.must("PUT", "/metadata/sources/httppush/confKeys/default", `{"method": "put"}`)
	assert.Equal(t, "200 ok", s.push("PUT", "/in", `{"n": 3}`))
	s.stop()
	s.start()
	assert.Equal(t, "200 ok", s.push("PUT", "/in", `{"n": 4}`))
	s.must("POST", "/rules/r/stop", "")
	assert.Contains(t, s.push("PUT", "/in", `{"n": 0}`), "connection refused")
	s.awaitLines("r", `{"n":1}`, `{"n":2}`, `{"n":3}`, `{"n":4}`)

	s.converse([]exchange{
		{"POST /streams", `{"sql": "CREATE STREAM b () WITH (TYPE='httppush', DATASOURCE='in')"}`, 400, "...expected a path..."},
		{"POST /connections", `{"id": "c", "typ": "httppush", "props": {}}`, 400, "...has no connections..."},
	})
}

func TestHTTPPushWaitsForItsPort(t *testing.T) {
	t.Parallel()
	address := testkit.FreeAddress(t)
	other := listenOn(t, address)
	s := pushSite(t, address)
	assert.Contains(t, s.status("r")["message"], "address already in use")
	require.NoError(t, other.Close())
	s.awaitConnected("r")
	assert.Equal(t, "200 ok", s.push("POST", "/in", `{"n": 1}`))
}
