// Package numberformat writes and reads numbers by the patterns of Java's DecimalFormat, such as #,##0.00.
package numberformat

import (
	"bytes"
	"cmp"
	"fmt"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"runnel/sql/value"
)

// Symbols are what a pattern's point, comma and ¤ stand for. They are the point, the comma and $ if empty.
type Symbols struct{ Decimal, Group, Currency string }

// Format is a compiled pattern. Several goroutines may use it at once.
type Format struct {
	Symbols
	pattern            string
	positive, negative affixes
	// scale is 100 for a percentage, and 1000 for per mille.
	scale                       int64
	leastWhole, mostWhole       int
	leastFraction, mostFraction int
	// groupSize and exponent, which is the least digits of one, are 0 if the pattern has none.
	groupSize, exponent int
	alwaysPoint         bool
}

type affixes struct{ prefix, suffix string }

var digitPattern = regexp.MustCompile(`^([#,]*[0,]*)(?:(\.)(0*)(#*))?(?:E(0+))?$`)

// Compile reads a pattern.
func Compile(pattern string, symbols Symbols) (*Format, error) {
	f := &Format{pattern: pattern, scale: 1, Symbols: Symbols{cmp.Or(symbols.Decimal, "."), cmp.Or(symbols.Group, ","), cmp.Or(symbols.Currency, "$")}}
	var digits, rest string
	f.positive, digits, rest = f.cut(pattern)
	if f.negative, _, _ = f.cut(rest); rest == "" || f.negative == f.positive {
		f.negative = affixes{"-" + f.positive.prefix, f.positive.suffix}
	}
	parts := digitPattern.FindStringSubmatch(digits)
	if parts == nil || strings.HasSuffix(parts[1], ",") || len(pattern) > 1000 {
		return nil, fmt.Errorf("%.60q is no pattern for numbers, such as #,##0.00", pattern)
	}
	whole := parts[1]
	if comma := strings.LastIndexByte(whole, ','); comma >= 0 {
		f.groupSize = len(whole) - comma - 1
	}
	f.leastWhole, f.leastFraction, f.exponent = strings.Count(whole, "0"), len(parts[3]), len(parts[5])
	f.mostWhole, f.mostFraction = f.leastWhole+strings.Count(whole, "#"), f.leastFraction+len(parts[4])
	f.alwaysPoint = parts[2] != "" && (f.mostWhole == 0 || f.mostFraction == 0)
	// Without any 0, Java takes the # beside the point for one.
	if parts[2] != "" && f.leastWhole+f.leastFraction == 0 {
		if f.leastWhole = min(f.mostWhole, 1); f.mostWhole == 0 {
			f.leastFraction = min(f.mostFraction, 1)
		}
	}
	return f, nil
}

// cut reads up to a semicolon.
func (f *Format) cut(pattern string) (around affixes, digits, rest string) {
	text, quoted, doubled := &around.prefix, false, false
	for i, c := range pattern {
		switch {
		case doubled:
			doubled = false
		case strings.HasPrefix(pattern[i:], "''"):
			*text, doubled = *text+"'", true
		case c == '\'':
			quoted = !quoted
		case quoted:
			*text += string(c)
		case c == ';':
			return around, digits, pattern[i+1:]
		case strings.ContainsRune("#0,.", c), c == 'E' && digits != "" && around.suffix == "":
			digits, text = digits+string(c), &around.suffix
		case c == '¤':
			*text += f.Currency
		default:
			f.scale = cmp.Or(map[rune]int64{'%': 100, '‰': 1000}[c], f.scale)
			*text += string(c)
		}
	}
	return around, digits, ""
}

// Append appends a number. It rounds halves to the even digit.
func (f *Format) Append(dst []byte, x value.Value) []byte {
	if f.scale > 1 {
		if scaled, err := value.Multiply(x, value.NewInt(f.scale)); err == nil {
			x = scaled
		}
	}
	var room [48]byte
	digits, isShort := appendShort(room[:0], x)
	if !isShort {
		digits = append(room[:0], x.AppendText(dst)[len(dst):]...) // given room itself, AppendText would put it on the heap
	}
	if x.Kind() == value.Float && slices.ContainsFunc(digits, func(c byte) bool { return c > '9' }) { // it has an exponent
		digits = strconv.AppendFloat(room[:0], x.Float(), 'f', -1, 64)
	}
	digits, isNegative := bytes.CutPrefix(digits, []byte("-"))
	around := &f.positive
	if isNegative {
		around = &f.negative
	}
	dst = append(dst, around.prefix...)
	whole, fraction := cutAtPoint(digits)
	size := max(x.Float(), -x.Float())
	if f.exponent > 0 {
		return append(f.appendScientific(dst, size), around.suffix...)
	}
	if fraction = bytes.TrimRight(fraction, "0"); len(fraction) > f.mostFraction {
		whole, fraction = cutAtPoint(strconv.AppendFloat(room[:0], size, 'f', f.mostFraction, 64))
	}
	return append(f.appendDigits(dst, bytes.TrimLeft(whole, "0"), fraction, f.leastWhole, f.leastFraction, f.groupSize), around.suffix...)
}

