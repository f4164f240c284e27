package api

import (
	"errors"
	"fmt"
	"slices"

	"github.com/gin-gonic/gin"

	"runnel/internal/engine"
)

// readTags also takes them as keys, which is what eKuiper's manual shows.
func readTags(c *gin.Context) ([]string, error) {
	var body struct {
		Tags []string `json:"tags"`
		Keys []string `json:"keys"`
	}
	err := readInto(c, &body)
	if err == nil && body.Tags == nil && body.Keys == nil {
		err = errors.New(`the body needs "tags"`)
	}
	return append(body.Tags, body.Keys...), err
}

func replaceTags(_, given []string) []string { return addTags(nil, given) }

func addTags(own, given []string) []string {
	seen := map[string]bool{}
	return slices.DeleteFunc(append(append([]string{}, own...), given...), func(tag string) (repeats bool) {
		repeats, seen[tag] = seen[tag], true
		return repeats
	})
}

func removeTags(own, given []string) []string {
	return slices.DeleteFunc(own, func(tag string) bool { return slices.Contains(given, tag) })
}

func (s *server) retag(change func(own, given []string) []string) func(*gin.Context) error {
	return func(c *gin.Context) error {
		given, err := readTags(c)
		if err != nil {
			return err
		}
		return s.engine.Retag(c.Param("id"), func(own []string) []string { return change(own, given) })
	}
}

type matchedRules struct {
	Rules []string `json:"rules,omitempty"`
}

func (s *server) matchTags(c *gin.Context) error {
	tags, err := readTags(c)
	if err != nil {
		return err
	}
	return replyJSON(c, matchedRules{s.engine.Tagged(tags)})
}

type bulkOutcome struct {
	RuleID  string `json:"ruleId"`
	Success bool   `json:"success"`
	Error   string `json:"error,omitempty"`
}

func (s *server) commandTagged(command engine.Command) func(*gin.Context) error {
	return func(c *gin.Context) error {
		tags, err := readTags(c)
		if err != nil {
			return err
		}
		ids := s.engine.Tagged(tags)
		if len(tags) == 0 {
			return errors.New("give at least one tag")
		} else if len(ids) == 0 {
			return fmt.Errorf("no rule has all of the tags %q", tags)
		}
		failures, outcomes := s.engine.CommandAll(ids, command), make([]bulkOutcome, len(ids))
		for i, id := range ids {
			if outcomes[i] = (bulkOutcome{RuleID: id, Success: failures[id] == nil}); failures[id] != nil {
				outcomes[i].Error = failures[id].Error()
			}
		}
		return replyJSON(c, outcomes)
	}
}
