// Package pipes carries rows from one rule's memory action into the journals of other rules' streams.
//
// Each batch goes with a position: the number of the batch that caused it, under the action's name.
// So after a crash a stream knows which of the batches that the action replays it has already.
package pipes

import (
	"encoding/binary"
	"fmt"
	"slices"
	"sync"
	"sync/atomic"

	"runnel/internal/health"
	"runnel/internal/journal"
	"runnel/internal/mqttconn"
	"runnel/sources"
)

// The first byte of a position's key says what it is.
const writerPrefix, rowPrefix = "w", "r"

// Hub connects the writers with the listeners. The zero Hub is ready to use.
type Hub struct {
	// version changes whenever a topic could have other listeners.
	version atomic.Uint64

	mu        sync.Mutex
	listeners map[string]*listener
}

// listener is a stream or a table. It outlasts a change of its source, so that no batch falls between two.
type listener struct {
	filter string

	mu     sync.Mutex
	source *Source
	// seen has the last batch of each writer.
	seen  map[string]uint64
	table *Table
}

// Source is a running listener.
type Source struct {
	sources.SettledAtOnce
	hub  *Hub
	name string
	to   sources.Receiver
	err  error
}

// Listen passes the rows on the topics that a filter matches to a receiver. With a table, they are kept in that instead.
func (h *Hub) Listen(name, filter string, to sources.Receiver, table *Table) *Source {
	h.mu.Lock()
	defer h.mu.Unlock()
	defer h.version.Add(1)
	if h.listeners == nil {
		h.listeners = map[string]*listener{}
	}
	source := &Source{hub: h, name: name, to: to}
	l := h.listeners[name]
	if l == nil {
		l = &listener{seen: map[string]uint64{}}
		h.listeners[name] = l
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	positions, err := to.Positions()
	for key, stored := range positions {
		if key[:1] == writerPrefix && len(stored) == 8 {
			l.seen[key] = max(l.seen[key], binary.BigEndian.Uint64(stored))
		}
	}
	if table != nil {
		table.restore(positions, l.table)
	}
	source.err, l.filter, l.source, l.table = err, filter, source, table
	return source
}

// Status implements sources.Source.
func (s *Source) Status() health.Link {
	if s.err != nil {
		return health.Link{State: health.Disconnected, Problem: s.err.Error()}
	}
	return health.Link{State: health.Connected}
}

// Suspend implements sources.Source. It goes on listening, since the rules that feed it have yet to finish their work.
func (*Source) Suspend() {}

// Stop implements sources.Source.
func (s *Source) Stop() {
	s.hub.mu.Lock()
	defer s.hub.mu.Unlock()
	if l := s.hub.listeners[s.name]; l != nil && l.source == s {
		l.mu.Lock()
		defer l.mu.Unlock()
		l.source = nil
		delete(s.hub.listeners, s.name)
		s.hub.version.Add(1)
	}
}

// route is a listener as a writer knows it.
type route struct {
	*listener
	table *Table
	batch journal.Batch
}

// Writer is an action's end. One goroutine at a time calls it.
type Writer struct {
	hub *Hub
	key string

	version uint64
	byTopic map[string][]*route
	routes  map[*listener]*route
	// filled has the routes with rows, which are all of the batch seq.
	filled []*route
	seq    uint64
}

// NewWriter returns the writer for an action, whose name must outlast a restart.
func (h *Hub) NewWriter(name string) *Writer {
	return &Writer{hub: h, key: writerPrefix + name, byTopic: map[string][]*route{}, routes: map[*listener]*route{}}
}

func (w *Writer) routesOf(topic []byte) []*route {
	const mostTopics = 4096
	// Within a batch the listeners stay as they were at its first row.
	if version := w.hub.version.Load(); version != w.version && len(w.filled) == 0 {
		w.version = version
		clear(w.routes)
		clear(w.byTopic)
	}
	routes, known := w.byTopic[string(topic)]
	if known {
		return routes
	}
	w.hub.mu.Lock()
	defer w.hub.mu.Unlock()
	for _, l := range w.hub.listeners {
		if !mqttconn.Matches(l.filter, string(topic)) {
			continue
		}
		if w.routes[l] == nil {
			w.routes[l] = &route{listener: l, table: l.table}
		}
		routes = append(routes, w.routes[l])
	}
	if len(w.byTopic) == mostTopics {
		clear(w.byTopic)
	}
	w.byTopic[string(topic)] = routes
	return routes
}

// Write takes a row of a batch, and reports whether anything listens. The change is what it does to a table.
func (w *Writer) Write(seq uint64, message *journal.Message, change *Change) (heard bool, err error) {
	routes := w.routesOf(message.Topic)
	for _, r := range routes {
		wasEmpty := r.batch.Size() == 0
		if r.table == nil {
			r.batch.Add(message)
		} else if failure := r.table.stage(&r.batch, message.Payload, change); failure != nil {
			err = failure
			continue
		}
		if wasEmpty {
			r.batch.SetPosition(w.key, binary.BigEndian.AppendUint64(nil, seq))
			w.filled = append(w.filled, r)
		}
	}
	w.seq = seq
	return len(routes) > 0, err
}

// Flush hands the batch to its listeners. After an error it has kept it for those that refused.
func (w *Writer) Flush() (err error) {
	w.filled = slices.DeleteFunc(w.filled, func(r *route) bool {
		failure := r.deliver(w.key, w.seq)
		if failure != nil {
			err = failure
		}
		return failure == nil
	})
	return err
}

// Held returns how many rows wait for a Flush.
func (w *Writer) Held() (rows int64) {
	for _, r := range w.filled {
		rows = max(rows, int64(r.batch.Count))
	}
	return rows
}

func (r *route) deliver(writer string, seq uint64) error {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.source == nil || r.seen[writer] >= seq {
		r.batch.Reset()
		return nil
	}
	var changes *journal.Batch
	if r.listener.table != nil {
		changes = r.batch.Clone()
	}
	if err := r.source.to.Append(&r.batch); err != nil {
		return fmt.Errorf("%s cannot take its rows: %w", r.source.name, err)
	}
	if r.seen[writer] = seq; changes != nil {
		r.listener.table.apply(changes)
	}
	return nil
}
