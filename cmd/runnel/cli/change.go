package cli

import (
	"context"
	"errors"
	"fmt"

	"runnel/internal/client"
	"runnel/internal/ruleset"
)

// changeEach makes the same call for each name. One that is refused does not keep the others from being changed.
func (c *call) changeEach(ctx context.Context, kind ruleset.Kind, names []string, method, suffix, done string) (failures error) {
	results := []itemResult{}
	for _, name := range names {
		key := ruleset.Key{Kind: kind, Name: name}
		_, err := c.daemon.Call(ctx, method, client.Path(string(kind), name)+suffix, nil)
		results, failures = append(results, resultOf(key, err)), errors.Join(failures, err)
		if _, refused := err.(*client.Refusal); err != nil && !refused { //nolint:errorlint // a wrapped one is about access, and so about all
			break
		} else if err == nil && !c.json {
			fmt.Fprintln(c.out, key, "is", done)
		}
	}
	if c.json {
		printJSON(&c.screen, results)
	}
	return failures
}

// itemResult is what --json says of an item that was to be changed.
type itemResult struct {
	Kind  string `json:"kind"`
	Name  string `json:"name"`
	Error string `json:"error,omitempty"`
}

func resultOf(key ruleset.Key, err error) itemResult {
	result := itemResult{Kind: key.Kind.Noun(), Name: key.Name}
	if err != nil {
		result.Error = err.Error()
	}
	return result
}
