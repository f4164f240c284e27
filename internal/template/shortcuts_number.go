package template

import (
	"math"
	"math/bits"
	"strconv"

	"runnel/sql/value"
)

func (d datum) toInt64() int64 {
	if d.Kind() == value.Int {
		return d.Int()
	}
	return int64(d.Float())
}

// integers cuts its arguments to whole numbers and combines them. A division by zero panics, as it does in sprig.
func integers(combine func(a, b int64) int64) shortcut {
	return func(_ *run, args []datum) (datum, bool) {
		var total int64
		for i, arg := range args {
			switch {
			case !arg.isNumber():
				return datum{}, false
			case i == 0:
				total = arg.toInt64()
			default:
				total = combine(total, arg.toInt64())
			}
		}
		return int64Datum(total), true
	}
}

func toInt(_ *run, args []datum) (datum, bool) {
	return narrowDatum(args[0].toInt64()), args[0].isNumber()
}

func addOne(_ *run, args []datum) (datum, bool) {
	return int64Datum(args[0].toInt64() + 1), args[0].isNumber()
}

// decimal is digits divided by a power of ten. sprig's addf and its like reckon in decimals of any length,
// so that 0.1 and 0.2 make 0.3. These are short enough for a float to hold both parts exactly.
type decimal struct{ digits, scale float64 }

const longestDecimal = 1e15

func (d decimal) isShort() bool {
	return math.Abs(d.digits) < longestDecimal && d.scale < longestDecimal
}

func toDecimal(arg datum) (decimal, bool) {
	for d := (decimal{scale: 1}); arg.isNumber() && d.isShort(); d.scale *= 10 {
		if d.digits = math.Round(arg.Float() * d.scale); d.digits/d.scale == arg.Float() {
			return d, d.isShort()
		}
	}
	return decimal{}, false
}

// aligned gives two decimals the same scale.
func aligned(a, b decimal) (_, _ decimal) {
	scale := max(a.scale, b.scale)
	return decimal{a.digits * (scale / a.scale), scale}, decimal{b.digits * (scale / b.scale), scale}
}

// plus is exact if its result is short, since one of the two is short even when they are aligned.
func (d decimal) plus(other decimal) decimal {
	d, other = aligned(d, other)
	return decimal{d.digits + other.digits, d.scale}
}

func (d decimal) minus(other decimal) decimal { return d.plus(decimal{-other.digits, other.scale}) }
func (d decimal) times(other decimal) decimal {
	return decimal{d.digits * other.digits, d.scale * other.scale}
}

func decimals(combine func(a, b decimal) decimal) shortcut {
	return func(_ *run, args []datum) (datum, bool) {
		total := decimal{scale: 1}
		for i, arg := range args {
			next, ok := toDecimal(arg)
			if i > 0 {
				next = combine(total, next)
			}
			if total = next; !ok || !total.isShort() {
				return datum{}, false
			}
		}
		if total.digits == 0 {
			return floatDatum(0), true // a decimal has no negative zero
		}
		return floatDatum(total.digits / total.scale), true
	}
}

// divideDecimals rounds to 16 places, as sprig does, and then to a float.
func divideDecimals(r *run, args []datum) (datum, bool) {
	const places = 1e16
	if len(args) != 2 {
		return datum{}, false
	}
	a, okA := toDecimal(args[0])
	b, okB := toDecimal(args[1])
	if a, b = aligned(a, b); !okA || !okB || !a.isShort() || !b.isShort() || a.digits == 0 || b.digits == 0 {
		return datum{}, false
	}
	dividend, divisor := uint64(math.Abs(a.digits)), uint64(math.Abs(b.digits))
	high, low := bits.Mul64(dividend%divisor, places)
	fraction, rest := bits.Div64(high, low, divisor)
	if 2*rest >= divisor {
		fraction++ // which cannot carry, with a divisor so short
	}
	text := strconv.AppendUint(r.scratch[:0], dividend/divisor, 10)
	point := len(text)
	r.scratch = strconv.AppendUint(text, places+fraction, 10)
	r.scratch[point] = '.' // in place of the 1 that kept the leading zeros
	quotient, err := strconv.ParseFloat(value.BorrowText(r.scratch).Text(), 64)
	return floatDatum(math.Copysign(quotient, a.digits*b.digits)), err == nil
}
