package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"sync/atomic"
	"time"

	"runnel/internal/child"
)

// A trial is one engine at work on one workload.
type trial struct {
	*workload
	engine
	options options
	play    *play
	way     way
	target  target
	mqtt    *broker
	// inbox has what the engine has sent over the network.
	inbox inbox
	// sentAt has the time of each message, at a fixed rate.
	sentAt    []time.Time
	latencies []time.Duration
	allSent   atomic.Bool
	cleanups  []func()
}

// An inlet opens a way in, and an outlet a way out, before the engine starts.
type (
	inlet  func(context.Context, *trial) (way, error)
	outlet func(context.Context, *trial) (target, error)
)

type way struct {
	// open creates the stream. Without it there is no daemon.
	open func() error
	// ready waits until messages can come, once the rules run.
	ready func() error
	// stage does what sending needs, outside the time that is measured.
	stage func(from, to int) error
	send  func(from, to int) error
	// ownRules says that send creates the rules.
	ownRules bool
}

type target struct {
	kind string
	// props are those of the action of a rule.
	props func(rule string) object
	// size changes whenever the output does.
	size func() int64
	read func(*reading) error
	// live says that only a running daemon can be read, and countOnly that the values cannot.
	live, countOnly bool
}

// unable says why an engine cannot do a workload.
type unable string

func (u unable) Error() string { return string(u) }

func (t *trial) later(cleanup func()) { t.cleanups = append(t.cleanups, cleanup) }

func (t *trial) rate() int { return cmp.Or(t.options.rate, t.workload.rate) }

func (t *trial) path(name string) string { return filepath.Join(t.files, name) }

func try(ctx context.Context, o options, w *workload, p *play, isPeer bool) *outcome {
	t := &trial{workload: w, options: o, play: p, engine: engine{isPeer: isPeer, binary: o.runnel}}
	ctx, cancel := context.WithCancel(ctx)
	defer func() {
		cancel()
		for _, cleanup := range slices.Backward(t.cleanups) {
			cleanup()
		}
	}()
	var result outcome
	err := t.open(ctx)
	if err == nil && w.probe != nil {
		result.Figures, err = w.probe(ctx, t)
	} else if err == nil {
		result, err = t.measure(ctx)
	}
	if why := unable(""); errors.As(err, &why) {
		return &outcome{Unable: err.Error()}
	} else if err != nil {
		return &outcome{Error: err.Error()}
	}
	return &result
}

func (t *trial) open(ctx context.Context) error {
	if t.isPeer {
		if t.binary = filepath.Join(t.options.peer, "kuiperd"); t.alone != "" {
			return unable(t.alone)
		} else if !t.links(t.module) {
			return unable("not in this build")
		}
	}
	if t.cores > len(t.options.cpus) {
		return unable("there are too few cores")
	}
	dir, err := os.MkdirTemp(t.options.dir, t.name+"-"+filepath.Base(t.binary)+"-")
	if err != nil {
		return err
	}
	if !t.options.keep {
		t.later(func() { _ = os.RemoveAll(dir) }) // its parent goes too
	}
	t.Process, t.files = &child.Process{Dir: dir, Log: filepath.Join(dir, "printed"), Env: []string{"TZ=UTC"}}, filepath.Join(dir, "files")
	t.http = http.Client{Timeout: 2 * child.Patience, Transport: &http.Transport{MaxIdleConnsPerHost: httpSenders}}
	t.later(t.http.CloseIdleConnections)
	if t.options.cores > 0 {
		t.on, t.beside = t.options.cpus.split(cmp.Or(t.cores, t.options.cores))
	}
	in, out := t.in, t.out
	if in == nil {
		in = viaMQTT
	}
	if out == nil {
		out = toLines
	}
	if err := cmp.Or(os.MkdirAll(t.path(outFolder), 0o700), t.beside.pinSelf(), t.openFeed(ctx)); err != nil {
		return err
	}
	if t.way, err = in(ctx, t); err != nil {
		return err
	}
	if t.target, err = out(ctx, t); err != nil {
		return err
	}
	if t.later(t.Kill); t.way.open == nil {
		return nil
	}
	return inOrder(func() error { return t.configure(ctx) }, func() error { return t.start(ctx) }, t.way.open, func() error { return t.define(ctx) })
}

// inOrder stops at the first step that fails, and leaves out those that are nil.
func inOrder(steps ...func() error) error {
	for _, step := range steps {
		if step == nil {
			continue
		}
		if err := step(); err != nil {
			return err
		}
	}
	return nil
}

// stream creates one with the workload's schema and options.
func (t *trial) stream(ctx context.Context, name, with string) error {
	if t.with != "" {
		with += ", " + t.with
	}
	if t.eventTime {
		with += `, TIMESTAMP="ts"`
	}
	if t.shared() {
		with += `, SHARED="true"`
	}
	return t.create(ctx, "CREATE STREAM %s (%s) WITH (%s)", name, t.schema, with)
}

// shared is true if several rules read demo.
func (t *trial) shared() bool { return len(t.rules) > 1 && t.setup == nil }

func (t *trial) define(ctx context.Context) error {
	if t.setup != nil {
		if err := t.setup(ctx, t); err != nil {
			return err
		}
	}
	if t.way.ownRules {
		return nil
	}
	var rules []object
	for n, sql := range t.statements() {
		rules = append(rules, t.rule(fmt.Sprint("r", n), sql))
	}
	return inOrder(func() error { return t.addRules(ctx, rules...) }, func() error { return t.awaitRunning(ctx, len(rules)) }, t.way.ready)
}

func (t *trial) ruleOptions() object {
	options := object{}
	if t.eventTime {
		options["isEventTime"], options["lateTolerance"] = true, 0
	}
	// The peer is fastest when it blocks in place of dropping, which it refuses on a shared stream.
	if t.isPeer && !t.shared() {
		options["disableBufferFullDiscard"] = true
	}
	return options
}

func (t *trial) rule(id, sql string) object {
	props := t.target.props(id)
	maps.Copy(props, t.action)
	if t.graph == nil {
		return object{"id": id, "options": t.ruleOptions(), "sql": sql, "actions": []object{{t.target.kind: props}}}
	}
	nodes := object{
		"in":  object{"type": "source", "nodeType": "mqtt", "props": object{"datasource": topicFilter}},
		"out": object{"type": "sink", "nodeType": t.target.kind, "props": props},
	}
	edges, last := object{}, "in"
	link := func(next string) {
		if edges[last] = []string{next}; nodes[last].(object)["nodeType"] == "switch" {
			edges[last] = [][]string{{next}}
		}
		last = next
	}
	for n, node := range t.graph {
		name := fmt.Sprint("step", n)
		nodes[name] = node
		link(name)
	}
	link("out")
	return object{"id": id, "options": t.ruleOptions(), "graph": object{"nodes": nodes, "topo": object{"sources": []string{"in"}, "edges": edges}}}
}
