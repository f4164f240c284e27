package rest

import (
	"errors"
	"fmt"
	"io"
	"net/http"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"runnel/internal/health"
	"runnel/internal/httpconn"
	"runnel/internal/journal"
	"runnel/internal/outbox"
)

func send(t *testing.T, to *target, payload ...string) error {
	_, err := to.Send(t.Context(), []journal.Message{{Payload: []byte(strings.Join(payload, ""))}})
	return err
}

// verdict says what the outbox does after an error.
func verdict(err error) string {
	if err == nil {
		return "sent"
	}
	text := "retried"
	if _, refused := errors.AsType[*outbox.Refusal](err); refused {
		text = "refused"
	}
	if pause, asked := errors.AsType[*outbox.Pause](err); asked {
		text += " " + pause.For.String()
	}
	return text
}

// obliging answers with the status and the header that a request's body asks for.
func obliging(w http.ResponseWriter, r *http.Request) {
	body, _ := io.ReadAll(r.Body)
	if asked := strings.SplitN(string(body)+"  ", " ", 3); r.URL.Path != "/moved" {
		if w.Header().Set("Date", "Mon, 01 Jan 2001 00:00:00 GMT"); asked[1] != "" {
			w.Header().Set(asked[1], strings.TrimSpace(asked[2]))
		}
		status, _ := strconv.Atoi(asked[0])
		w.WriteHeader(status)
		fmt.Fprint(w, "because\n", r.Header.Get("Authorization"), " ", r.URL.RawQuery, strings.Repeat("!", 2*httpconn.LongestReply))
	}
}

func TestReplies(t *testing.T) {
	other := serve(t, func(http.ResponseWriter, *http.Request) { t.Error("a redirect to another server was followed") })
	origin := strings.Replace(serve(t, obliging).URL, "//", "//me:secret@", 1)
	to, log := open(t, nil, `"url":"ORIGIN/a?token=secret","method":"post","debugResp":true`, origin)
	for asked, want := range map[string]string{
		"200": "sent", "204": "sent", "400": "refused", "413 Retry-After 9": "refused",
		"401": "retried", "407": "retried", "408": "retried", "429": "retried", "500": "retried",
		"429 Retry-After 7": "retried 7s", "503 Retry-After 99999999999999999999": "retried 1h0m0s", "503 Retry-After -1": "retried",
		"503 Retry-After Mon, 01 Jan 2001 00:02:00 GMT": "retried 2m0s",
		"307 Location /moved":                           "sent", "308 Location /moved": "sent", "302 Location /moved": "retried",
		"307 Location /again?token=secret": "retried", "307 Location " + other.URL: "retried",
	} {
		err := send(t, to, asked)
		require.Equal(t, want, verdict(err), asked)
		assert.Equal(t, strings.HasPrefix(want, "retried"), to.Status().State == health.Disconnected, asked)
		if _, location, moved := strings.Cut(asked, "Location "); err != nil && moved {
			assert.ErrorContains(t, err, "not followed, to "+strings.Replace(location, "secret", "******", 1))
		} else if err != nil {
			assert.Regexp(t, `^http://127\S+ answered `+asked[:3]+` [\w ]+: because \*{6} token=\*{6}!{1,200}\.\.\.`, err.Error())
		}
	}
	assert.Contains(t, log.String(), "200 OK: because")
	assert.NotContains(t, log.String(), "secret")
}

func TestAWrongURLDoesNotDrainTheBacklog(t *testing.T) {
	server := serve(t, obliging)
	fixed, _ := open(t, nil, `"url":"ORIGIN/a","method":"post","headers":{"a":"{{.a}}"}`, server.URL)
	templated, _ := open(t, nil, `"url":"ORIGIN/{{.a}}","method":"post"`, server.URL)
	for i, pause := range []string{"", "", "", " 1s", " 2s", " 4s", " 8s", " 16s", " 32s", " 1m0s", " 1m0s"} {
		status := strconv.Itoa(403 + i%3)
		assert.Equal(t, "refused"+pause, verdict(send(t, fixed, status)))
		assert.Equal(t, pause != "", fixed.Status().State == health.Disconnected)
		_, err := templated.Send(t.Context(), []journal.Message{{Topic: fmt.Appendf(nil, `{"/":"/%d"}`, i), Payload: []byte(status)}})
		assert.Equal(t, "refused"+pause, verdict(err))
		assert.Equal(t, pause != "", templated.Status().State == health.Disconnected)
	}
	require.NoError(t, send(t, fixed, "200"))
	assert.Equal(t, "refused", verdict(send(t, fixed, "404")))
}

