package codec

import (
	"encoding/base64"
	"fmt"
	"strings"
	"time"

	"runnel/sql"
	"runnel/sql/value"
)

// schema holds rows to a stream's declared columns, if it has any.
type schema struct {
	columns  []sql.ColumnDef
	strict   bool
	readTime func(value.Value) (time.Time, error)
}

func newSchema(stream *sql.Stream) schema {
	return schema{columns: stream.Columns, strict: stream.Options.StrictValidation, readTime: TimeReader(stream)}
}

// conform returns the declared columns of a row, in their types. With fromText
// the values are the cells of delimited text, which say nothing of their type.
func (s schema) conform(row value.Value, fromText bool, arena *value.Arena) (value.Value, error) {
	if s.columns == nil {
		return row, nil
	}
	return s.object(row, s.columns, fromText, arena)
}

func (s schema) object(object value.Value, columns []sql.ColumnDef, fromText bool, arena *value.Arena) (value.Value, error) {
	given := object.Members(arena)
	members, next := arena.Members(len(columns)), 0
	for i := range columns {
		column := &columns[i]
		var v value.Value
		if member := value.FindMember(given, &next, column.Name); member != nil {
			v = member.Value
		}
		var err error
		switch {
		case v.Kind() == value.Missing && s.strict:
			if v = column.Default; v.Kind() == value.Missing {
				return v, fmt.Errorf("column %s is absent", column.Name)
			}
		case v.Kind() == value.Missing:
			continue
		case fromText && column.Type.Kind != value.Text:
			v, err = s.cell(v, &column.Type, arena)
		default:
			v, err = s.convert(v, &column.Type, arena)
		}
		if err != nil {
			return v, fmt.Errorf("column %s: %w", column.Name, err)
		}
		members = append(members, value.Member{Name: column.Name, Value: v})
	}
	return value.NewObject(members), nil
}

// cell reads delimited text as a type other than text. An empty cell is null.
func (s schema) cell(cell value.Value, declared *sql.Type, arena *value.Arena) (value.Value, error) {
	const cellDepth = 32
	text := strings.TrimSpace(cell.Text())
	cell = value.NewText(text)
	switch kind := declared.Kind; {
	case text == "":
		return value.NewNull(), nil
	case kind >= value.Array:
		if parsed, err := value.ParseJSON(cell.Bytes(), cellDepth, arena); err == nil {
			cell = parsed
		}
	case kind != value.Bytes:
		if number, ok := value.ParseNumber(text); ok {
			cell = number
		}
	}
	return s.convert(cell, declared, arena)
}

func (s schema) convert(v value.Value, declared *sql.Type, arena *value.Arena) (value.Value, error) {
	switch kind, want := v.Kind(), declared.Kind; {
	case kind == value.Null:
		return v, nil
	case kind == value.Object && want == kind:
		return s.object(v, declared.Members, false, arena)
	case kind == value.Array && want == kind:
		return s.array(v, declared.Element, arena)
	case want == value.Int:
		if _, whole := v.Whole(); whole {
			return v.Cast(want, arena)
		}
	case kind == want:
		return v, nil
	case want == value.Time && (v.IsNumber() || kind == value.Text):
		if !s.strict {
			return v, nil
		}
		t, err := s.readTime(v)
		return value.NewTime(t), err
	case v.IsNumber() && want <= value.Text, kind == value.Text && want == value.Bool:
		return v.Cast(want, arena)
	case kind == value.Text && want == value.Bytes:
		if decoded, err := base64.StdEncoding.AppendDecode(arena.Buffer(), v.Bytes()); err == nil {
			return arena.Bytes(decoded), nil
		}
	}
	return v, fmt.Errorf("expected %s, not %v", declared.Name(), v)
}

func (s schema) array(array value.Value, declared *sql.Type, arena *value.Arena) (value.Value, error) {
	given := array.Elements(arena)
	elements := arena.Values(len(given))
	for _, element := range given {
		element, err := s.convert(element, declared, arena)
		if err != nil {
			return element, err
		}
		elements = append(elements, element)
	}
	return value.NewArray(elements), nil
}
