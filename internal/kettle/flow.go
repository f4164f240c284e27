package kettle

import (
	"fmt"
	"slices"
	"strings"
	"unicode"

	"runnel/internal/props"
	"runnel/internal/suggest"
	"runnel/planner/graph"
	"runnel/sql"
)

// object is JSON in the making.
type object = map[string]any

// rowNumber counts from 1.
const rowNumber = "acc_count(1)"

// flow is a graph in the making.
type flow struct {
	graph.Graph
	temporaries int
	// uses counts the nodes that have asked for each name.
	uses map[string]int
}

func newFlow() *flow {
	return &flow{Graph: graph.Graph{Nodes: map[string]*graph.Node{}, Topo: graph.Topo{Edges: map[string]graph.Ways{}}}, uses: map[string]int{}}
}

// port is one of a node's outputs.
type port struct {
	node string
	way  int
}

// rows are those at some place in a flow. They have a column for each field, and may have more.
type rows struct {
	from   []port
	fields []field
	// vague says that their fields are not known, so that any name will do.
	vague bool
}

func (f *flow) add(wanted string, node *graph.Node, from []port) string {
	wanted = strings.Join(strings.FieldsFunc(wanted, unicode.IsControl), " ")
	name := wanted
	for f.uses[wanted]++; f.Nodes[name] != nil; f.uses[wanted]++ {
		name = fmt.Sprint(wanted, " ", f.uses[wanted])
	}
	f.Nodes[name] = node
	for i, p := range from {
		if slices.Contains(from[:i], p) { // a node cannot have two edges to another
			p = port{node: f.add(p.node+": again", &graph.Node{Type: graph.Operator, NodeType: graph.Pass}, []port{p})}
		}
		ways := f.Topo.Edges[p.node]
		for len(ways) <= p.way {
			ways = append(ways, nil)
		}
		ways[p.way] = append(ways[p.way], name)
		f.Topo.Edges[p.node] = ways
	}
	return name
}

// finished gives the rows that go nowhere a sink that counts them.
func (f *flow) finished() *graph.Graph {
	for _, name := range f.Names("") {
		switch node, end := f.Nodes[name], (graph.Node{Type: graph.Sink, NodeType: "nop"}); {
		case node.Type == graph.Sink || len(f.Topo.Edges[name]) > 0:
		case node.NodeType == graph.Pass:
			*node = end
		default:
			f.add(name+": end", &end, []port{{node: name}})
		}
	}
	f.Topo.Sources = f.Names(graph.Source)
	return &f.Graph
}

// node adds one after the rows in hand. Without a label it has the step's own name.
func (s *step) node(label, kind, nodeType string, properties object) {
	s.flush("fields")
	name, set := s.t.prefix+s.name, props.Set{}
	if label != "" {
		name += ": " + label
	}
	for property, given := range properties {
		set[property] = props.JSON(given)
	}
	s.named = s.named || label == ""
	s.from = []port{{node: s.t.add(name, &graph.Node{Type: kind, NodeType: nodeType, Props: set}, s.from)}}
}

func (s *step) operator(label, nodeType string, properties object) {
	s.node(label, graph.Operator, nodeType, properties)
}

// source puts its rows in place of those in hand.
func (s *step) source(nodeType string, properties object) {
	s.from = nil
	s.node("", graph.Source, nodeType, properties)
}

func (s *step) noRows() {
	s.node("no rows", graph.Source, "rows", object{"rows": []object{}})
	s.vague = true
}

// column is a name and an expression.
type column struct {
	Name string `json:"name"`
	Expr string `json:"expr"`
}

func (s *step) flush(label string) {
	if pending := s.pending; pending != nil {
		if s.pending = nil; s.named && label == "" {
			label = "fields"
		}
		s.operator(label, "compute", object{"columns": pending})
	}
}

// fork returns the rows in hand, which what is added from here on leaves as they are.
func (s *step) fork() rows {
	s.flush("fields")
	return rows{from: slices.Clip(s.from), fields: slices.Clone(s.fields), vague: s.vague}
}

// branch adds nodes on a side way.
func (s *step) branch(add func()) {
	main := s.fork()
	add()
	s.flush("fields")
	s.rows = main
}

func (s *step) temporaryName() string {
	s.t.temporaries++
	return fmt.Sprint("~", s.t.temporaries)
}

// temporary computes a column that is no field, and returns how to read it.
func (s *step) temporary(expr string) string {
	name := s.temporaryName()
	s.pending = append(s.pending, column{name, expr})
	return sql.QuoteName(name)
}

func (s *step) set(f field, expr string) {
	if expr != f.ref() {
		s.pending = append(s.pending, column{f.column(), expr})
	}
}

func indexOf(fields []field, name string) int {
	return slices.IndexFunc(fields, func(f field) bool { return strings.EqualFold(f.name, name) })
}

