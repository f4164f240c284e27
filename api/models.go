package api

import (
	"github.com/gin-gonic/gin"

	"runnel/internal/engine"
)

type taskStatus struct {
	Rule          string `json:"rule"`
	Status        string `json:"status"`
	Message       string `json:"message"`
	Lag           int64  `json:"lag"`
	Outputs       int64  `json:"outputs"`
	Errors        int64  `json:"errors"`
	LastError     string `json:"lastError"`
	LastErrorTime int64  `json:"lastErrorTime"`
}

func newTaskStatus(status *engine.Status) taskStatus {
	dropped := status.Dropped()
	return taskStatus{
		Rule: status.ID, Status: status.State, Message: status.Message, Lag: status.Lag, Outputs: status.Out,
		Errors: dropped.Count, LastError: dropped.Example, LastErrorTime: millis(dropped.Time),
	}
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
