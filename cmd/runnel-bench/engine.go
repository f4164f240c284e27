package main

import (
	"bytes"
	"context"
	"debug/buildinfo"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"runtime/debug"
	"slices"
	"strings"

	"runnel/internal/child"
)

// An engine is Runnel or the peer, in a folder of its own.
type engine struct {
	meter
	isPeer bool
	binary string
	// files is where its rules read and write, and push where it takes rows over HTTP.
	files, push string
	// broker is the address of the default one, which Runnel itself is if embedded is set.
	broker   string
	embedded bool
	// on has its cores, and beside those of the load.
	on, beside cpus
	http       http.Client
}

func (e *engine) start(ctx context.Context) error {
	return inOrder(e.launch, func() error { return e.AwaitListening(ctx) })
}

func (e *engine) launch() error {
	if e.Ended() != nil {
		e.earlier = e.usage()
	}
	return startOn(e.Process, e.on, e.beside)
}

// configure sets nothing but addresses and folders.
func (e *engine) configure(ctx context.Context) error {
	addresses, err := child.FreeAddresses(ctx, 3)
	if err != nil {
		return err
	}
	e.Address, e.push = addresses[0], addresses[1]
	if !e.isPeer {
		e.Argv = []string{e.binary, "serve", "--data", "data", "--listen", e.Address, "--file-root", e.files, "--mqtt", "tcp://" + e.broker}
		if e.embedded {
			e.Argv = append(e.Argv[:len(e.Argv)-2], "--broker", e.broker)
		}
		e.Env = append(e.Env, "RUNNEL_PUSH_LISTEN="+e.push)
		return nil
	}
	port := func(address string) string { _, port, _ := net.SplitHostPort(address); return port }
	e.Argv = []string{e.binary}
	e.Env = append(e.Env, "KuiperBaseKey="+e.Dir, "MQTT_SOURCE__DEFAULT__SERVER=tcp://"+e.broker,
		"KUIPER__BASIC__RESTIP=127.0.0.1", "KUIPER__BASIC__RESTPORT="+port(e.Address),
		"KUIPER__BASIC__IP=127.0.0.1", "KUIPER__BASIC__PORT="+port(addresses[2]),
		"KUIPER__SOURCE__HTTPSERVERIP=127.0.0.1", "KUIPER__SOURCE__HTTPSERVERPORT="+port(e.push),
		"KUIPER__BASIC__PPROF=false", "KUIPER__BASIC__ENABLEPRIVATENET=true")
	for _, folder := range []string{"data", "log", "plugins/sources", "plugins/sinks", "plugins/functions", "plugins/portable"} {
		if err := os.MkdirAll(filepath.Join(e.Dir, folder), 0o700); err != nil {
			return err
		}
	}
	return os.CopyFS(filepath.Join(e.Dir, "etc"), os.DirFS(filepath.Join(filepath.Dir(e.binary), "etc")))
}

// links reports whether a module with some word in its path is built into the binary.
func (e *engine) links(word string) bool {
	info, err := buildinfo.ReadFile(e.binary)
	return err != nil || slices.ContainsFunc(info.Deps, func(m *debug.Module) bool { return strings.Contains(m.Path, word) })
}

func (e *engine) request(ctx context.Context, method, url string, body []byte) ([]byte, error) {
	request, err := http.NewRequestWithContext(ctx, method, url, bytes.NewReader(body))
	if err != nil {
		return nil, err
	}
	request.Header.Set("Content-Type", "application/json")
	reply, err := e.http.Do(request)
	if err != nil {
		return nil, err
	}
	defer reply.Body.Close()
	text, err := io.ReadAll(reply.Body)
	if reply.StatusCode >= http.StatusMultipleChoices {
		return nil, fmt.Errorf("%s %s is refused: %.300s", method, request.URL.Path, bytes.TrimSpace(text))
	}
	return text, err
}

func (e *engine) send(ctx context.Context, method, path string, body object) error {
	_, err := e.request(ctx, method, "http://"+e.Address+path, toJSON(body))
	return err
}

func (e *engine) get(ctx context.Context, path string) ([]byte, error) {
	return e.request(ctx, http.MethodGet, "http://"+e.Address+path, nil)
}

// create carries out CREATE STREAM or CREATE TABLE.
func (e *engine) create(ctx context.Context, format string, args ...any) error {
	path := "/streams"
	if strings.HasPrefix(format, "CREATE TABLE") {
		path = "/tables"
	}
	return e.send(ctx, http.MethodPost, path, object{"sql": fmt.Sprintf(format, args...)})
}

// confKey stores the settings of a source, under the name bench.
func (e *engine) confKey(ctx context.Context, source string, settings object) error {
	return e.send(ctx, http.MethodPut, "/metadata/sources/"+source+"/confKeys/bench", settings)
}

func (e *engine) addRules(ctx context.Context, rules ...object) error {
	if len(rules) == 1 {
		return e.send(ctx, http.MethodPost, "/rules", rules[0])
	}
	for some := range slices.Chunk(rules, 5000) {
		texts := object{}
		for _, rule := range some {
			texts[fmt.Sprint(rule["id"])] = string(toJSON(rule))
		}
		if err := e.send(ctx, http.MethodPost, "/ruleset/import", object{"content": string(toJSON(object{"rules": texts}))}); err != nil {
			return err
		}
	}
	return nil
}

func (e *engine) awaitRunning(ctx context.Context, rules int) error {
	return await(ctx, "the rules to run", func() (bool, error) {
		listed, err := e.get(ctx, "/rules")
		return bytes.Count(listed, []byte(`"running"`)) >= rules, err
	})
}

func await(ctx context.Context, what string, check func() (bool, error)) error {
	ctx, cancel := context.WithTimeoutCause(ctx, child.Patience, fmt.Errorf("waited in vain for %s", what))
	defer cancel()
	for {
		if done, err := check(); done || err != nil {
			return err
		}
		if err := child.Sleep(ctx, samplePause); err != nil {
			return err
		}
	}
}
