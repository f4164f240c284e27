package client

import (
	"bufio"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"runnel/internal/props"
	"runnel/internal/ruleset"
)

// Totals are a rule's counts since it started.
type Totals struct {
	ID         string `json:"id"`
	Status     string `json:"status"`
	Message    string `json:"message"`
	In         int64  `json:"in"`
	Out        int64  `json:"out"`
	Lag        int64  `json:"lag"`
	Backlog    int64  `json:"backlog"`
	Dropped    int64  `json:"dropped"`
	StateBytes int64  `json:"stateBytes"`
	LastError  string `json:"lastError"`
}

// Overview returns the totals of all rules.
func (c *Client) Overview(ctx context.Context) ([]Totals, error) {
	rules, err := Get[[]Totals](ctx, c, "/overview")
	if refusal, ok := errors.AsType[*Refusal](err); ok && refusal.Status == http.StatusNotFound {
		err = c.stranger()
	}
	c.identified = err == nil
	return rules, err
}

// Nodes returns the steps of a rule that has run, in the order that rows pass them.
func (c *Client) Nodes(ctx context.Context, id string) ([]string, error) {
	topo, err := Get[struct {
		Sources []string
		Edges   map[string][]string
	}](ctx, c, Path("rules", id, "topo"))
	// Backwards, each node comes after all that it leads to.
	var nodes []string
	seen := map[string]bool{}
	var visit func([]string)
	visit = func(next []string) {
		for _, node := range slices.Backward(next) {
			if !seen[node] {
				seen[node] = true
				visit(topo.Edges[node])
				nodes = append(nodes, node)
			}
		}
	}
	visit(topo.Sources)
	slices.Reverse(nodes)
	return nodes, err
}

// Export returns some rules with what they need or, given no ids, everything.
func (c *Client) Export(ctx context.Context, ids []string, secrets bool) ([]byte, error) {
	return c.Call(ctx, http.MethodPost, fmt.Sprint("/data/export?secrets=", secrets), props.JSON(ids))
}

// Import takes all of a set, or none. Its error is ruleset.Faults if items are at fault.
func (c *Client) Import(ctx context.Context, set ruleset.Set, replace, dryRun bool) (notes []string, err error) {
	body := props.Set{"content": props.JSON(string(props.JSON(set.Export(ruleset.DataSections))))}
	content, err := c.Call(ctx, http.MethodPost, fmt.Sprintf("/data/import?partial=%t&dryRun=%t", !replace, dryRun), props.JSON(body))
	var report ruleset.Export
	if refusal, ok := errors.AsType[*Refusal](err); ok && json.Unmarshal([]byte(refusal.Message), &report) == nil {
		faults := ruleset.Faults{}
		for kind, section := range report {
			for name, message := range section {
				faults[ruleset.Key{Kind: kind, Name: name}] = errors.New(message)
			}
		}
		if len(faults) > 0 {
			return nil, faults
		}
	}
	var reply struct{ Notes []string }
	if err == nil {
		err = json.Unmarshal(content, &reply)
	}
	return reply.Notes, err
}

// Event is a server-sent event. Rows have no name.
type Event struct{ Name, Data string }

// Opened is the name of the first event of a tap, from which on no row passes unnoticed.
const Opened = "opened"

// Tap passes on what comes out of a rule's node, for as long as take wants more.
func (c *Client) Tap(ctx context.Context, id, node string, take func(Event) (more bool)) error {
	body, err := c.open(ctx, http.MethodGet, Path("rules", id, "tap")+"?node="+url.QueryEscape(node), nil)
	if err != nil {
		return err
	}
	defer body.Close()
	var event Event
	for lines, more := bufio.NewReader(body), take(Event{Name: Opened}); more; {
		line, err := lines.ReadString('\n')
		if err != nil {
			return c.unreachable(cmp.Or(ctx.Err(), errors.New("the connection was closed")))
		}
		switch field, text, _ := strings.Cut(strings.TrimSuffix(line, "\n"), ": "); field {
		case "event":
			event.Name = text
		case "data":
			event.Data += text
		case "":
			more, event = take(event), Event{}
		}
	}
	return nil
}
