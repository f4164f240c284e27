package sql

import (
	"encoding/json"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	"runnel/internal/suggest"
	"runnel/sql/timeformat"
	"runnel/sql/value"
)

// Stream is a CREATE STREAM or CREATE TABLE statement.
type Stream struct {
	Text    Text
	Name    string
	IsTable bool
	// Columns is empty when the stream is schemaless.
	Columns []ColumnDef
	Options StreamOptions
	// Inline is set for one that a graph describes in a node, and has the properties that would be a confKey's.
	Inline *Inline
}

// Inline is what a stream in a graph has beside its options.
type Inline struct {
	Node     string
	Settings map[string]json.RawMessage
}

// Label returns the name that users know it by.
func (s *Stream) Label() string {
	if s.Inline != nil {
		return s.Inline.Node
	}
	return s.Name
}

// ColumnDef declares a column, or a member of a STRUCT.
type ColumnDef struct {
	Name string
	Type Type
	// Default is Missing when there is none.
	Default value.Value
}

// Type is a declared type. An Array has an Element, and an Object has Members.
type Type struct {
	Kind    value.Kind
	Element *Type
	Members []ColumnDef
}

// Types maps the dialect's type names to kinds.
var Types = map[string]value.Kind{
	"bigint": value.Int, "float": value.Float, "string": value.Text, "boolean": value.Bool,
	"datetime": value.Time, "bytea": value.Bytes, "array": value.Array, "struct": value.Object,
}

// Name returns the type's name in the dialect, without what it contains.
func (t Type) Name() string {
	for name, kind := range Types {
		if kind == t.Kind {
			return name
		}
	}
	return ""
}

// StreamOptions holds what the WITH clause set, under the names that REST shows.
type StreamOptions struct {
	Datasource       string `json:"datasource,omitempty" doc:"What to read: a topic filter, a path, a table."`
	Key              string `json:"key,omitempty" syntax:"column" doc:"The column that identifies a row of a lookup table."`
	Format           string `json:"format,omitempty" doc:"How payloads are decoded."`
	ConfKey          string `json:"confKey,omitempty" doc:"The named settings of the source, if not default."`
	Type             string `json:"type,omitempty" doc:"The type of source: mqtt for a stream and file for a table, if none is given."`
	StrictValidation bool   `json:"strictValidation,omitempty" doc:"Also fail a row that lacks a column without a DEFAULT, and convert DATETIME columns."`
	Timestamp        string `json:"timestamp,omitempty" syntax:"column" doc:"The column with the event time."`
	TimestampFormat  string `json:"timestampFormat,omitempty" doc:"How that is written: unix_s, unix_ms, unix_us, unix_ns or a pattern."`
	Shared           bool   `json:"shared,omitempty" doc:"Have all rules read a file or sql stream together, and not each from the start."`
	Version          string `json:"version,omitempty" doc:"Kept and shown."`
	RetainSize       int    `json:"retainSize,omitempty" doc:"How many of the last rows a scan table keeps."`
	Delimiter        string `json:"delimiter,omitempty" doc:"What is between the columns of delimited; a comma if none is given."`
	Kind             string `json:"kind,omitempty" doc:"Whether a table is kept whole, or its rows are looked up."`
}

// The formats of a payload.
const (
	FormatJSON      = "json"
	FormatDelimited = "delimited"
	FormatBinary    = "binary"
)

// EpochUnits are the values of TIMESTAMP_FORMAT that name a number since 1970. Any other is a pattern.
var EpochUnits = map[string]time.Duration{"unix_s": time.Second, "unix_ms": time.Millisecond, "unix_us": time.Microsecond, "unix_ns": time.Nanosecond}

// CheckTimestampFormat refuses what is neither empty, nor one of EpochUnits, nor a pattern.
func CheckTimestampFormat(format string) (err error) {
	if format != "" && EpochUnits[strings.ToLower(format)] == 0 {
		_, err = timeformat.Compile(format)
	}
	return err
}

