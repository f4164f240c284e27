package funcs

import (
	"cmp"
	"math"
	"strconv"
	"strings"

	"runnel/sql/value"
)

var (
	numberX    = Param{Name: "x", Type: Number}
	numberY    = Param{Name: "y", Type: Number}
	integerN   = Param{Name: "n", Type: Integer}
	oneNumber  = []Param{numberX}
	twoNumbers = []Param{numberX, numberY}
	twoWholes  = []Param{{Name: "a", Type: Integer}, {Name: "b", Type: Integer}}
)

var mathFuncs = []Func{
	{
		Name: "abs", Params: oneNumber, Doc: "The absolute value.", Example: "abs(-3.5)", Gives: "3.5",
		Call: func(_ *Context, args []value.Value) (value.Value, error) {
			if args[0].Float() < 0 {
				return value.Subtract(value.NewBigint(0), args[0])
			}
			return args[0], nil
		},
	},
	{Name: "acos", Params: oneNumber, Doc: "The arc cosine, in radians. Null outside -1 to 1.", Example: "acos(1)", Gives: "0", Call: orNull(math.Acos)},
	{Name: "asin", Params: oneNumber, Doc: "The arc sine, in radians. Null outside -1 to 1.", Example: "degrees(asin(1))", Gives: "90", Call: orNull(math.Asin)},
	{Name: "atan", Params: oneNumber, Doc: "The arc tangent, in radians.", Example: "degrees(atan(1))", Gives: "45", Call: ofFloat(math.Atan)},
	{
		Name: "atan2", Params: []Param{numberY, numberX}, Doc: "The angle from the x axis to the point (x, y), in radians.",
		Example: "degrees(atan2(1, 0))", Gives: "90", Call: ofFloats(math.Atan2),
	},
	{Name: "bitand", Params: twoWholes, Doc: "The bits that are set in both.", Example: "bitand(6, 3)", Gives: "2", Call: ofBits(value.BitAnd)},
	{
		Name: "bitnot", Params: []Param{integerN}, Doc: "All 64 bits inverted.", Example: "bitnot(5)", Gives: "-6",
		Call: func(_ *Context, args []value.Value) (value.Value, error) { return value.NewBigint(^args[0].Int()), nil },
	},
	{Name: "bitor", Params: twoWholes, Doc: "The bits that are set in either.", Example: "bitor(6, 3)", Gives: "7", Call: ofBits(value.BitOr)},
	{Name: "bitxor", Params: twoWholes, Doc: "The bits that are set in just one.", Example: "bitxor(6, 3)", Gives: "5", Call: ofBits(value.BitXor)},
	{Name: "ceil", Also: []string{"ceiling"}, Params: oneNumber, Doc: "Rounds up.", Example: "ceil(2.1)", Gives: "3", Call: toWhole(math.Ceil)},
	{
		Name: "conv", Params: []Param{{Name: "digits"}, {Name: "from", Type: Integer}, {Name: "to", Type: Integer}},
		Doc: "Rewrites a 64-bit number in another base, reading as far as the digits are valid. A negative base means a signed number. " +
			"Null for a base outside 2 to 36.",
		Example: "conv('2a', 16, 2)", Gives: `"101010"`, Call: convertBase,
	},
	{Name: "cos", Params: oneNumber, Doc: "The cosine of radians.", Example: "cos(0)", Gives: "1", Call: ofFloat(math.Cos)},
	{Name: "cosh", Params: oneNumber, Doc: "The hyperbolic cosine.", Example: "cosh(0)", Gives: "1", Call: ofFloat(math.Cosh)},
	{
		Name: "cot", Params: oneNumber, Doc: "The cotangent of radians.", Example: "round(cot(1), 3)", Gives: "0.642",
		Call: ofFloat(func(x float64) float64 { return 1 / math.Tan(x) }),
	},
	{
		Name: "degrees", Params: oneNumber, Doc: "Radians as degrees.", Example: "degrees(pi())", Gives: "180",
		Call: ofFloat(func(x float64) float64 { return x * (180 / math.Pi) }),
	},
	{Name: "exp", Params: oneNumber, Doc: "e to the power of x.", Example: "round(exp(1), 3)", Gives: "2.718", Call: ofFloat(math.Exp)},
	{Name: "floor", Params: oneNumber, Doc: "Rounds down.", Example: "floor(-2.1)", Gives: "-3", Call: toWhole(math.Floor)},
	{Name: "ln", Params: oneNumber, Doc: "The natural logarithm.", Example: "ln(1)", Gives: "0", Call: ofFloat(math.Log)},
	{
		Name: "log", Params: []Param{numberX, {Name: "y", Type: Number, Optional: true}},
		Doc:     "The logarithm of x to base 10, or of y to base x. Null where there is none.",
		Example: "log(2, 8)", Gives: "3", Call: logarithm,
	},
	{
		Name: "mod", Params: twoNumbers, Doc: "The remainder of x / y, with the sign of x.", Example: "mod(-7.5, 2)", Gives: "-1.5",
		Call: func(_ *Context, args []value.Value) (value.Value, error) {
			return value.Remainder(withoutBigint(args[0]), args[1])
		},
	},
	{
		Name: "pi", Doc: "The number π.", Example: "pi()", Gives: "3.141592653589793",
		Call: func(*Context, []value.Value) (value.Value, error) { return value.NewFloat(math.Pi), nil },
	},
	{Name: "power", Also: []string{"pow"}, Params: twoNumbers, Doc: "x to the power of y.", Example: "power(2, 10)", Gives: "1024", Call: ofFloats(math.Pow)},
	{
		Name: "radians", Params: oneNumber, Doc: "Degrees as radians.", Example: "radians(180)", Gives: "3.141592653589793",
		Call: ofFloat(func(x float64) float64 { return x * (math.Pi / 180) }),
	},
	{
		Name: "rand", Volatile: true, Doc: "A random number from 0 up to, but not including, 1. Not for secrets.", Example: "rand() < 1", Gives: "true",
		Call: func(ctx *Context, _ []value.Value) (value.Value, error) {
			return value.NewFloat(ctx.Random().Float64()), nil
		},
	},
	{
		Name: "round", Params: []Param{numberX, {Name: "places", Type: Integer, Optional: true}},
		Doc:     "Rounds halves away from zero. Negative places mean tens, hundreds and so on.",
		Example: "round(21.456, 1)", Gives: "21.5", Call: round,
	},
	{
		Name: "sign", Params: oneNumber, Doc: "-1, 0 or 1.", Example: "sign(-0.2)", Gives: "-1",
		Call: func(_ *Context, args []value.Value) (value.Value, error) {
			return bigint(cmp.Compare(args[0].Float(), 0))
		},
	},
	{Name: "sin", Params: oneNumber, Doc: "The sine of radians.", Example: "sin(pi() / 2)", Gives: "1", Call: ofFloat(math.Sin)},
	{Name: "sinh", Params: oneNumber, Doc: "The hyperbolic sine.", Example: "round(sinh(1), 3)", Gives: "1.175", Call: ofFloat(math.Sinh)},
	{Name: "sqrt", Params: oneNumber, Doc: "The square root.", Example: "sqrt(16)", Gives: "4", Call: ofFloat(math.Sqrt)},
	{Name: "tan", Params: oneNumber, Doc: "The tangent of radians.", Example: "round(tan(1), 3)", Gives: "1.557", Call: ofFloat(math.Tan)},
	{Name: "tanh", Params: oneNumber, Doc: "The hyperbolic tangent.", Example: "round(tanh(1), 3)", Gives: "0.762", Call: ofFloat(math.Tanh)},
	{
		Name: "trunc", Params: []Param{numberX, {Name: "places", Type: Integer}},
		Doc:     "Cuts off the digits after so many places, from 0 to 34.",
		Example: "trunc(21.789, 2)", Gives: "21.78", Call: truncate,
	},
}

