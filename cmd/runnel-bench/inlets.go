package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"os"
	"strings"
	"sync"
	"time"

	"runnel/internal/child"
)

const httpSenders = 8

// requests makes a call for each message, over several connections, and notes how long each takes.
func (t *trial) requests(senders int, call func(message) error) func(from, to int) error {
	return func(from, to int) error {
		var wg sync.WaitGroup
		took, errs := make([]time.Duration, to-from), make([]error, senders)
		for s := range senders {
			wg.Go(func() {
				for n := from + s; n < to && errs[s] == nil; n += senders {
					began := time.Now()
					errs[s] = call(t.play.at(n))
					took[n-from] = time.Since(began)
				}
			})
		}
		wg.Wait()
		t.latencies = append(t.latencies, took...)
		return cmp.Or(errs...)
	}
}

func viaPush(ctx context.Context, t *trial) (way, error) {
	return way{
		open: func() error { return t.stream(ctx, "demo", `TYPE="httppush", DATASOURCE="/rows"`) },
		ready: func() error {
			port := *t.Process
			port.Address = t.push
			return port.AwaitListening(ctx)
		},
		send: t.requests(httpSenders, func(m message) error {
			_, err := t.request(ctx, http.MethodPost, "http://"+t.push+"/rows", m.payload)
			return err
		}),
	}, nil
}

// viaPull holds each request until there is a message, so that no empty reply adds to the cost.
func viaPull(ctx context.Context, t *trial) (way, error) {
	bodies := make(chan []byte)
	url, err := t.serveHTTP(ctx, func(reply http.ResponseWriter, request *http.Request) {
		select {
		case body := <-bodies:
			reply.Header().Set("Content-Type", "application/json")
			_, _ = reply.Write(body) // its rows will be missed
		case <-request.Context().Done():
		}
	})
	return way{
		open: func() error {
			return cmp.Or(t.confKey(ctx, "httppull", object{"url": url, "method": "get", "interval": "10ms", "timeout": "60s"}),
				t.stream(ctx, "demo", `TYPE="httppull", DATASOURCE="/rows", CONF_KEY="bench"`))
		},
		send: func(from, to int) error {
			for n := from; n < to; n++ {
				select {
				case bodies <- t.play.at(n).payload:
				case <-time.After(child.Patience):
					return errors.New("the engine has stopped asking")
				case <-ctx.Done():
					return context.Cause(ctx)
				}
			}
			return nil
		},
	}, err
}

// viaCalls makes a REST call of each message, whose topic is the path, and puts what digest makes of the reply in the inbox.
func viaCalls(method string, digest func(reply []byte) any) inlet {
	return func(ctx context.Context, t *trial) (way, error) {
		w := t.mqttWay(ctx, nil)
		w.send = t.requests(1, func(m message) error {
			reply, err := t.request(ctx, method, "http://"+t.Address+m.topic, m.payload)
			if err == nil && digest != nil {
				t.inbox.put(nil, toJSON(digest(reply)))
			}
			return err
		})
		return w, nil
	}
}

// A source that ends gets a file or table for each burst, named after the first message.
func inputName(from int) string { return fmt.Sprint("in", from) }

func (t *trial) writeLines(header string) func(from, to int) error {
	return func(from, to int) error {
		text := []byte(header)
		for n := from; n < to; n++ {
			text = append(append(text, t.play.at(n).payload...), '\n')
		}
		return os.WriteFile(t.path(inputName(from)), text, 0o600)
	}
}

// finiteWay starts a stream and a rule for each burst.
func (t *trial) finiteWay(ctx context.Context, source string, settings object, stage func(from, to int) error) way {
	return way{
		ownRules: true, stage: stage,
		open: func() error { return t.confKey(ctx, source, settings) },
		send: func(from, _ int) error {
			name := inputName(from)
			return cmp.Or(t.stream(ctx, name, fmt.Sprintf(`TYPE=%q, DATASOURCE=%q, CONF_KEY="bench"`, source, name)),
				t.addRules(ctx, t.rule(name, strings.Replace(t.sql, "FROM demo", "FROM "+name, 1))))
		},
	}
}

// viaFile reads csv if there is a header, and else JSON lines.
func viaFile(header string) inlet {
	return func(ctx context.Context, t *trial) (way, error) {
		settings := object{"path": t.files, "fileType": "lines"}
		if header != "" {
			settings["fileType"], settings["hasHeader"] = "csv", true
		}
		return t.finiteWay(ctx, "file", settings, t.writeLines(header)), nil
	}
}

// commandWay runs Runnel to its end for each burst. What it prints goes to a file of the folder printTo.
func (t *trial) commandWay(ctx context.Context, stage func(from, to int) error, printTo string, args func(input string) []string) (way, error) {
	if t.isPeer {
		return way{}, unable("it has no such command")
	}
	return way{stage: stage, send: func(from, _ int) error {
		t.Argv, t.Log = append([]string{t.binary}, args(t.path(inputName(from)))...), t.path(fmt.Sprint(printTo, "/printed", from))
		t.Env = append(t.Env, "TMPDIR="+t.Dir)
		if err := t.launch(); err != nil {
			return err
		}
		for ; t.Ended() == nil; t.sampleMemory() {
			if err := child.Sleep(ctx, time.Millisecond); err != nil {
				return err
			}
		}
		if !t.Ended().Success() {
			printed, _ := os.ReadFile(t.Log) // it only adds to the error
			return fmt.Errorf("%w: %s", t.Alive(), printed[max(0, len(printed)-300):])
		}
		return nil
	}}, nil
}

func viaQuery(header string) inlet {
	return func(ctx context.Context, t *trial) (way, error) {
		return t.commandWay(ctx, t.writeLines(header), outFolder, func(input string) []string { return []string{"query", t.sql, input} })
	}
}

func viaRun(ctx context.Context, t *trial) (way, error) {
	stage := func(from, to int) error {
		name := inputName(from)
		job := object{
			"streams": object{"demo": fmt.Sprintf(`CREATE STREAM demo () WITH (TYPE="file", DATASOURCE=%q)`, t.path(name))},
			"rules":   object{name: t.rule(name, t.sql)},
		}
		return cmp.Or(t.writeLines("")(from, to), os.WriteFile(t.path(name+".json"), toJSON(job), 0o600))
	}
	return t.commandWay(ctx, stage, ".", func(input string) []string { return []string{"run", input + ".json"} })
}
