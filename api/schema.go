package api

import (
	"encoding/json"

	"runnel/internal/props"
	"runnel/sql"
	"runnel/sql/value"
)

// fieldView is a column as GET /streams/{name} shows it.
type fieldView struct {
	Name string
	// FieldType is a name, or a containerView.
	FieldType json.RawMessage
}

type containerView struct {
	Type        string
	ElementType json.RawMessage `json:",omitempty"`
	Fields      []fieldView     `json:",omitempty"`
}

func fieldViews(columns []sql.ColumnDef) []fieldView {
	var views []fieldView
	for _, column := range columns {
		views = append(views, fieldView{column.Name, typeView(column.Type)})
	}
	return views
}

func typeView(t sql.Type) json.RawMessage {
	switch t.Kind {
	case value.Array:
		return props.JSON(containerView{Type: t.Name(), ElementType: typeView(*t.Element)})
	case value.Object:
		return props.JSON(containerView{Type: t.Name(), Fields: fieldViews(t.Members)})
	}
	return props.JSON(t.Name())
}

// schemaView is a column as the calls for a schema show it.
type schemaView struct {
	Type       string                 `json:"type,omitempty"`
	Items      *schemaView            `json:"items,omitempty"`
	Properties map[string]*schemaView `json:"properties,omitempty"`
	Index      int                    `json:"index"`
}

func schemaViews(columns []sql.ColumnDef) map[string]*schemaView {
	if len(columns) == 0 {
		return nil
	}
	views := map[string]*schemaView{}
	for i, column := range columns {
		views[column.Name] = newSchemaView(column.Type, i)
	}
	return views
}

func newSchemaView(t sql.Type, index int) *schemaView {
	view := &schemaView{Type: t.Name(), Properties: schemaViews(t.Members), Index: index}
	if t.Element != nil {
		view.Items = newSchemaView(*t.Element, 0)
	}
	return view
}
