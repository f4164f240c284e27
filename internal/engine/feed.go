package engine

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"time"

	"runnel/internal/props"
	"runnel/internal/suggest"
	"runnel/internal/tables"
	"runnel/sources"
	"runnel/sql"
)

const defaultConfKey = "default"

// feed is a stream's source, checked and ready to start.
type feed struct {
	stream   *sql.Stream
	kind     *sources.Type
	settings props.Set
	// start is nil for a table that has no inlet.
	start  sources.Starter
	origin tables.Origin
	// signature differs whenever the source would.
	signature string
	// connection is the named connection that it uses, and note is something that the user should know.
	connection, note string
}

// ownerSeparator comes between the stream and the rule in the name of an inlet that is one rule's own.
const ownerSeparator = "@"

func (f *feed) inletName(rule string) string {
	if f.kind.Rereadable && !f.stream.Options.Shared && f.stream.Inline == nil {
		return f.stream.Name + ownerSeparator + rule
	}
	return f.stream.Name
}

func (e *Engine) sourceType(name string) (*sources.Type, error) {
	types := e.options.Sources
	if i := slices.IndexFunc(types, func(t sources.Type) bool { return t.Name == name }); i >= 0 {
		return &types[i], nil
	}
	var known []string
	for _, t := range types {
		known = append(known, t.Name)
	}
	return nil, fmt.Errorf("unknown source type %q%s", name, suggest.Hint(name, known))
}

// checkFeed adds a stream's feed to the draft, unless it is there or the stream is being deleted.
func (d *draft) checkFeed(name string) (err error) {
	if stream := d.Stream(name); stream != nil {
		_, err = d.feedOf(stream)
	}
	return err
}

// recheckFeed is checkFeed for one that is in use, whose stream may be a rule's own.
func (d *draft) recheckFeed(old *feed) (err error) {
	if old.stream.Inline == nil {
		return d.checkFeed(old.stream.Name)
	} else if d.feeds[old.stream.Name] == nil {
		_, err = d.feedOf(old.stream)
	}
	return err
}

func (d *draft) feedOf(stream *sql.Stream) (*feed, error) {
	if f := d.feeds[stream.Name]; f != nil && f.stream.Text == stream.Text {
		return f, nil
	}
	f, err := d.newFeed(stream)
	if err != nil && stream.Inline == nil {
		return nil, fmt.Errorf("%s %s: %w", stream.Noun(), stream.Name, err)
	} else if err == nil {
		d.feeds[stream.Name] = f
	}
	return f, err
}

// Ends implements planner.Surroundings. A stream with a fault is reported for that alone.
func (d *draft) Ends(stream *sql.Stream) bool {
	f, err := d.feedOf(stream)
	return err != nil || f.kind.Ends != nil && f.kind.Ends(stream, f.settings)
}

func (d *draft) newFeed(stream *sql.Stream) (*feed, error) {
	if modelIn(stream.Name) != "" {
		return modelFeed(stream), nil
	}
	kind, err := d.engine.sourceType(stream.SourceType())
	if err != nil {
		return nil, err
	}
	f, settings := &feed{stream: stream, kind: kind}, d.defaultSettings(kind)
	name := cmp.Or(stream.Options.ConfKey, defaultConfKey)
	switch own := d.confKeys.get(confKeyName(kind.Name, name)); {
	case name == defaultConfKey:
	case own != nil:
		settings = kind.Inherit(*own, settings)
	default:
		f.note = fmt.Sprintf("stream %s names the confKey %s, which does not exist, so it uses %s", stream.Label(), name, defaultConfKey)
	}
	if stream.Inline != nil {
		settings = kind.Inherit(stream.Inline.Settings, settings)
	}
	if settings, f.connection, err = d.withConnection(kind.Name, settings); err != nil {
		return nil, err
	}
	f.signature = fmt.Sprintf("%s %q %s", kind.Name, stream.Options.Datasource, props.JSON(settings))
	if kind.Rereadable || stream.IsTable {
		f.signature += string(stream.Text) // its columns, format and key say how to read
	}
	f.settings = settings
	if stream.Streamed() {
		f.start, err = kind.Check(stream, settings)
		return f, err
	}
	return f, f.checkTable()
}

func (f *feed) checkTable() (err error) {
	switch {
	case f.stream.Kind() == sql.KindLookup && f.kind.CheckLookup != nil:
		if f.origin.Lookup, err = f.kind.CheckLookup(f.stream, f.settings); err == nil {
			f.start = f.origin.Lookup.Fill
		}
		if f.start != nil && f.stream.Inline != nil {
			return errors.New("a table that keeps its own rows needs CREATE TABLE, and sourceName here")
		}
		return err
	case !f.kind.Rereadable:
		return fmt.Errorf(`nothing can be looked up in %s; leave out KIND to keep its latest rows`, f.kind.Name)
	}
	var every struct {
		Interval props.Duration `json:"interval"`
	}
	named, _ := f.settings.Split([]string{"interval"})
	f.origin.Start, err = f.kind.Check(f.stream, f.settings)
	err = cmp.Or(err, props.Decode(named, &every))
	f.origin.Interval = time.Duration(every.Interval)
	return err
}

func (d *draft) defaultSettings(kind *sources.Type) props.Set {
	if own := d.confKeys.get(confKeyName(kind.Name, defaultConfKey)); own != nil {
		return kind.Inherit(*own, kind.Defaults)
	}
	return kind.Defaults
}
