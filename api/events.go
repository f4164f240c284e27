package api

import (
	"bytes"
	"fmt"
	"net/http"
	"time"

	"runnel/internal/engine"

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
	return relay(c, func(rate int64) (*engine.Watcher, error) { return s.engine.Watch(c.Param("id"), c.Query("node"), rate) })
}

func (s streamCalls) tapMessages(c *gin.Context) error {
	stream, err := s.find(c)
	if err != nil {
		return err
	}
	return relay(c, func(rate int64) (*engine.Watcher, error) { return s.engine.WatchStream(stream, rate) })
}

// relay answers with the events of a watcher. What that has missed is told once a second.
func relay(c *gin.Context, watch func(rate int64) (*engine.Watcher, error)) error {
	rate, err := positiveQuery(c, "rate", 0)
	if err != nil {
		return err
	}
	w, err := watch(rate)
	if err != nil {
		return err
	}
	defer w.Close()
	out, ticker := startEvents(c), time.NewTicker(time.Second/engine.Refills)
	defer ticker.Stop()
	tellMissed := func() {
		if missed := w.Missed(); missed > 0 {
			out.send("missed", fmt.Append(nil, missed))
			c.Writer.Flush()
		}
	}
	for told := time.Now(); ; {
		select {
		case event := <-w.Events:
			w.Took(event)
			if out.send("", event); len(w.Events) == 0 {
				c.Writer.Flush()
			}
		case now := <-ticker.C:
			if w.Refill(); now.Sub(told) >= time.Second {
				told = now
				tellMissed()
			}
		case <-w.Ended:
			for len(w.Events) > 0 {
				out.send("", <-w.Events)
			}
			tellMissed()
			out.send("end", []byte(w.Reason))
			return nil
		case <-c.Request.Context().Done():
			return nil
		}
	}
}
