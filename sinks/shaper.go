package sinks

import (
	"fmt"
	"slices"

	"runnel/internal/template"
	"runnel/sql"
	"runnel/sql/value"
)

// templateDepth bounds the JSON that a dataTemplate writes, when it has to be read again.
const templateDepth = 1000

// Receiver takes what a Shaper makes of a result.
type Receiver interface {
	Write(*Item)
	// Lost reports an item that could not be made.
	Lost(error)
}

// Shaper makes the items of a result: it splits the rows, renders the place,
// and applies dataTemplate, dataField and fields, in that order.
type Shaper struct {
	format      *Format
	place, data *template.Template
	single      bool
	// looksInside says that a row's members are read, and so worth opening once.
	looksInside bool

	item Item
	text []byte
}

func newShaper(format *Format, place *template.Template) (*Shaper, error) {
	s := &Shaper{format: format}
	if place != nil {
		if s.item.Place = []byte(place.Prefix); !place.Fixed {
			s.place = place
		}
	}
	if format.DataTemplate == "" {
		s.single = format.SendSingle || format.splits || format.DataField != "" || format.Format == sql.FormatBinary || format.Format == FormatForm
	} else {
		var err error
		if s.data, err = template.Parse("dataTemplate", format.DataTemplate, template.PrintData); err != nil {
			return nil, err
		}
		s.single = format.SendSingle || s.data.ReadsRow
	}
	s.looksInside = s.data != nil || format.OmitIfEmpty || format.Format != sql.FormatJSON || s.place != nil
	return s, nil
}

// Single reports whether each row makes an item of its own.
func (s *Shaper) Single() bool { return s.single }

// LooksInside reports whether it reads the members of each row.
func (s *Shaper) LooksInside() bool { return s.looksInside }

// Shape passes the items of one result to a receiver.
func (s *Shaper) Shape(batch uint64, rows []value.Value, arena *value.Arena, to Receiver) {
	s.item.Batch, s.item.Arena = batch, arena
	if s.looksInside {
		rows = s.open(rows, arena)
	}
	switch {
	case s.single:
		for i, row := range rows {
			s.renderOwnPlace(rows[i : i+1])
			s.shape(row, row, to)
		}
	case s.place != nil && s.place.ReadsRow:
		s.shapeByPlace(rows, to)
	case len(rows) > 0:
		s.renderPlace(value.NewArray(rows))
		s.shape(value.NewArray(rows), rows[0], to)
	}
}

// open returns the rows opened, less the empty ones if those are omitted.
func (s *Shaper) open(rows []value.Value, arena *value.Arena) []value.Value {
	opened := arena.Values(len(rows))
	for _, row := range rows {
		if members := row.Members(arena); len(members) > 0 || !s.format.OmitIfEmpty {
			opened = append(opened, value.NewObject(members))
		}
	}
	return opened
}

// shapeByPlace makes an array of each run of rows that go to the same place.
func (s *Shaper) shapeByPlace(rows []value.Value, to Receiver) {
	for len(rows) > 0 {
		s.renderPlace(rows[0])
		run := 1
		for ; run < len(rows); run++ {
			if s.text = AppendPlace(s.text[:0], s.place, rows[run], s.item.Arena); !slices.Equal(s.text, s.item.Place) {
				break
			}
		}
		s.shape(value.NewArray(rows[:run]), rows[0], to)
		rows = rows[run:]
	}
}

// Place returns the path or topic of a result of one row.
func (s *Shaper) Place(row value.Value, arena *value.Arena) string {
	s.item.Arena = arena
	s.renderOwnPlace([]value.Value{row})
	return string(s.item.Place)
}

func (s *Shaper) renderOwnPlace(only []value.Value) {
	switch {
	case s.place == nil:
	case s.place.ReadsRow || s.format.SendSingle:
		s.renderPlace(only[0])
	default:
		s.renderPlace(value.NewArray(only))
	}
}

func (s *Shaper) renderPlace(data value.Value) {
	if s.place != nil {
		s.item.Place = AppendPlace(s.item.Place[:0], s.place, data, s.item.Arena)
	}
}

func (s *Shaper) shape(data, firstRow value.Value, to Receiver) {
	s.item.Row, s.item.Templated = firstRow, false
	selects := s.format.Selects()
	if s.data != nil {
		var err error
		if s.text, err = s.data.Append(s.text[:0], data, s.item.Arena); err != nil {
			to.Lost(err)
			return
		}
		if data, s.item.Templated = value.BorrowText(s.text), !selects; selects {
			if data, err = value.ParseJSON(s.text, templateDepth, s.item.Arena); err != nil {
				to.Lost(fmt.Errorf("dataField and fields need the dataTemplate to write JSON: %w", err))
				return
			}
		}
	}
	switch {
	case !selects:
		s.item.Data = data
		to.Write(&s.item)
	case s.format.DataField != "" && data.Kind() == value.Array:
		for _, element := range data.Elements(s.item.Arena) {
			s.choose(element, to)
		}
	default:
		s.choose(data, to)
	}
}

// choose applies dataField, fields and excludeFields.
func (s *Shaper) choose(data value.Value, to Receiver) {
	if name := s.format.DataField; name != "" {
		whole := data
		if data = whole.Member(name, s.item.Arena); data.IsNull() {
			if !s.format.OmitIfEmpty {
				to.Lost(fmt.Errorf("dataField: there is no %q in %v", name, whole))
			}
			return
		}
	}
	if s.item.Data = data; len(s.format.Fields) > 0 || len(s.format.ExcludeFields) > 0 {
		rows, err := s.item.Rows()
		if err != nil {
			to.Lost(fmt.Errorf("fields: %w", err))
			return
		}
		chosen := s.item.Arena.Values(len(rows))
		for _, row := range rows {
			chosen = append(chosen, s.chooseMembers(row.Opened(s.item.Arena)))
		}
		if s.item.Data = value.NewArray(chosen); data.Kind() == value.Object {
			s.item.Data = chosen[0]
		}
	}
	to.Write(&s.item)
}

func (s *Shaper) chooseMembers(row value.Value) value.Value {
	arena := s.item.Arena
	if fields := s.format.Fields; len(fields) > 0 {
		chosen := arena.Members(len(fields))
		for _, name := range fields {
			chosen = append(chosen, value.Member{Name: name, Value: row.Member(name, arena)})
		}
		return value.NewObject(chosen)
	}
	members := row.Members(arena)
	kept := append(arena.Members(len(members)), members...)
	return value.NewObject(slices.DeleteFunc(kept, func(m value.Member) bool { return slices.Contains(s.format.ExcludeFields, m.Name) }))
}
