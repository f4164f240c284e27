package api

import (
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"

	"github.com/gin-gonic/gin"

	"runnel/internal/engine"
	"runnel/internal/ruleset"
	"runnel/sql"
	"runnel/sql/value"
)

// streamCalls are the calls on streams, or the same ones on tables.
type streamCalls struct {
	*server
	noun string
}

func (s streamCalls) routes() []route {
	path := "/" + s.noun + "s"
	return []route{
		{post, path, s.create, streamErrors},
		{get, path, s.list, streamErrors},
		{get, "/" + s.noun + "details", s.listDetails, streamErrors},
		{get, path + "/:name", s.show, streamErrors},
		{get, path + "/:name/schema", s.showSchema, streamErrors},
		{get, path + "/:name/tap", s.tapMessages, usual},
		{put, path + "/:name", s.replace, streamErrors},
		{del, path + "/:name", s.remove, usual},
	}
}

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

func sentence(noun, name, verb string) string {
	return strings.ToUpper(noun[:1]) + noun[1:] + " " + name + " is " + verb + "."
}

// create takes either kind of statement, as eKuiper does.
func (s streamCalls) create(c *gin.Context) error {
	statement, err := readStatement(c)
	if err != nil {
		return err
	}
	stream, err := s.engine.CreateStream(statement)
	if err != nil {
		return err
	}
	return replyText(c, nil, http.StatusCreated, sentence(stream.Noun(), stream.Name, "created"))
}

func (s streamCalls) replace(c *gin.Context) error {
	statement, err := readStatement(c)
	if err != nil {
		return err
	}
	name := c.Param("name")
	return s.putOrCheck(c, ruleset.Key{Kind: ruleset.Stream, Name: name}, statement, func() error {
		return replyText(c, s.engine.PutStream(name, statement), http.StatusOK, sentence(s.noun, name, "replaced"))
	})
}

func isSet(c *gin.Context, parameter string) bool {
	return c.Query(parameter) == "true" || c.Query(parameter) == "1"
}

func (s streamCalls) find(c *gin.Context) (*sql.Stream, error) {
	stream, err := s.engine.Stream(c.Param("name"))
	if err != nil || stream.Noun() != s.noun {
		return nil, fmt.Errorf("%s %s is %w", s.noun, value.Excerpt(c.Param("name"), 128), engine.ErrNotFound)
	}
	return stream, nil
}

func (s streamCalls) remove(c *gin.Context) error {
	stream, err := s.find(c)
	if err != nil {
		return err
	}
	return replyText(c, s.engine.DeleteStream(stream.Name, isSet(c, "force")), http.StatusOK, sentence(s.noun, stream.Name, "dropped"))
}

func (s streamCalls) all(c *gin.Context) []*sql.Stream {
	return slices.DeleteFunc(s.engine.Streams(), func(stream *sql.Stream) bool {
		return stream.Noun() != s.noun || stream.IsTable && c.Query("kind") != "" && !strings.EqualFold(c.Query("kind"), stream.Kind())
	})
}

func (s streamCalls) list(c *gin.Context) error {
	names := []string{}
	for _, stream := range s.all(c) {
		names = append(names, stream.Name)
	}
	return replyJSON(c, names)
}

type streamDetails struct {
	Name   string `json:"name"`
	Type   string `json:"type"`
	Format string `json:"format"`
	// Datasource is there only if it is asked for, since eKuiper's reply lacks it.
	Datasource string `json:"datasource,omitempty"`
}

func (s streamCalls) listDetails(c *gin.Context) error {
	details := []streamDetails{}
	for _, stream := range s.all(c) {
		listed := streamDetails{Name: stream.Name, Type: stream.SourceType(), Format: stream.Format()}
		if isSet(c, "datasource") {
			listed.Datasource = stream.Options.Datasource
		}
		details = append(details, listed)
	}
	return replyJSON(c, details)
}

type streamView struct {
	Name         string
	StreamFields []fieldView
	Options      sql.StreamOptions
	StreamType   int
	Statement    sql.Text
}

func (s streamCalls) show(c *gin.Context) error {
	stream, err := s.find(c)
	if err != nil {
		return err
	}
	view := streamView{Name: stream.Name, StreamFields: fieldViews(stream.Columns), Options: stream.Options, Statement: stream.Text}
	if stream.IsTable {
		view.StreamType = 1
	}
	return replyJSON(c, view)
}

func (s streamCalls) showSchema(c *gin.Context) error {
	stream, err := s.find(c)
	if err != nil {
		return err
	}
	return replyJSON(c, schemaViews(stream.Columns))
}
