package rowfile

import (
	"strings"
	"unicode/utf8"

	"golang.org/x/text/width"
)

const point, comma = ".", ","

// marks is a set of decimal marks.
type marks uint8

const (
	noMark marks = iota
	decimalPoint
	decimalComma
	eitherMark
)

var marksNamed = map[string]marks{"": eitherMark, point: decimalPoint, comma: decimalComma}

// mostDigits is what a whole number keeps exactly.
const mostDigits = 18

func cutDigits(text string) (digits, rest string) {
	end := 0
	for end < len(text) && text[end]-'0' <= 9 {
		end++
	}
	return text[:end], text[end:]
}

// isID reports whether a cell is digits that a number would not keep.
func isID(cell string) bool {
	digits, rest := cutDigits(cell)
	return rest == "" && (len(digits) > mostDigits || len(digits) > 1 && digits[0] == '0')
}

// isPlainNumber reports whether a cell is JSON as it stands.
func isPlainNumber(cell string) bool {
	whole, rest := cutDigits(strings.TrimPrefix(cell, "-"))
	if whole == "" || isID(whole) {
		return false
	}
	if len(rest) > 1 && rest[0] == '.' {
		_, rest = cutDigits(rest[1:])
	}
	return rest == ""
}

// couldBeThousands reports whether a plain number is like 1.234.
func couldBeThousands(cell string) bool {
	return len(cell) > 4 && cell[len(cell)-4] == '.' && isGrouped(strings.TrimPrefix(cell, "-"), point)
}

func withoutLeadingZeros(cell string) string {
	unsigned := strings.TrimLeft(cell, "+-")
	bare := unsigned
	for len(bare) > 1 && bare[0] == '0' && bare[1]-'0' <= 9 {
		bare = bare[1:]
	}
	return cell[:len(cell)-len(unsigned)] + bare
}

// withUsualSign rewrites the (5) and 5- of accounts, and full-width digits.
func withUsualSign(cell string) string {
	switch last := len(cell) - 1; {
	case last < 1:
	case cell[0] == '(' && cell[last] == ')':
		return "-" + cell[1:last]
	case cell[last] == '-':
		return "-" + cell[:last]
	case cell[last] >= utf8.RuneSelf:
		return width.Narrow.String(cell)
	}
	return cell
}

// cutSign takes a plus only before what is too short for a telephone number.
func cutSign(cell string) (negative bool, rest string) {
	if rest, plus := strings.CutPrefix(cell, "+"); plus {
		if digits, _ := cutDigits(rest); len(digits) < 7 && !strings.Contains(rest, " ") {
			return false, rest
		}
	}
	rest = strings.TrimPrefix(cell, "-")
	if len(rest) == len(cell) {
		rest = strings.TrimPrefix(cell, "\u2212")
	}
	return len(rest) < len(cell), rest
}

// cutExponent takes one only with a sign or after decimals, since 12E3 is as likely a code.
func cutExponent(number string) (mantissa, exponent string) {
	at := strings.IndexAny(number, "eE")
	if at < 0 {
		return number, ""
	}
	power := number[at+1:]
	signed := power != "" && (power[0] == '+' || power[0] == '-')
	if signed {
		power = power[1:]
	}
	if digits, rest := cutDigits(power); digits == "" || len(digits) > 3 || rest != "" || !signed && !strings.ContainsAny(number, ".,") {
		return number, ""
	}
	return number[:at], number[at:]
}

// isGrouped reports whether digits are in threes, with one of some marks between.
func isGrouped(whole, groupMarks string) bool {
	first, rest := cutDigits(whole)
	mark, size := utf8.DecodeRuneInString(rest)
	if first == "" || len(first) > 3 || first[0] == '0' || !strings.ContainsRune(groupMarks, mark) {
		return false
	}
	for between := rest[:size]; strings.HasPrefix(rest, between); {
		var group string
		if group, rest = cutDigits(rest[size:]); len(group) != 3 {
			return false
		}
	}
	return rest == ""
}

// numberMarks returns the decimal marks with which a cell is a number.
func numberMarks(cell string) (fits marks) {
	_, unsigned := cutSign(cell)
	mantissa, _ := cutExponent(unsigned)
	if isNumberWith(mantissa, point, ", '\u2019\u00a0\u202f") {
		fits |= decimalPoint
	}
	// With three points it would be an address, such as 192.168.100.200.
	if isNumberWith(mantissa, comma, ". '\u2019\u00a0\u202f") && (strings.Count(mantissa, point) != 3 || strings.Contains(mantissa, comma)) {
		fits |= decimalComma
	}
	return fits
}

func isNumberWith(mantissa, mark, groupMarks string) bool {
	whole, fraction, hasMark := strings.Cut(mantissa, mark)
	if decimals, rest := cutDigits(fraction); rest != "" || hasMark && decimals == "" {
		return false
	}
	if _, rest := cutDigits(whole); rest != "" {
		return isGrouped(whole, groupMarks)
	}
	return mantissa != "" && !isID(whole)
}

// appendNumber appends as JSON a cell that is a number with a mark.
func appendNumber(dst []byte, cell string, mark marks) []byte {
	negative, unsigned := cutSign(cell)
	if negative {
		dst = append(dst, '-')
	}
	mantissa, exponent := cutExponent(unsigned)
	if mantissa[0]-'0' > 9 {
		dst = append(dst, '0')
	}
	for _, c := range []byte(mantissa) {
		if c-'0' <= 9 {
			dst = append(dst, c)
		} else if c == ',' && mark == decimalComma || c == '.' && mark != decimalComma {
			dst = append(dst, '.')
		}
	}
	return append(dst, exponent...)
}
