package main

import (
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"runnel/internal/testkit"
)

var origins = map[string]func(*site) *origin{
	"httppull": pullOrigin,
	"httppush": pushOrigin,
	"mqtt":     mqttOrigin,
}

var destinations = map[string]func(*site) *destination{
	"file": fileDestination,
	"log":  logDestination,
	"mqtt": mqttDestination,
	"nop": func(*site) *destination {
		return &destination{counterpart: counterpart{properties: `{"sendSingle": true}`}}
	},
	"rest": restDestination,
}

// lines returns those of a file beneath the file root, which need not exist yet.
func (s *site) lines(name string) []string {
	content, _ := os.ReadFile(filepath.Join(s.files, name))
	return strings.Fields(string(content))
}

// tape is a list that a server and a test share.
type tape struct {
	mu    sync.Mutex
	items []string
}

func (t *tape) add(items ...string) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.items = append(t.items, items...)
}

func (t *tape) all() []string {
	t.mu.Lock()
	defer t.mu.Unlock()
	return slices.Clone(t.items)
}

// guardedServer starts an HTTP server that asks for the secret, and returns its address.
func guardedServer(s *site, handle http.HandlerFunc) string {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if _, password, _ := r.BasicAuth(); assert.Equal(s.t, contractSecret, password) {
			handle(w, r)
		}
	}))
	s.t.Cleanup(server.Close)
	return server.Listener.Addr().String()
}

// pullOrigin answers with the rows after the source's state, so that only this state keeps its place.
func pullOrigin(s *site) *origin {
	var rows, bad tape
	var badGiven int
	server := guardedServer(s, func(w http.ResponseWriter, r *http.Request) {
		last, _ := strconv.Atoi(r.URL.Query().Get("after"))
		if waiting := bad.all()[badGiven:]; len(waiting) > 0 {
			badGiven++
			fmt.Fprint(w, waiting[0])
		} else {
			fmt.Fprint(w, "[", strings.Join(rows.all()[last+1:], ","), "]")
		}
	})
	return &origin{
		counterpart: through(s.t, server, `{"url": "http://ann:SECRET@ADDRESS", "method": "get", "interval": 10, "states": {"n": -1}}`),
		datasource:  "/rows?after={{.n}}",
		send: func(payloads ...string) {
			if strings.HasSuffix(payloads[0], "}") {
				rows.add(payloads...)
			} else {
				bad.add(payloads...)
			}
		},
	}
}

func pushOrigin(s *site) *origin {
	var squatter net.Listener
	return &origin{
		counterpart: counterpart{
			properties: `{}`,
			cut: func() {
				s.stop()
				var err error
				squatter, err = new(net.ListenConfig).Listen(s.t.Context(), "tcp", s.config.PushListen)
				require.NoError(s.t, err)
				s.start()
			},
			mend: func() { require.NoError(s.t, squatter.Close()) },
		},
		datasource: "/in", needsDaemon: true,
		send: func(payloads ...string) {
			for _, payload := range payloads {
				require.Equal(s.t, "200 ok", s.push("POST", "/in", payload))
			}
		},
	}
}

func mqttOrigin(s *site) *origin {
	broker := testkit.Mosquitto(s.t)
	client := testkit.Connect(s.t, broker.Address)
	return &origin{
		counterpart: through(s.t, broker.Address, `{"server": "tcp://ADDRESS", "username": "ann", "password": "SECRET"}`),
		datasource:  "in",
		send:        func(payloads ...string) { client.Send("in", payloads...) },
	}
}

func mqttDestination(s *site) *destination {
	broker := testkit.Mosquitto(s.t)
	client := testkit.Connect(s.t, broker.Address)
	client.Listen("out")
	return &destination{
		counterpart: through(s.t, broker.Address, `{"server": "tcp://ann:SECRET@ADDRESS", "topic": "out", "sendSingle": true}`),
		received: func() (rows []string) {
			for _, message := range client.Received() {
				rows = append(rows, message.Payload)
			}
			return rows
		},
	}
}

func restDestination(s *site) *destination {
	var rows tape
	server := guardedServer(s, func(_ http.ResponseWriter, r *http.Request) {
		if body, err := io.ReadAll(r.Body); err == nil {
			rows.add(string(body))
		}
	})
	return &destination{through(s.t, server, `{"url": "http://ann:SECRET@ADDRESS/rows", "method": "post", "sendSingle": true}`), rows.all}
}

func fileDestination(s *site) *destination {
	return &destination{counterpart{properties: `{"path": "out", "interval": 10}`}, func() []string { return s.lines("out") }}
}

func logDestination(s *site) *destination {
	return &destination{counterpart{properties: `{"sendSingle": true}`}, func() []string {
		return regexp.MustCompile(`\{"n":\d+\}`).FindAllString(strings.ReplaceAll(s.logged(), `\`, ""), -1)
	}}
}
