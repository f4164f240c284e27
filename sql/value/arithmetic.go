package value

import (
	"errors"
	"fmt"
	"math"
	"math/big"
	"strconv"
)

// The ways in which arithmetic on numbers fails.
var (
	ErrDivisionByZero = errors.New("division by zero")
	ErrNotFinite      = errors.New("the result is not a finite number")
)

// Finite returns f as a value, unless it is NaN or infinite.
func Finite(f float64) (Value, error) {
	if f-f != 0 {
		return Value{}, ErrNotFinite
	}
	return NewFloat(f), nil
}

// The operators below take two numbers. Whole ones stay whole while the result fits 64 bits.

func bothInts(a, b Value) bool { return a.Kind() == Int && b.Kind() == Int }

// wholeResult is a BIGINT only if both operands are.
func wholeResult(n int64, a, b Value) Value {
	return Value{bits: uint64(n), tag: tag(Int) | a.tag&b.tag&bigint}
}

// exact returns a number beyond 2^53 without the rounding of a float.
func (v Value) exact() *big.Rat {
	if v.Kind() == Int {
		return new(big.Rat).SetInt64(v.Int())
	}
	// Reading digits takes time by their square. The whole part of a float has at most 309.
	const mostDigits = 400
	if v.size != 0 {
		if fromDigits, ok := new(big.Rat).SetString(v.Text()[:min(v.size, mostDigits)]); ok {
			return fromDigits
		}
	}
	return new(big.Rat).SetFloat64(v.Float())
}

// isUnsigned64 reports whether v is a whole number that fits 64 bits only without a sign.
func (v Value) isUnsigned64() bool {
	return v.Kind() == Float && v.size != 0 && v.Float() >= 1<<63 && v.Float() <= 1<<64
}

// Unsigned returns a whole number that fits 64 bits only without a sign.
func (v Value) Unsigned() (uint64, bool) {
	if !v.isUnsigned64() {
		return 0, false
	}
	n, err := strconv.ParseUint(v.Text(), 10, 64)
	return n, err == nil
}

// inexactSum finishes an addition or subtraction that an int64 could not do.
// Unsigned 64-bit counters still come out exact.
func inexactSum(approximate float64, a, b Value, exactly func(z, x, y *big.Rat) *big.Rat) (Value, error) {
	if bothInts(a, b) || a.isUnsigned64() || b.isUnsigned64() {
		if sum := exactly(new(big.Rat), a.exact(), b.exact()); sum.IsInt() {
			if v, ok := ParseNumber(sum.Num().String()); ok {
				return v, nil
			}
		}
	}
	return Finite(approximate)
}

// Add is the + operator.
func Add(a, b Value) (Value, error) {
	if sum := a.Int() + b.Int(); bothInts(a, b) && sum > a.Int() == (b.Int() > 0) {
		return wholeResult(sum, a, b), nil
	}
	return inexactSum(a.Float()+b.Float(), a, b, (*big.Rat).Add)
}

// Subtract is the - operator.
func Subtract(a, b Value) (Value, error) {
	if difference := a.Int() - b.Int(); bothInts(a, b) && difference < a.Int() == (b.Int() > 0) {
		return wholeResult(difference, a, b), nil
	}
	return inexactSum(a.Float()-b.Float(), a, b, (*big.Rat).Sub)
}

// Multiply is the * operator.
func Multiply(a, b Value) (Value, error) {
	product := a.Float() * b.Float()
	// An overflow below 1.5 * 2^63 shows as the wrong sign.
	if whole := a.Int() * b.Int(); bothInts(a, b) && math.Abs(product) < 1<<63*1.5 && whole < 0 == (product < 0) {
		return wholeResult(whole, a, b), nil
	}
	return Finite(product)
}

// Divide is the / operator.
func Divide(a, b Value) (Value, error) {
	if b.Float() == 0 {
		return Value{}, ErrDivisionByZero
	}
	if a.IsBigint() && b.IsBigint() && (a.Int() != math.MinInt64 || b.Int() != -1) {
		return NewBigint(a.Int() / b.Int()), nil
	}
	return Finite(a.Float() / b.Float())
}

// Remainder is the % operator. The result has the sign of a.
func Remainder(a, b Value) (Value, error) {
	if b.Float() == 0 {
		return Value{}, ErrDivisionByZero
	}
	if bothInts(a, b) {
		return wholeResult(a.Int()%b.Int(), a, b), nil
	}
	return Finite(math.Mod(a.Float(), b.Float()))
}

// BitAnd is the & operator.
func BitAnd(a, b Value) (Value, error) { return bitwise(a, b, func(x, y int64) int64 { return x & y }) }

// BitOr is the | operator.
func BitOr(a, b Value) (Value, error) { return bitwise(a, b, func(x, y int64) int64 { return x | y }) }

// BitXor is the ^ operator.
func BitXor(a, b Value) (Value, error) { return bitwise(a, b, func(x, y int64) int64 { return x ^ y }) }

func bitwise(a, b Value, combine func(x, y int64) int64) (Value, error) {
	x, okA := a.Whole()
	y, okB := b.Whole()
	if !okA || !okB {
		return Value{}, fmt.Errorf("needs whole numbers, not %v and %v", a, b)
	}
	return wholeResult(combine(x, y), a, b), nil
}