// ofFloat makes a Call from a function of one float.
func ofFloat(f func(float64) float64) Call {
	return func(_ *Context, args []value.Value) (value.Value, error) { return value.Finite(f(args[0].Float())) }
}

func ofFloats(f func(x, y float64) float64) Call {
	return func(_ *Context, args []value.Value) (value.Value, error) {
		return value.Finite(f(args[0].Float(), args[1].Float()))
	}
}

// orNull is like ofFloat, but gives null outside the domain of f.
func orNull(f func(float64) float64) Call {
	return func(_ *Context, args []value.Value) (value.Value, error) {
		return finiteOrNull(f(args[0].Float())), nil
	}
}

func finiteOrNull(f float64) value.Value {
	v, _ := value.Finite(f)
	return v
}

func ofBits(operator func(a, b value.Value) (value.Value, error)) Call {
	return func(_ *Context, args []value.Value) (value.Value, error) {
		return operator(value.NewBigint(args[0].Int()), value.NewBigint(args[1].Int()))
	}
}

// withoutBigint is for results that are floats in eKuiper, so that dividing them does not cut.
func withoutBigint(number value.Value) value.Value {
	if number.IsBigint() {
		return value.NewInt(number.Int())
	}
	return number
}

func toWhole(f func(float64) float64) Call {
	return func(_ *Context, args []value.Value) (value.Value, error) {
		if args[0].Kind() == value.Int {
			return withoutBigint(args[0]), nil
		}
		return value.NewFloat(f(args[0].Float())), nil
	}
}

func logarithm(_ *Context, args []value.Value) (value.Value, error) {
	switch x := args[0].Float(); {
	case x <= 0:
		return value.Value{}, nil
	case len(args) == 1:
		return value.NewFloat(math.Log10(x)), nil
	default:
		return finiteOrNull(math.Log(args[1].Float()) / math.Log(x)), nil
	}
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
		return withoutBigint(args[0]), nil
	case math.Abs(x*scale) >= 1<<53: // it has no digits that far out
		return args[0], nil
	}
	return value.Finite(math.Round(x*scale) / scale)
}

// truncate cuts the decimal digits, since scaling would make 0.29 into 28.999...
func truncate(ctx *Context, args []value.Value) (value.Value, error) {
	digits, places := textOf(ctx, args[0]), int(min(max(args[1].Int(), 0), 34))
	point := strings.IndexByte(digits, '.')
	if point < 0 || point+1+places >= len(digits) {
		return withoutBigint(args[0]), nil
	}
	cut, err := strconv.ParseFloat(digits[:point+1+places], 64)
	return value.NewFloat(cut), err
}