func (f *Format) appendDigits(dst, whole, fraction []byte, leastWhole, leastFraction, groupSize int) []byte {
	fraction = bytes.TrimRight(fraction, "0")
	places := max(len(fraction), leastFraction)
	if places == 0 {
		leastWhole = max(leastWhole, 1)
	}
	for left := max(len(whole), leastWhole); left > 0; left-- {
		if dst = append(dst, digitAt(whole, len(whole)-left)); groupSize > 0 && left > 1 && (left-1)%groupSize == 0 {
			dst = append(dst, f.Group...)
		}
	}
	if places > 0 || f.alwaysPoint {
		dst = append(dst, f.Decimal...)
	}
	for i := range places {
		dst = append(dst, digitAt(fraction, i))
	}
	return dst
}

// appendShort writes a float of up to four decimals, as most in a file are, without the search for its shortest digits.
// One that has kept its own digits may have more than the float.
func appendShort(dst []byte, x value.Value) (_ []byte, isShort bool) {
	const scale, largest = 10_000, 1e10
	size := math.Abs(x.Float())
	if x.Kind() != value.Float || x.Text() != "" || size == 0 || size >= largest {
		return dst, false
	}
	scaled := int64(size*scale + 0.5)
	if float64(scaled)/scale != size {
		return dst, false
	}
	if x.Float() < 0 {
		dst = append(dst, '-')
	}
	dst = append(strconv.AppendInt(dst, scaled/scale, 10), '.')
	fraction := int(scaled % scale)
	return append(dst, '0'+byte(fraction/1000), '0'+byte(fraction/100%10), '0'+byte(fraction/10%10), '0'+byte(fraction%10)), true
}

// cutAtPoint takes less time than bytes.Cut does for so few digits.
func cutAtPoint(digits []byte) (whole, fraction []byte) {
	if point := slices.Index(digits, '.'); point >= 0 {
		return digits[:point], digits[point+1:]
	}
	return digits, nil
}

func digitAt(digits []byte, i int) byte {
	if i < 0 || i >= len(digits) {
		return '0'
	}
	return digits[i]
}

func (f *Format) appendScientific(dst []byte, size float64) []byte {
	digits, power := significant(size, -1)
	if most := max(f.mostWhole+f.mostFraction, 1); len(digits) > most {
		digits, power = significant(size, most-1)
	}
	wholeDigits := f.leastWhole
	if step := f.mostWhole; step > 1 && step > f.leastWhole { // the exponent is a multiple of it
		wholeDigits = (power%step+step)%step + 1
	}
	if power -= wholeDigits - 1; size == 0 {
		power = 0
	}
	for len(digits) < wholeDigits {
		digits = append(digits, '0')
	}
	dst = f.appendDigits(dst, digits[:wholeDigits], digits[wholeDigits:], 0, f.leastWhole+f.leastFraction-wholeDigits, 0)
	if dst = append(dst, 'E'); power < 0 {
		dst = append(dst, '-')
	}
	return fmt.Appendf(dst, "%0*d", f.exponent, max(power, -power))
}

// significant returns the digits of a number that is not negative, and the power of ten of the first.
func significant(size float64, places int) (digits []byte, power int) {
	digits, exponent, _ := bytes.Cut(strconv.AppendFloat(nil, size, 'e', places, 64), []byte("e"))
	power, _ = strconv.Atoi(string(exponent)) // AppendFloat wrote it
	return bytes.Replace(digits, []byte("."), nil, 1), power
}

// AppendDouble appends a number as Java's Double.toString does: 5.0, or 1.2E7.
func AppendDouble(dst []byte, x float64) []byte {
	size := max(x, -x)
	if x < 0 {
		dst = append(dst, '-')
	}
	if size != 0 && (size < 1e-3 || size >= 1e7) {
		digits, power := significant(size, -1)
		return fmt.Appendf(dst, "%c.%c%sE%d", digits[0], digitAt(digits, 1), digits[min(2, len(digits)):], power)
	}
	start := len(dst)
	if dst = strconv.AppendFloat(dst, size, 'f', -1, 64); bytes.IndexByte(dst[start:], '.') < 0 {
		dst = append(dst, ".0"...)
	}
	return dst
}
