package engine

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"runnel/internal/health"
	"runnel/internal/props"
	"runnel/internal/suggest"
	"runnel/sources"
)

// Connection is a named way to a broker, which sources and actions choose with connectionSelector.
type Connection struct {
	ID    string    `json:"id"`
	Type  string    `json:"typ"`
	Props props.Set `json:"props"`
}

type connection struct {
	Connection
	live sources.Connection
}

// ConnectionStatus is a connection with its secrets masked, and how it is doing.
type ConnectionStatus struct {
	Connection
	Named bool
	Link  health.Link
	// Users counts the running streams and actions that use it.
	Users int
}

// brokenConnection is one whose settings no longer pass their check, as when a certificate has gone.
type brokenConnection health.Link

func (b brokenConnection) Status() health.Link { return health.Link(b) }
func (brokenConnection) Close()                {}

func (e *Engine) connect(c *connection) {
	kind, err := e.sourceType(c.Type)
	if err == nil {
		c.live, err = kind.Connect(kind.Inherit(c.Props, kind.Defaults))
	}
	if err != nil {
		var link health.Link
		link.Down(err)
		c.live = brokenConnection(link)
	}
}

// withConnection lets the connection that some properties select decide how to connect, and returns its id.
func (d *draft) withConnection(typeName string, own props.Set) (props.Set, string, error) {
	id := own.Text("connectionSelector")
	if id == "" {
		return own, "", nil
	}
	c := d.connections.get(id)
	if c == nil || c.Type != typeName {
		return nil, "", fmt.Errorf("connectionSelector: there is no %s connection %q%s", typeName, id, suggest.Hint(id, d.connections.names()))
	}
	kind, err := d.engine.sourceType(c.Type)
	if err != nil {
		return nil, "", err
	}
	decided, _ := kind.Inherit(c.Props, kind.Defaults).Split(kind.ConnectionProps)
	_, rest := own.Split(kind.ConnectionProps)
	return decided.Over(rest), id, nil
}

// connectionUsers counts the users of each named connection. The caller holds change or mu.
func (e *Engine) connectionUsers() map[string]int {
	users := map[string]int{}
	for _, in := range e.inlets {
		users[in.feed.connection]++
	}
	for _, r := range e.rules {
		if r.runner != nil {
			for _, f := range r.runner.tableFeeds {
				users[f.connection]++
			}
			for _, a := range r.runner.actions {
				users[a.connection]++
			}
		}
	}
	return users
}

// Connections returns the named connections by id and then, if asked, those that streams have of their own.
func (e *Engine) Connections(withUnnamed bool) []ConnectionStatus {
	e.mu.RLock()
	defer e.mu.RUnlock()
	var list []ConnectionStatus
	users := e.connectionUsers()
	for _, id := range slices.Sorted(maps.Keys(e.connections)) {
		c := e.connections[id]
		list = append(list, ConnectionStatus{Connection{id, c.Type, c.Props.Masked()}, true, c.live.Status(), users[id]})
	}
	for _, name := range slices.Sorted(maps.Keys(e.inlets)) {
		if in, stream := e.inlets[name], e.inlets[name].feed.stream; withUnnamed && in.source != nil && in.feed.connection == "" {
			own := Connection{"stream:" + strings.Replace(name, stream.Name, stream.Label(), 1), stream.SourceType(), props.Set{"datasource": props.JSON(stream.Options.Datasource)}}
			list = append(list, ConnectionStatus{own, false, in.source.Status(), 1})
		}
	}
	return list
}

// CreateConnection adds a named connection, and connects it.
func (e *Engine) CreateConnection(c Connection) error {
	return e.apply(func(d *draft) error {
		if d.connections.get(c.ID) != nil {
			return fmt.Errorf("connection %s already exists", c.ID)
		}
		return d.putConnection(c)
	})
}

// UpdateConnection replaces a named connection that is not in use.
func (e *Engine) UpdateConnection(c Connection) error {
	return e.apply(func(d *draft) error {
		if d.connections.get(c.ID) == nil {
			return notFound("connection", c.ID)
		}
		if err := e.checkUnused(c.ID); err != nil {
			return err
		}
		return d.putConnection(c)
	})
}

func (d *draft) putConnection(c Connection) error {
	if err := checkName("connection", c.ID); err != nil {
		return err
	}
	kind, err := d.engine.sourceType(c.Type)
	if err != nil {
		return fmt.Errorf("typ: %w", err)
	} else if kind.Connect == nil {
		return fmt.Errorf("typ: %s has no connections", kind.Name)
	}
	var old props.Set
	if before := d.connections.get(c.ID); before != nil {
		old = before.Props
	}
	if err := c.Props.Unmask(old); err != nil {
		return err
	}
	d.connections.changes[c.ID] = &connection{Connection: c}
	return kind.CheckSettings(kind.Inherit(c.Props, kind.Defaults))
}

// DeleteConnection deletes a named connection that is not in use, if it exists.
func (e *Engine) DeleteConnection(id string) error {
	return e.apply(func(d *draft) error {
		if d.connections.get(id) == nil {
			return nil
		}
		d.connections.changes[id] = nil
		return e.checkUnused(id)
	})
}

func (e *Engine) checkUnused(id string) error {
	if e.connectionUsers()[id] > 0 {
		return errorOf(ErrInUse, "connection %s is used by a running rule", id)
	}
	return nil
}