// Formats lists the formats of a payload.
var Formats = []string{FormatJSON, FormatDelimited, FormatBinary}

// Format returns the payload's format, with the default filled in.
func (s *Stream) Format() string { return lowerOr(s.Options.Format, FormatJSON) }

// SourceType returns the type of the source, with the default filled in.
func (s *Stream) SourceType() string {
	if s.IsTable {
		return lowerOr(s.Options.Type, "file")
	}
	return lowerOr(s.Options.Type, "mqtt")
}

// The kinds of table.
const (
	KindScan   = "scan"
	KindLookup = "lookup"
)

// Kind returns a table's kind, with the default filled in.
func (s *Stream) Kind() string { return lowerOr(s.Options.Kind, KindScan) }

// Streamed reports whether its rows arrive as messages. Those of any other table are loaded whole, or looked up.
func (s *Stream) Streamed() bool {
	return !s.IsTable || s.Kind() == KindScan && s.SourceType() != "file" && s.SourceType() != "sql"
}

// Noun returns "stream" or "table".
func (s *Stream) Noun() string {
	if s.IsTable {
		return "table"
	}
	return "stream"
}

func lowerOr(option, fallback string) string {
	if option == "" {
		return fallback
	}
	return strings.ToLower(option)
}

// ParseStream parses a CREATE STREAM or CREATE TABLE statement.
func ParseStream(text string, limits Limits) (*Stream, error) {
	tokens, err := tokenize(Text(text), limits)
	if err != nil {
		return nil, err
	}
	p := streamParser{tokens}
	if err := p.expect("CREATE"); err != nil {
		return nil, err
	}
	stream := &Stream{Text: p.text, IsTable: p.accept("TABLE")}
	if !stream.IsTable && !p.accept("STREAM") {
		return nil, p.unexpected(p.peek(), "STREAM or TABLE")
	}
	name, err := p.expectName("the " + stream.Noun() + "'s name")
	if err != nil {
		return nil, err
	}
	stream.Name = name.value.Text()
	columnsStart := p.peek()
	if stream.Columns, err = p.columns(1); err != nil {
		return nil, err
	}
	if err := p.options(&stream.Options); err != nil {
		return nil, err
	}
	if p.accept(";"); p.peek().kind != endOfText {
		return nil, p.unexpected(p.peek(), "the end of the statement")
	}
	if columns := stream.Columns; stream.Format() == FormatBinary && len(columns) > 0 {
		if kind := columns[0].Type.Kind; len(columns) > 1 || kind != value.Bytes && kind != value.Text {
			return nil, p.text.Errorf(columnsStart, "a binary stream has at most one column, of type BYTEA or STRING")
		}
	}
	return stream, nil
}

type streamParser struct{ *tokens }

// list reads bracketed items, with commas between them.
func (p streamParser) list(item func() error) error {
	if err := p.expect("("); err != nil {
		return err
	}
	for !p.accept(")") {
		if err := item(); err != nil {
			return err
		}
		if !p.accept(",") && p.peek().key != ")" {
			return p.unexpected(p.peek(), "a comma or )")
		}
	}
	return nil
}

func (p streamParser) columns(depth int) (columns []ColumnDef, err error) {
	declared := map[string]bool{}
	err = p.list(func() error {
		name, err := p.expectName("a column's name")
		if err != nil {
			return err
		}
		column := ColumnDef{Name: name.value.Text()}
		if declared[column.Name] {
			return p.text.Errorf(name, "column %q is declared twice", column.Name)
		}
		declared[column.Name] = true
		if column.Type, err = p.columnType(depth); err == nil && p.accept("DEFAULT") {
			column.Default, err = p.defaultValue(column.Type)
		}
		columns = append(columns, column)
		return err
	})
	return columns, err
}

