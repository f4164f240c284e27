package api

import (
	"errors"
	"fmt"
	"io"
	"net/http"

	"github.com/gin-gonic/gin"

	"runnel/internal/engine"
	"runnel/internal/props"
	"runnel/planner/graph"
)

// eKuiper's error codes.
const (
	codeGeneral  = 1000
	codeNoRun    = 1001
	codeNotFound = 1002
	codeAction   = 2201
	codeStream   = 3000
	codeConfKey  = 5000
)

// errorStyle is how a route reports errors, which eKuiper's clients expect to differ from route to route.
type errorStyle struct {
	code int
	// has404 says that a missing thing is a 404, and not one more bad request.
	has404 bool
}

var (
	usual         = errorStyle{codeGeneral, true}
	always400     = errorStyle{code: codeGeneral}
	streamErrors  = errorStyle{code: codeStream}
	confKeyErrors = errorStyle{code: codeConfKey}
)

// errBody is a body that is not the JSON that it should be.
var errBody = errors.New("the body")

func (style errorStyle) reply(c *gin.Context, err error) {
	status, code := http.StatusBadRequest, style.code
	switch tooLarge, isTooLarge := errors.AsType[*http.MaxBytesError](err); {
	case isTooLarge:
		status, code = http.StatusRequestEntityTooLarge, codeGeneral
		err = fmt.Errorf("the body is larger than %d bytes (limits.requestSize)", tooLarge.Limit)
	case errors.Is(err, engine.ErrUnavailable):
		status, code = http.StatusServiceUnavailable, codeGeneral
	case errors.Is(err, engine.ErrNotFound) && style.has404:
		status, code = http.StatusNotFound, codeNotFound
	case errors.Is(err, engine.ErrAction):
		code = codeAction
	case errors.Is(err, errBody) && style == streamErrors:
		code = codeGeneral
	}
	failWith(c, status, refusal(code, err))
}

// refusal adds what the error knows of where the fault is.
func refusal(code int, err error) errorBody {
	body := errorBody{Code: code, Message: err.Error()}
	if faults, ok := errors.AsType[graph.Faults](err); ok {
		body.Nodes = map[string]string{}
		for name, fault := range faults {
			body.Nodes[name] = fault.Error()
		}
	}
	if refused, ok := errors.AsType[refusedImport](err); ok {
		body.Items = refused.items
	}
	at, action := engine.Locate(err)
	if body.Action = action; at != nil {
		body.At = &place{at.Line, at.Column, at.Length}
	}
	return body
}

type errorBody struct {
	Code    int               `json:"error"`
	Message string            `json:"message"`
	Nodes   map[string]string `json:"nodes,omitempty"`
	At      *place            `json:"at,omitempty"`
	Action  *int              `json:"action,omitempty"`
	Items   []itemFault       `json:"items,omitempty"`
}

type place struct {
	Line   int `json:"line"`
	Column int `json:"column"`
	Length int `json:"length"`
}

func fail(c *gin.Context, status, code int, message string) {
	failWith(c, status, errorBody{Code: code, Message: message})
}

func failWith(c *gin.Context, status int, body errorBody) {
	c.Data(status, "application/json", append(props.JSON(body), '\n'))
	c.Abort()
}

func replyJSON[T any](c *gin.Context, body T) error {
	c.Data(http.StatusOK, "application/json", append(props.JSON(body), '\n'))
	return nil
}

// orEmpty keeps a list without items from being null.
func orEmpty[T any](list []T) []T {
	if list == nil {
		return []T{}
	}
	return list
}

// replyText answers with a sentence, unless the call that it is about has failed.
func replyText(c *gin.Context, err error, status int, text string) error {
	if err == nil {
		c.Data(status, "text/plain; charset=utf-8", []byte(text))
	}
	return err
}

func readBody(c *gin.Context) ([]byte, error) { return io.ReadAll(c.Request.Body) }

// readObject reads the body as JSON whatever its Content-Type, since curl -d calls it a form.
func readObject(c *gin.Context) (props.Set, error) {
	body, err := readBody(c)
	if err != nil {
		return nil, err
	}
	set, err := props.Parse(body)
	if err != nil {
		return nil, fmt.Errorf("%w: %w", errBody, err)
	}
	return set, nil
}

func readInto[T any](c *gin.Context, target *T) error {
	set, err := readObject(c)
	if err != nil {
		return err
	}
	return props.Decode(set, target)
}
