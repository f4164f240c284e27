package api

import (
	"bytes"
	"fmt"
	"net/http"
	"time"

	"github.com/gin-gonic/gin"
)

// events is a reply of server-sent events.
type events struct {
	c       *gin.Context
	control *http.ResponseController
}

func startEvents(c *gin.Context) events {
	e := events{c, http.NewResponseController(c.Writer)}
	_ = e.control.SetReadDeadline(time.Time{}) // at worst the stream ends early
	c.Header("Content-Type", "text/event-stream")
	c.Header("Cache-Control", "no-store")
	c.Writer.Flush()
	return e
}

// send writes an event, whose name may be empty. If the client has gone, the request's context says so.
func (e events) send(name string, data []byte) {
	const patience = time.Minute
	_ = e.control.SetWriteDeadline(time.Now().Add(patience))
	if name != "" {
		fmt.Fprintf(e.c.Writer, "event: %s\n", name)
	}
	// A line break in the data must not start a field of its own.
	for line := range bytes.SplitSeq(bytes.ReplaceAll(bytes.ReplaceAll(data, []byte("\r\n"), []byte("\n")), []byte("\r"), []byte("\n")), []byte("\n")) {
		fmt.Fprintf(e.c.Writer, "data: %s\n", line)
	}
	fmt.Fprintln(e.c.Writer)
}

func (s *server) tap(c *gin.Context) error {
	w, err := s.engine.Watch(c.Param("id"), c.Query("node"))
	if err != nil {
		return err
	}
	defer w.Close()
	for out := startEvents(c); ; {
		select {
		case row := <-w.Rows:
			if missed := w.Took(row); missed > 0 {
				out.send("missed", fmt.Append(nil, missed))
			}
			if out.send("", row); len(w.Rows) == 0 {
				c.Writer.Flush()
			}
		case <-w.Ended:
			for len(w.Rows) > 0 {
				out.send("", <-w.Rows)
			}
			out.send("end", []byte("the rule was stopped or replaced"))
			return nil
		case <-c.Request.Context().Done():
			return nil
		}
	}
}