func TestABadPathIsToldFromABadKey(t *testing.T) {
	server := serve(t, obliging)
	// Each letter is a row's path, in upper case if it gets a 403. A dot marks a pause.
	for _, c := range []struct {
		rows, want string
		backlog    bool
	}{
		{"aXXXXXXaXXXXXXYYYYYYa", "aXXXXXXaXXXXXXYYYYYYa", false},
		{"XXXXXXaXXXXXX", "XXXXXXaXXXXXX", true},
		{"abAAAAAAbAAAAAA", "abAAAAAAbAAAAAA", true},
		{"AAAAAa", "AAAA.A.a", true},
		{"abAAAAA", "abAAAA.A.", false},
		{"abABABA", "abABAB.A.", true},
		{"ABABAB", "ABAB.A.B.", true},
		{"aBCDEFE", "aBCDE.F.E.", true},
	} {
		to, _ := open(t, nil, `"url":"ORIGIN/{{.a}}?at={{.at}}","method":"post"`, server.URL)
		var messages []journal.Message
		for i, r := range c.rows {
			address := fmt.Appendf(nil, `{"/":"/%s","?at":"at=%d"}`, strings.ToLower(string(r)), i)
			messages = append(messages, journal.Message{Topic: address, Payload: []byte(map[bool]string{true: "403", false: "200"}[r < 'a'])})
		}
		var got string
		for i, r := range c.rows {
			waiting := messages[i:]
			if !c.backlog {
				waiting = waiting[:1]
			}
			_, _ = to.Send(t.Context(), waiting)
			if got += string(r); to.Status().State == health.Disconnected {
				got += "."
			}
		}
		assert.Equal(t, c.want, got)
	}
}

func TestATimeoutIsRetried(t *testing.T) {
	server := serve(t, func(_ http.ResponseWriter, r *http.Request) { <-r.Context().Done() })
	to, _ := open(t, nil, `"url":"ORIGIN/?key=secret","timeout":10`, server.URL)
	assert.Equal(t, "retried", verdict(send(t, to)))
	assert.Equal(t, server.URL+": no reply within the timeout of 10ms", to.Status().Problem)
}

func TestOAuth(t *testing.T) {
	var issued atomic.Int64
	seen := make(chan string, 100)
	server := serve(t, func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		seen <- fmt.Sprintf("%s %s%s", r.URL.Path, r.Header.Get("Authorization"), body)
		switch {
		case r.URL.Path == "/access":
			fmt.Fprintf(w, `{"token":"t%d","again":"r","expires_in":3600}`, issued.Add(1))
		case r.URL.Path == "/refresh" && issued.Load() < 3:
			fmt.Fprintf(w, `{"token":"t%d"}`, issued.Add(1))
		case r.URL.Path == "/refresh" || len(body) > 0:
			w.WriteHeader(401)
		}
	})
	const properties = `"url":"ORIGIN/a","method":"post","headers":{"Authorization":"Bearer {{.%s}}"},"oauth":{
		"access":{"url":"ORIGIN/access","body":"login","expire":"{{.expires_in}}"},"refresh":{"url":"ORIGIN/refresh","body":"{{.again}}"}}`
	to, _ := open(t, nil, fmt.Sprintf(properties, "token"), server.URL)
	expect := func(payload, want string, requests ...string) {
		assert.Equal(t, want, verdict(send(t, to, payload)))
		require.Len(t, seen, len(requests))
		for _, request := range requests {
			assert.Equal(t, request, <-seen)
		}
	}
	expect("", "sent", "/access login", "/a Bearer t1")
	assert.WithinDuration(t, time.Now().Add(30*time.Minute), to.oauth.Renewal, time.Minute)
	expect("!", "retried", "/a Bearer t1!")
	expect("", "sent", "/refresh r", "/a Bearer t2")
	to.oauth.Renewal = time.Now()
	expect("!", "retried", "/refresh r", "/a Bearer t3!")
	expect("", "sent", "/refresh r", "/access login", "/a Bearer t4")

	to, _ = open(t, nil, fmt.Sprintf(properties, "tokne"), server.URL)
	expect("", "retried", "/access login")
	assert.Contains(t, to.Status().Problem, "lacks what the header Authorization needs")
}
