package sqldb

import (
	"bytes"
	"encoding/base64"
	"fmt"
	"math"
	"strings"
	"time"

	"runnel/sql/value"
)

// class is a family of column types whose values are converted alike.
type class uint8

const (
	// otherClass is read as text, and left to the database to make sense of when written.
	otherClass class = iota
	textClass
	integerClass
	numberClass
	boolClass
	timeClass
	dateClass
	bytesClass
	jsonClass
)

// jsonDepth is far more than the stream's own limit, which then applies.
const jsonDepth = 1000

// Column is a column of a table or a result.
type Column struct {
	Name string
	// IsKey says that it is part of its table's primary key.
	IsKey bool

	typeName string
	class    class
	// zoned says that it holds an instant, and not what a clock showed.
	zoned bool
	// fits is set in a result, for numbers of which its class says too little.
	fits value.Kind
}

// decimalKind is Int for a decimal type whose values all fit one.
func decimalKind(digits, scale int64) value.Kind {
	if scale == 0 && digits > 0 && digits <= 18 {
		return value.Int
	}
	return value.Float
}

// convert makes of a value what a column takes. What it cannot make sense of it leaves for the database to judge.
func (c *Column) convert(v value.Value, arena *value.Arena) (value.Value, error) {
	switch kind := v.Kind(); {
	case v.IsNull():
	case c.class == textClass && kind != value.Text:
		return arena.Text(v.AppendText(arena.Buffer())), nil
	case (c.class == integerClass || c.class == numberClass) && kind == value.Bool:
		return v.Cast(value.Int, arena)
	case c.class == integerClass && kind == value.Float && math.Abs(v.Float()) < 1<<53:
		return value.NewInt(int64(math.Round(v.Float()))), nil // as an INSERT of the literal does
	case c.class == boolClass:
		if truth, err := v.Cast(value.Bool, arena); err == nil {
			return truth, nil
		}
	case c.class == timeClass || c.class == dateClass:
		return c.convertTime(v, arena)
	case c.class == bytesClass && kind == value.Text:
		decoded, err := base64.StdEncoding.AppendDecode(arena.Buffer(), v.Bytes())
		if err != nil {
			return v, fmt.Errorf("column %s takes bytes, or text in base64, not %v", c.Name, v)
		}
		return arena.Bytes(decoded), nil
	case c.class == jsonClass && !isDocument(v, arena):
		return arena.Text(v.AppendJSON(arena.Buffer())), nil
	}
	return v, nil
}

// isDocument reports whether a value is the text of a JSON object or array.
func isDocument(v value.Value, arena *value.Arena) bool {
	if v.Kind() != value.Text {
		return false
	}
	parsed, err := value.ParseJSON(v.Bytes(), jsonDepth, arena)
	return err == nil && parsed.Kind() >= value.Array
}

func (c *Column) convertTime(v value.Value, arena *value.Arena) (value.Value, error) {
	switch t, err := v.ToTime(); {
	case err != nil && v.Kind() == value.Text:
		return v, nil
	case err != nil:
		return v, fmt.Errorf("column %s: %w", c.Name, err)
	case c.class == dateClass:
		return arena.Text(t.AppendFormat(arena.Buffer(), time.DateOnly)), nil
	default:
		return value.NewTime(t), nil
	}
}

// convertKey is convert for a value to search by. It reports false for one that the column cannot hold.
func (c *Column) convertKey(v value.Value, arena *value.Arena) (_ value.Value, ok bool) {
	switch c.class {
	case integerClass, numberClass:
		if v.Kind() == value.Text {
			v, ok = value.ParseNumber(strings.TrimSpace(v.Text()))
			if !ok {
				return v, false
			}
		}
		if whole, ok := v.Whole(); ok {
			return value.NewInt(whole), true
		}
		_, isUnsigned := v.Unsigned()
		return v, v.Kind() == value.Bool || v.IsNumber() && (c.class == numberClass || isUnsigned)
	case boolClass:
		if v.IsNumber() && v.Float() != 0 && v.Float() != 1 {
			return v, false
		}
	}
	converted, err := c.convert(v, arena)
	return converted, err == nil && converted.Kind() < value.Array
}

// parse reads a value that a server has sent as text. NaN and the infinities, which no rule has, are null.
func (c *Column) parse(text []byte, arena *value.Arena) value.Value {
	v := value.BorrowText(text)
	switch c.class {
	case integerClass, numberClass:
		if number, ok := value.ParseNumber(v.Text()); ok {
			return number
		} else if isOneOf(v.Text(), "NaN", "Infinity", "-Infinity") {
			return value.NewNull()
		}
	case timeClass:
		for _, layout := range [...]string{time.DateTime, time.DateTime + "Z07", time.DateTime + "Z07:00", time.DateTime + "Z07:00:00"} {
			if hasZone := strings.ContainsAny(v.Text()[min(len(text), len(time.DateTime)):], "+-"); hasZone != (layout != time.DateTime) {
				continue
			}
			if t, err := time.Parse(layout, v.Text()); err == nil {
				return value.NewTime(t.UTC())
			}
		}
	case bytesClass:
		return value.NewBytes(text)
	case jsonClass:
		if parsed, err := value.ParseJSON(text, jsonDepth, arena); err == nil {
			return parsed
		}
	}
	return v
}

// finite returns a float, or null for NaN and the infinities.
func finite(f float64) value.Value {
	if v, err := value.Finite(f); err == nil {
		return v
	}
	return value.NewNull()
}

// appendText writes a parameter that is sent as text. A datetime is in UTC, as 2006-01-02 15:04:05.999999,
// which all three databases understand and which sorts as text.
func appendText(dst []byte, v value.Value) []byte {
	if v.Kind() != value.Time {
		return v.AppendText(dst)
	}
	start := len(dst)
	dst = v.Time().UTC().Truncate(time.Microsecond).AppendFormat(dst, time.RFC3339Nano) // much quicker than any other layout
	dst[start+bytes.IndexByte(dst[start:], 'T')] = ' '
	return dst[:len(dst)-len("Z")]
}
