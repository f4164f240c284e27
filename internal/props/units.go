package props

import (
	"fmt"
	"math"
	"strconv"
	"strings"
	"time"

	"github.com/dustin/go-humanize"

	"runnel/sql/value"
)

// Duration is milliseconds, or text such as "1h30m" or "7d".
type Duration time.Duration

// Set reads a duration.
func (d *Duration) Set(text string) error {
	parsed, err := time.ParseDuration(text)
	if number, isNumber := spellOut(strings.TrimSuffix(text, "d")); isNumber && !strings.HasSuffix(text, "d") {
		parsed, err = time.ParseDuration(number + "ms")
	} else if isNumber {
		if parsed, err = time.ParseDuration(number + "h"); parsed.Abs() > math.MaxInt64/24 {
			err = strconv.ErrRange
		}
		parsed *= 24
	}
	if err != nil || parsed < 0 {
		return fmt.Errorf(`expected milliseconds or a time such as "90s", "1h" or "7d", not %s`, value.Excerpt(text, 60))
	}
	*d = Duration(parsed)
	return nil
}

func (d *Duration) String() string { return time.Duration(*d).String() }

// UnmarshalJSON implements json.Unmarshaler.
func (d *Duration) UnmarshalJSON(text []byte) error { return setFromJSON(d.Set, text) }

// Size is bytes, or text such as "64MiB" or "10MB".
type Size int64

// Set reads a size.
func (s *Size) Set(text string) error {
	spelt, _ := spellOut(text)
	parsed, err := humanize.ParseBytes(spelt)
	if err != nil || parsed > math.MaxInt64 || strings.Contains(text, ",") {
		return fmt.Errorf(`expected bytes or a size such as "64MiB", not %s`, value.Excerpt(text, 60))
	}
	*s = Size(parsed)
	return nil
}

func (s *Size) String() string { return humanize.IBytes(uint64(*s)) }

// UnmarshalJSON implements json.Unmarshaler.
func (s *Size) UnmarshalJSON(text []byte) error { return setFromJSON(s.Set, text) }

// spellOut returns a number without the exponent that some JSON writers use, and other text as it is.
func spellOut(text string) (_ string, isNumber bool) {
	if number, ok := value.ParseNumber(text); ok {
		return string(number.AppendText(nil)), true
	}
	return text, false
}

func setFromJSON(set func(string) error, text []byte) error {
	if string(text) == "null" || string(text) == `""` {
		return nil
	}
	return set(strings.Trim(string(text), `"`))
}