// withField numbers the name if it is taken.
func withField(fields []field, f field) []field {
	for n, name := 1, f.name; indexOf(fields, f.name) >= 0; n++ {
		f.name = fmt.Sprint(name, "_", n)
	}
	return append(fields, f)
}

// declare adds a field, and returns it with the name that it got.
func (s *step) declare(f field) field {
	const mostFields = 2000
	if f.name == "" {
		s.faultf("a field has no name")
	} else if len(s.fields) >= mostFields {
		s.faultf("there are more than %d fields", mostFields)
		return f
	}
	s.fields = withField(s.fields, f)
	return s.fields[len(s.fields)-1]
}

func (s *step) append(f field, expr string) { s.set(s.declare(f), expr) }

// field finds one in any letter case. The result can be changed, until another is added.
func (s *step) field(setting, name string) *field { return s.fieldAmong(s.fields, setting, name) }

func (s *step) fieldAmong(fields []field, setting, name string) *field {
	if i := indexOf(fields, name); i >= 0 {
		return &fields[i]
	} else if name == "" {
		s.faultf("%s is not set", setting)
	} else if !s.vague {
		var names []string
		for _, f := range fields {
			names = append(names, f.name)
		}
		s.faultf("%s: the rows here have no field %q%s", setting, name, suggest.Hint(name, names))
	}
	return new(newField(name, untyped))
}

// listed returns the fields that the step lists, or all if it lists none.
func (s *step) listed() (fields []field) {
	const path = "fields/field"
	for _, e := range s.all(path) {
		fields = append(fields, *s.field(path, e.text("name")))
	}
	if fields == nil {
		return slices.Clone(s.fields)
	}
	return fields
}

// pick leaves just some columns.
func (s *step) pick(label string, columns []column) {
	// In a select list an alias hides the column of its name, so such names are given in a second step.
	hides := false
	for i, c := range columns {
		name := sql.QuoteName(c.Name)
		reads := func(other column) bool { return strings.Contains(other.Expr, name) }
		hides = hides || c.Expr != name && (slices.ContainsFunc(columns[:i], reads) || slices.ContainsFunc(columns[i+1:], reads))
	}
	if hides {
		first, second := slices.Clone(columns), slices.Clone(columns)
		for i := range columns {
			first[i].Name = s.temporaryName()
			second[i].Expr = sql.QuoteName(first[i].Name)
		}
		s.pick("values", first)
		columns = second
	}
	var list []string
	for _, c := range columns {
		if name := sql.QuoteName(c.Name); c.Expr == name {
			list = append(list, name)
		} else {
			list = append(list, c.Expr+" AS "+name)
		}
	}
	if list == nil {
		list = []string{"true AS " + sql.QuoteName(s.temporaryName())} // a row in Kettle can have no field
	}
	s.operator(label, "pick", object{"fields": list})
}

// layout is new fields in the making, and the expression of each.
type layout struct {
	fields []field
	exprs  []string
}

func (l *layout) add(f field, expr string) {
	l.fields, l.exprs = withField(l.fields, f), append(l.exprs, expr)
}

func layoutOf(fields []field) (l layout) {
	for _, f := range fields {
		l.add(f, f.ref())
	}
	return l
}

// become replaces the fields.
func (s *step) become(label string, l layout) {
	var columns []column
	for i, f := range l.fields {
		columns = append(columns, column{f.column(), l.exprs[i]})
	}
	s.pick(label, columns)
	s.fields = l.fields
}

// unite makes one of the rows of several hops. Fields are matched by their place, and are as the first hop has them.
func (s *step) unite(inputs []rows) {
	all := rows{fields: slices.Clone(inputs[0].fields), vague: slices.ContainsFunc(inputs, func(r rows) bool { return r.vague })}
	for _, s.rows = range inputs {
		switch {
		case all.vague:
		case !slices.EqualFunc(all.fields, s.fields, func(a, b field) bool { return a.kind == b.kind || a.kind == untyped || b.kind == untyped }):
			s.faultf("its hops bring rows of different layouts: %v and %v", all.fields, s.fields)
		default:
			renamed := false
			for i, f := range s.fields {
				first := &all.fields[i]
				renamed, first.blank, first.unbounded = renamed || f.name != first.name, f.blank || first.blank, f.unbounded || first.unbounded
			}
			if renamed {
				s.become("same names", layout{all.fields, layoutOf(s.fields).exprs})
			}
		}
		all.from = append(all.from, s.from...)
	}
	s.rows = all
}

// limit drops the rows after the first so many, unless that is 0.
func (s *step) limit(count int64) {
	if count > 0 {
		s.operator("limit", "filter", object{"expr": fmt.Sprint(rowNumber, " <= ", count)})
	}
}
