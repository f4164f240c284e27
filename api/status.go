package api

import (
	"encoding/json"
	"net/http"
	"time"

	"github.com/gin-gonic/gin"

	"runnel/internal/engine"
	"runnel/internal/props"
)

func millis(t time.Time) json.RawMessage {
	if t.IsZero() {
		return props.JSON(0)
	}
	return props.JSON(t.UnixMilli())
}

func (s *server) showStatus(c *gin.Context) error {
	status, err := s.engine.Status(c.Param("id"))
	if err != nil {
		return err
	}
	flat := props.Set{
		"status": props.JSON(status.State), "message": props.JSON(status.Message),
		"lastStartTimestamp": millis(status.Started), "lastStopTimestamp": millis(status.Stopped), "nextStartTimestamp": millis(time.Time{}),
	}
	for _, node := range status.Nodes {
		for metric, figure := range nodeMetrics(&node, &status.Metrics) {
			flat[node.ID()+"_0_"+metric] = figure
		}
	}
	if status.Nodes != nil {
		flat["lag"] = props.JSON(status.Lag)
	}
	for i, reason := range engine.DropReasons {
		if dropped := status.Drops[i]; status.Nodes != nil {
			flat["dropped_"+reason+"_total"], flat["dropped_"+reason+"_example"] = props.JSON(dropped.Count), props.JSON(dropped.Example)
		}
	}
	return replyJSON(c, flat)
}

func nodeMetrics(node *engine.Node, rule *engine.Metrics) props.Set {
	metrics := props.Set{
		"records_in_total": props.JSON(node.In), "records_out_total": props.JSON(node.Out), "messages_processed_total": props.JSON(node.In),
		"process_latency_us": props.JSON(rule.Latency.Microseconds()), "last_invocation": millis(rule.LastBatch),
		"buffer_length":    props.JSON(node.Buffered),
		"exceptions_total": props.JSON(node.Count), "last_exception": props.JSON(node.Example), "last_exception_time": millis(node.Time),
	}
	if link := node.Link; link == nil {
		metrics["state_bytes"] = props.JSON(node.State)
	} else {
		metrics["connection_status"], metrics["connection_last_try_time"] = props.JSON(link.State), millis(link.Tried)
		metrics["connection_last_connected_time"], metrics["connection_last_disconnected_time"] = millis(link.Established), millis(link.LastLost)
		metrics["connection_last_disconnected_message"] = props.JSON(link.Problem)
	}
	return metrics
}

type briefStatus struct {
	Status        string `json:"status"`
	Message       string `json:"message,omitempty"`
	LastException string `json:"last_exception"`
	Exceptions    int64  `json:"exceptions_total"`
}

func (s *server) listStatuses(c *gin.Context) error {
	all := map[string]briefStatus{}
	for _, rule := range s.engine.Rules() {
		brief := briefStatus{Status: rule.State, Message: rule.Message}
		var latest time.Time
		for _, node := range rule.Nodes {
			if brief.Exceptions += node.Count; node.Time.After(latest) {
				brief.LastException, latest = node.Example, node.Time
			}
		}
		all[rule.ID] = brief
	}
	return replyJSON(c, all)
}

type topology struct {
	Sources []string            `json:"sources"`
	Edges   map[string][]string `json:"edges"`
}

func (s *server) showTopology(c *gin.Context) error {
	status, err := s.engine.Status(c.Param("id"))
	if err != nil {
		return err
	}
	if status.Nodes == nil {
		fail(c, http.StatusBadRequest, codeNoRun, "rule "+status.ID+" has not run since the daemon started")
		return nil
	}
	topo := topology{Edges: map[string][]string{}}
	for _, node := range status.Nodes {
		if node.Kind == "source" {
			topo.Sources = append(topo.Sources, node.ID())
		}
		if node.Next != nil {
			topo.Edges[node.ID()] = node.Next
		}
	}
	return replyJSON(c, topo)
}
