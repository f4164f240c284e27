package rest

import (
	"bytes"
	"cmp"
	"encoding/pem"
	"fmt"
	"io"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"runnel/internal/compress"
	"runnel/internal/disk"
	"runnel/internal/httpconn"
	"runnel/internal/outbox"
	"runnel/internal/props"
	"runnel/internal/testkit"
	"runnel/sinks"
	"runnel/sql/value"
)

func serve(t *testing.T, handle http.HandlerFunc) *httptest.Server {
	server := httptest.NewServer(handle)
	t.Cleanup(server.Close)
	return server
}

// parse reads properties, in which ORIGIN stands for a server's.
func parse(t *testing.T, properties, origin string) props.Set {
	set, err := props.Parse([]byte("{" + strings.ReplaceAll(properties, "ORIGIN", origin) + "}"))
	require.NoError(t, err)
	return set
}

func check(set props.Set) (*sinks.Action, error) {
	return Type(new(httpconn.Pool), &outbox.Budget{MaxSize: 1 << 30, DeadLetterSize: 1 << 20}).Check(set)
}

type receiver struct {
	t *testing.T
	sinks.Sink
}

func (r receiver) Write(item *sinks.Item) { require.NoError(r.t, r.Sink.Write(item)) }
func (r receiver) Lost(err error)         { require.NoError(r.t, err) }

// requestsFor runs an action over one result, and returns what describe makes of each request.
func requestsFor(t *testing.T, properties, rows string, describe func(*http.Request) string) (got []string) {
	seen := make(chan string, 100)
	server := serve(t, func(_ http.ResponseWriter, r *http.Request) { seen <- describe(r) })
	drain(t, queue(t, t.TempDir(), parse(t, properties, server.URL), rows))
	for len(seen) > 0 {
		got = append(got, <-seen)
	}
	return got
}

// queue opens an action in a folder and gives it one result.
func queue(t *testing.T, home string, set props.Set, rows string) sinks.Sink {
	action, err := check(set)
	require.NoError(t, err)
	arena := new(value.Arena)
	sink, err := action.Open(sinks.Env{Log: slog.Default(), Dir: home, Home: home, Files: disk.OS{}})
	require.NoError(t, err)
	parsed, err := value.ParseJSON([]byte(rows), 8, arena)
	require.NoError(t, err)
	action.Shaper.Shape(1, parsed.Elements(arena), arena, receiver{t, sink})
	_, err = sink.Checkpoint(0)
	require.NoError(t, err)
	return sink
}

func drain(t *testing.T, sink sinks.Sink) {
	testkit.Eventually(t, func(c *assert.CollectT) { assert.Zero(c, sink.Status().Backlog) })
	require.NoError(t, sink.Close())
}

func TestBodies(t *testing.T) {
	const rows = `[{"a":"x y","b":[1,2]},{"a":null}]`
	for properties, want := range map[string][]string{
		`"timeout":0`:                         {"GET  "},
		`"method":"post"`:                     {"POST application/json " + rows},
		`"method":"Put","compression":"zstd"`: {"PUT application/json " + rows},
		`"method":"post","compression":"gzip","batchSize":2`:                 {"POST application/json " + rows},
		`"method":"patch","bodyType":"form"`:                                 {"PATCH application/x-www-form-urlencoded a=x+y&b=1&b=2", "PATCH application/x-www-form-urlencoded a="},
		`"method":"delete","bodyType":"none"`:                                {"DELETE  "},
		`"bodyType":"xml","dataTemplate":"<n>{{len .}}</n>"`:                 {"GET application/xml <n>2</n>"},
		`"method":"post","fields":["a"],"headers":{"content-type":"my/own"}`: {`POST my/own [{"a":"x y"},{"a":null}]`},
	} {
		assert.Equal(t, want, requestsFor(t, `"url":"ORIGIN",`+properties, rows, func(r *http.Request) string {
			assert.Equal(t, strings.Contains(properties, "compression"), r.Header.Get("Content-Encoding") != "")
			unpacked, _ := compress.NewReader(r.Header.Get("Content-Encoding"), r.Body)
			body, _ := io.ReadAll(unpacked)
			return fmt.Sprintf("%s %s %s", r.Method, r.Header.Get("Content-Type"), body)
		}), properties)
	}
	const upload = `"url":"ORIGIN","method":"post","bodyType":"formdata","fileFieldName":"f","formData":{"k":"v","of":"{{.a}}"}`
	assert.Equal(t, []string{"map[k:[v] of:[x\ny]] " + `[{"a":"x\ny"}]`}, requestsFor(t, upload, `[{"a":"x\ny"}]`, func(r *http.Request) string {
		file, _, _ := r.FormFile("f")
		content, _ := io.ReadAll(file)
		return fmt.Sprintf("%v %s", r.MultipartForm.Value, content)
	}))
}

func TestABacklogKeepsItsBodyType(t *testing.T) {
	const form = "application/x-www-form-urlencoded a=1"
	for _, c := range [][3]string{
		{`"method":"post"`, `"bodyType":"form"`, `application/json [{"a":1}]`},
		{`"method":"get"`, `"bodyType":"form"`, `application/json [{"a":1}]`},
		{`"method":"post","bodyType":"form"`, `"bodyType":"json"`, form},
		{`"method":"post","batchSize":9,"lingerInterval":1`, `"bodyType":"form"`, form},
	} {
		seen := make(chan string, 10)
		server := serve(t, func(w http.ResponseWriter, r *http.Request) {
			if r.URL.Path == "/down" {
				w.WriteHeader(http.StatusServiceUnavailable)
				return
			}
			body, _ := io.ReadAll(r.Body)
			seen <- r.Header.Get("Content-Type") + " " + string(body)
		})
		home := t.TempDir()
		require.NoError(t, queue(t, home, parse(t, `"url":"ORIGIN/down",`+c[0], server.URL), `[{"a":1}]`).Close())
		drain(t, queue(t, home, parse(t, `"url":"ORIGIN","method":"post",`+c[1], server.URL), `[]`))
		require.Len(t, seen, 1)
		assert.Equal(t, c[2], <-seen, c[0])
	}
}

