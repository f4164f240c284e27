package api

import (
	"fmt"
	"net/http"
	"slices"
	"strings"

	"github.com/gin-gonic/gin"

	"runnel/internal/engine"
	"runnel/internal/props"
	"runnel/planner"
	"runnel/planner/graph"
)

func (s *server) createRule(c *gin.Context) error {
	body, err := readBody(c)
	if err != nil {
		return err
	}
	id, err := s.engine.CreateRule(body)
	return replyText(c, err, http.StatusCreated, "Rule "+id+" was created successfully.")
}

func (s *server) putRule(c *gin.Context) error {
	body, err := readBody(c)
	if err != nil {
		return err
	}
	id := c.Param("id")
	return replyText(c, s.engine.PutRule(id, body), http.StatusOK, "Rule "+id+" was updated successfully.")
}

type validation struct {
	Sources []string `json:"sources"`
	Valid   bool     `json:"valid"`
}

func (s *server) validateRule(c *gin.Context) error {
	body, err := readBody(c)
	if err != nil {
		return err
	}
	streams, err := s.engine.ValidateRule(body)
	if err == nil {
		return replyJSON(c, validation{streams, true})
	}
	refused := refusal(codeGeneral, err)
	if refused.Nodes == nil && !strings.Contains(c.GetHeader("Accept"), "application/json") {
		return replyText(c, nil, http.StatusUnprocessableEntity, refused.Message) // as eKuiper does
	}
	failWith(c, http.StatusUnprocessableEntity, refused)
	return nil
}

func (s *server) deleteRule(c *gin.Context) error {
	id := c.Param("id")
	return replyText(c, s.engine.DeleteRule(id), http.StatusOK, "Rule "+id+" is dropped.")
}

func (s *server) command(command engine.Command, done string) func(*gin.Context) error {
	return func(c *gin.Context) error {
		id := c.Param("id")
		return replyText(c, s.engine.Command(id, command), http.StatusOK, fmt.Sprintf(done, id))
	}
}

func (s *server) showRule(c *gin.Context) error {
	rule, err := s.engine.Rule(c.Param("id"))
	if err != nil {
		return err
	}
	return replyJSON(c, rule)
}

type listedRule struct {
	ID      string   `json:"id"`
	Name    string   `json:"name"`
	Status  string   `json:"status"`
	Message string   `json:"message,omitempty"`
	Tags    []string `json:"tags"`
	Trace   bool     `json:"trace"`
	Version string   `json:"version"`
}

func (s *server) listRules(c *gin.Context) error {
	rules := s.engine.Overviews()
	list := make([]listedRule, 0, len(rules))
	for _, rule := range rules {
		list = append(list, listedRule{ID: rule.ID, Name: rule.Name, Status: rule.State, Message: rule.Problem, Tags: rule.Tags, Version: rule.Version})
	}
	return replyJSON(c, list)
}

type explainedStep struct {
	Op   string `json:"op"`
	Info string `json:"info"`
}

func (s *server) explain(c *gin.Context) error {
	plan, err := s.engine.Plan(c.Param("id"))
	if err != nil {
		return err
	}
	if plan.Nodes != nil {
		return replyText(c, nil, http.StatusOK, explainGraph(plan))
	}
	steps := plan.Steps
	slices.Reverse(steps)
	for _, input := range plan.Inputs {
		steps = append(steps, input.Describe())
	}
	var text strings.Builder
	for i, step := range steps {
		fmt.Fprintf(&text, "%s%s\n", strings.Repeat("\t", min(i, len(plan.Steps))), props.JSON(explainedStep{fmt.Sprint(step.Op, "_", i), step.Info}))
	}
	return replyText(c, nil, http.StatusOK, text.String())
}

type explainedNode struct {
	explainedStep
	Node     string   `json:"node"`
	Blocking bool     `json:"blocking,omitempty"`
	Next     []string `json:"next,omitempty"`
}

// explainGraph has a line for each node, after those that feed it. A connector's properties can be secret, and are left out.
func explainGraph(plan *planner.Plan) string {
	var text strings.Builder
	for _, node := range plan.Nodes {
		line := explainedNode{explainedStep{Op: node.NodeType, Info: node.Type}, node.Name, node.Blocking, node.Next}
		switch {
		case node.Input != nil:
			line.Info = node.Input.Describe().Info
		case node.Runs != nil:
			line.Op, line.Info = graph.Subflow, string(props.JSON(node.Runs.SubflowProps))
		case node.Outlet == nil:
			line.Info = string(props.JSON(node.Props))
		}
		fmt.Fprintf(&text, "%s\n", props.JSON(line))
	}
	return text.String()
}

type outputColumn struct {
	HasIndex bool `json:"hasIndex"`
	Index    int  `json:"index"`
}

func (s *server) showRuleSchema(c *gin.Context) error {
	plan, err := s.engine.Plan(c.Param("id"))
	if err != nil {
		return err
	}
	columns := map[string]outputColumn{}
	for i, name := range plan.Columns {
		columns[name] = outputColumn{true, i}
	}
	return replyJSON(c, columns)
}
