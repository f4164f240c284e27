package engine

import (
	"strings"
	"time"

	"runnel/internal/health"
	"runnel/planner"
)

// The states of a rule.
const (
	Running = "running"
	Stopped = "stopped"
	Failed  = "stopped by error"
)

// Done is the message of a rule that has stopped because its input had ended.
const Done = "done"

// Status is how a rule is doing.
type Status struct {
	ID    string
	State string
	// Message says what is wrong, also while the rule runs.
	Message          string
	Started, Stopped time.Time
	// Metrics is empty for a rule that has not run since the daemon started.
	Metrics
}

// Metrics are the counts of one run of a rule.
type Metrics struct {
	// Nodes are in the order that rows pass them.
	Nodes []Node
	Drops [len(DropReasons)]health.Failures
	// LastBatch is when the last messages arrived, and Latency how long after that the rule had done with them.
	LastBatch time.Time
	Latency   time.Duration
	// Latencies are those of all batches on the rule's streams.
	Latencies Histogram
	Totals
	// Halt names the row at which it has halted under Options.Once, and Stuck says that the disk holds it up.
	Halt  error
	Stuck bool
}

// Totals are over all nodes.
type Totals struct {
	// In counts messages, and Out the items that its actions have delivered.
	In, Out int64
	// Lag counts the messages that wait for it in the journals, and Backlog the items that wait for their targets.
	Lag, Backlog int64
	StateBytes   int64
}

// Dropped returns the drops of all reasons together.
func (m *Metrics) Dropped() (all health.Failures) {
	for _, reason := range m.Drops {
		all.Merge(reason)
	}
	return all
}

// Node is a source, an operator or an action.
type Node struct {
	// Kind is "source", "op" or "sink".
	Kind, Name        string
	Next              []string
	In, Out, Buffered int64
	// Outputs counts the rows for each output of a node that has several.
	Outputs []int64
	// State is the bytes that an operator remembers.
	State int64
	health.Failures
	// Link is nil for an operator.
	Link *health.Link
	// Type is that of a source or an action.
	Type string
	// Absent tells of the columns that a source's rows lack, under Options.Once.
	Absent string
	// step is set for the nodes before the results.
	step *planner.Step
	// action is set for a graph's sink.
	action *action
}

// ID returns the node's name in the topology.
func (n *Node) ID() string { return n.Kind + "_" + n.Name }

func (t *tally) failures() health.Failures {
	if t == nil {
		return health.Failures{}
	}
	return health.Failures{Count: t.count, Example: t.last.Error(), Time: t.at}
}

// history is what a rule remembers of its runs since the daemon started.
type history struct {
	started, stopped time.Time
	last             *Metrics
	// abandoned says why the last run ended with work left.
	abandoned string
}

func (h *history) begin() { h.started, h.last, h.abandoned = time.Now(), nil, "" }

func (h *history) end(r *runner) {
	r.worker.mu.Lock()
	defer r.worker.mu.Unlock()
	metrics, _ := r.metrics(withNodes)
	metrics.Lag = 0
	if h.stopped, h.last = time.Now(), &metrics; r.blocked != nil {
		h.abandoned = r.blocked.Error()
	}
}

// status needs the engine's mu and, if the rule runs, its worker's.
func (r *rule) status(id string, wanted detail) Status {
	s := Status{ID: id, State: Stopped, Started: r.history.started, Stopped: r.history.stopped}
	if r.history.last != nil {
		s.Metrics, s.Message = *r.history.last, "canceled manually"
	}
	switch {
	case r.runner != nil:
		metrics, troubles := r.runner.metrics(wanted)
		s.State, s.Metrics, s.Message = Running, metrics, strings.Join(troubles, "; ")
	case r.failure != nil:
		s.State, s.Message = Failed, r.failure.Error()
	case r.Finished:
		s.Message = Done
	case r.history.abandoned != "":
		s.Message += ", and gave up the messages that were held up by " + r.history.abandoned
	}
	return s
}

// Status returns how a rule is doing.
func (e *Engine) Status(id string) (Status, error) {
	e.mu.RLock()
	defer e.mu.RUnlock()
	r := e.rules[id]
	if r == nil {
		return Status{}, notFound("rule", id)
	}
	if r.runner != nil {
		r.runner.worker.mu.Lock()
		defer r.runner.worker.mu.Unlock()
	}
	return r.status(id, withNodes), nil
}
