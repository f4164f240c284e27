package main

import (
	"database/sql"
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
	"asset":    assetOrigin,
	"file":     fileOrigin,
	"httppull": pullOrigin,
	"httppush": pushOrigin,
	"kafka":    kafkaOrigin,
	"mqtt":     mqttOrigin,
	"memory":   memoryOrigin,
	"rows":     func(*site) *origin { return &origin{counterpart: counterpart{properties: `{"rows": [{"n": 0}]}`}} },
	"sql":      sqlOrigin(sqliteTable),
}

var destinations = map[string]func(*site) *destination{
	"asset": assetDestination,
	"file":  fileDestination,
	"kafka": kafkaDestination,
	"log":   logDestination,
	"mqtt":  mqttDestination,
	"nop": func(*site) *destination {
		return &destination{counterpart: counterpart{properties: `{"sendSingle": true}`}}
	},
	"rest":   restDestination,
	"memory": memoryDestination,
	"sql":    sqlDestination(sqliteTable),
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
				squatter = listenOn(s.t, s.config.PushListen)
				s.start()
			},
			mend: func() { require.NoError(s.t, squatter.Close()) },
		},
		datasource: "/in", needsDaemon: true,
		send: func(payloads ...string) {
			s.awaitConnected("r")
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

func fileOrigin(s *site) *origin {
	folder, away := filepath.Join(s.files, "in"), filepath.Join(s.files, "away")
	require.NoError(s.t, os.Mkdir(folder, 0o700))
	file, err := os.Create(filepath.Join(folder, "rows.jsonl"))
	require.NoError(s.t, err)
	s.t.Cleanup(func() { require.NoError(s.t, file.Close()) })
	return &origin{
		counterpart: counterpart{
			properties: `{"follow": true, "interval": 10}`,
			cut:        func() { require.NoError(s.t, os.Rename(folder, away)) },
			mend:       func() { require.NoError(s.t, os.Rename(away, folder)) },
		},
		datasource: "in/rows.jsonl", keepsPlace: true,
		send: func(payloads ...string) {
			_, err := file.WriteString(strings.Join(payloads, "\n") + "\n")
			require.NoError(s.t, err)
		},
	}
}

// database makes the table "t", whose id keeps the order in which rows came. The properties follow its url.
type database func(s *site, properties string) (*sql.DB, counterpart)

func createTable(s *site, driver, address, idType string) *sql.DB {
	db := openSQL(s.t, driver, address)
	_, err := db.ExecContext(s.t.Context(), "CREATE TABLE t (id "+idType+" PRIMARY KEY, n integer)")
	require.NoError(s.t, err)
	return db
}

func sqliteTable(s *site, properties string) (*sql.DB, counterpart) {
	path := filepath.Join(s.files, "plant.db")
	return createTable(s, "sqlite3", "file:"+path+"?_pragma=busy_timeout(30000)", "integer"), counterpart{properties: `{"url": "sqlite://` + path + `", ` + properties + `}`}
}

// postgresTable takes a second to start, so it serves only where a network matters.
func postgresTable(s *site, properties string) (*sql.DB, counterpart) {
	server := testkit.StartPostgres(s.t).Address
	return createTable(s, "pgx", "postgres://admin@"+server+"/postgres", "serial"),
		through(s.t, server, `{"url": "postgres://admin:SECRET@ADDRESS/postgres", `+properties+`}`)
}

func sqlOrigin(open database) func(*site) *origin {
	return func(s *site) *origin {
		db, reached := open(s, `"interval": 10, "internalSqlQueryCfg": {"indexField": "id"}`)
		return &origin{counterpart: reached, datasource: "t", keepsPlace: true, onlyRows: true, send: func(rows ...string) {
			_, err := db.ExecContext(s.t.Context(), "INSERT INTO t (n) VALUES "+strings.NewReplacer(`{"n":`, "(", "}", ")").Replace(strings.Join(rows, ",")))
			require.NoError(s.t, err)
		}}
	}
}

func sqlDestination(open database) func(*site) *destination {
	return func(s *site) *destination {
		db, reached := open(s, `"table": "t"`)
		return &destination{reached, func() []string {
			var rows sql.NullString
			assert.NoError(s.t, db.QueryRowContext(s.t.Context(), `SELECT string_agg('{"n":' || n || '}', ' ' ORDER BY id) FROM t`).Scan(&rows))
			return strings.Fields(rows.String)
		}}
	}
}

func memoryOrigin(s *site) *origin {
	s.subscribe("before", "before", `{}`, "n", `{"memory": {"topic": "pipe"}}`)
	return &origin{
		counterpart: counterpart{properties: `{}`}, datasource: "pipe", onlyRows: true, needsDaemon: true,
		send: func(rows ...string) { s.publishTo("before", rows...) },
	}
}

func memoryDestination(s *site) *destination {
	s.createStream(`CREATE STREAM after () WITH (TYPE="memory", DATASOURCE="pipe")`)
	s.must("POST", "/rules", `{"id": "after", "sql": "SELECT n FROM after", "actions": [{"file": {"path": "out", "interval": 10}}]}`)
	return &destination{counterpart{properties: `{"topic": "pipe"}`}, func() []string { return s.lines("out") }}
}
