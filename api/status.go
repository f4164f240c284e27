package api

import (
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/gin-gonic/gin"

	"runnel/internal/engine"
	"runnel/sql/value"
)

func millis(t time.Time) int64 {
	if t.IsZero() {
		return 0
	}
	return t.UnixMilli()
}

// flatStatus is an object in the making, whose next members have a prefix to their names.
type flatStatus struct {
	prefix  string
	members []value.Member
}

func (f *flatStatus) number(name string, n int64) {
	f.members = append(f.members, value.Member{Name: f.prefix + name, Value: value.NewInt(n)})
}

func (f *flatStatus) text(name, text string) {
	f.members = append(f.members, value.Member{Name: f.prefix + name, Value: value.NewText(text)})
}

func (s *server) showStatus(c *gin.Context) error {
	status, err := s.engine.Status(c.Param("id"))
	if err != nil {
		return err
	}
	const membersOfRule, membersOfNode, memberSize = 28, 14, 56
	flat := flatStatus{members: make([]value.Member, 0, membersOfRule+membersOfNode*len(status.Nodes))}
	flat.text("status", status.State)
	flat.text("message", status.Message)
	flat.number("lastStartTimestamp", millis(status.Started))
	flat.number("lastStopTimestamp", millis(status.Stopped))
	flat.number("nextStartTimestamp", 0)
	if status.Nodes != nil {
		flat.addMetrics(&status.Metrics)
	}
	slices.SortFunc(flat.members, func(a, b value.Member) int { return strings.Compare(a.Name, b.Name) })
	text := value.NewObject(flat.members).AppendJSON(make([]byte, 0, memberSize*len(flat.members)))
	c.Data(http.StatusOK, "application/json", append(text, '\n'))
	return nil
}

func (f *flatStatus) addMetrics(rule *engine.Metrics) {
	f.number("lag", rule.Lag)
	for i, reason := range engine.DropReasons {
		f.prefix = "dropped_" + reason
		f.number("_total", rule.Drops[i].Count)
		f.text("_example", rule.Drops[i].Example)
	}
	for i := range rule.Nodes {
		f.addNode(&rule.Nodes[i], rule)
	}
}

func (f *flatStatus) addNode(node *engine.Node, rule *engine.Metrics) {
	f.prefix = node.ID() + "_0_"
	f.number("records_in_total", node.In)
	f.number("records_out_total", node.Out)
	f.number("messages_processed_total", node.In)
	f.number("process_latency_us", rule.Latency.Microseconds())
	f.number("last_invocation", millis(rule.LastBatch))
	f.number("buffer_length", node.Buffered)
	f.number("exceptions_total", node.Count)
	f.text("last_exception", node.Example)
	f.number("last_exception_time", millis(node.Time))
	link := node.Link
	if link == nil {
		f.number("state_bytes", node.State)
		return
	}
	f.number("connection_status", int64(link.State))
	f.number("connection_last_try_time", millis(link.Tried))
	f.number("connection_last_connected_time", millis(link.Established))
	f.number("connection_last_disconnected_time", millis(link.LastLost))
	f.text("connection_last_disconnected_message", link.Problem)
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
