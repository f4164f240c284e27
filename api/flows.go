package api

import (
	"net/http"

	"github.com/gin-gonic/gin"
)

func (s *server) listFlows(c *gin.Context) error {
	return replyJSON(c, append([]string{}, s.engine.FlowNames()...))
}

func (s *server) createFlow(c *gin.Context) error {
	body, err := readBody(c)
	if err != nil {
		return err
	}
	name, err := s.engine.CreateFlow(body)
	return replyText(c, err, http.StatusCreated, sentence("flow", name, "created"))
}

func (s *server) showFlow(c *gin.Context) error {
	flow, err := s.engine.Flow(c.Param("name"))
	if err != nil {
		return err
	}
	return replyJSON(c, flow)
}

func (s *server) putFlow(c *gin.Context) error {
	body, err := readBody(c)
	if err != nil {
		return err
	}
	return replyText(c, s.engine.PutFlow(c.Param("name"), body), http.StatusOK, sentence("flow", c.Param("name"), "stored"))
}

func (s *server) deleteFlow(c *gin.Context) error {
	return replyText(c, s.engine.DeleteFlow(c.Param("name")), http.StatusOK, sentence("flow", c.Param("name"), "dropped"))
}
