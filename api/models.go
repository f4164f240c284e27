package api

import (
	"encoding/json"
	"net/http"

	"github.com/gin-gonic/gin"

	"runnel/internal/engine"
	"runnel/internal/health"
)

func (s *server) listModels(c *gin.Context) error {
	return replyJSON(c, append([]string{}, s.engine.ModelNames()...))
}

func (s *server) showModel(c *gin.Context) error {
	model, err := s.engine.Model(c.Param("name"))
	if err != nil {
		return err
	}
	return replyJSON(c, model)
}

// creating answers a request whose body has the name of the new item.
func creating(noun string, create func(body []byte) (name string, err error)) func(*gin.Context) error {
	return func(c *gin.Context) error {
		body, err := readBody(c)
		if err != nil {
			return err
		}
		name, err := create(body)
		return replyText(c, err, http.StatusCreated, sentence(noun, name, "created"))
	}
}

// storing answers a request whose path has the item's name, as its only parameter.
func storing(noun string, put func(name string, body []byte) error) func(*gin.Context) error {
	return func(c *gin.Context) error {
		body, err := readBody(c)
		if err != nil {
			return err
		}
		return replyText(c, put(c.Params[0].Value, body), http.StatusOK, sentence(noun, c.Params[0].Value, "stored"))
	}
}

// dropping is like storing.
func dropping(noun string, drop func(name string) error) func(*gin.Context) error {
	return func(c *gin.Context) error {
		return replyText(c, drop(c.Params[0].Value), http.StatusOK, sentence(noun, c.Params[0].Value, "dropped"))
	}
}

type taskStatus struct {
	Rule          string          `json:"rule"`
	Status        string          `json:"status"`
	Message       string          `json:"message"`
	Lag           int64           `json:"lag"`
	Outputs       int64           `json:"outputs"`
	Errors        int64           `json:"errors"`
	LastError     string          `json:"lastError"`
	LastErrorTime json.RawMessage `json:"lastErrorTime"`
}

func newTaskStatus(status *engine.Status) taskStatus {
	var dropped health.Failures
	for _, failures := range status.Drops {
		dropped.Merge(failures)
	}
	task := taskStatus{
		Rule: status.ID, Status: status.State, Message: status.Message, Lag: status.Lag,
		Errors: dropped.Count, LastError: dropped.Example, LastErrorTime: millis(dropped.Time),
	}
	for _, node := range status.Nodes {
		if node.Kind == "sink" {
			task.Outputs += node.Out
		}
	}
	return task
}

func (s *server) showModelStatus(c *gin.Context) error {
	status, err := s.engine.ModelStatus(c.Param("name"))
	if err != nil {
		return err
	}
	tasks := map[string]taskStatus{}
	for name, task := range status.Tasks {
		tasks[name] = newTaskStatus(&task)
	}
	return replyJSON(c, struct {
		Assets int                   `json:"assets"`
		Tasks  map[string]taskStatus `json:"tasks"`
	}{status.Assets, tasks})
}
