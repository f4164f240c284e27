package logfile

import (
	"errors"
	"io"
	"log/slog"
	"sync"
)

const mostGathered = 32 << 10

// Handler is a text log for several writers, which can gather many lines into one write.
type Handler struct {
	slog.Handler
	*gatherer
}

// NewHandler returns a handler that writes each line at once, until it is told to Gather.
func NewHandler(level slog.Level, to ...io.Writer) Handler {
	g := &gatherer{to: to}
	return Handler{slog.NewTextHandler(g, &slog.HandlerOptions{Level: level}), g}
}

type gatherer struct {
	to []io.Writer

	mu        sync.Mutex
	gathering bool
	lines     []byte
}

// Gather keeps lines back until the next Flush.
func (g *gatherer) Gather() {
	g.mu.Lock()
	defer g.mu.Unlock()
	g.gathering = true
}

// Flush writes the lines that have been kept back.
func (g *gatherer) Flush() {
	g.mu.Lock()
	defer g.mu.Unlock()
	g.gathering = false
	_ = g.writeOut() // there is nowhere to report it
}

func (g *gatherer) Write(line []byte) (int, error) {
	g.mu.Lock()
	defer g.mu.Unlock()
	if g.lines = append(g.lines, line...); g.gathering && len(g.lines) < mostGathered {
		return len(line), nil
	}
	return len(line), g.writeOut()
}

func (g *gatherer) writeOut() (err error) {
	if len(g.lines) == 0 {
		return nil
	}
	for _, w := range g.to {
		_, failure := w.Write(g.lines)
		err = errors.Join(err, failure)
	}
	if g.lines = g.lines[:0]; cap(g.lines) > 2*mostGathered {
		g.lines = nil
	}
	return err
}
