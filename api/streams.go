package api

import (
	"errors"
	"net/http"

	"github.com/gin-gonic/gin"

	"runnel/sql"
)

func readStatement(c *gin.Context) (string, error) {
	var body struct {
		SQL string `json:"sql"`
	}
	err := readInto(c, &body)
	if err == nil && body.SQL == "" {
		err = errors.New(`the body needs "sql"`)
	}
	return body.SQL, err
}

func (s *server) createStream(c *gin.Context) error {
	statement, err := readStatement(c)
	if err != nil {
		return err
	}
	name, err := s.engine.CreateStream(statement)
	return replyText(c, err, http.StatusCreated, "Stream "+name+" is created.")
}

func (s *server) putStream(c *gin.Context) error {
	statement, err := readStatement(c)
	if err != nil {
		return err
	}
	name := c.Param("name")
	return replyText(c, s.engine.PutStream(name, statement), http.StatusOK, "Stream "+name+" is replaced.")
}

func isSet(c *gin.Context, parameter string) bool {
	return c.Query(parameter) == "true" || c.Query(parameter) == "1"
}

func (s *server) deleteStream(c *gin.Context) error {
	name := c.Param("name")
	return replyText(c, s.engine.DeleteStream(name, isSet(c, "force")), http.StatusOK, "Stream "+name+" is dropped.")
}

func (s *server) listStreams(c *gin.Context) error {
	names := []string{}
	for _, stream := range s.engine.Streams() {
		names = append(names, stream.Name)
	}
	return replyJSON(c, names)
}

type streamDetails struct {
	Name   string `json:"name"`
	Type   string `json:"type"`
	Format string `json:"format"`
}

func (s *server) listStreamDetails(c *gin.Context) error {
	details := []streamDetails{}
	for _, stream := range s.engine.Streams() {
		details = append(details, streamDetails{stream.Name, stream.SourceType(), stream.Format()})
	}
	return replyJSON(c, details)
}

func (s *server) showStream(c *gin.Context) error {
	stream, err := s.engine.Stream(c.Param("name"))
	if err != nil {
		return err
	}
	return replyJSON(c, streamView{Name: stream.Name, StreamFields: fieldViews(stream.Columns), Options: stream.Options, Statement: stream.Text})
}

type streamView struct {
	Name         string
	StreamFields []fieldView
	Options      sql.StreamOptions
	StreamType   int
	Statement    sql.Text
}

func (s *server) showStreamSchema(c *gin.Context) error {
	stream, err := s.engine.Stream(c.Param("name"))
	if err != nil {
		return err
	}
	return replyJSON(c, schemaViews(stream.Columns))
}
