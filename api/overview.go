package api

import (
	"context"
	"net/http"
	"strings"
	"time"

	"github.com/gin-gonic/gin"

	"runnel/internal/engine"
	"runnel/internal/health"
	"runnel/internal/props"
)

// ruleOverview has a rule's totals since it started.
type ruleOverview struct {
	ID      string `json:"id"`
	Status  string `json:"status"`
	Message string `json:"message,omitempty"`
	// In counts messages, and Out the items that its actions have delivered.
	In         int64  `json:"in"`
	Out        int64  `json:"out"`
	Lag        int64  `json:"lag"`
	Backlog    int64  `json:"backlog"`
	Dropped    int64  `json:"dropped"`
	StateBytes int64  `json:"stateBytes"`
	LastError  string `json:"lastError,omitempty"`
}

func overviewOf(rule *engine.Status) ruleOverview {
	o := ruleOverview{ID: rule.ID, Status: rule.State, Lag: rule.Lag}
	if rule.State != engine.Stopped {
		o.Message = rule.Message
	}
	for _, node := range rule.Nodes {
		switch o.StateBytes += node.State; node.Kind {
		case "source":
			o.In += node.In
		case "sink":
			o.Out, o.Backlog = o.Out+node.Out, o.Backlog+node.Buffered
		}
	}
	var dropped health.Failures
	for _, reason := range rule.Drops {
		dropped.Merge(reason)
	}
	o.Dropped, o.LastError = dropped.Count, dropped.Example
	return o
}

func (s *server) showOverview(c *gin.Context) error {
	rules := []ruleOverview{}
	for _, rule := range s.engine.Rules() {
		rules = append(rules, overviewOf(&rule.Status))
	}
	return replyJSON(c, rules)
}

type healthReply struct {
	// Status is ok, degraded or stuck.
	Status   string   `json:"status"`
	Problems []string `json:"problems"`
}

// showHealth fails only if a restart could help. A dead uplink is no reason for one.
func (s *server) showHealth(c *gin.Context) error {
	const patience, mostProblems = 5 * time.Second, 100
	ctx, cancel := context.WithTimeout(c.Request.Context(), patience)
	defer cancel()
	if err := s.engine.Probe(ctx); err != nil {
		c.Data(http.StatusServiceUnavailable, "application/json", props.JSON(healthReply{"stuck", []string{err.Error()}}))
		return nil // that was the reply
	}
	reply := healthReply{"ok", []string{}}
	if err := s.engine.FolderFault(); err != nil {
		reply.Problems = strings.Split(err.Error(), "\n")
	}
	for _, rule := range s.engine.Rules() {
		if rule.State != engine.Stopped && rule.Message != "" && len(reply.Problems) < mostProblems {
			reply.Problems = append(reply.Problems, "rule "+rule.ID+": "+rule.Message)
		}
	}
	if len(reply.Problems) > 0 {
		reply.Status = "degraded"
	}
	return replyJSON(c, reply)
}
