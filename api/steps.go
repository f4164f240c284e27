package api

import (
	"github.com/gin-gonic/gin"

	"runnel/internal/engine"
	"runnel/internal/health"
)

type ruleSteps struct {
	Status  string `json:"status"`
	Message string `json:"message"`
	Lag     int64  `json:"lag"`
	Drops   []drop `json:"drops"`
	Steps   []step `json:"steps"`
}

type drop struct {
	Reason  string `json:"reason"`
	Count   int64  `json:"count"`
	Example string `json:"example"`
	Time    int64  `json:"time"`
}

type step struct {
	ID            string   `json:"id"`
	Name          string   `json:"name"`
	Kind          string   `json:"kind"`
	In            int64    `json:"in"`
	Out           int64    `json:"out"`
	Outputs       []int64  `json:"outputs"`
	Failed        int64    `json:"failed"`
	LastError     string   `json:"lastError"`
	LastErrorTime int64    `json:"lastErrorTime"`
	Waiting       int64    `json:"waiting"`
	StateBytes    int64    `json:"stateBytes"`
	Link          string   `json:"link,omitempty"`
	Problem       string   `json:"problem,omitempty"`
	Next          []string `json:"next"`
}

func stepOf(node *engine.Node) step {
	s := step{
		ID: node.ID(), Name: node.Name, Kind: node.Kind, In: node.In, Out: node.Out, Outputs: orEmpty(node.Outputs),
		Failed: node.Count, LastError: node.Example, LastErrorTime: millis(node.Time),
		Waiting: node.Buffered, StateBytes: node.State, Next: orEmpty(node.Next),
	}
	if node.Outputs == nil && node.Kind != "sink" {
		s.Outputs = []int64{node.Out}
	}
	if link := node.Link; link != nil {
		if s.Link = link.State.String(); link.State == health.Disconnected {
			s.Problem = link.Problem
		}
	}
	return s
}

func (s *server) showSteps(c *gin.Context) error {
	status, err := s.engine.Status(c.Param("id"))
	if err != nil {
		return err
	}
	reply := ruleSteps{status.State, status.Message, status.Lag, []drop{}, []step{}}
	for i, dropped := range status.Drops {
		if dropped.Count > 0 {
			reply.Drops = append(reply.Drops, drop{engine.DropReasons[i], dropped.Count, dropped.Example, millis(dropped.Time)})
		}
	}
	for _, node := range status.Nodes {
		reply.Steps = append(reply.Steps, stepOf(&node))
	}
	return replyJSON(c, reply)
}
