package operators

import (
	"fmt"

	"runnel/sql/expr"
	"runnel/sql/value"
)

var errResultTooLarge = fmt.Errorf("a window's result is too large: %w", ErrStateLimit)

// Outlet is one of a graph's outputs.
type Outlet struct {
	Name string
	// Emit, if it is set, takes the results in place of the chain's Output.
	Emit func(rows []value.Value)
}

// Project computes the select list, and emits the results.
type Project struct {
	Step
	Row expr.Eval
	// Windowed makes one result of a window's rows. Otherwise each row is one.
	Windowed bool
	// Results, if it is set, counts the results or, with Grouped, their rows.
	Results *Hits
	Grouped bool
	// Delay holds results back, if it is set.
	Delay *Delay
	// Outlet is set in a graph.
	Outlet *Outlet

	// spoiled says that the result in the making lacks rows.
	spoiled bool
	single  [1]value.Value
	packed  []byte
	rows    int
}

// Push implements Operator.
func (p *Project) Push(env *expr.Env) {
	p.In++
	switch row := p.Row(env); {
	case p.failed(env):
	case !p.Windowed && (p.Outlet != nil || !p.chain.overflowed):
		p.single[0] = row
		p.emit(env, p.single[:], env.Time)
	case p.overflows(len(p.packed)):
		p.spoiled = true
	default:
		p.packed, p.rows = row.AppendPacked(p.packed), p.rows+1
		if p.Results != nil && p.Grouped {
			p.Results.Before.Count++
		}
	}
}

// End implements Operator.
func (p *Project) End(env *expr.Env) {
	packed, rows := p.packed, p.rows
	if p.packed, p.rows = emptied(packed), 0; p.chain.overflowed || p.spoiled {
		p.chain.overflowed, p.spoiled = false, false
		p.lose(errResultTooLarge)
	} else if rows > 0 {
		mark := env.Arena.Mark()
		result := env.Arena.Values(rows)[:rows]
		for i := range result {
			if result[i], packed = value.Unpack(packed, env.Arena); i == 0 && result[0].Kind() == value.Object && !result[0].IsEncoded() {
				// Growing step by step would keep each outgrown slab alive. A member takes two bytes at least.
				env.Arena.ExpectMembers(int(min(int64(rows-1)*int64(len(result[0].Members(nil))), int64(len(packed)/2))))
			}
		}
		p.emit(env, result, env.Window.End)
		env.Arena.Release(mark)
	}
}

func (p *Project) emit(env *expr.Env, result []value.Value, at int64) {
	if p.Out += int64(len(result)); p.Results != nil {
		if p.Results.Before.Time = at; !p.Grouped || !p.Windowed {
			p.Results.Before.Count++
		}
	}
	switch {
	case p.Delay != nil:
		p.Delay.add(env, result)
	case p.Outlet != nil && p.Outlet.Emit != nil:
		p.Outlet.Emit(result)
	default:
		p.chain.Output.Emit(result)
	}
}
