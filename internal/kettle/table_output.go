package kettle

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"runnel/internal/lazy"
	"runnel/internal/props"
	"runnel/internal/sqldb"
	"runnel/planner/graph"
	"runnel/sql/value"
)

func (s *step) tableOutput() {
	s.refuse("partitioning_enabled", "return_keys")
	db := s.connection()
	properties, schema := object{"url": db.address}, cmp.Or(s.setting("schema"), db.attributes["PREFERRED_SCHEMA_NAME"])
	if s.flag("ignore_errors") {
		properties["ignoreErrors"] = true
	}
	var columns []column
	var table *sqldb.Table
	fields := s.fields
	if s.flag("tablename_in_field") { // Kettle then truncates nothing
		name := *s.field("tablename_field", s.setting("tablename_field"))
		columns = []column{{s.temporaryName(), s.print(name.value(), name)}}
		if properties["tableField"] = columns[0].Name; schema != "" {
			properties["tableSchema"] = schema
		}
		if !s.flag("tablename_in_table") {
			fields = slices.DeleteFunc(slices.Clone(fields), func(f field) bool { return f.name == name.name })
		}
	} else {
		table = s.fixedTable(db, schema, properties)
	}
	switch {
	case !s.flag("specify_fields"):
		for _, f := range fields {
			columns = append(columns, s.toColumn(db, table, f.name, f))
		}
	case s.at("fields/field") == nil:
		s.faultf("specify_fields is set, but no field is listed")
	default:
		for _, e := range s.all("fields/field") {
			from := cmp.Or(e.text("stream_name"), e.text("column_name"))
			columns = append(columns, s.toColumn(db, table, cmp.Or(e.text("column_name"), from), *s.field("stream_name", from)))
		}
	}
	s.branch(func() {
		s.pick("columns", columns)
		s.node("", graph.Sink, "sql", properties)
	})
}

// fixedTable sets the properties of a step with one table. It returns that, if the database describes it.
func (s *step) fixedTable(db database, schema string, properties object) (table *sqldb.Table) {
	written := s.expand("table", s.required("table"))
	if schema != "" {
		written = schema + "." + written
	}
	if properties["table"] = written; s.flag("truncate") {
		properties["truncate"] = true
	}
	if s.faulty {
		return nil
	}
	name, err := sqldb.ParseTableName(written)
	if s.check("table", err); err != nil {
		return nil
	}
	s.checkTruncation(db, name)
	_ = s.ask(db, func(ctx context.Context, conn *sqldb.Conn) error { // the action tells of a failure that lasts
		found, err := conn.Describe(ctx, name)
		if err == nil {
			table = found
		}
		return err
	})
	return table
}

// toColumn goes by the column's type if the table is known, and else as Kettle does.
func (s *step) toColumn(db database, table *sqldb.Table, name string, f field) column {
	var to sqldb.Column
	if table != nil && !s.vague {
		at, err := sqldb.Locate(table.Columns, name)
		if s.check("table "+table.String(), err); err == nil {
			to = table.Columns[at]
		}
	}
	expr := f.value()
	takesTruth := db.attributes["SUPPORTS_BOOLEAN_DATA_TYPE"] == "Y" || to.Kind() == value.Bool || to.Kind() == value.Int
	if f.kind.isDate() && to.IsZoned() {
		expr = call("format_date", expr, wallClock, `"UTC"`)
	} else if f.kind.isDate() {
		expr = call("format_date", expr, wallClock)
	} else if f.length = -1; f.kind == boolean && !takesTruth {
		expr = s.print(expr, f)
	}
	return column{name, expr}
}

// tableMention finds what may be the name of a table.
var tableMention = lazy.Regexp(`(?i)(?:\b(?:from|join)\b|,)[\s(]*(?:([\pL\pN_$]+)\.)?([\pL\pN_$]+)`)

// checkTruncation refuses to empty a table that an earlier step reads or writes, since all steps start together.
func (s *step) checkTruncation(db database, table sqldb.TableName) {
	is := func(schema, name string) bool {
		return strings.EqualFold(name, table.Name) && strings.EqualFold(cmp.Or(schema, db.schema), cmp.Or(table.Schema, db.schema))
	}
	reads := func(query string) bool {
		query = strings.NewReplacer(`"`, "", "`", "").Replace(notNames().ReplaceAllString(query, " "))
		return slices.ContainsFunc(tableMention().FindAllStringSubmatch(selectList().ReplaceAllString(query, " from "), -1), func(m []string) bool { return is(m[1], m[2]) })
	}
	for _, name := range s.t.Names("") {
		node := s.t.Nodes[name]
		if node.NodeType != "sql" || !db.isAt(node.Props.Text("url")) {
			continue
		}
		config, _ := props.Parse(node.Props["templateSqlQueryCfg"]) // an action has none
		other, _ := sqldb.ParseTableName(node.Props.Text("table"))  // and a source no table
		if s.flag("truncate") && reads(config.Text("templateSql")) {
			s.faultf("truncate: the table would be emptied while step %q reads it", name)
		} else if is(other.Schema, other.Name) && (s.flag("truncate") || node.Props["truncate"] != nil) {
			s.faultf("truncate: step %q writes the same table, so rows of one could be removed by the other", name)
		}
	}
}
