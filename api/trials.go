package api

import (
	"bytes"
	"cmp"
	"context"
	"crypto/rand"
	"fmt"
	"maps"
	"net"
	"net/http"
	"sync"
	"time"

	"github.com/gin-gonic/gin"

	"runnel/internal/engine"
	"runnel/internal/props"
	"runnel/internal/trial"
	"runnel/planner"
	"runnel/sql/value"
)

const (
	mostTrials    = 16
	trialLifetime = 10 * time.Minute
)

// trialRun is a rule that is tried out. It writes nowhere but to its events.
type trialRun struct {
	events chan trialEvent
	start  func()
	stop   context.CancelFunc
	done   <-chan struct{}
}

type trialEvent struct {
	name string
	data []byte
}

type trials struct {
	mu   sync.Mutex
	byID map[string]*trialRun
}

func (t *trials) get(id string) (*trialRun, error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.byID[id] == nil {
		return nil, fmt.Errorf("test rule %s is %w", value.Excerpt(id, 128), engine.ErrNotFound)
	}
	return t.byID[id], nil
}

// put stops any trial that had the id, and with nil only does that.
func (t *trials) put(id string, run *trialRun) error {
	t.mu.Lock()
	defer t.mu.Unlock()
	if old := t.byID[id]; old != nil {
		old.stop()
	}
	maps.DeleteFunc(t.byID, func(_ string, old *trialRun) bool {
		select {
		case <-old.done:
			return true
		default:
			return false
		}
	})
	switch {
	case run == nil:
	case len(t.byID) >= mostTrials:
		run.stop()
		return fmt.Errorf("there can be %d test rules at a time; delete one", mostTrials)
	case t.byID == nil:
		t.byID = map[string]*trialRun{id: run}
	default:
		t.byID[id] = run
	}
	return nil
}

type trialBody struct {
	ID         string                `json:"id"`
	SQL        string                `json:"sql"`
	MockSource map[string]trial.Mock `json:"mockSource"`
	SinkProps  props.Set             `json:"sinkProps"`
	Options    props.Set             `json:"options"`
}

type createdTrial struct {
	ID   string `json:"id"`
	Port int    `json:"port"`
}

func (s *server) createTrial(c *gin.Context) error {
	var body trialBody
	if err := readInto(c, &body); err != nil {
		return err
	}
	body.ID = cmp.Or(body.ID, rand.Text())
	options := engine.RuleOptions{Options: planner.DefaultOptions}
	results, err := trial.NewResults(body.SinkProps)
	if err = cmp.Or(err, props.Decode(body.Options, &options)); err != nil {
		return err
	}
	plan, jsonDepth, err := s.engine.PlanQuery(body.ID, body.SQL, nil, options.Options)
	if err != nil {
		return err
	}
	for name := range body.MockSource {
		if _, err := s.engine.Stream(name); err != nil {
			return fmt.Errorf("mockSource: %w", err)
		}
	}
	ctx, stop := context.WithTimeout(context.Background(), trialLifetime)
	run := &trialRun{events: make(chan trialEvent, 64), stop: stop, done: ctx.Done()}
	send := func(event trialEvent) {
		select {
		case run.events <- event:
		case <-ctx.Done():
		}
	}
	results.Message = func(payload []byte) { send(trialEvent{"", bytes.Clone(payload)}) }
	results.Loss = func(err error) { send(trialEvent{"lost", []byte(err.Error())}) }
	run.start = sync.OnceFunc(func() {
		go func() {
			if err := trial.Play(ctx, plan, body.MockSource, s.engine, jsonDepth, results); err != nil {
				results.Loss(err)
			}
		}()
	})
	if err := s.trials.put(body.ID, run); err != nil {
		return err
	}
	local, _ := c.Request.Context().Value(http.LocalAddrContextKey).(*net.TCPAddr)
	return replyJSON(c, createdTrial{body.ID, cmp.Or(local, new(net.TCPAddr)).Port})
}

func (s *server) startTrial(c *gin.Context) error {
	run, err := s.trials.get(c.Param("id"))
	if err == nil {
		run.start()
	}
	return replyText(c, err, http.StatusOK, "Test rule "+c.Param("id")+" was started")
}

func (s *server) deleteTrial(c *gin.Context) error {
	return replyText(c, s.trials.put(c.Param("id"), nil), http.StatusOK, "Test rule "+c.Param("id")+" was stopped.")
}

func (s *server) showTrial(c *gin.Context) error {
	run, err := s.trials.get(c.Param("id"))
	if err != nil {
		return err
	}
	for out := startEvents(c); ; c.Writer.Flush() {
		select {
		case event := <-run.events:
			out.send(event.name, event.data)
		case <-run.done:
			return nil
		case <-c.Request.Context().Done():
			return nil
		}
	}
}
