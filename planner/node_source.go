package planner

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"runnel/internal/props"
	"runnel/internal/suggest"
	"runnel/operators"
	"runnel/planner/graph"
	"runnel/sql"
	"runnel/sql/expr"
)

// SourceProps are those of every source node. Any others describe a stream in place: they are its options, and then its settings.
type SourceProps struct {
	SourceName string   `json:"sourceName" doc:"A stream or table to read. Without one, the node describes its own."`
	SourceType string   `json:"sourceType" choices:"stream table" doc:"Which of the two it is."`
	Schema     string   `json:"schema" doc:"The columns of a stream that is described in place, as in CREATE STREAM."`
	Fields     []string `json:"fields" syntax:"column" doc:"The columns to keep, if not all."`

	_ struct{} `refuse:"schemaId schemaName schemaMessage"`
}

// InlineMark begins the name of a stream that a node describes.
const InlineMark = "~"

// StreamOf returns the stream that a source node reads. That of a rule's own has a name that ends with @ and the rule's id.
func StreamOf(name string, node *graph.Node, rule string, catalog Catalog) (*sql.Stream, *SourceProps, error) {
	p := new(SourceProps)
	given, _ := node.Own()
	declared := props.Declared[SourceProps]()
	common, rest := given.Split(slices.Concat(declared.Known, declared.Refused))
	if err := props.Decode(common, p); err != nil {
		return nil, nil, err
	}
	if p.SourceName == "" {
		stream, err := inlineStream(name, node, p, rest)
		if err == nil {
			stream.Name = fmt.Sprintf("%s%x@%s", InlineMark, uint64(digest(name)), rule)
		}
		return stream, p, err
	}
	switch stream := catalog.Stream(p.SourceName); {
	case stream == nil || stream.Inline != nil:
		return nil, nil, fmt.Errorf("unknown stream %q%s", p.SourceName, suggest.Hint(p.SourceName, catalog.StreamNames()))
	case p.SourceType != "" && p.SourceType != stream.Noun():
		return nil, nil, fmt.Errorf("%s is a %s", stream.Name, stream.Noun())
	case node.NodeType != "" && !node.Is(graph.Source, stream.SourceType()):
		return nil, nil, fmt.Errorf("%s has the type %s, not %s", stream.Name, stream.SourceType(), node.NodeType)
	default:
		// As in eKuiper, what would describe a stream means nothing beside its name.
		_, rest = rest.Split(props.Declared[sql.StreamOptions]().Known)
		return stream, p, props.Decode(rest, new(SourceProps))
	}
}

func inlineStream(name string, node *graph.Node, p *SourceProps, rest props.Set) (*sql.Stream, error) {
	stream, err := sql.ParseStream("CREATE STREAM s (\n"+p.Schema+"\n) WITH ()", sql.NoLimits)
	if located, ok := errors.AsType[*sql.Error](err); ok {
		located.Line = max(1, located.Line-1)
		return nil, fmt.Errorf("schema: %w", err)
	} else if err != nil {
		return nil, err
	}
	options, settings := rest.Split(props.Declared[sql.StreamOptions]().Known)
	o := &stream.Options
	if err := props.Decode(options, o); err != nil {
		return nil, err
	}
	o.Type, o.Shared, stream.IsTable = node.NodeType, false, p.SourceType == "table"
	stream.Text, stream.Inline = sql.Text(props.JSON(node.Props)), &sql.Inline{Node: name, Settings: settings}
	return stream, cmp.Or(
		props.Choose("format", &o.Format, sql.Formats...), props.Choose("kind", &o.Kind, "", sql.KindScan, sql.KindLookup),
		sql.CheckTimestampFormat(o.TimestampFormat),
	)
}

// planSource returns the side of a table, and nil for a stream.
func (n *nodeBuilder) planSource() *side {
	n.at, n.enter = unknownRows(), func(operators.Operator) {}
	if n.Is(graph.Source, graph.Input) {
		if !n.g.stored {
			n.fault("", errors.New("only a sub-flow has an input"))
		}
		return nil
	}
	stream, p, err := StreamOf(n.Name, n.Node.Node, n.setting.ID, n.setting)
	if n.fault("", err); err != nil {
		return nil
	}
	n.inputs = n.g.plan.Inputs
	input := n.inputOf(stream)
	s := &side{Source: sql.Source{Stream: sql.Name{Name: stream.Name}, Alias: n.Name}, input: input, index: len(n.g.sides)}
	n.g.plan.Inputs, n.g.sides, n.Input = n.inputs, append(n.g.sides, s), input
	join := func(first operators.Operator) {
		if input.Next != nil {
			first = operators.Fork{first, input.Next}
		}
		input.Next = first
	}
	if stream.IsTable {
		s.table = &operators.Table{Step: n.chain.Step("table"), Row: expr.Read(input.column(nil, false))}
		input.Tables, n.Parts = append(input.Tables, s.table), []*operators.Step{&s.table.Step}
		n.enter, n.route = func(operators.Operator) { join(s.table) }, func([]operators.Operator) {}
		return s
	}
	n.g.finite, n.enter = n.g.finite && n.setting.Ends(stream), join
	n.at = place{stage: new(stage), edge: edge{sides: []*side{s}}}
	n.mayFail(&input.Step)
	n.at.rows, n.at.untouched, n.sides = &sourceRows{input: input, home: n.at.stage, found: found{}}, input, n.at.sides
	origin := &operators.Origin{Step: n.chain.Step(""), Index: s.index}
	if n.add(origin, &origin.Step, "", ""); len(p.Fields) > 0 {
		var parts []expr.Part
		for i, eval := range n.fields("fields", p.Fields) {
			parts = append(parts, expr.Part{Name: p.Fields[i], Eval: eval, Nulls: expr.KeepExplicit})
		}
		n.amend(amendedRows{closed: true, columns: parts})
	}
	return nil
}
