package engine

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"runnel/sql"
	"runnel/sql/value"
)

// Streams returns the streams and tables by name.
func (e *Engine) Streams() []*sql.Stream {
	e.mu.RLock()
	defer e.mu.RUnlock()
	return slices.SortedFunc(maps.Values(e.streams), func(a, b *sql.Stream) int { return strings.Compare(a.Name, b.Name) })
}

// Stream returns a stream.
func (e *Engine) Stream(name string) (*sql.Stream, error) {
	e.mu.RLock()
	defer e.mu.RUnlock()
	if e.streams[name] == nil {
		return nil, notFound("stream", name)
	}
	return e.streams[name], nil
}

// CreateStream runs a CREATE STREAM or CREATE TABLE statement.
func (e *Engine) CreateStream(statement string) (*sql.Stream, error) {
	stream, err := sql.ParseStream(statement, e.options.SQL)
	if err != nil {
		return nil, err
	}
	return stream, e.apply(func(d *draft) error {
		if old := d.Stream(stream.Name); old != nil {
			return fmt.Errorf("%s %s already exists", old.Noun(), stream.Name)
		}
		return d.putStream(stream)
	})
}

// PutStream creates or replaces a stream. Its running rules go on with the new one, unless that would break one.
func (e *Engine) PutStream(name, statement string) error {
	return e.apply(func(d *draft) error { return d.putStatement(name, statement) })
}

func (d *draft) putStream(stream *sql.Stream) error {
	if err := checkName(stream.Noun(), stream.Name); err != nil {
		return err
	}
	d.streams.changes[stream.Name] = stream
	return d.checkFeed(stream.Name)
}

// DeleteStream deletes a stream that no running rule reads. With force, such rules wait for it to be created again.
func (e *Engine) DeleteStream(name string, force bool) error {
	return e.apply(func(d *draft) error {
		if d.Stream(name) == nil {
			return notFound("stream", name)
		}
		readers := d.readers(name)
		if len(readers) > 0 && !force {
			return errorOf(ErrInUse, "%s %s has been referenced by other rules: %s", d.Stream(name).Noun(), name, value.Excerpt(strings.Join(readers, ", "), 200))
		}
		for _, id := range readers {
			d.retried[id] = true
		}
		d.streams.changes[name] = nil
		return nil
	})
}
