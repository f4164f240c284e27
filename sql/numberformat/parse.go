package numberformat

import (
	"fmt"
	"math"
	"strings"

	"runnel/sql/value"
)

// Parse reads a number. The pattern gives only the text around the digits, and whether they may be grouped.
// With lenient, what follows the number is left out. The result may borrow the arena.
func (f *Format) Parse(text string, lenient bool, arena *value.Arena) (value.Value, error) {
	if f.positive == (affixes{}) && f.negative == (affixes{prefix: "-"}) {
		if x, isSimple := f.readSimple(text); isSimple {
			return x, nil
		}
	}
	x, rest, ok := f.read(text, arena)
	if !ok || rest != "" && !lenient {
		return value.Value{}, fmt.Errorf("%.60q is not a number of the form %q", text, f.pattern)
	} else if f.scale > 1 {
		return value.Divide(x, value.NewInt(f.scale))
	}
	return x, nil
}

// readSimple takes just digits and a point, so few that one division gives the nearest float.
func (f *Format) readSimple(text string) (_ value.Value, isSimple bool) {
	const mostDigits = 15
	if text == "" || len(text) > mostDigits || text == f.Decimal {
		return value.Value{}, false
	}
	n, point := int64(0), -1
	for i := range len(text) {
		switch c := text[i]; {
		case c-'0' <= 9:
			n = n*10 + int64(c-'0')
		case point < 0 && text[i:i+1] == f.Decimal:
			point = i
		default:
			return value.Value{}, false
		}
	}
	if point < 0 {
		return value.NewInt(n), true
	}
	return value.NewFloat(float64(n) / math.Pow10(len(text)-1-point)), true
}

func (f *Format) read(text string, arena *value.Arena) (x value.Value, rest string, ok bool) {
	// The longer prefix decides the sign, and else the longer suffix.
	positive, negative := strings.HasPrefix(text, f.positive.prefix), strings.HasPrefix(text, f.negative.prefix)
	positive, negative = longer(positive, negative, f.positive.prefix, f.negative.prefix)
	if rest = strings.TrimPrefix(text, f.positive.prefix); negative {
		rest = text[len(f.negative.prefix):]
	}
	digits, rest := f.readDigits(append(arena.Buffer(), '-'), rest)
	positive, negative = positive && strings.HasPrefix(rest, f.positive.suffix), negative && strings.HasPrefix(rest, f.negative.suffix)
	positive, negative = longer(positive, negative, f.positive.suffix, f.negative.suffix)
	number, suffix := arena.Text(digits).Text(), f.negative.suffix
	if positive {
		number, suffix = number[1:], f.positive.suffix
	}
	x, ok = value.ParseNumber(number)
	return x, strings.TrimPrefix(rest, suffix), ok && positive != negative
}

func longer(hasFirst, hasSecond bool, first, second string) (bool, bool) {
	if hasFirst && hasSecond {
		return len(first) >= len(second), len(second) >= len(first)
	}
	return hasFirst, hasSecond
}

// readDigits appends the number at the start of a text, with a point and no groups.
func (f *Format) readDigits(digits []byte, text string) (_ []byte, rest string) {
	// A group mark counts only once a digit or the point has followed it.
	for rest, pointed := text, false; ; {
		switch {
		case rest != "" && rest[0]-'0' <= 9:
			digits, rest = append(digits, rest[0]), rest[1:]
			text = rest
		case !pointed && strings.HasPrefix(rest, f.Decimal):
			digits, rest, pointed = append(digits, '.'), rest[len(f.Decimal):], true
			text = rest
		case !pointed && f.groupSize > 0 && strings.HasPrefix(rest, f.Group):
			rest = rest[len(f.Group):]
		default:
			if power, has := strings.CutPrefix(text, "E"); has {
				power = strings.TrimPrefix(power, "-")
				if after := strings.TrimLeft(power, "0123456789"); after != power {
					return append(digits, text[:len(text)-len(after)]...), after
				}
			}
			return digits, text
		}
	}
}
