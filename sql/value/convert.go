package value

import (
	"fmt"
	"math"
	"strconv"
	"strings"
	"time"
)

// Cast converts a value that is not null, as the cast function does.
func (v Value) Cast(to Kind, arena *Arena) (Value, error) {
	switch kind := v.Kind(); {
	case to == Time:
		t, err := v.ToTime()
		return NewTime(t), err
	case (to == Text || to == Bytes) && (kind == Text || kind == Bytes):
		return borrow(v.Bytes(), tag(to)), nil
	case to == Text:
		return arena.Text(v.AppendText(arena.Buffer())), nil
	case to == Bool && (kind == Text || kind == Bytes):
		if b, err := strconv.ParseBool(strings.TrimSpace(v.Text())); err == nil {
			return NewBool(b), nil
		}
	default:
		if converted, ok := v.toNumber().castNumber(to); ok {
			return converted, nil
		}
	}
	name := map[Kind]string{Bool: "boolean", Int: "bigint", Float: "float", Bytes: "bytea"}[to]
	return Value{}, fmt.Errorf("cannot cast %v to %s", v, name)
}

// toNumber returns the number that v stands for, or else v.
func (v Value) toNumber() Value {
	switch v.Kind() {
	case Bool:
		return NewInt(int64(v.bits))
	case Time:
		return NewInt(v.Time().UnixMilli())
	case Text, Bytes:
		if number, ok := ParseNumber(strings.TrimSpace(v.Text())); ok {
			return number
		}
	}
	return v
}

func (v Value) castNumber(to Kind) (Value, bool) {
	switch {
	case !v.IsNumber():
		return Value{}, false
	case to == Bool:
		return NewBool(v.Float() != 0), true
	case to == Float && v.Kind() == Int:
		return NewFloat(v.Float()), true
	case to == Int && v.Kind() == Int:
		v.tag |= bigint
	case to == Int:
		whole, ok := NewFloat(math.Trunc(v.Float())).Whole()
		return NewBigint(whole), ok
	}
	return v, v.Kind() == to
}

// The years 0 to 9999, which RFC 3339 can write, in Unix milliseconds.
const earliestMilli, latestMilli = -62167219200000, 253402300799999

// longestTime keeps each missed layout from copying a long text into its error.
const longestTime = 80

// A fraction of a second is read without being in the layout.
var timeLayouts = []string{
	"2006-1-2 15:4:5", "2006-1-2 15:4", "2006-1-2 15", "2006-1-2", "2006-1", "20060102",
	"2006-01-02T15:04:05Z0700", "2006-01-02T15:04:05Z07", "2006-01-02T15:04",
	"2006-01-02 15:04:05Z07:00", "2006-01-02 15:04:05 Z0700", "2006-01-02 15:04:05 Z07:00", "2006-01-02 15:04:05 -0700 MST",
	"2006/1/2 15:4:5", "2006/1/2", "2006.1.2 15:4:5", "2006.1.2", "1/2/2006 15:4:5", "1/2/2006", "15:4:5 Jan 2, 2006 MST",
	time.RFC1123Z, time.RFC1123, time.RFC822Z, time.RFC822, time.RFC850, time.ANSIC, time.RubyDate, time.UnixDate,
}

// Text in these layouts is on 1970-01-01.
var clockLayouts = []string{"15:4:5", "15:4", time.Kitchen}

// likelyLayout spares the usual forms a search, in which each miss allocates an error.
func likelyLayout(text string) string {
	const date = len(time.DateOnly)
	switch {
	case len(text) > 4 && text[4] != '-':
		return ""
	case len(text) <= date:
		return time.DateOnly
	case text[date] != 'T':
		return time.DateTime
	case strings.ContainsAny(text[date:], "Z+-"):
		return time.RFC3339
	}
	return "2006-01-02T15:04:05"
}

// firstSeparator returns what follows any leading digits, with 'a' for each letter.
func firstSeparator(text string) byte {
	for _, c := range []byte(text) {
		if c|0x20-'a' < 26 {
			return 'a'
		} else if c-'0' > 9 {
			return c
		}
	}
	return 0
}

// mayHaveColons allows for a Z in place of an offset.
func mayHaveColons(layout string, colons int) bool {
	most := strings.Count(layout, ":")
	return colons == most || colons == most-1 && strings.HasSuffix(layout, "Z07:00")
}

func parseTime(text string, layouts []string) (time.Time, bool) {
	separator, colons := firstSeparator(text), strings.Count(text, ":")
	for _, layout := range layouts {
		if firstSeparator(layout) != separator || !mayHaveColons(layout, colons) {
			continue
		}
		if t, err := time.ParseInLocation(layout, text, time.UTC); err == nil {
			return t, true
		}
	}
	return time.Time{}, false
}

// ToTime reads v as a datetime: Unix milliseconds, or text that is UTC unless it names a zone.
func (v Value) ToTime() (time.Time, error) {
	switch {
	case v.Kind() == Time:
		return v.Time(), nil
	case v.IsNumber() && v.Float() >= earliestMilli && v.Float() <= latestMilli:
		return time.UnixMilli(int64(v.Float())).UTC(), nil
	case v.Kind() == Text && len(v.Text()) <= longestTime:
		if layout := likelyLayout(v.Text()); layout != "" {
			if t, err := time.ParseInLocation(layout, v.Text(), time.UTC); err == nil {
				return t, nil
			}
		}
		if t, ok := parseTime(v.Text(), timeLayouts); ok {
			return t, nil
		}
		if t, ok := parseTime(v.Text(), clockLayouts); ok {
			return t.AddDate(1970, 0, 0), nil
		}
	}
	return time.Time{}, fmt.Errorf("cannot read %v as a datetime", v)
}
