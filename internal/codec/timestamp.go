package codec

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"strings"
	"time"

	"runnel/sql"
	"runnel/sql/timeformat"
	"runnel/sql/value"
)

// TimeReader returns the function that reads a stream's timestamps, by its TIMESTAMP_FORMAT.
func TimeReader(stream *sql.Stream) func(value.Value) (time.Time, error) {
	format := stream.Options.TimestampFormat
	unit := sql.EpochUnits[strings.ToLower(format)]
	var pattern *timeformat.Format
	if format != "" && unit == 0 {
		pattern, _ = timeformat.Compile(format) // the stream's parser has checked it
	}
	unit = cmp.Or(unit, time.Millisecond)
	return func(v value.Value) (time.Time, error) {
		switch {
		case v.IsNumber():
			return sinceEpoch(v, unit)
		case v.IsNull():
			return time.Time{}, errors.New(stream.Options.Timestamp + " is absent or null")
		case v.Kind() != value.Text:
			return v.ToTime()
		case pattern != nil:
			return pattern.Parse(v.Text())
		}
		if number, ok := value.ParseNumber(v.Text()); ok {
			return sinceEpoch(number, unit)
		}
		return v.ToTime()
	}
}

func sinceEpoch(number value.Value, unit time.Duration) (time.Time, error) {
	const lastSecond = 253402300799 // of the year 9999
	perSecond := int64(time.Second / unit)
	seconds := number.Float() / float64(perSecond)
	switch {
	case math.Abs(seconds) > lastSecond:
		return time.Time{}, fmt.Errorf("%v is out of range; TIMESTAMP_FORMAT can be unix_s, unix_us or unix_ns", number)
	case number.Kind() == value.Int:
		return time.Unix(number.Int()/perSecond, number.Int()%perSecond*int64(unit)).UTC(), nil
	}
	// A float of these sizes is good to a microsecond, and 0.42 must not become 0.419999.
	return time.UnixMicro(int64(math.Round(seconds * 1e6))).UTC(), nil
}