func (p streamParser) columnType(depth int) (declared Type, err error) {
	name, err := p.expectName("a type")
	if err != nil {
		return declared, err
	}
	if err := p.checkDepth(name, depth); err != nil {
		return declared, err
	}
	switch declared.Kind = Types[strings.ToLower(name.key)]; declared.Kind {
	case value.Missing:
		typed := name.value.Text()
		err = p.text.Errorf(name, "unknown type %q%s", typed, suggest.Hint(typed, slices.Sorted(maps.Keys(Types))))
	case value.Object:
		declared.Members, err = p.columns(depth + 1)
	case value.Array:
		if err := p.expect("("); err != nil {
			return declared, err
		}
		element, err := p.columnType(depth + 1)
		if declared.Element = &element; err != nil {
			return declared, err
		}
		return declared, p.expect(")")
	}
	return declared, err
}

func (p streamParser) defaultValue(declared Type) (value.Value, error) {
	negated, t := p.accept("-"), p.take()
	given := t.value
	switch {
	case !negated && (t.key == "TRUE" || t.key == "FALSE"):
		given = value.NewBool(t.key == "TRUE")
	case t.kind != literal || negated && !given.IsNumber():
		return given, p.unexpected(t, "a number, text, true or false")
	case negated:
		given = negative(given)
	}
	if given.Kind() != declared.Kind && (declared.Kind != value.Float || !given.IsNumber()) {
		return given, p.text.Errorf(t, "%v cannot be the default of a %s", given, declared.Name())
	}
	return given.Cast(declared.Kind, nil)
}

func (p streamParser) options(options *StreamOptions) error {
	if err := p.expect("WITH"); err != nil {
		return err
	}
	texts := map[string]*string{
		"DATASOURCE": &options.Datasource, "KEY": &options.Key, "FORMAT": &options.Format, "CONF_KEY": &options.ConfKey,
		"TYPE": &options.Type, "TIMESTAMP": &options.Timestamp, "TIMESTAMP_FORMAT": &options.TimestampFormat,
		"VERSION": &options.Version, "DELIMITER": &options.Delimiter, "KIND": &options.Kind,
	}
	flags := map[string]*bool{"STRICT_VALIDATION": &options.StrictValidation, "SHARED": &options.Shared}
	return p.list(func() error {
		name, err := p.expectName("an option")
		if err != nil {
			return err
		}
		if err := p.expect("="); err != nil {
			return err
		}
		given := p.take()
		if given.kind != literal && given.key != "TRUE" && given.key != "FALSE" {
			return p.unexpected(given, "a value in quotes")
		}
		switch text := string(given.value.AppendText(nil)); {
		case name.key == "FORMAT" && !slices.Contains(Formats, strings.ToLower(text)):
			return p.text.Errorf(given, "unknown format %q%s", text, suggest.Hint(text, Formats))
		case name.key == "KIND" && !strings.EqualFold(text, KindScan) && !strings.EqualFold(text, KindLookup):
			return p.unexpected(given, `"scan" or "lookup"`)
		case name.key == "TIMESTAMP_FORMAT":
			if err := CheckTimestampFormat(text); err != nil {
				return p.text.Errorf(given, "TIMESTAMP_FORMAT: %v", err)
			}
			options.TimestampFormat = text
		case texts[name.key] != nil:
			*texts[name.key] = text
		case flags[name.key] != nil:
			if *flags[name.key], err = strconv.ParseBool(text); err != nil {
				return p.unexpected(given, `"true" or "false"`)
			}
		case name.key == "RETAIN_SIZE":
			if options.RetainSize, err = strconv.Atoi(text); err != nil || options.RetainSize < 0 {
				return p.unexpected(given, "a whole number")
			}
		default:
			known := slices.AppendSeq(slices.Collect(maps.Keys(texts)), maps.Keys(flags))
			return p.text.Errorf(name, "unknown option %s%s", p.text.Of(name), suggest.Hint(name.key, known))
		}
		return nil
	})
}
