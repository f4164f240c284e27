package funcs

import (
	"math"

	"runnel/sql/value"
)

var numberX = Param{Name: "x", Type: Number}

// ofFloat makes a Call from a function of one float.
func ofFloat(f func(float64) float64) Call {
	return func(_ *Context, args []value.Value) (value.Value, error) { return value.Finite(f(args[0].Float())) }
}

var mathFuncs = []Func{
	{
		Name: "abs", Params: []Param{numberX}, Doc: "The absolute value.", Example: "abs(-3.5)", Gives: "3.5",
		Call: func(_ *Context, args []value.Value) (value.Value, error) {
			if args[0].Float() < 0 {
				return value.Subtract(value.NewBigint(0), args[0])
			}
			return args[0], nil
		},
	},
	{
		Name: "round", Params: []Param{numberX, {Name: "places", Type: Integer, Optional: true}},
		Doc:     "Rounds halves away from zero. Negative places mean tens, hundreds and so on.",
		Example: "round(21.456, 1)", Gives: "21.5", Call: round,
	},
	{Name: "sqrt", Params: []Param{numberX}, Doc: "The square root.", Example: "sqrt(16)", Gives: "4", Call: ofFloat(math.Sqrt)},
}

func round(_ *Context, args []value.Value) (value.Value, error) {
	places := 0
	if len(args) > 1 {
		places = int(min(max(args[1].Int(), -308), 308))
	}
	x, scale := args[0].Float(), math.Pow10(max(places, -places))
	switch {
	case places < 0:
		return value.Finite(math.Round(x/scale) * scale)
	case args[0].Kind() == value.Int:
		return value.NewInt(args[0].Int()), nil
	case math.Abs(x*scale) >= 1<<53: // it has no digits that far out
		return args[0], nil
	}
	return value.Finite(math.Round(x*scale) / scale)
}