func TestAValueStaysInItsPlace(t *testing.T) {
	const properties = `"url":"ORIGIN/é/{{.v}}/e?k=a b&v={{.v}}&v={{.v | urlquery}}{{if .more}}&m={{.more}}{{end}}#f","headers":{"X-V":"<{{.v}}>"}`
	for given, want := range map[string][3]string{
		`"kiln-7.a"`:     {"kiln-7.a", "kiln-7.a", "kiln-7.a"},
		`"a/b?c=d&e#f"`:  {"a%2Fb%3Fc%3Dd%26e%23f", "a%2Fb%3Fc%3Dd%26e%23f", "a/b?c=d&e#f"},
		`".."`:           {"_..", "..", ".."},
		`"../../x"`:      {"_..%2F_..%2Fx", "..%2F..%2Fx", "../../x"},
		`"%2e é+"`:       {"%252e%20%C3%A9%2B", "%252e%20%C3%A9%2B", "%2e é+"},
		`""`:             {"_missing", "", ""},
		`"a\r\nX-New:1"`: {"a%0D%0AX-New%3A1", "a%0D%0AX-New%3A1", "a%0D%0AX-New:1"},
	} {
		got := requestsFor(t, properties, `[{"v":`+given+`,"more":1}]`, func(r *http.Request) string { return r.RequestURI + " " + r.Header.Get("X-V") })
		assert.Equal(t, []string{fmt.Sprintf("/%%C3%%A9/%s/e?k=a%%20b&v=%s&v=%[2]s&m=1 <%s>", want[0], want[1], want[2])}, got)
	}
	assert.Equal(t, []string{`1 [{"v":1},{"v":1}]`, `_missing [{}]`},
		requestsFor(t, `"url":"ORIGIN","method":"post","headers":{"X-V":"{{.v}}"}`, `[{"v":1},{"v":1},{}]`, func(r *http.Request) string {
			body, _ := io.ReadAll(r.Body)
			return r.Header.Get("X-V") + " " + string(body)
		}))
}

func TestBadProperties(t *testing.T) {
	for properties, want := range map[string]string{
		`"url":""`:                                              "url is required",
		`"url":"{{.url}}"`:                                      "cannot choose the scheme, host or port",
		`"url":"http://{{.h}}/a"`:                               "cannot choose",
		`"url":"http://h{{.path}}"`:                             "cannot choose",
		`"url":"http://h:{{/* / */}}/"`:                         "cannot choose",
		`"url":"http://h/%2{{.x}}"`:                             "is not a URL",
		`"url":"ftp://me:secret@h"`:                             "is not a URL",
		`"url":"http://me:secret@h:0"`:                          "is not a URL",
		`"url":"http://me:se/secret@h"`:                         "is not a URL",
		`"url":"http://h/{{.a"`:                                 "unclosed action",
		`"method":"{{.m}}"`:                                     "is not one of GET",
		`"method":"post","format":"delimited"`:                  "format must be json",
		`"headers":{"a b":""}`:                                  "not the name of a header",
		`"headers":{"Cookie":"secret\n"}`:                       "line break",
		`"headers":{"host":"{{.h}}"}`:                           "no template",
		`"headers":{"a":"{{.a}}","b":"{{index . 0}}"}`:          "must all read",
		`"responseType":"body"`:                                 "responseType",
		`"rootCARaw":"secret"`:                                  "no certificate",
		`"oAuth":{"refresh":{"url":"http://h"}}`:                "access.url is required",
		`"oAuth":{"access":{"url":"http://h","expire":"soon"}}`: "expected seconds",
	} {
		_, err := check(parse(t, properties, "").Over(parse(t, `"url":"http://h"`, "")))
		require.ErrorContains(t, err, want, properties)
		assert.NotContains(t, err.Error(), "secret")
	}
}

// open returns a target without its outbox, and its log.
func open(t *testing.T, shared *httpconn.Pool, properties, origin string) (*target, *bytes.Buffer) {
	c, log := new(config), new(bytes.Buffer)
	require.NoError(t, props.Decode(parse(t, properties, origin), c))
	require.NoError(t, c.check())
	opened := newTarget(c, cmp.Or(shared, new(httpconn.Pool)), sinks.Env{Log: slog.New(slog.NewTextHandler(log, nil))})
	t.Cleanup(opened.Close)
	return opened, log
}

func TestTLS(t *testing.T) {
	server := httptest.NewTLSServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) {}))
	defer server.Close()
	shared, authority := new(httpconn.Pool), pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw})
	for _, trust := range []string{`"insecureSkipVerify":true`, fmt.Sprintf(`"rootCARaw":%q`, authority)} {
		trusting, _ := open(t, shared, `"url":"ORIGIN",`+trust, server.URL)
		assert.NoError(t, send(t, trusting))
	}
	wary, _ := open(t, shared, `"url":"ORIGIN"`, server.URL)
	assert.ErrorContains(t, send(t, wary), "certificate")
}
