package api

import (
	"context"
	"net/http"
	"strings"
	"time"

	"github.com/gin-gonic/gin"

	"runnel/internal/props"
)

// ruleOverview has a rule's totals since it started.
type ruleOverview struct {
	ID            string   `json:"id"`
	Kind          string   `json:"kind"`
	Name          string   `json:"name"`
	Tags          []string `json:"tags"`
	Status        string   `json:"status"`
	Message       string   `json:"message,omitempty"`
	In            int64    `json:"in"`
	Out           int64    `json:"out"`
	Lag           int64    `json:"lag"`
	Backlog       int64    `json:"backlog"`
	Dropped       int64    `json:"dropped"`
	StateBytes    int64    `json:"stateBytes"`
	LastError     string   `json:"lastError,omitempty"`
	LastErrorTime int64    `json:"lastErrorTime,omitempty"`
}

func (s *server) showOverview(c *gin.Context) error {
	rules := s.engine.Overviews()
	shown := make([]ruleOverview, len(rules))
	for i, rule := range rules {
		shown[i] = ruleOverview{
			ID: rule.ID, Kind: rule.Kind, Name: rule.Name, Tags: orEmpty(rule.Tags), Status: rule.State, Message: rule.Problem,
			In: rule.In, Out: rule.Out, Lag: rule.Lag, Backlog: rule.Backlog, StateBytes: rule.StateBytes,
			Dropped: rule.Dropped.Count, LastError: rule.Dropped.Example, LastErrorTime: millis(rule.Dropped.Time),
		}
	}
	return replyJSON(c, shown)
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
	for _, rule := range s.engine.Overviews() {
		if rule.Problem != "" && len(reply.Problems) < mostProblems {
			reply.Problems = append(reply.Problems, "rule "+rule.ID+": "+rule.Problem)
		}
	}
	if len(reply.Problems) > 0 {
		reply.Status = "degraded"
	}
	return replyJSON(c, reply)
}
