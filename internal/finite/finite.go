// Package finite runs rules whose inputs end, on an engine that lasts just as long.
package finite

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"slices"
	"strings"
	"time"

	"runnel/internal/engine"
	"runnel/internal/health"
	"runnel/internal/job"
	"runnel/internal/props"
	"runnel/internal/ruleset"
	"runnel/operators"
	"runnel/sql/value"
)

const (
	lookPause = 20 * time.Millisecond
	// journalSize keeps a source from running far ahead, which would only cost disk space and delay a stop.
	journalSize = 16 << 20
)

// Opener starts an engine on a temporary folder, after adapt has changed its options. Closing it removes the folder.
type Opener func(adapt func(*engine.Options)) (_ *engine.Engine, close func() error, _ error)

// Runner runs one step of a job at each call.
type Runner struct {
	Open Opener
	// Memory is what the rules of a step can remember together.
	Memory int64
	// Patience is how long a source or a target other than a file can be down.
	Patience time.Duration

	turns turns
}

// Count is how a node has done so far.
type Count struct {
	Name string `json:"name"`
	// Kind is "source", "op" or "sink".
	Kind      string `json:"kind"`
	In        int64  `json:"in"`
	Out       int64  `json:"out"`
	Errors    int64  `json:"errors"`
	Buffered  int64  `json:"buffered"`
	LastError string `json:"lastError,omitempty"`
	// Note tells of columns that were read and never there.
	Note string `json:"note,omitempty"`
}

// run is one engine, and the rules on it.
type run struct {
	*Runner
	*engine.Engine
	close func() error
	files *files
	parts []part
}

func (r *Runner) open(parts []part) (_ *run, err error) {
	started := &run{Runner: r, parts: parts, files: new(files)}
	started.Engine, started.close, err = r.Open(func(options *engine.Options) {
		options.Once, options.Files, options.JournalSize, options.SyncAlways = true, unsynced{options.Files}, journalSize, false
		options.StateSize = r.Memory / int64(max(1, len(parts)))
		started.files.adapt(options)
	})
	return started, err
}

// Check reports all faults of a step's definitions, and starts nothing. All steps are checked before any runs.
func (r *Runner) Check(work *job.Work) (notes []string, err error) {
	trial, err := r.open(nil)
	if err != nil {
		return nil, err
	}
	checked, err := trial.Import(toRun(work.Set()), engine.ImportMode{DryRun: true})
	notes = checked.Notes
	if faults, ok := errors.AsType[ruleset.Faults](err); ok {
		err = nil
		for _, key := range faults.Keys() {
			for fault := range strings.Lines(faults[key].Error()) {
				err = errors.Join(err, work.Locate(key, errors.New(strings.TrimSuffix(fault, "\n"))))
			}
		}
	}
	r.turns.add(work, slices.Sorted(maps.Keys(trial.files.outputs)))
	return notes, cmp.Or(err, trial.files.checkOverlap(), trial.close())
}

// Run runs a checked step to its end, or to its first failure. Look gets the counts many times a second.
func (r *Runner) Run(ctx context.Context, work *job.Work, look func([]Count)) ([]Count, error) {
	defer r.turns.take(work)()
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	set, parts := divide(toRun(work.Set()))
	started, err := r.open(parts)
	if err != nil {
		return nil, err
	}
	if _, err = started.Import(set, engine.ImportMode{}); err != nil {
		return nil, errors.Join(err, started.close())
	}
	err = started.await(ctx, look)
	err = cmp.Or(err, started.close())
	counts, _, _ := started.survey()
	return counts, errors.Join(err, started.files.finish(err == nil))
}

func (r *run) await(ctx context.Context, look func([]Count)) error {
	ticker := time.NewTicker(lookPause)
	defer ticker.Stop()
	for {
		counts, running, err := r.survey()
		if err != nil || !running {
			return err
		}
		look(counts)
		select {
		case <-ticker.C:
		case <-ctx.Done():
			return ctx.Err()
		}
	}
}

func (r *run) survey() (counts []Count, running bool, failure error) {
	for i := range r.parts {
		p := &r.parts[i]
		status, err := r.Status(p.id)
		for _, node := range status.Nodes {
			name := node.Name
			if !p.isGraph {
				name = node.ID()
			}
			// Several parts can read one source.
			if name = p.prefix + name; !slices.ContainsFunc(counts, func(c Count) bool { return c.Name == name }) {
				counts = append(counts, Count{name, node.Kind, node.In, node.Out, node.Count, node.Buffered, withoutDeadLetter(node.Example), node.Absent})
			}
		}
		if err = cmp.Or(err, r.failureOf(p, &status)); err != nil && failure == nil {
			if failure = err; p.prefix != "" {
				failure = fmt.Errorf("rule %s: %w", strings.TrimSuffix(p.prefix, "/"), err)
			}
		}
		running = running || status.State == engine.Running
	}
	return counts, running, failure
}

// failureOf returns why a rule has not done, or will not do, all that it should.
func (r *run) failureOf(p *part, status *engine.Status) error {
	ended := status.State != engine.Running
	switch {
	case errors.Is(status.Halt, operators.ErrStateLimit):
		return fmt.Errorf("%w, which --memory sets", status.Halt)
	case status.Halt != nil:
		return status.Halt
	case ended && status.Message != engine.Done:
		return errors.New(status.Message)
	}
	for _, dropped := range status.Drops {
		if dropped.Count > 0 {
			return errors.New(withDeadLetter(dropped.Example))
		}
	}
	for _, node := range status.Nodes {
		switch link := node.Link; {
		case link == nil:
		case link.State == health.Disconnected && !ended && (node.Type == fileType || time.Since(link.LastLost) >= r.Patience):
			return fmt.Errorf("%s: %s", node.Name, link.Problem)
		case ended && node.Kind == "sink" && node.Buffered > 0:
			return fmt.Errorf("%s: its last rows were not delivered: %s", node.Name, cmp.Or(link.Problem, "the target did not answer in time"))
		}
	}
	if !status.Stuck {
		p.movedAt = time.Now()
	} else if p.movedAt = cmp.Or(p.movedAt, time.Now()); time.Since(p.movedAt) >= r.Patience {
		return errors.New(status.Message)
	}
	return nil
}

// keptIn comes before the path of the dead letters, which go with the temporary folder.
const keptIn = "; it is kept in "

func withoutDeadLetter(problem string) string {
	problem, _, _ = strings.Cut(problem, keptIn)
	return problem
}

// withDeadLetter puts the first row that a target has refused in place of its file.
func withDeadLetter(problem string) string {
	const mostRead, longestRow = 1 << 20, 300
	reason, path, _ := strings.Cut(problem, keptIn)
	file, err := os.Open(path)
	if err != nil {
		return reason
	}
	defer file.Close()
	content, _ := io.ReadAll(io.LimitReader(file, mostRead))
	line, _, _ := strings.Cut(string(content), "\n")
	letter, err := props.Parse([]byte(line))
	if err != nil {
		return reason
	}
	action, _, _ := strings.Cut(strings.TrimPrefix(reason, "action "), ": ")
	return fmt.Sprintf("%s failed at the row %s: %s", action, value.Excerpt(cmp.Or(string(letter["payload"]), letter.Text("text")), longestRow), letter.Text("reason"))
}
