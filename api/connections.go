package api

import (
	"fmt"
	"net/http"

	"github.com/gin-gonic/gin"

	"runnel/internal/engine"
	"runnel/internal/health"
)

func (s *server) listConfKeys(c *gin.Context) error {
	keys, err := s.engine.ConfKeys(c.Param("type"))
	if err != nil {
		return err
	}
	return replyJSON(c, keys)
}

func (s *server) putConfKey(c *gin.Context) error {
	settings, err := readObject(c)
	if err != nil {
		return err
	}
	return s.engine.PutConfKey(c.Param("type"), c.Param("key"), settings)
}

func (s *server) deleteConfKey(c *gin.Context) error {
	return s.engine.DeleteConfKey(c.Param("type"), c.Param("key"))
}

// connectionBody lets a client send back what it was shown.
type connectionBody struct {
	engine.Connection
	_ struct{} `ignore:"isNamed status err refCount"`
}

func (s *server) createConnection(c *gin.Context) error {
	var body connectionBody
	if err := readInto(c, &body); err != nil {
		return err
	}
	return replyText(c, s.engine.CreateConnection(body.Connection), http.StatusCreated, "success")
}

func (s *server) updateConnection(c *gin.Context) error {
	var body connectionBody
	if err := readInto(c, &body); err != nil {
		return err
	}
	if body.ID != "" && body.ID != c.Param("id") {
		return fmt.Errorf("the body has the id %q, not %q", body.ID, c.Param("id"))
	}
	body.ID = c.Param("id")
	return replyText(c, s.engine.UpdateConnection(body.Connection), http.StatusOK, "success")
}

func (s *server) deleteConnection(c *gin.Context) error {
	return replyText(c, s.engine.DeleteConnection(c.Param("id")), http.StatusOK, "success")
}

type connectionView struct {
	engine.Connection
	Named    bool   `json:"isNamed"`
	Status   string `json:"status"`
	Err      string `json:"err,omitempty"`
	RefCount int    `json:"refCount,omitempty"`
}

func (s *server) connectionViews(withUnnamed bool) []connectionView {
	views := []connectionView{}
	for _, c := range s.engine.Connections(withUnnamed) {
		view := connectionView{Connection: c.Connection, Named: c.Named, Status: c.Link.State.String(), RefCount: c.Users}
		if c.Link.State == health.Disconnected {
			view.Err = c.Link.Problem
		}
		views = append(views, view)
	}
	return views
}

func (s *server) listConnections(c *gin.Context) error {
	return replyJSON(c, s.connectionViews(isSet(c, "forceAll")))
}

func (s *server) showConnection(c *gin.Context) error {
	for _, view := range s.connectionViews(true) {
		if view.ID == c.Param("id") {
			return replyJSON(c, view)
		}
	}
	return fmt.Errorf("connection %q is not found", c.Param("id"))
}
