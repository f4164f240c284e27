package operators

import (
	"fmt"

	"runnel/sql/expr"
	"runnel/sql/value"
)

var errResultTooLarge = fmt.Errorf("a window's result is too large: %w", ErrStateLimit)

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

	single [1]value.Value
	packed []byte
	rows   int
}

// Push implements Operator.
func (p *Project) Push(env *expr.Env) {
	p.In++
	switch row := p.Row(env); {
	case p.failed(env), p.chain.overflowed:
	case !p.Windowed:
		p.single[0] = row
		p.emit(env, p.single[:], env.Time)
	case !p.overflows(len(p.packed)):
		p.packed, p.rows = row.AppendPacked(p.packed), p.rows+1
		if p.Results != nil && p.Grouped {
			p.Results.Before.Count++
		}
	}
}

// End implements Operator.
func (p *Project) End(env *expr.Env) {
	packed, rows := p.packed, p.rows
	if p.packed, p.rows = emptied(packed), 0; p.chain.overflowed {
		p.chain.overflowed = false
		p.lose(errResultTooLarge)
	} else if rows > 0 {
		mark := env.Arena.Mark()
		result := env.Arena.Values(rows)[:rows]
		for i := range result {
			result[i], packed = value.Unpack(packed, env.Arena)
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
	if p.Delay != nil {
		p.Delay.add(env, result)
	} else {
		p.chain.Output.Emit(result)
	}
}
