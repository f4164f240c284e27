package sql

// Children returns the expressions directly inside a node. The names of members, streams and aliases are not among them.
func Children(node Expr) []Expr {
	var inside []Expr
	add := func(nodes ...Expr) {
		for _, child := range nodes {
			if child != nil {
				inside = append(inside, child)
			}
		}
	}
	switch node := node.(type) {
	case *Star:
		for _, field := range node.Replace {
			add(field.Expr)
		}
	case *Member:
		add(node.Of)
	case *Index:
		add(node.Of, node.At)
	case *Slice:
		add(node.Of, node.From, node.To)
	case *Unary:
		add(node.Operand)
	case *Binary:
		add(node.Left, node.Right)
	case *In:
		add(node.Operand, node.Array)
		add(node.List...)
	case *Between:
		add(node.Operand, node.Low, node.High)
	case *Case:
		add(node.Operand, node.Else)
		add(node.When...)
		add(node.Then...)
	case *Call:
		add(node.Args...)
		if add(node.Filter); node.Over != nil {
			add(node.Over.PartitionBy...)
			add(node.Over.When)
			for _, key := range node.Over.OrderBy {
				add(key.Expr)
			}
		}
	}
	return inside
}
